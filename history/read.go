package history

import (
	"cmp"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"example.com/squall/internal/suggest"
)

// A Format is a way of writing a history down.
type Format string

// The formats. The two kinds of JSON are read alike.
const (
	JSONL Format = "jsonl" // an object on each line
	JSON  Format = "json"  // an array of objects
	EDN   Format = "edn"   // Jepsen's maps, one after another or in a vector or list
	Log   Format = "log"   // Jepsen's text log
)

// ParseFormat returns the format with this name.
func ParseFormat(name string) (Format, error) {
	switch format := Format(strings.ToLower(name)); format {
	case JSONL, JSON, EDN, Log:
		return format, nil
	}
	return "", suggest.NewUnknownNameError("format", name, []string{"jsonl", "json", "edn", "log"})
}

// DetectFormat returns the format that a file's ending stands for, after any ".gz".
func DetectFormat(path string) (Format, error) {
	switch ending := filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz")); ending {
	case ".jsonl", ".json", ".edn", ".log":
		return Format(ending[1:]), nil
	case ".ndjson":
		return JSONL, nil
	case ".txt":
		return EDN, nil
	}
	return "", errors.New("the name does not tell the format; use --format jsonl, json, edn or log")
}

// A File is a history with the rest of what was written beside it.
type File struct {
	History History
	Nemesis []NemesisEntry

	// Order is what gave the order of History: LineOrder or TimeOrder.
	Order Order
	// ContradictionLine is, under TimeOrder, the first line whose time contradicts line order, or 0.
	ContradictionLine int
	// CompletionsOnly says that the file lists transactions without their calls, so it has no real-time order.
	CompletionsOnly bool

	extraFields   []extraFieldText
	ambiguousTies []eventRange
}

// An extraFieldText is what an entry said besides what its event holds.
type extraFieldText struct {
	event int
	text  string
}

// A NemesisEntry is an entry of the nemesis. It has no part in a verdict.
type NemesisEntry struct {
	NextEventIndex int // the index of the next event in the history
	Line           int
	F              string
	Text           string // the entry as it was written

	time entryTime
}

// OtherFields returns, as they were written, the fields of an event that have no
// part in a verdict, such as its error or its node.
func (f *File) OtherFields(event int) string {
	i, found := slices.BinarySearchFunc(f.extraFields, event, func(r extraFieldText, event int) int { return cmp.Compare(r.event, event) })
	if !found {
		return ""
	}
	return f.extraFields[i].text
}

// Read reads a history, gzipped or not, in [AutoOrder]. A fault in its text is an [*Error].
func Read(r io.Reader, format Format) (*File, error) { return ReadInOrder(r, format, AutoOrder) }

// ReadInOrder is [Read] with a choice of what gives real-time order.
func ReadInOrder(r io.Reader, format Format, order Order) (*File, error) {
	in, err := newInput(r)
	if err != nil {
		return nil, err
	}
	p := &parser{File: &File{Order: LineOrder}, in: in, edn: format == EDN || format == Log, line: 1, formUses: map[string]formUse{}}
	if format == Log {
		err = p.parseLog()
	} else {
		err = p.parseEntries()
	}
	switch {
	case err != nil:
	case p.History.hasOnlyCompletedTransactions():
		p.addCalls()
	case p.noProcessLine != 0:
		err = &Error{Line: p.noProcessLine, Cause: errNoProcess}
	default:
		err = p.applyOrder(order)
	}
	if err != nil {
		return nil, err
	}
	return p.File, nil
}
