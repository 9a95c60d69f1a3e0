package trace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"example.com/squall/internal/textfile"
)

// maxLineBytes is far above the longest event that a run writes.
const maxLineBytes = 64 << 20

// ErrNotAnEvent is the error for a line that does not even start like one.
var ErrNotAnEvent = errors.New("this is not a JSON object, and a trace has one on each line")

// A Line is one line of a trace file. A file that no run wrote may call its nodes and messages anything.
type Line struct {
	Number          int // from 1
	Node, Peer, Msg string
	// Event has the rest, and neither a Node nor a Msg.
	Event Event
	Timed bool
	// IgnoredKeys are the line's keys that mean nothing in a trace.
	IgnoredKeys []string
}

// ScanJSONL calls visit with each line of a trace file, and adds the line's
// number to any error. An event's variables are in the order of their names.
// JSON does not tell a whole float64 from an int64, so it is read as the latter.
func ScanJSONL(r io.Reader, visit func(*Line) error) error {
	scanner := textfile.NewLineScanner(r, maxLineBytes)
	var l Line
	var decoder lineDecoder
	for scanner.Scan() {
		l = Line{Number: l.Number + 1}
		text := bytes.TrimSpace(scanner.Bytes())
		if len(text) == 0 {
			continue
		}
		err := decoder.decode(&l, text)
		if err == nil {
			err = visit(&l)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", l.Number, err)
		}
	}
	if err := scanner.Err(); err != nil {
		return fmt.Errorf("line %d: %w", l.Number+1, err)
	}
	return nil
}

// ReadJSONL reads what [Trace.WriteJSONL] wrote. A message's number becomes the Step of its ID.
func ReadJSONL(r io.Reader) (t Trace, err error) {
	err = ScanJSONL(r, func(l *Line) error {
		e := l.Event
		if err := e.Node.UnmarshalText([]byte(l.Node)); err != nil {
			return err
		}
		if e.Kind == Send || e.Kind == Recv {
			number, err := strconv.ParseUint(l.Msg, 10, 32)
			if err != nil {
				return fmt.Errorf("%q is not the number of a message", l.Msg)
			}
			e.Msg = MessageID{From: e.Node, Step: uint32(number)}
			if err := e.Msg.To.UnmarshalText([]byte(l.Peer)); err != nil {
				return err
			}
			if e.Kind == Recv {
				e.Msg.From, e.Msg.To = e.Msg.To, e.Node
			}
		}
		if len(t) == cap(t) {
			t = slices.Grow(t, len(t)) // append would copy a long trace five times over
		}
		t = append(t, e)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return t, nil
}
