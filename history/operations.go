package history

import (
	"fmt"
	"strings"

	"example.com/squall/internal/suggest"
)

// An Operation is a call and its completion, as indexes into a history.
type Operation struct {
	Call       int32
	Completion int32 // -1 if the history ends first
}

// An Error says what is wrong at one place in a history.
type Error struct {
	Line  int // 0 if the history was not read from a file
	Event int // the index in the history, when there is no line
	Cause error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("event %d: %v", e.Event, e.Cause)
	}
	return fmt.Sprintf("line %d: %v", e.Line, e.Cause)
}

func (e *Error) Unwrap() error { return e.Cause }

// Errorf returns an [Error] at the event with this index.
func (h History) Errorf(event int32, format string, args ...any) error {
	return &Error{Line: int(h[event].Line), Event: int(event), Cause: fmt.Errorf(format, args...)}
}

// Outcome returns how an operation ended. One that never completed is Info.
func (h History) Outcome(op Operation) Type {
	if op.Completion < 0 {
		return Info
	}
	return h[op.Completion].Type
}

// Result returns the value that an operation completed with; null unless it is OK.
func (h History) Result(op Operation) Value {
	if h.Outcome(op) != OK || h[op.Completion].Value == "" {
		return Null
	}
	return h[op.Completion].Value
}

// MatchVerb returns which of a model's operations this one is, in any letter case.
func (h History) MatchVerb(op Operation, model string, verbs []string) (int, error) {
	f := h[op.Call].F
	for i, verb := range verbs {
		if len(verb) == len(f) && (verb == f || strings.EqualFold(verb, f)) {
			return i, nil
		}
	}
	return 0, h.Errorf(op.Call, "%w", suggest.NewUnknownNameError(model+" operation", f, verbs))
}

// Argument returns the value that an operation such as a write was called with.
// Its completion may repeat that value or leave it out, but not change it.
func (h History) Argument(op Operation) (Value, error) {
	call, result := &h[op.Call], h.Result(op)
	switch {
	case call.Value == "":
		return "", h.Errorf(op.Call, `%s has no "value"`, call.F)
	case result != Null && result != call.Value:
		return "", h.Errorf(op.Completion, "%s of %s completes with %s; a completion repeats the value or has none",
			call.F, call.Value.Truncated(), result.Truncated())
	}
	return call.Value, nil
}

// ParseSwap returns the [from, to] that a compare-and-set was called with.
func (h History) ParseSwap(op Operation) (from, to Value, err error) {
	pair, err := h.Argument(op)
	from, to, ok := pair.Split()
	if err == nil && !ok {
		err = h.Errorf(op.Call, "%s needs [from, to], but its value is %s", h[op.Call].F, pair.Truncated())
	}
	return from, to, err
}

// CheckNoArgument checks the call of an operation, such as a read, that takes no
// value. A tuple there shows that the keys have not been split off.
func (h History) CheckNoArgument(op Operation) error {
	call := &h[op.Call]
	if _, value, ok := call.Value.Split(); ok && value == Null && call.Key == "" {
		return h.Errorf(op.Call, "%s is called with %s, which looks like a [key, value] tuple; use --independent",
			call.F, call.Value.Truncated())
	}
	return nil
}

// Operations pairs each call with its completion, in the order of the calls.
func (h History) Operations() ([]Operation, error) {
	return h.WalkOperations(func(int, Operation) error { return nil })
}

// WalkOperations is [History.Operations], and also visits each operation, with its index,
// as it completes; those that never do come last. A long history is then fetched
// from memory once, not twice.
func (h History) WalkOperations(visit func(index int, op Operation) error) ([]Operation, error) {
	ops := make([]Operation, 0, h.EstimateOperationCount())
	open := openCalls{limit: len(h) + 1024}
	for i := range h {
		e, at := &h[i], int32(i)
		slot := open.getSlot(e.Process)
		switch {
		case e.Type == Invoke && *slot != 0:
			earlier := ops[*slot-1].Call
			return nil, h.Errorf(at, "process %d calls %s while its %s at %s is still open",
				e.Process, quoteIfUnprintable(e.F), quoteIfUnprintable(h[earlier].F), h.formatLocation(earlier))
		case e.Type == Invoke:
			ops = append(ops, Operation{at, -1})
			*slot = int32(len(ops))
		case *slot == 0:
			return nil, h.Errorf(at, "process %d completes a %s that it never called", e.Process, quoteIfUnprintable(e.F))
		default:
			index := int(*slot - 1)
			ops[index].Completion, *slot = at, 0
			if err := h.checkCompletion(ops[index]); err != nil {
				return nil, err
			}
			if err := visit(index, ops[index]); err != nil {
				return nil, err
			}
		}
	}
	for index, op := range ops {
		if op.Completion < 0 {
			if err := visit(index, op); err != nil {
				return nil, err
			}
		}
	}
	return ops, nil
}

// EstimateOperationCount estimates the number of operations, to size a table by.
func (h History) EstimateOperationCount() int { return len(h)/2 + len(h)/64 + 4 }

func (h History) checkCompletion(op Operation) error {
	call, done := &h[op.Call], &h[op.Completion]
	if done.F != call.F && !strings.EqualFold(done.F, call.F) {
		return h.Errorf(op.Completion, "process %d completes %q, but its call at %s is %q", done.Process, done.F, h.formatLocation(op.Call), call.F)
	}
	if done.Key != "" && done.Key != call.Key {
		return h.Errorf(op.Completion, "process %d completes on key %s, but its call at %s is on key %s",
			done.Process, done.Key.Truncated(), h.formatLocation(op.Call), call.Key.Truncated())
	}
	return nil
}

func (h History) formatLocation(event int32) string {
	if h[event].Line == 0 {
		return fmt.Sprintf("event %d", event)
	}
	return fmt.Sprintf("line %d", h[event].Line)
}

// openCalls holds a number for each process. Most processes are small integers,
// which a slice finds several times faster than a map.
type openCalls struct {
	limit int
	small []int32
	other map[int]*int32
}

func (o *openCalls) getSlot(process int) *int32 {
	if process >= 0 && process < o.limit {
		if process >= len(o.small) {
			o.small = append(o.small, make([]int32, process+16-len(o.small))...)
		}
		return &o.small[process]
	}
	if o.other == nil {
		o.other = map[int]*int32{}
	}
	if o.other[process] == nil {
		o.other[process] = new(int32)
	}
	return o.other[process]
}

// GroupByKey groups operations by the key of their call, in order of first use.
func (h History) GroupByKey(ops []Operation) [][]Operation {
	var groups [][]Operation
	index := map[Value]int{}
	for _, op := range ops {
		i, ok := index[h[op.Call].Key]
		if !ok {
			i, groups = len(groups), append(groups, nil)
			index[h[op.Call].Key] = i
		}
		groups[i] = append(groups[i], op)
	}
	return groups
}

// SplitKeys rewrites values that are [key, value] tuples, as jepsen.independent
// records them, into a key and a value.
func (h History) SplitKeys() error {
	for i := range h {
		e := &h[i]
		key, value, ok := e.Value.Split()
		switch {
		case e.Key != "":
			return h.Errorf(int32(i), `this event has a "key" already; leave out --independent`)
		case e.Type == Fail || e.Type == Info: // the value may be an error, and the call has the key
		case ok:
			e.Key, e.Value = key, value
		case e.Type == Invoke || !e.Value.IsNull():
			return h.Errorf(int32(i), "--independent needs a [key, value] tuple, but the value is %s", e.Value.Truncated())
		}
	}
	return nil
}
