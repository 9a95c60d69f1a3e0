package history

import (
	"errors"
	"slices"
)

// transactionName is the operation that Elle's entries stand for when they name none.
const transactionName = "txn"

// errNoProcess is deferred to the end of the file, because only a file without calls may omit the process.
var errNoProcess = errors.New(`the entry has no "process"`)

// hasOnlyCompletedTransactions reports whether the history is in Elle's short form, which has no calls.
func (h History) hasOnlyCompletedTransactions() bool {
	return len(h) > 0 && !slices.ContainsFunc(h, func(e Event) bool { return e.Type == Invoke || e.F != transactionName })
}

// addCalls gives each completion a call and a process of its own. Nothing is
// known of when the transactions began, so all calls precede all completions.
func (f *File) addCalls() {
	count := len(f.History)
	for i := range f.History {
		f.History[i].Process = i
	}
	f.History = slices.Concat(f.History, f.History)
	for i := range count {
		f.History[i].Type = Invoke
	}
	for i := range f.extraFields {
		f.extraFields[i].event += count
	}
	for i := range f.Nemesis {
		f.Nemesis[i].NextEventIndex += count
	}
	f.CompletionsOnly = true
}
