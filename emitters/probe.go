package emitters

// Probe says how to ask an installed agent what it loads. If Shows is empty, the agent cannot be asked.
type Probe struct {
	// Arguments start the agent against the mock model, without a terminal.
	Arguments []string `toml:"arguments"`
	// ProjectArguments follow `arguments` in a project, to make the agent trust it.
	ProjectArguments []string `toml:"project_arguments"`
	// PromptArguments come last, and carry the prompt.
	PromptArguments []string `toml:"prompt_arguments"`
	// VersionArguments make the agent print its version.
	VersionArguments []string `toml:"version_arguments"`
	// Model is the name by which the agent asks for the mock model.
	Model string `toml:"model"`
	// Env has the environment variables that point the agent to the mock model, and that turn off updates and
	// telemetry.
	Env map[string]string `toml:"env"`
	// Files has the text of each file that the agent needs to start, by name.
	Files map[string]string `toml:"files"`
	// Answers has, by path, the JSON with which the mock answers the agent's other requests to its maker's service.
	Answers map[string]string `toml:"answers"`
	// Protocol describes the agent's API for its model, if that is none of the four that the mock knows.
	Protocol ModelProtocol `toml:"protocol"`

	// NotStartedBecause says why `cinch probe` must not start the agent. The text follows the word "because".
	NotStartedBecause string `toml:"not_started_because"`
	// MachineFiles lists the files outside any home from which the agent reads an administrator's settings, as
	// absolute paths that may hold `*`. Such settings can run commands, so the probe does not start the agent if one
	// of the files exists.
	MachineFiles []string `toml:"machine_files"`

	// Shows lists the features whose items appear in the request to the model.
	Shows []Feature `toml:"shows"`
	// AfterApproval lists the features that the agent loads from a project only once
	// the user has approved them at its prompt.
	AfterApproval []Feature `toml:"after_approval"`
	// ReadOutput is true for an agent that cannot use a mock model. The key `arguments` must then make the agent print
	// what it has loaded, and the probe reads that output in place of a request.
	ReadOutput bool `toml:"read_output"`
	// Labels are texts that the agent puts between a name and its description.
	Labels []string `toml:"labels"`
	// NameList is the text in a request after which the agent lists names without descriptions, separated by commas.
	NameList string `toml:"name_list"`
	// NeverDescribes is true if the agent lists skills only after `name_list`. A name there then counts as loaded.
	NeverDescribes bool `toml:"never_describes"`
	// SideRequests are texts that mark a request which the agent makes for its own
	// purposes, although the request offers tools.
	SideRequests []string `toml:"side_requests"`

	// Server is the agent's entry for an HTTP server at {url}, as JSON. The probe puts it in place of each real
	// server.
	Server string `toml:"server"`
	// ServerFields lists the fields that the probe copies from a real server's entry into `server`.
	ServerFields []string `toml:"server_fields"`

	// Settings maps the path of a settings file to the dotted keys that decide what the agent loads. The probe copies
	// these keys to its scratch home. List no key that names an endpoint, a login or a command.
	Settings map[string][]string `toml:"settings"`
	// Instructions lists more Markdown files, and directories of them, that the probe copies to its scratch home.
	Instructions []DefinedPath `toml:"instructions"`
	// Variables lists the user's environment variables that decide what the agent loads. The probe passes them to the
	// agent. List none that names an endpoint, a login or a command.
	Variables []string `toml:"variables"`
	// FrontMatter lists the agent's own keys in the front matter of skills, subagents and commands whose values the
	// probe keeps. List no key that names a command.
	FrontMatter []string `toml:"front_matter"`
}

// ModelProtocol is an API in which the agent posts JSON to its model, and gets one line of JSON back.
type ModelProtocol struct {
	// Path is the path in the URL of a request.
	Path string `toml:"path"`
	// ToolsField is the field of a request that lists the agent's tools. Default: `tools`.
	ToolsField string `toml:"tools_field"`
	// TextReply is the JSON with which the mock model ends its turn. The reply replaces `{text}`.
	TextReply string `toml:"text_reply"`
	// CallReply is the JSON with which the model calls `{tool}`, with the JSON text `{input}` and the call's `{id}`.
	// Only cinch's own tests need it.
	CallReply string `toml:"call_reply"`
}
