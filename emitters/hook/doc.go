// Package hook is the adapter: it runs at hook time, between an agent and a hook
// that was written for Claude Code, and it enforces deny and ask rules.
//
// # From the agent to the hook
//
// An agent's settings hold [Location.HookCommand] for each hook and event, and [Location.RulesCommand] as a before-tool
// hook if there are rules. Such a command holds nothing from the agent's definition and no path of this machine,
// because Codex asks the user to accept a hook again whenever its command changes. The command runs the launcher, a
// shell script that is one of the two [Location.Files] that a generation delivers for the agent. The launcher runs the
// copy of cinch at [AdapterPath] in the state directory.
//
// The other file is the [Config]: the agent's [Protocol], the rules and the servers. The text of the two commands, and
// the meaning of the fields of Config, must not change as long as [Command] is "hook-v1".
//
// If the copy of cinch is missing, the launcher runs the hook itself, with the agent's untranslated input. Exit status
// 2 still blocks a call, and the user is told at each guarded call what is not checked.
//
// # Hooks in another agent's file
//
// Some agents also run the hooks in another agent's file. Claude Code's file holds hooks without the adapter, so an
// agent that also runs that file needs its own, adapted copy of each hook. For any other file, list such agents in
// [Config.Guests].
//
// # Bridges
//
// A bridge is a plugin that cinch generates for an agent without hooks, such as Pi. The adapter treats it like any
// agent. For each hook, and once for the rules, the bridge runs the command with sh in the session's directory, and
// writes one JSON object to the command's stdin: session_id, cwd, prompt, source, reason, stop_hook_active,
// tool_use_id, tool_response (text, or a list of text parts), is_error, and the call as the agent has it, in
// agent_tool_name and agent_tool_input. For a hook that runs without cinch, the bridge adds tool_name and tool_input,
// with Claude Code's name for the tool and a file_path; the adapter replaces those two fields.
//
// The bridge reads an answer in Claude Code's format:
//
//	hookSpecificOutput.permissionDecision   "deny" or "ask", with permissionDecisionReason
//	hookSpecificOutput.updatedInput         the tool's new input, in the agent's own names
//	hookSpecificOutput.additionalContext    text for the model
//	decision: "block", with reason          drop the prompt, or go on instead of stopping
//	systemMessage                           text for the user
//
// The bridge takes exit status 2 as a denial, with the reason on standard error. If cinch is missing, the launcher
// answers the rules' command with "unchecked": true, and the bridge then applies the rules with its own simpler
// matcher.
package hook
