package generations

import (
	"strings"
	"testing"
)

func TestLayoutOfMarkdownIsIgnored(t *testing.T) {
	for _, test := range []struct {
		before, after string
		same          bool
	}{
		{"1) a\n3) b\n", "1. a\n2. b\n", true},
		{"~~~\nx\n~~~\n", "```\nx\n```\n", true},
		{"```js\nconst a = 1\n```\n", "```js\nconst a = 1;\n```\n", true},
		{"```json\n{\"a\":1}\n```\n", "```json\n{ \"a\": 1 }\n```\n", true},
		{"```yaml\na:   'x'\n```\n", "```yaml\na: \"x\"\n```\n", true},
		{"- a\n   ```sh\n   ls\n   ```\n", "- a\n  ```sh\n  ls\n  ```\n", true},
		{"```py\nif a:\n    b()\nc()\n```\n", "```py\nif a:\n    b()\n    c()\n```\n", false},
		{"```sh\nrm a*b\n```\n", "```sh\nrm a_b\n```\n", false},
		{"See step 1. Then\n", "See step 2. Then\n", false},
		{"---\ntools: [Read,Grep]\n---\nR\n", "---\ntools: [Read, Grep]\n---\n\nR\n", true},
		{"````markdown\n**A:**\n* b\n````\n", "```markdown\n**A:**\n\n- b\n```\n", true},
		{"1. a\n\n    ```sh\n    ls\n    ```\n", "1. a\n\n   ```sh\n   ls\n   ```\n", true},
		{"> A:\n> 1. b\n", "> A:\n>\n> 1. b\n", true},
		{"```html\n<HR>\n```\n", "```html\n<hr />\n```\n", true},
		{"```js\nf(.50, 0xFF)\n```\n", "```js\nf(0.5, 0xff);\n```\n", true},
		{"```js\nf(a < 0.5)\n```\n", "```js\nf(a > 0.5)\n```\n", false},
		{"```js\nf(0.5)\n```\n", "```js\nf(0.05)\n```\n", false},
		{"```yaml\na:\n  b: 1\nc: 2\n```\n", "```yaml\na:\n  b: 1\n  c: 2\n```\n", false},
		{"```json\n[\"1.20.3\"]\n```\n", "```json\n[\"1.2.3\"]\n```\n", false},
		{"```json\n[1,23]\n```\n", "```json\n[12,3]\n```\n", false},
		{"```js\nf('rm /tmp/x')\n```\n", "```js\nf('rm / tmp/x')\n```\n", false},
		{"```js\nf(/\\d+/)\n```\n", "```js\nf(/d+/)\n```\n", false},
		{"```css\na > b {}\n```\n", "```css\na b {}\n```\n", false},
		{"```yaml\npython: '3.10'\n```\n", "```yaml\npython: '3.1'\n```\n", false},
		{"Pass `--dry_run`\n", "Pass `--dry-run`\n", false},
		{"No, delete it\n", "No delete it\n", false},
	} {
		before, after := withoutLayout("a.md", []byte(test.before)), withoutLayout("a.md", []byte(test.after))
		if same := string(before) == string(after); same != test.same {
			t.Errorf("%q and %q count as the same: %t", test.before, test.after, same)
		}
	}
}

func TestOnlyNeededParenthesesCount(t *testing.T) {
	for _, test := range []struct {
		before, after string
		same          bool
	}{
		{"a && b || c", "(a && b) || c", true},
		{"list.map(x => x + 1)", "list.map((x) => x + 1)", true},
		{"return a + b", "return (\n  a +\n  b\n);", true},
		{"new Map", "new Map()", true},
		{"f({'key': 1})", "f({ key: 1 })", true},
		{"ok && <p>a - b</p>", "ok && (\n<p>a - b</p>\n)", true},
		{"if (!(admin && owner)) deny()", "if (!admin && owner) deny()", false},
		{"(a || b) && c", "a || b && c", false},
		{"(1 + 2) * 3", "1 + 2 * 3", false},
		{"deny()", "deny", false},
		{"f(g(a), b)", "f(g(a, b))", false},
	} {
		before, after := withoutLayout("a.js", []byte(test.before)), withoutLayout("a.js", []byte(test.after))
		if same := string(before) == string(after); same != test.same {
			t.Errorf("%q and %q count as the same: %t", test.before, test.after, same)
		}
	}
}

func TestCouldBeMerged(t *testing.T) {
	slip := func(text string) *Slip { return &Slip{Lines: strings.Join(lineMarks([]byte(text)), " ")} }
	slips := []*Slip{slip("ONE\ntwo\nthree\n"), slip("one\ntwo\nTHREE\n")}
	for text, want := range map[string]bool{
		"ONE\ntwo\nTHREE\n": true, "ONE\r\n\r\ntwo\r\nTHREE\r\n": true,
		"ONE\ntwo\nTHREE\nfour\n": false, "ONE\nTHREE\n": false,
	} {
		if got := CouldBeMerged([]byte(text), slips); got != want {
			t.Errorf("%q: got %t", text, got)
		}
	}
}
