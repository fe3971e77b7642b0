package hook

import (
	"bytes"
	"io"
	"os"

	"cinch/internal/value"
)

// transcriptTail is how many bytes at the end of an agent's log of the conversation are searched for a tool call. That
// is enough for a call with long output.
const transcriptTail = 2 << 20

// lastRecord returns the last line that contains id in an agent's transcript, a file of JSON lines. It returns nil if
// there is no such line or file. That is not an error, because an agent may run without a transcript.
func lastRecord(path string, id value.JSON) value.Object {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	_, _ = file.Seek(-transcriptTail, io.SeekEnd) // it fails for a shorter file, which is then read whole
	tail, err := io.ReadAll(file)
	at := bytes.LastIndex(tail, id)
	if err != nil || at < 0 || id == nil {
		return nil
	}
	line, _, _ := bytes.Cut(tail[bytes.LastIndexByte(tail[:at], '\n')+1:], []byte("\n"))
	if !value.JSON(line).IsValid() {
		return nil
	}
	return value.Fields(line)
}
