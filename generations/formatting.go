package generations

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"cinch/internal/blocks"
)

// withoutLayout drops from a file's text what formatters such as Prettier choose for themselves, so that the text
// gives the same result before and after formatting. A file that Prettier leaves alone, such as Python, stays as it is.
func withoutLayout(name Path, data []byte) []byte {
	if text, isFormatted := stripLayout(strings.TrimPrefix(name.Ext(), "."), string(data), 0); isFormatted {
		return []byte(text)
	}
	return data
}

// stripLayout drops the layout of a text, and reports whether Prettier formats its language. A language is named by a
// file's extension, or as after a Markdown fence. depth counts the fences around the text.
func stripLayout(language, text string, depth int) (_ string, isFormatted bool) {
	const maxDepth = 4
	switch strings.ToLower(language) {
	case "md", "mdc", "mdx", "markdown":
		if depth < maxDepth {
			return markdownWithoutLayout(text, depth), true
		}
	case "yaml", "yml":
		return yamlWithoutLayout(text), true
	case "json", "jsonc", "json5", "graphql", "gql", "js", "mjs", "cjs", "jsx", "javascript",
		"ts", "mts", "cts", "tsx", "typescript":
		return codeWithoutLayout(text), true
	case "css", "scss", "less":
		return tokensOf(strings.ToLower(text)), true
	case "html", "htm", "vue", "hbs", "handlebars":
		return tokensOf(closingTag().ReplaceAllString(strings.ToLower(text), " ")), true
	}
	return text, false
}

func markdownWithoutLayout(text string, depth int) string {
	var front string
	if before, after, closed := strings.Cut(text, "\n---\n"); closed && strings.HasPrefix(text, "---\n") {
		front, text = yamlWithoutLayout(before), after
	}
	prose, code := blocks.SplitCode(text)
	parts := []string{front, proseWithoutLayout(prose)}
	for _, one := range code {
		stripped, _ := stripLayout(one.Language, one.Text, depth+1)
		if stripped = withoutBlankSpace(stripped); stripped != "" {
			parts = append(parts, one.Language, stripped)
		}
	}
	return strings.Join(parts, "\n")
}

// withoutBlankSpace drops blank lines, and white space at the ends of lines.
func withoutBlankSpace(text string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, " \t\n"); line != "" {
			kept.WriteString(line + "\n")
		}
	}
	return kept.String()
}

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// lineStart matches the marks of quotes and the number of a list item at the start of a line. It matches a fence too.
var lineStart = pattern("^[\\s>]*(\\d+[.)] |```+\\s*$)?")

// proseMarks gives one spelling to the emphasis, quotation marks and escapes of Markdown, and drops a table's bars.
var proseMarks = strings.NewReplacer("*", "-", "_", "-", "'", `"`, `\`, "", "|", " ")

// proseWithoutLayout drops white space, bullets, horizontal rules, the numbers of lists, the bars of tables, and the
// choice of emphasis, quotation marks and escapes. Inline code stays as it is, apart from its white space.
func proseWithoutLayout(prose string) string {
	var lines strings.Builder
	for line := range strings.Lines(prose) {
		lines.WriteString(" " + line[len(lineStart().FindString(line)):])
	}
	isOnlyMarks := func(word string) bool { return strings.Trim(word, ":-+") == "" }
	prose = blocks.ReplaceInProse(lines.String(), func(stretch string) string {
		words := slices.DeleteFunc(strings.Fields(proseMarks.Replace(stretch)), isOnlyMarks)
		return " " + strings.Join(words, " ") + " "
	})
	return strings.Join(strings.Fields(prose), " ")
}

// closingTag matches what formatters add or move to close an HTML element.
var closingTag = pattern(`</[a-z0-9]+\s*>|/?>`)

// token matches a number, a word, or any other character but white space and the marks that formatters add and drop.
var token = pattern(`0[xX][[:xdigit:]]+|\d*\.\d+(\.\d+)*|\w+|[^\s,;()'"]`)

// tokensOf returns the tokens of code with one space between them, and with one spelling of each number.
func tokensOf(code string) string {
	tokens := token().FindAllString(code, -1)
	for i, one := range tokens {
		if strings.HasPrefix(strings.ToLower(one), "0x") {
			tokens[i] = strings.ToLower(one)
		} else if len(one) > 1 && strings.Count(one, ".") == 1 {
			tokens[i] = strings.TrimSuffix(strings.Trim(one, "0"), ".") // .50 and 0.5 are the same
		}
	}
	return strings.Join(tokens, " ")
}

// stringOrComment matches a string of one line. It also matches a comment, and a regular expression after "(" or "=",
// since a quotation mark in those starts no string.
var stringOrComment = pattern(`//.*|/\*(?s:.*?)\*/|[(=]\s*/(\\.|[^*/\\\n])(\\.|[^/\\\n])*/|` +
	`"(\\.|[^"\\\n])*"|\B'(\\.|[^'\\\n])*'`)

var plainName = pattern(`^[\w$]+$`)

// unionBar drops the bar that formatters put before the first type of a union, and JSX's explicit space.
var unionBar = strings.NewReplacer("= |", "=", ": |", ":", "< |", "<", "{ } ", "")

// codeWithoutLayout is tokensOf for JSON, JavaScript and the like. It keeps the text of strings exactly, apart from
// their kind of quotation marks, and it keeps the parentheses that decide what the code means.
func codeWithoutLayout(code string) string {
	var texts strings.Builder
	for _, found := range stringOrComment().FindAllString(code, -1) {
		// A formatter adds or drops the quotation marks around a key that is one word.
		isString, text := found[0] == '"' || found[0] == '\'', found[1:len(found)-1]
		if isString && text != " " && tokensOf(text) != text {
			fmt.Fprintln(&texts, escapedQuotes.Replace(text))
		}
	}
	onlyCode := stringOrComment().ReplaceAllStringFunc(code, func(found string) string {
		switch found[0] {
		case '/':
			return " "
		case '(', '=':
			return found[:1] + " 0 "
		}
		if text := found[1 : len(found)-1]; plainName().MatchString(text) {
			return text // a formatter may turn "key" into key
		}
		return " 0 "
	})
	return unionBar.Replace(tokensOf(escapedQuotes.Replace(code))) + "\n" + texts.String() + neededParentheses(onlyCode)
}

var escapedQuotes = strings.NewReplacer(`\\`, `\\`, `\"`, `"`, `\'`, `'`)

// yamlWithoutLayout returns the tokens of a text, which include its comments, and then its values with their nesting.
func yamlWithoutLayout(text string) string {
	var out strings.Builder
	out.WriteString(tokensOf(escapedQuotes.Replace(strings.ReplaceAll(text, "---", ""))))
	var describe func(*yaml.Node)
	describe = func(node *yaml.Node) {
		out.WriteString("(" + strings.Join(strings.Fields(node.Value), " "))
		for _, child := range node.Content {
			describe(child)
		}
		out.WriteString(")")
	}
	for documents := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if documents.Decode(&document) != nil {
			return out.String()
		}
		describe(&document)
	}
}
