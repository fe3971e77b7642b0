package generations

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"cinch/internal/blocks"
)

// withoutLayout returns a file's text without the details that a formatter such as Prettier may change, such as white
// space and quotation marks. A file of a type that Prettier does not format, such as Python, is returned unchanged.
func withoutLayout(name Path, data []byte) []byte {
	if strip := layoutStripper(strings.TrimPrefix(name.Ext(), ".")); strip != nil {
		return []byte(strip(string(data)))
	}
	return data
}

// layoutStripper returns the function that removes formatting from text in a language, or nil if Prettier does not
// format that language. language is a file's extension ("js"), or the name after a Markdown code fence ("javascript").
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

// listMark matches the indentation, ">" marks and list number at the start of a Markdown line. Formatters add ">" to
// the lines of a quote, and renumber lists.
var listMark = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^[\s>]*(\d+[.)] )?`) })

// proseMarks makes equivalent Markdown equal: *a* and _a_ both become -a-, and 'a' becomes "a". It also removes
// backslashes, the "|" of tables, and code fences.
var proseMarks = strings.NewReplacer("*", "-", "_", "-", "'", `"`, `\`, "", "|", " ", "```", " ")

// proseWithoutLayout reduces Markdown to its words. It ignores white space, bullets, horizontal rules, list numbers,
// the "|" of tables, backslashes, and which characters mark emphasis and quotations.
func proseWithoutLayout(prose string) string {
	var words []string
	for word := range strings.FieldsSeq(proseMarks.Replace(listMark().ReplaceAllString(prose, " "))) {
		if strings.Trim(word, ":-+`") != "" {
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

// respelledNumber matches a number that a formatter may spell differently: 0xFF as 0xff, or .50 as 0.5.
var respelledNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`0x[[:xdigit:]]+|\d*\.\d+`) })

// codeMarks removes the punctuation that formatters add to code or take out of it. {" "} is a space in JSX.
var codeMarks = strings.NewReplacer(",", "", ";", "", "(", "", ")", "", "'", "", `"`, "", `\`, "", `{" "}`, "")

func codeWithoutLayout(code string) string {
	code = respelledNumber().ReplaceAllStringFunc(code, func(number string) string {
		if strings.HasPrefix(number, "0x") {
			return strings.ToLower(number)
		}
		return strings.TrimSuffix(strings.Trim(number, "0"), ".")
	})
	code = strings.Join(strings.Fields(codeMarks.Replace(code)), "")
	return strings.NewReplacer("=|", "=", ":|", ":", "<|", "<").Replace(code) // Prettier may write "T = | A | B"
}

// closingTag matches an HTML closing tag, or the "/>" or ">" that ends a tag. Formatters add such tags and slashes.
var closingTag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`</[a-z0-9]+>|/>|>`) })

// markupWithoutLayout removes formatting from HTML and CSS. It ignores case, because formatters change the case of
// names and colours.
func markupWithoutLayout(text string) string {
	return closingTag().ReplaceAllString(codeWithoutLayout(strings.ToLower(text)), "")
}

// yamlWithoutLayout removes formatting from YAML. That removes the indentation, which has a meaning in YAML, so it
// appends a description of how the values are nested.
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

// shapeOf describes how YAML nodes are nested, with a pair of parentheses for each node: [a, [b, c]] gives
// "(()(()()))".
func shapeOf(node *yaml.Node) string {
	var inner strings.Builder
	for _, child := range node.Content {
		inner.WriteString(shapeOf(child))
	}
	return fmt.Sprintf("(%s)", inner.String())
}
