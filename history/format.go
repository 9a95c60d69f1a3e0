package history

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// maxListed keeps a witness short enough to read at a glance.
const maxListed = 8

// Truncated returns a value for a message. A long one loses its middle.
func (v Value) Truncated() string {
	const head, tail = 16, 40
	text := string(cmp.Or(v, Null))
	if len(text) > head+tail+4 {
		text = strings.ToValidUTF8(text[:head]+"…"+text[len(text)-tail:], "")
	}
	return quoteIfUnprintable(text)
}

// quoteIfUnprintable keeps a file's text from steering the terminal.
func quoteIfUnprintable(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	return strconv.Quote(text)
}

// FormatAction says what an operation did, such as "read 3" or "cas [1,2]".
func (h History) FormatAction(op Operation) string {
	call := &h[op.Call]
	value := call.Value
	if result := h.Result(op); result != Null {
		value = result
	}
	f := quoteIfUnprintable(call.F)
	// These have no value to show, unless it is a result.
	if value.IsNull() && (h.Outcome(op) != OK || call.F == "acquire" || call.F == "release") {
		return f
	}
	return f + " " + value.Truncated()
}

// FormatOperation identifies an operation within a sentence: by its line if it has one,
// and otherwise by its client.
func (h History) FormatOperation(op Operation) string {
	if h[op.Call].Line == 0 {
		return fmt.Sprintf("client %d's %s", h[op.Call].Process, h.FormatAction(op))
	}
	return fmt.Sprintf("%s (line %d)", h.FormatAction(op), h[max(op.Call, op.Completion)].Line)
}

// FormatFinalOperation is like [History.FormatOperation], for an operation that was made after the faults had ended.
func (h History) FormatFinalOperation(op Operation) string {
	if h[op.Call].Line == 0 {
		return fmt.Sprintf("client %d's final %s", h[op.Call].Process, h.FormatAction(op))
	}
	return "the final " + h.FormatOperation(op)
}

// FormatOperationList returns an indented line for each operation, in the order of their
// calls, with a line break before each. Of a long list it keeps the first given.
func (h History) FormatOperationList(ops []Operation) string {
	shown := SelectListed(ops)
	var whens []string
	width, manyKeys := 0, false
	for _, op := range shown {
		whens = append(whens, h.formatInterval(op))
		width = max(width, utf8.RuneCountInString(whens[len(whens)-1]))
		manyKeys = manyKeys || h[op.Call].Key != h[shown[0].Call].Key
	}
	var text strings.Builder
	for i, op := range shown {
		call, who := &h[op.Call], "process"
		if call.Line == 0 {
			who = "client"
		}
		fmt.Fprintf(&text, "\n  %-*s  %s %d: %s", width, whens[i], who, call.Process, h.FormatAction(op))
		if manyKeys {
			text.WriteString(" on key " + call.Key.Truncated())
		}
		text.WriteString([...]string{Fail: " (failed)", Info: " (outcome unknown)"}[h.Outcome(op)])
	}
	if more := len(ops) - len(shown); more > 0 {
		fmt.Fprintf(&text, "\n  and %d more", more)
	}
	return text.String()
}

// SelectListed returns those of ops that [History.FormatOperationList] shows, in the order of their calls.
func SelectListed(ops []Operation) []Operation {
	listed := slices.Clone(ops[:min(len(ops), maxListed)])
	slices.SortFunc(listed, func(a, b Operation) int { return cmp.Compare(a.Call, b.Call) })
	return listed
}

func (h History) formatInterval(op Operation) string {
	call := &h[op.Call]
	start := call.Time.Round(time.Microsecond)
	switch {
	case call.Line != 0 && op.Completion < 0:
		return fmt.Sprintf("line %d", call.Line)
	case call.Line != 0:
		return fmt.Sprintf("lines %d-%d", call.Line, h[op.Completion].Line)
	case h.Outcome(op) == Info:
		return fmt.Sprintf("from %v", start)
	}
	return fmt.Sprintf("%v to %v", start, h[op.Completion].Time.Round(time.Microsecond))
}

// FormatKeyPrefix returns "key K: " to start a sentence about an operation, or nothing if it has no key.
func (h History) FormatKeyPrefix(op Operation) string {
	if h[op.Call].Key == "" {
		return ""
	}
	return "key " + h[op.Call].Key.Truncated() + ": "
}
