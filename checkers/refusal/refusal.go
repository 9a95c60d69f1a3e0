// Package refusal checks the compare-and-sets that a register refused for a
// mismatch without saying what it held. A check of linearizability drops them.
//
// The operations are those of a cas-register, and no value is written twice to
// one key. A failure is always real; a pass says only that no refusal was plainly wrong.
package refusal

import (
	"math"

	"example.com/squall/checkers"
	"example.com/squall/history"
)

const name = "refusals"

// A valueLifetime is what is known of the time for which a register held one value.
type valueLifetime struct {
	writer         history.Operation
	firstCompleted history.Operation // of those that wrote or saw the value, the first to complete
	lastCall       int32             // and the last call
}

// Check fails a history in which the register must have held the expected value all through a refused
// compare-and-set. Mismatch tells such a refusal's completion from those of other operations.
func Check(h history.History, mismatch func(*history.Event) bool) (checkers.Result, error) {
	ops, err := h.Operations()
	if err != nil {
		return checkers.Result{}, err
	}
	for _, ops := range h.GroupByKey(ops) {
		tenures, writes := computeLifetimes(h, ops)
		for _, op := range ops {
			if h.Outcome(op) != history.Fail || !mismatch(&h[op.Completion]) {
				continue
			}
			expected, _, _ := h[op.Call].Value.Split()
			if t := tenures[expected]; t != nil && t.firstCompleted.Completion < op.Call && (t.lastCall > op.Completion || !t.canEndBefore(h, op, writes)) {
				witness := checkers.NewOperationWitness("false-mismatch", h, t.firstCompleted, op)
				return checkers.Failed(name, "%s%s was refused for a mismatch, but the register held %s from before it began until after it ended%s",
					h.FormatKeyPrefix(op), h.FormatOperation(op), expected.Truncated(), h.FormatOperationList([]history.Operation{t.firstCompleted, op})).WithWitness(witness), nil
			}
		}
	}
	return checkers.Passed(name), nil
}

// computeLifetimes returns the valueLifetime of each value, and the operations that may have written, in the order of their calls.
func computeLifetimes(h history.History, ops []history.Operation) (tenures map[history.Value]*valueLifetime, writes []history.Operation) {
	tenures = map[history.Value]*valueLifetime{}
	for _, op := range ops {
		if call := &h[op.Call]; call.F != "read" && h.Outcome(op) != history.Fail {
			writes = append(writes, op)
			tenures[getWrittenValue(call)] = &valueLifetime{writer: op, firstCompleted: history.Operation{Completion: math.MaxInt32}}
		}
	}
	saw := func(value history.Value, op history.Operation) {
		if t := tenures[value]; t != nil {
			t.lastCall = max(t.lastCall, op.Call)
			if op.Completion < t.firstCompleted.Completion {
				t.firstCompleted = op
			}
		}
	}
	for _, op := range ops {
		switch call := &h[op.Call]; {
		case h.Outcome(op) != history.OK:
		case call.F == "read":
			saw(h.Result(op), op)
		case call.F == "cas":
			from, to, _ := call.Value.Split()
			saw(from, op)
			saw(to, op)
		default:
			saw(call.Value, op)
		}
	}
	return tenures, writes
}

func getWrittenValue(call *history.Event) history.Value {
	if _, to, _ := call.Value.Split(); call.F == "cas" {
		return to
	}
	return call.Value
}

// canEndBefore reports whether another write may have replaced the value before an operation ended.
func (t *valueLifetime) canEndBefore(h history.History, op history.Operation, writes []history.Operation) bool {
	for _, w := range writes {
		if w.Call > op.Completion {
			break
		}
		if w != t.writer && (h.Outcome(w) == history.Info || w.Completion > t.lastCall) {
			return true
		}
	}
	return false
}
