package ledger

import (
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"cinch/generations"
)

// Record is an entry as cinch last wrote or found it.
type Record struct {
	generations.Entry
	// Since is the number of the generation that gave the entry its present content.
	Since int `json:"since"`
	// Home is set if the user's home has moved since the entry was written. It is the old home, which the
	// live entry still contains.
	Home string `json:"home,omitzero"`
	// Pending is set while the agent's command that adds or removes a registration has not succeeded, and says why.
	Pending string `json:"pending,omitzero"`
	// FillsFile is set for a block if its file consists of the block's text alone, without markers. Any change to the
	// file's text then counts as an edit of the block.
	FillsFile bool `json:"fills_file,omitzero"`
}

// Records lists an owner's records. In ledger.json, neighbours that differ only in their target are one object, since
// dozens of agents may read one directory of skills.
type Records []Record

// storedRecord is a record as ledger.json has it. It stands for one more record for each target in Also.
type storedRecord struct {
	Record
	Also []string `json:"also,omitempty"`
}

// MarshalJSONTo implements json.MarshalerTo.
func (list Records) MarshalJSONTo(e *jsontext.Encoder) error {
	err := e.WriteToken(jsontext.BeginArray)
	var stored storedRecord
	for i := 0; i < len(list) && err == nil; {
		stored = storedRecord{Record: list[i]}
		for i++; i < len(list) && differOnlyInTarget(&stored.Record, &list[i]); i++ {
			stored.Also = append(stored.Also, list[i].Target)
		}
		err = json.MarshalEncode(e, &stored)
	}
	if err != nil {
		return err
	}
	return e.WriteToken(jsontext.EndArray)
}

func differOnlyInTarget(a, b *Record) bool {
	if a.Path != b.Path || a.Item != b.Item {
		return false
	}
	moved := *b
	moved.Target = a.Target
	return reflect.DeepEqual(a, &moved)
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (list *Records) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	var stored []*storedRecord
	if err := json.UnmarshalDecode(d, &stored); err != nil {
		return err
	}
	count := len(stored)
	for _, s := range stored {
		if s == nil {
			return generations.ErrUnreadable
		}
		count += len(s.Also)
	}
	*list = make(Records, 0, count)
	for _, s := range stored {
		*list = append(*list, s.Record)
		for _, s.Target = range s.Also {
			*list = append(*list, s.Record)
		}
	}
	return nil
}
