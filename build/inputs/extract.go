package inputs

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/blake3"

	"cinch/generations/content"
	"cinch/internal/disk"
)

// The limits on one input.
const (
	maxFiles = 200_000
	maxBytes = 2 << 30
	maxLink  = 4096
)

var errTooLarge = errors.New("the repository is over the limit of 200,000 files or 2 GiB")

// The modes of a tree's members that are not plain files.
const (
	execMode      = "100755"
	linkMode      = "120000"
	submoduleMode = "160000"
)

// blob is a file or link of a commit.
type blob struct {
	mode, id, path string
	size           int64
}

// list returns a commit's files and then its links, and its submodules' paths.
func (r repository) list(ctx context.Context, commit string) (blobs []blob, submodules []string, err error) {
	listing, err := r.run(ctx, "ls-tree", "-r", "-l", "-z", "--full-tree", commit)
	if err != nil {
		return nil, nil, err
	}
	var links []blob
	var total int64
	for line := range strings.SplitSeq(listing, "\x00") {
		about, rel, _ := strings.Cut(line, "\t")
		fields := strings.Fields(about) // mode, type, id, size
		if len(fields) != 4 {
			continue
		}
		size, _ := strconv.ParseInt(fields[3], 10, 64)
		b, names := blob{fields[0], fields[2], rel, size}, strings.Split(rel, "/")
		switch {
		case slices.ContainsFunc(names, isUnsafe) || b.mode == linkMode && size > maxLink:
			return nil, nil, fmt.Errorf("the repository contains %q, which is not safe to check out", rel)
		case slices.ContainsFunc(names, content.LeftOut):
		case b.mode == submoduleMode:
			submodules = append(submodules, rel)
		case b.mode == linkMode:
			links = append(links, b)
		default:
			blobs = append(blobs, b)
		}
		total += size
		if total > maxBytes || len(blobs)+len(links) > maxFiles {
			return nil, nil, errTooLarge
		}
	}
	blobs = append(blobs, links...)
	return blobs, submodules, checkDistinct(blobs)
}

// checkDistinct refuses a commit that uses one path twice, such as for a link and for a directory.
// Git itself makes no such commit.
func checkDistinct(blobs []blob) error {
	isDir := make(map[string]bool, len(blobs))
	for _, b := range blobs {
		for name := b.path; name != "."; name = path.Dir(name) {
			wasDir, known := isDir[name]
			if known && (!wasDir || name == b.path) {
				return fmt.Errorf("the repository contains two files or directories named %q", name)
			} else if known {
				break
			}
			isDir[name] = name != b.path
		}
	}
	return nil
}

func isUnsafe(name string) bool {
	return name == "" || name == "." || name == ".." || strings.EqualFold(name, ".git")
}

// extract writes blobs, byte for byte, into the new directory dir, and lists them as scan would. It
// only creates files and never opens an existing one, so no write goes through a link.
func (r repository) extract(ctx context.Context, blobs []blob, files disk.FS, dir string) (content.Tree, error) {
	var ids strings.Builder
	for _, b := range blobs {
		ids.WriteString(b.id + "\n")
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	cmd := r.command(running, "cat-file", "--batch", "--buffer")
	cmd.Stdin = strings.NewReader(ids.String())
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	in, w := bufio.NewReaderSize(out, 64<<10), &content.Writer{FS: mergingTwins{files}, Dir: dir, Perm: 0o700}
	err = w.Mkdir(".")
	listed, hasher := make([]content.File, len(blobs)), blake3.New()
	for i := 0; i < len(blobs) && err == nil; i++ {
		hasher.Reset()
		err = blobs[i].write(w, in, hasher)
		listed[i] = content.File{Path: blobs[i].path, Exec: blobs[i].mode == execMode}
		if hasher.Sum(listed[i].Hash[:0]); blobs[i].mode == linkMode {
			listed[i].Path += linkMark
		}
	}
	stop()
	_ = cmd.Wait() // git's status adds nothing, since write has checked the length of each blob
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return content.Sorted(listed), err
}

// write reads the blob from in, the output of `git cat-file`, and writes it to both w and hasher. If the file system
// ignores case and the name is taken, as Readme is by README, only hasher gets the bytes (see twins.go).
func (b blob) write(w *content.Writer, in *bufio.Reader, hasher io.Writer) error {
	if head, _ := in.ReadString('\n'); head != fmt.Sprintf("%s blob %d\n", b.id, b.size) {
		return fmt.Errorf("git cannot read %q from the repository", b.path)
	}
	fill := func(to io.Writer) error {
		_, err := io.CopyN(io.MultiWriter(to, hasher), in, b.size)
		if err == nil {
			_, err = in.Discard(1)
		}
		return err
	}
	to, err := w.Place(b.path)
	switch {
	case err != nil:
		return fmt.Errorf("the repository's %q cannot be written: %w", b.path, err)
	case b.mode == execMode:
		err = w.FS.Create(to, 0o700, fill)
	case b.mode != linkMode:
		err = w.FS.Create(to, 0o600, fill)
	default:
		var target strings.Builder
		if err := fill(&target); err != nil {
			return err
		} else if err := w.FS.Symlink(target.String(), to); !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	if errors.Is(err, fs.ErrExist) {
		return fill(io.Discard)
	}
	return err
}
