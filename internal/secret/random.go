package secret

import "strings"

// isKeyByte reports whether c is in one of the alphabets in which keys are written.
func isKeyByte(c byte) bool { return isWordByte(c) || c == '+' || c == '/' || c == '=' }

// findRandom finds random-looking text, unless the words around it show that it is an id, a commit or a path.
func (c Context) findRandom(name, text string) []Finding {
	var found []Finding
	namesGit := strings.Contains(text, "git")
	label := name // the name, flag or word before the next run, which may say that the run is an id
	for wordStart, wordEnd := range runs(text, func(c byte) bool { return isVisible(c) && !isQuote(c) && c != '(' }) {
		word := text[wordStart:wordEnd]
		if isLocalPath(word[strings.IndexByte(word, '=')+1:]) || hasPublicIDs(word) {
			label = ""
			continue
		}
		shortCounts := c == Server || strings.Contains(word, "://")
		for start, end := range runs(word, func(c byte) bool { return isWordByte(c) || c == '+' }) {
			run := word[start:end]
			isPin := start > 0 && strings.IndexByte("@#", word[start-1]) >= 0
			isCommit := all(run, isHex) && (len(run) <= 12 || len(run) == 40) && (isPin || namesGit) ||
				all(run, isHex) && len(run) == 40 && strings.Contains(word[:start], "://raw.")
			isHost := strings.HasSuffix(word[:start], "://") && strings.HasPrefix(word[end:], ".")
			// A UUID that has a name is an id, unless the name is that of a credential.
			followsName := start == 0 && (label == name && name != "" || strings.HasPrefix(label, "-")) ||
				start > 0 && word[start-1] == '='
			isNamedUUID := isUUID(run) && followsName && meaningOf(label) == neutral
			isLong := len(run) >= 20 || shortCounts && len(run) >= 8 && some(run, isUpper) && some(run, isLower)
			isPublic := isCommit || isHost || isNamedUUID || hasPublicPrefix(run) ||
				meaningOf(label) == identifier || meaningOf(name) == identifier
			if isLong && (isRandom(run) || isUUID(run)) && !isPublic && !isPlaceholder(run) {
				found = append(found, Finding{Kind: RandomText, start: wordStart + start, end: wordStart + end})
			}
			label = run
		}
	}
	return found
}

// isLocalPath reports whether word is a file's path. A leading slash is not enough, since base64 may start with
// one.
func isLocalPath(word string) bool {
	return startsWithAny(word, "~/", "./", "../", "{home}", "$HOME/", "${HOME}/") ||
		strings.HasPrefix(word, "/") && strings.ContainsAny(word[1:], "/.") && !strings.ContainsAny(word, "+=")
}

// hasPublicIDs reports whether word is a URL or an AWS resource name whose random-looking parts are ids, and not
// credentials, such as a link to a Google document.
func hasPublicIDs(word string) bool {
	return !strings.Contains(word, "?") && containsAny(word, "arn:aws", "://login.microsoftonline.com/",
		"://docs.google.com/", "://gist.github", "notion.so/", "figma.com/", "://gateway.ai.cloudflare.com/")
}

// hasPublicPrefix reports whether run starts with a well-known prefix of ids or public keys.
func hasPublicPrefix(run string) bool {
	return startsWithAny(run, "org-", "org_", "proj_", "prj_", "team_", "acct_", "asst_", "vs_", "pk_", "phc_",
		"sha256-", "sha512-", "mcp__")
}

// isRandom reports whether text has a part that changes between small letters, capitals and digits more often than
// words and versions do, or that has a long run of consonants.
func isRandom(text string) bool {
	changes := 0
	for start, end := range runs(text, isAlnum) {
		part := text[start:end]
		inPart, consonants, hasConsonantRun := 0, 0, false
		for i := 1; i < len(part); i++ {
			before, c := part[i-1], part[i]
			// The capital that starts a word in camel case is no sign of randomness.
			startsWord := i+2 < len(part) && isLower(part[i+1]) && isLower(part[i+2])
			if isDigit(before) != isDigit(c) || isLower(before) && isUpper(c) && !startsWord {
				inPart++
			}
			if consonants++; !isLetter(c) || strings.IndexByte("aeiouy", c|0x20) >= 0 {
				consonants = 0
			}
			hasConsonantRun = hasConsonantRun || consonants >= 7
		}
		if len(part) >= 24 && countDigits(part) >= 4 && !all(part, isDigit) || len(part) >= 16 && hasConsonantRun ||
			inPart >= 4 && 5*inPart >= len(part) {
			return true
		}
		if some(part, isUpper) && some(part, isLower) {
			changes += inPart
		}
	}
	return changes >= 4 && 4*changes >= len(text)
}
