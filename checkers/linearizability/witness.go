package linearizability

import (
	"fmt"
	"slices"

	"example.com/squall/history"
)

// A Witness is a few operations that cannot all be true. Taken by themselves
// they are not linearizable, and the rest of the history cannot change that.
type Witness struct {
	object            *object
	kind              string // for [checkers.Witness]
	summary           string
	ops               []op                // the most telling first
	relatedOperations []history.Operation // shown with them, though they took no effect
	start             *linearization      // the state that ops start from, if not the initial one
}

func (o *object) newWitness(kind string, ops []op, format string, args ...any) *Witness {
	seen := map[int32]bool{}
	ops = slices.DeleteFunc(ops, func(p op) bool {
		repeated := seen[p.call]
		seen[p.call] = true
		return repeated
	})
	return &Witness{object: o, kind: kind, summary: fmt.Sprintf(format, args...), ops: ops}
}

// Operations returns the operations of the witness, the most telling first.
func (w *Witness) Operations() []history.Operation {
	var operations []history.Operation
	for _, p := range w.ops {
		operations = append(operations, w.object.findOperation(p))
	}
	return append(operations, w.relatedOperations...)
}

func (w *Witness) formatExplanation() string {
	h, operations := w.object.history, w.Operations()
	return h.FormatKeyPrefix(operations[0]) + w.summary + h.FormatOperationList(operations)
}

func (o *object) formatOp(p op) string { return o.history.FormatOperation(o.findOperation(p)) }

// describeProgress says why a check stopped, and how far it got.
func (out objectResult) describeProgress(undecided, objects int) string {
	o := out.object
	done, stuck := 0, o.ops[0]
	for _, p := range o.ops {
		if p.ret < out.stuckEvent {
			done++
		} else if p.ret == out.stuckEvent {
			stuck = p
		}
	}
	operation := o.findOperation(stuck)
	text := fmt.Sprintf("%s%v at %s, with %d of %d operations put in order",
		o.history.FormatKeyPrefix(operation), out.stopErr, o.history.FormatOperation(operation), done, len(o.ops))
	if objects > 1 {
		text += fmt.Sprintf("; %d of %d parts of the history passed", objects-undecided, objects)
	}
	return text
}
