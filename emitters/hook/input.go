package hook

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"cinch/emitters/hook/patch"
	"cinch/emitters/hook/permission"
	"cinch/emitters/hook/shell"
	"cinch/internal/value"
)

const byteOrderMark = "\uFEFF"

// input is what an agent sent for one event.
type input struct {
	// direct is set when `cinch hook test` simulates an agent that runs hooks without the adapter.
	direct bool
	event  Event
	native value.Object
	// fields has all of native, the agent's own JSON, plus a copy of each field that Claude Code names differently,
	// under Claude Code's name.
	fields value.Object
	// place is where the call runs, and startingPlace is where the agent runs. They differ if a shell call names its
	// own directory.
	place, startingPlace permission.Place
	// tool and calls are set for an event about a tool.
	tool  Tool
	calls []call
}

// call is a tool call as Claude Code would make it. One call of an agent may become several: a patch becomes one for
// each file.
type call struct {
	name  string
	input value.Object
	// derived is set if the call stands for only a part of the agent's call, such as one file of a patch. A hook cannot
	// rewrite such a call.
	derived bool
}

// readInput translates the agent's input. place.Dir is the fallback for input that names no directory. place.Project
// may be empty.
func (c *Config) readInput(event Event, text []byte, place permission.Place) (*input, error) {
	native := value.JSON(bytes.Clone(bytes.TrimPrefix(text, []byte(byteOrderMark))))
	if err := native.Compact(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(false)); err != nil {
		return nil, fmt.Errorf("the agent's input is not JSON: %w", err)
	}
	if native.Kind() != '{' {
		return nil, errors.New("the agent's input is not a JSON object")
	}
	in := &input{event: event, native: value.Fields(native)}
	in.fields = in.native
	for _, path := range slices.Sorted(maps.Keys(c.Protocol.Fields)) {
		if found := fieldAt(in.native, path); found != nil {
			in.fields = in.fields.With(c.Protocol.Fields[path], found)
		}
	}
	place.Project = cmp.Or(place.Project, directory(place.Dir, stringField(in.fields, "project_dir")))
	place.Dir = directory(place.Project, stringField(in.fields, "cwd"))
	in.place, in.startingPlace = place, place
	if event != BeforeTool && event != AfterTool && event != PermissionRequest {
		return in, nil
	}
	return in, c.readCalls(in)
}

func directory(from, path string) string { return filepath.Clean(shell.Absolute(from, path)) }

// fieldAt returns the value at a path such as "toolCall.name" or "roots.0", or nil.
func fieldAt(object value.Object, path string) value.JSON {
	names := strings.Split(path, ".")
	found := object.Get(names[0])
	for _, name := range names[1:] {
		items, _ := value.AsArray(found)
		if index, err := strconv.Atoi(name); err == nil && index >= 0 && index < len(items) {
			found = items[index]
		} else {
			found = value.At(found, name)
		}
	}
	if found.Kind() == 'n' {
		return nil
	}
	return found
}

// stringField returns "" if the field is missing or is no string.
func stringField(object value.Object, name string) string {
	if found := object.Get(name); found.Kind() == '"' {
		return value.Text(found)
	}
	return ""
}

func (c *Config) readCalls(in *input) error {
	name := stringField(in.fields, "tool_name")
	if name == "" && in.event == BeforeTool {
		return errors.New("the agent's input names no tool")
	}
	in.tool = c.Protocol.Tools[name]
	in.tool.Name = cmp.Or(in.tool.Name, name)
	if server, tool, found := c.splitServerTool(name); found {
		in.tool.Name = "mcp__" + server.Name + "__" + tool
	}
	toolInput := in.fields.Get("tool_input")
	if toolInput.Kind() == '"' && in.tool.class() == Edit {
		return in.readPatch(value.Text(toolInput))
	}
	if toolInput.Kind() == '"' { // some agents send the object as JSON inside a string
		toolInput = value.JSON(value.Text(toolInput))
	}
	fields := value.Fields(toolInput)
	if in.tool.OnlyWith != "" && fields.Get(in.tool.OnlyWith) == nil {
		in.tool = Tool{Name: name}
	}
	if in.tool.Patch != "" && fields.Get(in.tool.Patch) != nil {
		return in.readPatch(stringField(fields, in.tool.Patch))
	}
	items, _ := value.AsArray(fields.Get(in.tool.List))
	if len(items) == 0 {
		return in.addCall(fields, false)
	}
	for _, item := range items {
		one := fields.Merge(value.Fields(item))
		if item.Kind() != '{' {
			one = fields.With(in.tool.List, item)
		}
		if err := in.addCall(one, true); err != nil {
			return err
		}
	}
	return nil
}

// addCall appends a call to in.calls. The call's input is agentInput, plus a copy of each field that Claude Code names
// differently, under Claude Code's name.
func (in *input) addCall(agentInput value.Object, derived bool) error {
	fields := agentInput
	for _, field := range agentInput {
		switch claudeName := in.tool.Fields[field.Name]; {
		case claudeName == "cwd":
			in.place.Dir = directory(in.place.Dir, stringField(agentInput, field.Name))
		case claudeName != "":
			fields = fields.With(claudeName, field.Value)
		}
	}
	if path := stringField(fields, "file_path"); path != "" && in.tool.class() != MCP {
		fields = fields.Text("file_path", in.absolute(path))
	}
	needed := map[string]string{"Bash": "command", "Read": "file_path", "Edit": "file_path", "Write": "file_path"}
	if name := needed[in.tool.Name]; name != "" && in.event == BeforeTool && fields.Get(name).Kind() != '"' {
		return fmt.Errorf("the agent's input has no %s for %s", name, in.tool.Name)
	}
	in.calls = append(in.calls, call{name: in.tool.Name, input: fields, derived: derived})
	return nil
}

// absolute makes a tool's path absolute. It first removes the prefixes that agents accept, such as "file://".
func (in *input) absolute(path string) string {
	path = strings.TrimPrefix(path, "file://")
	if in.tool.PathPrefix != "" {
		path = strings.TrimPrefix(path, in.tool.PathPrefix)
	}
	if path == "~" || strings.HasPrefix(path, "~/") {
		path = in.place.Home + path[1:]
	}
	return cleanPath(shell.Absolute(in.place.Dir, path))
}

// cleanPath is like filepath.Clean, but respects a symlink before "..": if /a/link points to /b/c, then /a/link/../x
// becomes /b/x, and not /a/x.
func cleanPath(path string) string {
	last := strings.LastIndex(path, "/../")
	if last < 0 {
		return filepath.Clean(path)
	}
	dir, rest := path[:last+3], path[last+4:]
	actual, err := filepath.EvalSymlinks(dir)
	if apparent, _ := filepath.EvalSymlinks(filepath.Clean(dir)); err == nil && actual != apparent {
		return filepath.Join(actual, rest)
	}
	return filepath.Clean(path)
}

func (in *input) readPatch(text string) error {
	files, err := patch.Files(text)
	in.calls = in.patchCalls(files)
	return err
}

// patchCalls turns the files of a patch into Claude Code's calls: Write for a new file, and Edit for any other.
func (in *input) patchCalls(files []patch.File) (calls []call) {
	for _, file := range files {
		fields := value.Object{}.Text("file_path", in.absolute(file.Path)).Text("patch_action", string(file.Action))
		if file.Action == patch.Add {
			calls = append(calls, call{"Write", fields.Text("content", file.New), true})
		} else {
			calls = append(calls, call{"Edit", fields.Text("old_string", file.Old).Text("new_string", file.New), true})
		}
	}
	return calls
}

// callsFor returns the calls to give to a hook for these classes of tools. A shell line that applies a patch also
// counts as an edit of each patched file. An event without a tool gets one empty call, so that the hook runs once.
func (in *input) callsFor(classes []ToolClass) []call {
	if in.calls == nil {
		return []call{{}}
	}
	if in.tool.class() != Shell {
		return in.calls
	}
	wants := func(class ToolClass) bool { return len(classes) == 0 || slices.Contains(classes, class) }
	var calls []call
	if wants(Shell) {
		calls = slices.Clone(in.calls)
	}
	if line := stringField(in.calls[0].input, "command"); wants(Edit) && strings.Contains(line, patch.Begin) {
		calls = append(calls, in.patchCalls(shell.Read(line, in.place.Dir, in.place.Home).Patches)...)
	}
	return calls
}

func (in *input) shows(sign Sign) bool {
	return bytes.Equal(fieldAt(in.native, sign.Field), value.Quote(sign.Value))
}

// happened reports whether Claude Code would fire this event too, so that hooks should run. It reports false after a
// failed tool call, and for an input that matches p.FalseEvents.
func (p *Protocol) happened(in *input) (bool, error) {
	if sign, ok := p.FalseEvents[in.event]; ok && in.shows(sign) {
		return false, nil
	}
	for _, failure := range p.Failures {
		if in.event != AfterTool || failure.Tool != "" && failure.Tool != in.tool.Name {
			continue
		}
		record := in.native
		if failure.InTranscript {
			record = lastRecord(stringField(in.fields, "transcript_path"), in.fields.Get("tool_use_id"))
		}
		if found := fieldAt(record, failure.Field); found != nil {
			if failed, err := regexp.MatchString(failure.Matches, value.Text(found)); failed || err != nil {
				return false, err
			}
		}
	}
	return true, nil
}

// forHook returns the JSON that Claude Code would send for one of the calls.
func (in *input) forHook(c call) []byte {
	fields := in.fields.Text("hook_event_name", in.event.claudeName()).Text("cwd", in.place.Dir)
	if c.name != "" {
		fields = fields.Text("tool_name", c.name).With("tool_input", c.input.Value())
	}
	if in.event == AfterTool {
		fields = fields.With("tool_response", claudeResponse(c, fields.Get("tool_response")))
	}
	if (in.event == Stop || in.event == SubagentStop) && fields.Get("stop_hook_active").Kind() != 't' {
		count := fields.Get("stop_hook_active") // some agents send how often hooks made them go on, not a bool
		active := count.Kind() == '0' && string(count) != "0"
		fields = fields.With("stop_hook_active", value.JSON(strconv.FormatBool(active)))
	}
	if source := stringField(fields, "source"); in.event == SessionStart && (source == "" || source == "new") {
		fields = fields.Text("source", "startup")
	}
	if !in.direct {
		fields = fields.With("native", in.native.Value())
	}
	return append(fields.Value(), '\n')
}

// claudeResponse converts a tool's result from text, or a list of text parts, into the tool_response object that Claude
// Code sends for that tool.
func claudeResponse(c call, response value.JSON) value.JSON {
	if response.Kind() == '{' {
		return response
	}
	text := value.Text(response)
	if parts, isList := value.AsArray(response); isList {
		text = ""
		for _, part := range parts {
			text += stringField(value.Fields(part), "text")
		}
	}
	file := value.Object{}.With("filePath", c.input.Get("file_path"))
	switch c.name {
	case "Bash":
		return value.Object{}.Text("stdout", text).Text("stderr", "").With("interrupted", value.JSON("false")).Value()
	case "Write", "Edit":
		return file.With("success", value.JSON("true")).Value()
	case "Read":
		return value.Object{}.Text("type", "text").With("file", file.Text("content", text).Value()).Value()
	}
	return response
}
