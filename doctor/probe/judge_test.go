package probe

import (
	"html"
	"slices"
	"strings"
	"testing"

	"cinch/emitters"
)

func skill(name, description string) expectation {
	return expectation{item: "skills." + name, names: []string{name}, description: description}
}

func TestJudge(t *testing.T) {
	pdf := skill("pdf", "Reads & fills <forms>.\nUse it often.")
	manual := skill("deploy", "Ships it.")
	manual.whyNotShown = "only the user can call it"
	part := expectation{names: []string{"shop:audit"}, fallbackNames: []string{"audit"}, description: "Audits."}
	const (
		whole  = "Reads & fills <forms>. Use it often."
		first  = "Write tests before you write the code that they cover.\n"
		second = "Never push to the main branch without a review by somebody else.\n"
	)
	how := emitters.Probe{Labels: []string{"[on]", "Description:"}, NameList: "More skills:"}
	instructions := expectation{text: first + "\n" + second}
	mention := expectation{text: "Ask @alice before a release.\n"}
	for _, test := range []struct {
		name     string
		expected expectation
		request  string
		want     State
	}{
		{"a list", pdf, "- pdf: " + whole + " (file: r0/pdf/SKILL.md)\n", Loaded},
		{"a bold name", pdf, "- **pdf**: " + whole, Loaded},
		{"a table", pdf, "pdf: {\n" + whole + "\n}", Loaded},
		{"labels", pdf, "pdf [on]\n  Description: " + whole, Loaded},
		{"XML", pdf, "<name>\npdf\n</name>\n<description>" + html.EscapeString(whole) + "</description>", Loaded},
		{"an escape made a line break", skill("tea", `Brews.\nPours.`), "- tea: Brews.\nPours.\n", Loaded},
		{"listed twice", pdf, "- pdf: " + whole + "\n- pdf: " + whole, Twice},
		{"twice, once shortened", pdf, "- pdf: " + whole + "\n- pdf: Reads", Twice},
		{"cut inside a word", pdf, "- pdf: Reads & fi (file: r0/pdf/SKILL.md)\n", Cut},
		{"cut with an ellipsis", pdf, "- pdf: Reads & fills…\n", Cut},
		{"by name only", pdf, "- pdf\n- zip: Packs.\n", Cut},
		{"by name and path only", pdf, "- pdf: (file: r0/pdf/SKILL.md)\n", Cut},
		{"by name only, above the same description", pdf, "- pdf\n- zip: " + whole, Cut},
		{"by name only in XML", pdf, "<name>pdf</name><location>x</location>", Cut},
		{"in the list of names", pdf, "More skills: zip, pdf\n", Cut},
		{"not in the list of names", pdf, "More skills: zip, pdfs\nzip, pdf\n", Missing},
		{"the name in other text", pdf, "Open a pdf file.\npdf\n- pdf files are large\n", Missing},
		{"the start of another name", pdf, "- pdf-tools: " + whole, Missing},
		{"the end of other names", pdf, "- my-pdf: " + whole + "\n- a:pdf: " + whole, Missing},
		{"another skill of that name", pdf, "- pdf: Reads nothing at all.\n", Missing},
		{"no letters of the alphabet", skill("茶", "お茶を淹れる。"), "- 茶: お茶を…\n", Cut},
		{"no description", skill("greet", ""), "- greet: Say hello\n", Loaded},
		{"manual and hidden", manual, "- zip: Packs.\n", Unchecked},
		{"manual but shown", manual, "- deploy: Ships it.\n", Loaded},
		{"a plugin's part beside another plugin's", part, "- shop:audit: Audits.\n- bank:audit: Audits.\n", Loaded},
		{"only another plugin's part", part, "- bank:audit: Audits.\n", Missing},
		{"a plugin's part under its bare name", part, "- audit: Audits.\n", Loaded},
		{"a server", expectation{mark: "standin1"}, "standin1", Loaded},
		{"a server twice", expectation{mark: "standin1"}, "standin1 standin1", Twice},
		{"another server", expectation{mark: "standin1"}, "standin2", Missing},
		{"a hook", expectation{whyNotShown: noRequestShows}, "anything", Unchecked},
		{"instructions", instructions, "Rules:\n  " + first + second, Loaded},
		{"instructions twice", instructions, first + second + first + second, Twice},
		{"instructions without their end", instructions, first + second[:20], Cut},
		{"one long line without its end", expectation{text: second}, second[:55], Cut},
		{"no instructions", instructions, "Be helpful.\n", Missing},
		{"short instructions inside other text", expectation{text: "Be brief."}, "Be brief. Be kind.\n", Missing},
		{"a line that is meant twice", expectation{text: first + first}, first + first, Loaded},
		{"a comment", expectation{text: "<!-- a\nnote -->\n" + first}, first, Loaded},
		{"an import", expectation{text: first + "See @more.md\n"}, first + "See more\n", Loaded},
		{"only an import", expectation{text: "See @more.md\n"}, "See more\n", Unchecked},
		{"a mention", mention, "Ask @alice before a release.\n", Loaded},
		{"a mention taken for an import", mention, "Ask <!-- Import failed -->\n before a release.\n", Loaded},
		{"a mention twice", mention, mention.text + mention.text, Twice},
		{"no mention", mention, "Ask first.\n", Missing},
	} {
		t.Run(test.name, func(t *testing.T) {
			items := judge(test.request, &how, []expectation{test.expected}, nil)
			if items[0].State != test.want {
				t.Errorf("got %s (%s), want %s", items[0].State, items[0].Reason, test.want)
			}
		})
	}
}

func TestJudgeItemsTogether(t *testing.T) {
	const listing = "- tidy: Tidies up.\n"
	tidy, brew := skill("tidy", "Tidies up."), skill("brew", "Brews tea.")
	subagent := tidy
	instructions := expectation{item: "instructions", text: "These are the skills that we have:\n" + listing}
	subagent.item = "subagents.tidy"
	for _, test := range []struct {
		name               string
		expected, ofOthers []expectation
		request, want      string
	}{
		{"both list a skill", []expectation{instructions, tidy}, nil, instructions.text + listing, "loaded loaded"},
		{"only instructions list it", []expectation{instructions, tidy}, nil, instructions.text, "loaded missing"},
		{"a skill and a subagent are alike", []expectation{tidy, subagent}, nil, listing + listing, "loaded loaded"},
		{"only one of those is there", []expectation{tidy, subagent}, nil, listing, "unchecked unchecked"},
		{"another agent's skill arrives", nil, []expectation{tidy, brew, tidy}, listing, "loaded"},
	} {
		t.Run(test.name, func(t *testing.T) {
			var got []string
			for _, item := range judge(test.request, &emitters.Probe{}, test.expected, test.ofOthers) {
				got = append(got, string(item.State))
			}
			if !slices.Equal(got, strings.Fields(test.want)) {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}
