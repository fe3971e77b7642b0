package inputs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The lengths of a commit's id in repositories that use SHA-1 and SHA-256, and
// of the shortest prefix that git takes.
const (
	sha1Digits      = 40
	sha256Digits    = 64
	minPrefixDigits = 4
)

func isHex(text string) bool { return strings.Trim(text, "0123456789abcdefABCDEF") == "" }

// isCommit reports whether text is a whole commit id.
func isCommit(text string) bool {
	return isHex(text) && (len(text) == sha1Digits || len(text) == sha256Digits)
}

// repository is a bare repository that lasts for one fetch. Nothing is ever
// checked out of it, so no filter, attribute or line-end setting applies.
type repository struct{ git }

// newRepository creates a bare repository in the directory name, below g.dir.
func newRepository(ctx context.Context, g git, name string, usesSHA256 bool) (repository, error) {
	args := []string{"init", "--quiet", "--bare", "--template=", name}
	if usesSHA256 {
		args = append(args, "--object-format=sha256")
	}
	_, err := g.run(ctx, args...)
	g.repository = name
	return repository{g}, err
}

// wantedRef is where a fetch stores the commit that it was asked for.
const wantedRef = "refs/wanted"

// fetch fetches the ref or commit want into a new repository, and returns the commit's id. It fetches no history if the
// server allows that. Git's exit status does not say why a fetch failed, so after a failure fetch lists the server's
// refs to decide what to try next.
func fetch(ctx context.Context, g git, address, want string) (repository, string, error) {
	r, err := newRepository(ctx, g, "first.git", isCommit(want) && len(want) == sha256Digits)
	if err != nil {
		return r, "", err
	}
	want = cmp.Or(want, "HEAD")
	one := []string{"--", address, want + ":" + wantedRef}
	shallow := append([]string{"--depth=1"}, one...)
	commit, err := r.get(ctx, wantedRef, want, shallow)
	failure, failed := errors.AsType[*gitError](err)
	if !failed {
		return r, commit, err
	}
	refs, err := r.run(ctx, "ls-remote", "--", address)
	if _, failure.unreachable = errors.AsType[*gitError](err); failure.unreachable {
		return r, "", failure
	} else if err != nil {
		return r, "", err
	}
	mayBeCommit := len(want) >= minPrefixDigits && isHex(want)
	if failure.lacksRef = !mayBeCommit && !listsRef(refs, want); failure.lacksRef {
		return r, "", failure
	}
	usesSHA256 := strings.IndexByte(refs, '\t') == sha256Digits
	if r, err = newRepository(ctx, g, "second.git", usesSHA256); err != nil {
		return r, "", err
	}
	if usesSHA256 {
		if commit, err = r.get(ctx, wantedRef, want, shallow); err == nil {
			return r, commit, nil
		}
	}
	// Try again without --depth, which a server that only serves static files ("dumb HTTP") does not support.
	if commit, err = r.get(ctx, wantedRef, want, one); err == nil || !mayBeCommit {
		return r, commit, err
	}
	// No server sends a commit by an abbreviated id, and some refuse a whole id too. So fetch every branch and tag, and
	// look for the commit among them.
	commit, err = r.get(ctx, want, want,
		[]string{"--", address, "refs/heads/*:refs/all/heads/*", "refs/tags/*:refs/all/tags/*"})
	return r, commit, err
}

// listsRef reports whether the output of ls-remote has a ref that git would take for name.
func listsRef(refs, name string) bool {
	fullNames := []string{
		name, "refs/" + name, "refs/tags/" + name, "refs/heads/" + name,
		"refs/remotes/" + name, "refs/remotes/" + name + "/HEAD",
	}
	return slices.ContainsFunc(fullNames, func(full string) bool { return strings.Contains(refs+"\n", "\t"+full+"\n") })
}

// get runs git fetch with args, and then returns the id of the commit that revision names. want is the name of that
// commit in error messages.
func (r repository) get(ctx context.Context, revision, want string, args []string) (string, error) {
	// One pack is much quicker to write than a file for each object.
	command := []string{"-c", "fetch.unpackLimit=1", "fetch", "--quiet", "--no-tags", "--no-recurse-submodules"}
	if _, err := r.run(ctx, append(command, args...)...); err != nil {
		return "", err
	}
	commit, err := r.run(ctx, "rev-parse", "--quiet", "--verify", revision+"^{commit}")
	if _, failed := errors.AsType[*gitError](err); failed {
		return "", fmt.Errorf("the repository has no commit %s", want)
	}
	return commit, err
}

// LacksRef reports whether a fetch failed because the repository has no such ref.
func LacksRef(err error) bool {
	failure, ok := errors.AsType[*gitError](err)
	return ok && failure.lacksRef
}

// isUnreachable reports whether a fetch failed before the repository answered, as when git could not ask for a
// password.
func isUnreachable(err error) bool {
	failure, ok := errors.AsType[*gitError](err)
	return ok && failure.unreachable
}
