// Package mock has the servers that an agent talks to in a probe or a test: a model that records the requests it
// gets, and an MCP server with one tool.
package mock

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// Object is a JSON object in a message of a model's API or of MCP.
type Object = map[string]any

// Call is a use of a tool that the model asks for.
type Call struct {
	Namespace, Tool string
	Input           Object
	// InputFrom, if set, makes the input from the request that is being answered.
	InputFrom func(Request) Object
	// Text, if set, is the input of a tool that takes free text, such as a patch.
	// Only OpenAI's protocols have such tools.
	Text string
}

// Model is an HTTP handler that acts as a language model. It picks the protocol from the request's path, such as
// Anthropic's for /messages. In each turn it asks the agent for the next of Calls, and then it ends the conversation.
type Model struct {
	Calls []Call
	// Tokens is the number of input tokens that the model reports for the first turn. A test sets it to make an agent
	// compact the conversation.
	Tokens int
	// SideRequests lists texts by which to recognize a request outside the main conversation, such as one for a title.
	// A request that offers no tools also counts as outside it.
	SideRequests []string
	// Answers maps a URL's path to the JSON answer, for requests that are not for the model.
	Answers map[string]string
	// Protocol is for an agent that speaks none of the common protocols.
	Protocol CustomProtocol
	// OnTurn, if set, is called for each request of the main conversation.
	OnTurn func()

	mutex       sync.Mutex
	turns, side []Request
}

// Turns returns the requests of the main conversation so far.
func (m *Model) Turns() []Request {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return slices.Clone(m.turns)
}

// Side returns the requests so far that were outside the main conversation, such as requests for a title.
func (m *Model) Side() []Request {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return slices.Clone(m.side)
}

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if answer, known := m.Answers[r.URL.Path]; known {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, answer)
		return
	}
	var request Request
	write := protocolOf(r.URL.Path)
	if r.URL.Path == m.Protocol.Path {
		write = m.Protocol.write
	}
	if write == nil || json.NewDecoder(r.Body).Decode(&request) != nil {
		http.NotFound(w, r)
		return
	}
	if tools, found := request[m.Protocol.ToolsField]; found {
		delete(request, m.Protocol.ToolsField)
		request["tools"] = tools
	}
	w.Header().Set("Content-Type", "text/event-stream")
	write(w, m.answer(request))
}

// reply is one turn of the model. A reply without a call ends the conversation.
type reply struct {
	call   *Call
	id     string
	tokens int
}

func (m *Model) answer(request Request) reply {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	next, text := reply{id: fmt.Sprintf("turn_%d_%d", len(m.turns), len(m.side)), tokens: 1}, request.Text()
	marksRequest := func(mark string) bool { return strings.Contains(text, mark) }
	if len(request.Tools()) == 0 || slices.ContainsFunc(m.SideRequests, marksRequest) {
		m.side = append(m.side, request)
		return next
	}
	if len(m.turns) < len(m.Calls) {
		next.call = new(m.Calls[len(m.turns)])
		if next.call.InputFrom != nil {
			next.call.Input = next.call.InputFrom(request)
		}
	}
	if m.turns = append(m.turns, request); len(m.turns) == 1 {
		next.tokens += m.Tokens
	}
	if m.OnTurn != nil {
		m.OnTurn()
	}
	return next
}

// Request is what an agent sends to its model.
type Request Object

// Text returns all string values in the request, at any depth, with a newline after each.
func (r Request) Text() string {
	var all strings.Builder
	walk(Object(r), func(value any) {
		if text, ok := value.(string); ok {
			all.WriteString(text + "\n")
		}
	})
	return all.String()
}

// Tools names the agent's tools. In every protocol, a tool is an object below "tools" with a name and a description.
func (r Request) Tools() (names []string) {
	walk(r["tools"], func(value any) {
		tool, _ := value.(Object)
		if name, ok := tool["name"].(string); ok && tool["description"] != nil {
			names = append(names, name)
		}
	})
	return names
}

// walk visits a JSON value and every value inside it, in a fixed order. An object's name and description come first,
// so that Text puts a tool's description right after the tool's name.
func walk(value any, visit func(any)) {
	visit(value)
	switch value := value.(type) {
	case Object:
		walk([]any{value["name"], value["description"]}, visit)
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if key != "name" && key != "description" {
				walk(value[key], visit)
			}
		}
	case []any:
		for _, member := range value {
			walk(member, visit)
		}
	}
}
