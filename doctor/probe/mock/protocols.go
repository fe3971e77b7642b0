package mock

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"cinch/generations"
)

// protocolOf returns the function that writes a reply in the API that a URL's path belongs to: Anthropic's, OpenAI's or
// Google's. It returns nil for any other path.
func protocolOf(path string) func(io.Writer, reply) {
	switch {
	case strings.HasSuffix(path, "/messages"):
		return writeAnthropicMessages
	case strings.HasSuffix(path, "/responses"):
		return writeOpenAIResponses
	case strings.HasSuffix(path, "/chat/completions"):
		return writeOpenAIChat
	case strings.HasSuffix(path, ":streamGenerateContent"):
		return writeGoogleContent
	}
	return nil
}

const finalAnswer = "All done."

func encode(message Object) string {
	text, err := json.Marshal(message)
	if err != nil {
		panic(err) // a Call's Input holds something that is not JSON
	}
	return string(text)
}

func writeEvent(w io.Writer, kind string, fields Object) {
	fields["type"] = kind
	fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, encode(fields))
}

func writeAnthropicMessages(w io.Writer, r reply) {
	block, reason := Object{"type": "text", "text": ""}, "end_turn"
	delta := Object{"type": "text_delta", "text": finalAnswer}
	if r.call != nil {
		block, reason = Object{"type": "tool_use", "id": r.id, "name": r.call.Tool, "input": Object{}}, "tool_use"
		delta = Object{"type": "input_json_delta", "partial_json": encode(r.call.Input)}
	}
	usage := Object{"input_tokens": r.tokens, "output_tokens": 1}
	writeEvent(w, "message_start", Object{"message": Object{
		"id": r.id, "type": "message", "role": "assistant", "model": "mock", "content": []Object{}, "usage": usage,
	}})
	writeEvent(w, "content_block_start", Object{"index": 0, "content_block": block})
	writeEvent(w, "content_block_delta", Object{"index": 0, "delta": delta})
	writeEvent(w, "content_block_stop", Object{"index": 0})
	writeEvent(w, "message_delta", Object{"delta": Object{"stop_reason": reason}, "usage": usage})
	writeEvent(w, "message_stop", Object{})
}

func writeOpenAIResponses(w io.Writer, r reply) {
	text := Object{"type": "output_text", "text": finalAnswer}
	item := Object{"type": "message", "role": "assistant", "content": []Object{text}}
	if call := r.call; call != nil {
		item = Object{"type": "function_call", "call_id": r.id, "name": call.Tool, "arguments": encode(call.Input)}
		if call.Text != "" {
			item = Object{"type": "custom_tool_call", "call_id": r.id, "name": call.Tool, "input": call.Text}
		}
		if call.Namespace != "" {
			item["namespace"] = call.Namespace
		}
	}
	usage := Object{"input_tokens": r.tokens, "output_tokens": 1, "total_tokens": r.tokens + 1}
	writeEvent(w, "response.created", Object{"response": Object{"id": r.id}})
	writeEvent(w, "response.output_item.done", Object{"item": item})
	writeEvent(w, "response.completed", Object{"response": Object{"id": r.id, "usage": usage}})
}

func writeOpenAIChat(w io.Writer, r reply) {
	delta, reason := Object{"role": "assistant", "content": finalAnswer}, "stop"
	if call := r.call; call != nil {
		kind, use := "function", Object{"name": call.Tool, "arguments": encode(call.Input)}
		if call.Text != "" {
			kind, use = "custom", Object{"name": call.Tool, "input": call.Text}
		}
		delta = Object{"role": "assistant", "tool_calls": []Object{{"index": 0, "id": r.id, "type": kind, kind: use}}}
		reason = "tool_calls"
	}
	fmt.Fprintf(w, "data: %s\n\ndata: [DONE]\n\n", encode(Object{
		"id": r.id, "object": "chat.completion.chunk", "created": 1, "model": "mock",
		"choices": []Object{{"index": 0, "delta": delta, "finish_reason": reason}},
		"usage":   Object{"prompt_tokens": r.tokens, "completion_tokens": 1, "total_tokens": r.tokens + 1},
	}))
}

func writeGoogleContent(w io.Writer, r reply) {
	part := Object{"text": finalAnswer}
	if r.call != nil {
		part = Object{"functionCall": Object{"name": r.call.Tool, "args": r.call.Input}}
	}
	candidate := Object{"finishReason": "STOP", "content": Object{"role": "model", "parts": []Object{part}}}
	usage := Object{"promptTokenCount": r.tokens, "candidatesTokenCount": 1, "totalTokenCount": r.tokens + 1}
	fmt.Fprintf(w, "data: %s\n\n", encode(Object{"candidates": []Object{candidate}, "usageMetadata": usage}))
}

// CustomProtocol describes an agent's own API for its model. The fields are those of a definition's [probe.protocol].
type CustomProtocol struct{ Path, ToolsField, TextReply, CallReply string }

// write answers with one line of JSON.
func (p CustomProtocol) write(w io.Writer, r reply) {
	answer := generations.FillJSON([]byte(p.TextReply), "{text}", finalAnswer)
	if r.call != nil {
		answer = generations.FillJSON([]byte(p.CallReply), "{id}", r.id)
		answer = generations.FillJSON(answer, "{tool}", r.call.Tool)
		answer = generations.FillJSON(answer, "{input}", encode(r.call.Input))
	}
	fmt.Fprintf(w, "%s\n", bytes.ReplaceAll(answer, []byte("\n"), nil))
}
