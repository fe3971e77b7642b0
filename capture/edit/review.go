package edit

import (
	"cinch/build/inputs"
)

// AcceptHidden is called when an input's new files contain text that a reader would not see, such as invisible
// characters. It returns nil to accept the files, or an error to stop the command.
type AcceptHidden func(*inputs.HiddenTextError) error

// review checks the files of inputs that the source uses since its last load and that are not in before. If they
// contain hidden text, it asks accept.
func review(pins *inputs.Pins, before inputs.Taken, accept AcceptHidden) (inputs.Review, error) {
	found, err := pins.Review(before)
	if err == nil && len(found.Hidden) > 0 {
		err = accept(&inputs.HiddenTextError{Lines: found.Hidden})
	}
	return found, err
}
