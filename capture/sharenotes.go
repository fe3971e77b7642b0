package capture

import (
	"slices"
	"strings"

	"cinch/capture/homes"
	"cinch/emitters"
	"cinch/emitters/frontmatter"
	"cinch/emitters/hook/permission"
	"cinch/generations"
	"cinch/internal/disk"
	"cinch/internal/value"
	"cinch/switch/document"
)

// noteAddedAgents names the agents that `init --share` lists only because they are installed.
func (w *writer) noteAddedAgents(c *Created) {
	added := filter(w.agents, func(id string) bool {
		holds := func(item *homes.Item) bool { return item.Target.Agent.ID == id && !item.State }
		return !slices.ContainsFunc(w.contents.Items, holds) && !slices.Contains(w.ws.Agent, id)
	})
	if len(added) > 0 && len(added) < len(w.agents) && !w.ws.Project {
		c.Notes = append(c.Notes, "--share takes every agent that has a home or is on PATH, so also "+
			strings.Join(added, ", ")+"; to leave one out, remove it from harnesses")
	}
}

// mergeAdvice says how to give all agents the same instructions.
const mergeAdvice = "put the text into one file of the source, and list that as `files` under [instructions]"

// noteWhatIsNotShared names the instructions and restrictions that `init --share` cannot give to the other agents.
func (w *writer) noteWhatIsNotShared(c *Created) {
	if own := filter(toWrite(w, w.contents.Instructions), func(file *homes.Instructions) bool {
		return w.stateOf(file.Item).forms&forAllAgents == 0 && len(w.readers[file]) < len(w.instructionReceivers())
	}); len(own) > 0 {
		c.Notes = append(c.Notes, "these instructions are not shared, so that no agent gets two versions: "+
			emitters.ShortList(pathsOf(own))+". To share them, "+mergeAdvice+" in place of harness.AGENT.files")
	}
	var denials []string
	for _, e := range w.built.Manifest.Entries {
		isSetting := e.Section() == string(emitters.Settings) && e.Kind == generations.Element
		if isSetting && e.Key[len(e.Key)-1] == string(permission.Deny) {
			denials = append(denials, w.site.Expand(value.Text(e.Value)))
		}
	}
	if denials != nil {
		c.Notes = append(c.Notes, "these deny rules stay with their own agent, since [permissions] has no rule that "+
			"means exactly the same: "+emitters.ShortList(slices.Compact(slices.Sorted(slices.Values(denials)))))
	}
	if manual := filter(toWrite(w, w.contents.Skills), w.isManualOnlyInOwnAgent); len(manual) > 0 {
		c.Notes = append(c.Notes, "the other agents' models can start these manual skills, unless you add "+
			"`disable-model-invocation: true` to their front matter in the source: "+
			emitters.ShortList(pathsOf(manual)))
	}
}

// isManualOnlyInOwnAgent reports whether a skill is hidden from the model by a file that only one agent reads, such as
// Codex's agents/openai.yaml, and not by its front matter. Other agents' models could then start the skill.
func (w *writer) isManualOnlyInOwnAgent(skill *homes.Skill) bool {
	read := func(name string) []byte {
		// The error is ignored, since init has just read the skill's files without one.
		data, _ := disk.ReadFile(w.site.Abs(skill.Path.Join(name)), document.MaxSize)
		return data
	}
	return slices.ContainsFunc(w.targets, func(t *emitters.Target) bool {
		s := &t.Agent.Skills
		if _, has := skill.Files.Find(s.ManualFile); !has {
			return false
		}
		return s.IsManualFile(read(s.ManualFile)) && !frontmatter.Parse(read(emitters.SkillFile)).IsManual()
	})
}

// noteImportsByFullPath names the instructions that import a file by a path that only this machine has.
func (w *writer) noteImportsByFullPath(c *Created) {
	files := filter(toWrite(w, w.contents.Instructions), func(file *homes.Instructions) bool {
		return strings.Contains(file.Text, "@"+w.site.Home+"/")
	})
	if len(files) > 0 {
		c.Notes = append(c.Notes, "these files import another by the full path of this machine's home; "+
			"write @~/ for that in the source, so that other machines find it too: "+emitters.ShortList(pathsOf(files)))
	}
}
