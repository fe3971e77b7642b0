package probe

import (
	"fmt"
	"html"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"cinch/emitters"
)

const (
	// minMatchLetters is how many letters of a text must be in the request for the text to count as cut short and not
	// as missing. A shorter match could be a coincidence.
	minMatchLetters = 40
	// minLettersAround is how many letters a line must have besides its comments and imports to be looked for. Fewer,
	// as in "See @style.md", would be found in any request.
	minLettersAround = 12
	// maxRepeatedLetters is how many letters of a long text may be repeated before the text counts as loaded twice.
	maxRepeatedLetters = 200
)

// requestReader looks for items in a request. It compares letters and digits alone,
// because agents escape, indent and wrap text in their own ways.
type requestReader struct {
	request string
	// letters is the request with everything but its letters and digits removed, so that a search ignores layout.
	letters string
	labels  []string
	// undescribed has the names that the request lists without descriptions. They follow the definition's name_list
	// text, as in "Available skills: pdf, review".
	undescribed []string
	// neverDescribes is set if the agent always lists skills by name alone, so that a missing description is no fault.
	neverDescribes bool
	// lines counts how often each line occurs in the request. A key is the letters and digits of a line.
	lines map[string]int
	// instructions has the generation's instructions and rules that are in the request. If they mention a skill, that
	// must not count as the agent listing the skill.
	instructions string
	// namesakes counts the expected items by namesakeKey, that is, by name and description.
	namesakes map[string]int

	nameTag, descriptionTag *regexp.Regexp
	// remark matches what an agent adds in brackets after a description, such as a path.
	remark *regexp.Regexp
	// rewritten matches an HTML comment, or a word that may be an @import. Agents drop or expand those.
	rewritten *regexp.Regexp
}

// judge gives each expected item its state in a request. ofOthers has the items of all agents: judge adds any of them
// that is in the request although it is not meant for this agent.
func judge(request string, how *emitters.Probe, expected, ofOthers []expectation) (items []Item) {
	r := &requestReader{
		labels: how.Labels, neverDescribes: how.NeverDescribes, namesakes: map[string]int{},
		nameTag:        regexp.MustCompile(`<name>\s*`),
		descriptionTag: regexp.MustCompile(`\s*</name>\s*(<description>\s*)?|</description>`),
		remark:         regexp.MustCompile(`(\([^()]*\)|\[[^][]*\])\s*$`),
		rewritten:      regexp.MustCompile(`(?m)<!--(?s:.*?)-->|(^|[ \t])@[^\s<]+`),
	}
	r.request = r.plain(request)
	r.lines, r.letters = countLines(r.request), letters(r.request)
	if _, list, found := strings.Cut(r.request, how.NameList); found && how.NameList != "" {
		list, _, _ = strings.Cut(list, "\n")
		r.undescribed = strings.Split(strings.Trim(list, " ."), ", ")
	}
	judged := map[string]bool{}
	for _, e := range expected {
		judged[e.item] = true
		if e.text != "" && e.whyNotShown == "" {
			if state, _ := r.judgeText(e.text); state != Missing {
				r.instructions += r.plain(e.text) + "\n"
			}
		}
		if len(e.names) > 0 {
			r.namesakes[e.namesakeKey()]++
		}
	}
	for _, e := range expected {
		state, reason := r.judgeItem(e)
		if e.whyNotShown != "" && state != Loaded && state != Twice {
			state, reason = Unchecked, e.whyNotShown
		} else if state == Missing && e.turnedOff {
			reason = "it is turned off inside the agent"
		}
		items = append(items, Item{e.item, state, reason})
	}
	for _, e := range ofOthers {
		isNamesake := len(e.names) > 0 && r.namesakes[e.namesakeKey()] > 0
		if judged[e.item] || isNamesake || len(e.names) > 0 && e.description == "" {
			continue
		}
		e.fallbackNames = nil
		if state, _ := r.judgeItem(e); state == Loaded || state == Twice {
			items, judged[e.item] = append(items, Item{e.item, state, "it comes through another agent's files"}), true
		}
	}
	return items
}

// namesakeKey joins an item's first name and its description. Items with the same key look alike in a request. e.names
// must not be empty.
func (e expectation) namesakeKey() string { return e.names[0] + "\n" + e.description }

// plain undoes HTML escapes, and rewrites a list in XML as lines of "- name: description". It replaces the two
// characters \n with a space: some agents turn them into a line break, so the n must not count as a letter.
func (r *requestReader) plain(text string) string {
	text = strings.ReplaceAll(text, `\n`, " ")
	for before := ""; before != text; {
		before, text = text, html.UnescapeString(text)
	}
	text = r.descriptionTag.ReplaceAllStringFunc(text, func(tag string) string {
		if strings.Contains(tag, "<description>") {
			return ": "
		}
		return "\n"
	})
	return r.nameTag.ReplaceAllString(text, "\n- ")
}

func (r *requestReader) judgeItem(e expectation) (State, string) {
	switch {
	case e.mark != "":
		return byCount(strings.Count(r.request, e.mark))
	case e.text != "":
		return r.judgeText(e.text)
	case len(e.names) > 0:
		return r.judgeListed(e)
	}
	return Unchecked, noRequestShows
}

func byCount(count int) (State, string) {
	switch count {
	case 0:
		return Missing, ""
	case 1:
		return Loaded, ""
	}
	return Twice, ""
}

// judgeText gives a text, such as instructions, its state by looking for each of its lines in the request.
func (r *requestReader) judgeText(text string) (State, string) {
	var total, arrived, repeated int
	for line, want := range r.expectedLines(text) {
		size, got := r.findLine(line)
		total += size * want
		arrived += size * min(got, want)
		repeated += size * min(max(got-want, 0), want)
	}
	switch {
	case total == 0:
		return Unchecked, "it has too little text besides comments and words that start with @"
	case arrived == total && (2*repeated > total || repeated > maxRepeatedLetters):
		return Twice, ""
	case arrived == total:
		return Loaded, ""
	case arrived >= minMatchLetters || 2*arrived >= total:
		return Cut, fmt.Sprintf("%d%% of the text arrives", 100*arrived/total)
	}
	start := []rune(letters(r.plain(text)))
	if len(start) > minMatchLetters && strings.Contains(r.letters, string(start[:minMatchLetters])) {
		return Cut, "only the start of the text arrives"
	}
	return Missing, ""
}

// expectedLines counts the lines of a text. A key is the letters and digits of a line, with a space in place of each
// comment or import.
func (r *requestReader) expectedLines(text string) map[string]int {
	counts := map[string]int{}
	for line := range strings.Lines(r.rewritten.ReplaceAllString(r.plain(text), "\x00")) {
		parts := strings.Split(line, "\x00")
		for i, part := range parts {
			parts[i] = letters(part)
		}
		counts[strings.Join(parts, " ")]++
	}
	return counts
}

// findLine returns how many letters a key of expectedLines has, and how often the request has that line. An agent may
// put any text in place of a comment or an import, so the parts around those are looked for one by one.
func (r *requestReader) findLine(line string) (size, count int) {
	size = utf8.RuneCountInString(letters(line))
	if !strings.Contains(line, " ") {
		return size, r.lines[line]
	} else if size < minLettersAround {
		return 0, 0
	}
	count = math.MaxInt
	for part := range strings.FieldsSeq(line) {
		count = min(count, strings.Count(r.letters, part))
	}
	return size, count
}

// judgeListed looks for an item's name with its description after it.
func (r *requestReader) judgeListed(e expectation) (State, string) {
	description := letters(r.plain(e.description))
	found := r.listings(e.names, description)
	if found == (listings{}) {
		found = r.listings(e.fallbackNames, description)
	}
	described, namesakes := found.whole+found.shortened, max(r.namesakes[e.namesakeKey()], 1)
	switch {
	case described > namesakes:
		return Twice, ""
	case described > 0 && described < namesakes:
		return Unchecked, "another item has the same name and description"
	case found.shortened > 0:
		return Cut, "its description is cut short"
	case found.whole > 0, found.nameOnly > 0 && r.neverDescribes:
		return Loaded, ""
	case found.nameOnly > 0:
		return Cut, "it is listed by name only"
	case found.other > 0:
		return Missing, "something else is listed under its name"
	}
	return Missing, ""
}

// listings counts the occurrences of a name by what follows the name: the whole description, the start of the
// description, nothing, or other text.
type listings struct{ whole, shortened, nameOnly, other int }

// listings counts how the request lists any of names, apart from mentions in the generation's own instructions.
func (r *requestReader) listings(names []string, description string) (found listings) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		r.countListings(&found, r.request, name, description, +1)
		r.countListings(&found, r.instructions, name, description, -1)
		if slices.Contains(r.undescribed, name) {
			found.nameOnly++
		}
	}
	return listings{max(found.whole, 0), max(found.shortened, 0), max(found.nameOnly, 0), max(found.other, 0)}
}

// countListings adds step to one of the counts for each listing of a name in text. Unless the whole description
// follows the name, the name counts only at the start of a list item, as in "- name".
func (r *requestReader) countListings(found *listings, text, name, description string, step int) {
	for end := 0; name != "" && strings.Contains(text[end:], name); {
		start := end + strings.Index(text[end:], name)
		end = start + len(name)
		before, _ := utf8.DecodeLastRuneInString(text[:start])
		if continuesName(before) || before == ':' || startsWithMoreOfName(text[end:]) {
			continue
		}
		after := text[end:]
		for _, label := range r.labels {
			if rest, found := strings.CutPrefix(strings.TrimSpace(after), label); found {
				after = rest
			}
		}
		head := text[strings.LastIndexByte(text[:start], '\n')+1 : start]
		rest, _, _ := strings.Cut(after, "\n")
		afterBullet := letters(head) == "" && strings.ContainsAny(head, "-*")
		headsLine := afterBullet && !isLetter(firstRune(strings.TrimSpace(rest)))
		switch shown := letters(r.remark.ReplaceAllString(rest, "")); {
		case description == "" && headsLine:
			found.whole += step
		case description != "" && startsWithLetters(after, description):
			found.whole += step
		case !headsLine:
		case shown == "":
			found.nameOnly += step
		case strings.HasPrefix(description, shown):
			found.shortened += step
		default:
			found.other += step
		}
	}
}

func isLetter(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func continuesName(r rune) bool { return isLetter(r) || strings.ContainsRune("-_./", r) }

// startsWithMoreOfName reports whether the text after a name continues that name, as "-b" and ":b" do after "a".
func startsWithMoreOfName(text string) bool {
	return continuesName(firstRune(text)) || strings.HasPrefix(text, ":") && isLetter(firstRune(text[1:]))
}

func firstRune(text string) rune {
	r, _ := utf8.DecodeRuneInString(text)
	return r
}

// letters returns the letters and digits of text.
func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if isLetter(r) {
			return r
		}
		return -1
	}, text)
}

// startsWithLetters reports whether the letters and digits of text start with prefix.
func startsWithLetters(text, prefix string) bool {
	for _, r := range text {
		if !isLetter(r) {
			continue
		}
		var matches bool
		if prefix, matches = strings.CutPrefix(prefix, string(r)); !matches || prefix == "" {
			return matches
		}
	}
	return false
}

func countLines(text string) map[string]int {
	counts := map[string]int{}
	for line := range strings.Lines(text) {
		counts[letters(line)]++
	}
	return counts
}
