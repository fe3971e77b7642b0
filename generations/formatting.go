package generations

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"cinch/internal/blocks"
)

// withoutLayout drops from a file's text what formatters such as Prettier choose for themselves. A file of a type that
// Prettier leaves alone, such as Python, stays as it is.
func withoutLayout(name Path, data []byte) []byte {
	if strip := layoutStripper(strings.TrimPrefix(name.Ext(), ".")); strip != nil {
		return []byte(strip(string(data)))
	}
	return data
}

// layoutStripper returns the function that drops the layout of a language, or nil if Prettier leaves that language
// alone. A language is named by a file's extension, or as after a Markdown fence.
func layoutStripper(language string) func(string) string {
	switch strings.ToLower(language) {
	case "md", "mdc", "mdx", "markdown":
		return markdownWithoutLayout
	case "yaml", "yml":
		return yamlWithoutLayout
	case "json", "jsonc", "json5", "graphql", "gql", "js", "mjs", "cjs", "jsx", "javascript",
		"ts", "mts", "cts", "tsx", "typescript":
		return codeWithoutLayout
	case "html", "htm", "vue", "css", "scss", "less", "hbs", "handlebars":
		return markupWithoutLayout
	}
	return nil
}

func markdownWithoutLayout(text string) string {
	var front string
	if before, after, closed := strings.Cut(text, "\n---\n"); closed && strings.HasPrefix(text, "---\n") {
		front, text = yamlWithoutLayout(before), after
	}
	prose, code := blocks.SplitCode(text)
	parts := []string{front, proseWithoutLayout(prose)}
	for _, one := range code {
		strip := layoutStripper(one.Language)
		if strip == nil {
			strip = withoutBlankSpace
		}
		if stripped := strip(one.Text); stripped != "" {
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

// listMark matches the start of a line in a quote or a numbered list. Formatters add quoted lines, and count anew.
var listMark = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^[\s>]*(\d+[.)] )?`) })

// proseMarks gives one spelling to the emphasis, quotation marks and escapes of Markdown, and drops bars and fences.
var proseMarks = strings.NewReplacer("*", "-", "_", "-", "'", `"`, `\`, "", "|", " ", "```", " ")

// proseWithoutLayout drops white space, bullets, rules, the numbers of lists, the bars of tables, and the choice of
// emphasis, quotation marks and escapes.
func proseWithoutLayout(prose string) string {
	var words []string
	for word := range strings.FieldsSeq(proseMarks.Replace(listMark().ReplaceAllString(prose, " "))) {
		if strings.Trim(word, ":-+`") != "" {
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

// respelledNumber matches a number whose case or outer zeros formatters change, such as 0xFF or .50.
var respelledNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`0x[[:xdigit:]]+|\d*\.\d+`) })

// codeMarks are the marks that formatters add and drop in code.
var codeMarks = strings.NewReplacer(",", "", ";", "", "(", "", ")", "", "'", "", `"`, "", `\`, "", `{" "}`, "")

func codeWithoutLayout(code string) string {
	code = respelledNumber().ReplaceAllStringFunc(code, func(number string) string {
		if strings.HasPrefix(number, "0x") {
			return strings.ToLower(number)
		}
		return strings.TrimSuffix(strings.Trim(number, "0"), ".")
	})
	code = strings.Join(strings.Fields(codeMarks.Replace(code)), "")
	return strings.NewReplacer("=|", "=", ":|", ":", "<|", "<").Replace(code) // the bar before a union's first type
}

// closingTag matches what formatters add to close an element.
var closingTag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`</[a-z0-9]+>|/>|>`) })

// markupWithoutLayout is for HTML and CSS, in which formatters also change the case of names and colours.
func markupWithoutLayout(text string) string {
	return closingTag().ReplaceAllString(codeWithoutLayout(strings.ToLower(text)), "")
}

// yamlWithoutLayout keeps the structure too, because indentation has a meaning in YAML.
func yamlWithoutLayout(text string) string {
	words := codeWithoutLayout(strings.ReplaceAll(text, "---", ""))
	for documents := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if documents.Decode(&document) != nil {
			return words
		}
		words += shapeOf(&document)
	}
}

// shapeOf describes how a node's collections are nested, as in "(()(()()))".
func shapeOf(node *yaml.Node) string {
	var inner strings.Builder
	for _, child := range node.Content {
		inner.WriteString(shapeOf(child))
	}
	return fmt.Sprintf("(%s)", inner.String())
}
