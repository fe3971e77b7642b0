package emitters

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"cinch/emitters/frontmatter"
	"cinch/generations"
	"cinch/generations/content"
	"cinch/internal/value"
)

// CommandDialect is the form of an agent's commands.
type CommandDialect struct {
	Section
	Form
	// PromptOnly is true if the file is only the prompt, with no front matter.
	PromptOnly bool `toml:"prompt_only"`
	// Flat is true if commands cannot be nested, so that `a/b` becomes `a-b`.
	Flat bool `toml:"flat"`
	// AllArguments is the placeholder for all arguments in a prompt, such as `$ARGUMENTS`.
	AllArguments string `toml:"all_arguments"`
	// FromZero is true if the first argument is `$0`, as in the source.
	FromZero bool `toml:"from_zero"`
	// FromOne is true if the first argument is `$1`.
	FromOne bool `toml:"from_one"`
	// LastTakesRest is true if the highest numbered placeholder in a prompt also takes all later arguments.
	LastTakesRest bool `toml:"last_takes_rest"`
	// ArgumentOrText is the placeholder for an argument with a default. In it, `{number}` is the argument's number
	// and `{text}` the default.
	ArgumentOrText string `toml:"argument_or_text"`
	// Special lists the text that the agent would run or expand in a prompt.
	Special []string `toml:"special"`
	// SpecialPatterns lists regular expressions for more such text.
	SpecialPatterns []string `toml:"special_patterns"`
	// RunsShell is true if the agent runs a command in backquotes after a `!`, as Claude Code does.
	RunsShell bool `toml:"runs_shell"`
}

func (d *CommandDialect) check(c *definitionCheck) {
	d.eachPlace(Commands, func(key string, p *Place) {
		c.require("commands.suffix", p.AsSkill || cmp.Or(p.Suffix, d.Suffix) != "",
			"give the end of a file's name in "+key+`, such as ".md"`)
	})
	for _, pattern := range d.SpecialPatterns {
		if compiled, err := regexp.Compile(pattern); err != nil || compiled.MatchString("") {
			c.fail("commands.special_patterns",
				"%q must be a regular expression that does not match empty text", pattern)
		}
	}
	if d.FromZero && d.FromOne {
		c.fail("commands.from_one", "from_zero is true as well; keep one of them")
	}
}

// nameLimits returns the agent's limits on a command's name. They also forbid "/" if commands cannot be nested.
func (d *CommandDialect) nameLimits() NameLimits {
	if d.Flat {
		return d.Names.And(NameLimits{Forbidden: "/"})
	}
	return d.Names
}

func (d *CommandDialect) argumentOr(number int, text string) string {
	return strings.NewReplacer("{number}", strconv.Itoa(number), "{text}", text).Replace(d.ArgumentOrText)
}

// Arguments is the placeholder for all arguments in a command of the source.
const Arguments = "$ARGUMENTS"

// absentArgument is the number of an argument that no user passes. So its placeholder expands to nothing, or to the
// placeholder's default.
const absentArgument = 999

func (r *run) commands() {
	candidates := r.allCandidates(Commands)
	// A command that is written as a skill reaches every agent that reads the directory of skills.
	for i, o := range r.outputs {
		for _, c := range o.candidates(Skills, "") {
			if rankOf(candidates[i], c.path) < 0 {
				c.fillable = false
				candidates[i] = append(candidates[i], c)
			}
		}
	}
	names := make([]map[string]string, len(r.outputs))
	for i, o := range r.outputs {
		names[i] = o.commandNames()
		o.manualSkillsAsCommands()
	}
	limits, skillNames := sync.OnceValue(r.limitsByDirectory), map[generations.Path]map[string]string{}
	wanted := func(o *output) []Command { return o.setup.Commands }
	deliver(r, Commands, candidates, wanted, func(item string, at destination, of []*Command) {
		if dir, c := at[0].path, of[at[0].target]; at[0].AsSkill {
			dirLimits := cmp.Or(limits()[dir], &skillLimits{})
			if skillNames[dir] == nil {
				skillNames[dir] = r.commandNamesAsSkills(dirLimits.names)
			}
			r.commandAsSkill(item, at, skillNames[dir][c.Name], c, dirLimits)
			return
		}
		for _, by := range at {
			c := of[by.target]
			r.outputs[by.target].addCommand(item, by.candidate, names[by.target][c.Name], c)
		}
	})
}

// commandNames maps the names of the target's commands to the names of their files.
func (o *output) commandNames() map[string]string {
	var names []string
	for _, c := range o.setup.Commands {
		names = append(names, c.Name)
	}
	return o.Agent.Commands.nameLimits().Adapt(names)
}

// commandNamesAsSkills maps each command's name to the name that the command has when it is written as a skill. The new
// name is within limits, and is not the name of a real skill.
func (r *run) commandNamesAsSkills(limits NameLimits) map[string]string {
	var names []string
	taken := map[string]bool{}
	for _, o := range r.outputs {
		for _, c := range o.setup.Commands {
			names = append(names, c.Name)
		}
		for _, skill := range o.setup.Skills {
			taken[skill.Name], taken[skill.listedName()] = true, true
		}
	}
	for _, adapted := range r.adaptedSkillNames().adapted {
		taken[adapted] = true
	}
	limits = limits.And(NameLimits{Forbidden: "/", Reserved: slices.Collect(maps.Keys(taken))})
	return limits.Adapt(slices.Compact(slices.Sorted(slices.Values(names))))
}

func (o *output) addCommand(item string, place candidate, name string, c *Command) {
	path := place.path.Join(name + cmp.Or(place.Suffix, o.Agent.Commands.Suffix))
	text := o.commandFile(item, c)
	o.noteIfTooLong(item, place.Place, path, string(text))
	o.add(o.run.file(item, path, text), c.Origin)
}

func (o *output) commandFile(item string, c *Command) []byte {
	d := &o.Agent.Commands
	if d.Verbatim {
		return verbatim(&c.Prose, c.Name, LateFront)
	}
	var front value.Object
	if c.Description != "" && !d.PromptOnly {
		front = front.Text("description", c.Description)
	}
	front, body := o.withKeptKeys(item, front, &c.Prose, d.Keeps, descriptiveKeys()), o.prompt(item, d, c.Body)
	if d.PromptKey == "" && len(front) == 0 && !strings.HasPrefix(body, "---") {
		return []byte(body)
	}
	return d.render(front, body)
}

// descriptiveKeys lists the keys of front matter that cinch can drop without changing what a command does.
func descriptiveKeys() []string {
	return []string{"name", "description", "argument-hint", "disable-model-invocation"}
}

// commandAsSkill writes a command as a skill that only the user can call.
func (r *run) commandAsSkill(item string, at destination, name string, c *Command, limits *skillLimits) {
	o, description := r.outputs[at[0].target], limits.fit(cmp.Or(c.Description, name))
	front := value.Object{}.Text("name", name).Text("description", description)
	front = front.With("disable-model-invocation", value.JSON("true"))
	front = o.withKeptKeys(item, front, &c.Prose, nil, descriptiveKeys())
	text := frontmatter.Render(front, o.prompt(item, &o.Agent.Commands, c.Body))
	files := []content.File{{Path: SkillFile, Hash: r.Contents.AddBytes(text)}}
	for path, fields := range limits.manualFiles {
		files = append(files, content.File{Path: path, Hash: r.Contents.AddBytes(frontmatter.RenderYAML(fields))})
	}
	tree := r.Contents.AddTree("", content.Sorted(files))
	e := generations.Entry{Item: item, Kind: generations.Tree, Path: at[0].path.Join(name), Content: tree}
	r.share(at, e, c.Origin)
}

var argument = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$ARGUMENTS\[(\d{1,3})\]|\$ARGUMENTS|\$(\d{1,3})\b`)
})

// prompt rewrites a command's body with the agent's placeholders for arguments.
func (o *output) prompt(item string, d *CommandDialect, body string) string {
	if !d.RunsShell && strings.Contains(body, "!`") {
		o.note(item, "does not run !`...` in a command, and passes it on as text")
	}
	var out strings.Builder
	done := 0
	for _, at := range argument().FindAllStringIndex(body, -1) {
		out.WriteString(o.literal(item, d, body[done:at[0]]))
		out.WriteString(o.argument(item, d, body[at[0]:at[1]], body))
		done = at[1]
	}
	out.WriteString(o.literal(item, d, body[done:]))
	return out.String()
}

var numberedFromOne = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$[1-9]\d{0,2}\b`) })

// ReadPrompt is the inverse of prompt: it writes a command's arguments as the source does.
func (d *CommandDialect) ReadPrompt(body string) string {
	if d.FromOne {
		body = numberedFromOne().ReplaceAllStringFunc(body, func(argument string) string {
			n, _ := strconv.Atoi(argument[1:]) // the pattern admits only digits
			return "$" + strconv.Itoa(n-1)
		})
	}
	if d.AllArguments != "" {
		body = strings.ReplaceAll(body, d.AllArguments, Arguments)
	}
	return body
}

// argument returns the agent's form of one placeholder, which is written as in the source, such as "$0".
func (o *output) argument(item string, d *CommandDialect, written, body string) string {
	n, err := strconv.Atoi(strings.Trim(written, "$ARGUMENTS[]"))
	switch {
	case err != nil && d.AllArguments != "":
		return d.AllArguments
	case err != nil:
		o.note(item, "does not fill in %s; its model sees the arguments beside the prompt", Arguments)
		return written
	case !d.FromZero && !d.FromOne:
		o.note(item, "has no numbered arguments, so $0, $1 and so on stay as they are")
		return written
	}
	// "$5" in a prompt without "$4" is probably a price. If the agent takes defaults, make "$5" the placeholder's
	// default, so that the price stays unless the user passes that many arguments.
	if n > 1 && written[1] != 'A' && !strings.Contains(body, "$"+strconv.Itoa(n-1)) {
		if d.ArgumentOrText != "" {
			return d.argumentOr(n+1, written)
		}
		o.note(item, "takes a price such as $5 in a command for an argument, and drops it when there is none")
	}
	switch {
	case d.FromZero:
		return written
	case d.LastTakesRest && strings.Count(body, Arguments) > strings.Count(body, Arguments+"["):
		// The agent gives the highest placeholder all later arguments too. This prompt gets those from $ARGUMENTS, so
		// append "$999", which is higher and expands to nothing: the source's "$0" becomes "$1$999".
		return fmt.Sprintf("$%d$%d", n+1, absentArgument)
	}
	return "$" + strconv.Itoa(n+1)
}

// literal escapes text so that the agent neither runs nor expands any part of it.
func (o *output) literal(item string, d *CommandDialect, text string) string {
	var pairs []string
	specials := slices.Clip(d.Special)
	for _, pattern := range d.SpecialPatterns {
		compiled := regexp.MustCompile(pattern) // Parse has checked the pattern
		specials = append(specials, compiled.FindAllString(text, -1)...)
	}
	for _, special := range specials {
		switch {
		case !strings.Contains(text, special):
		case d.ArgumentOrText != "":
			pairs = append(pairs, special, d.argumentOr(absentArgument, special[:1])+special[1:])
		default:
			o.note(item, "would expand %s in a command, and gets it with a space after the first character", special)
			pairs = append(pairs, special, special[:1]+" "+special[1:])
		}
	}
	if pairs == nil {
		return text
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
