// Package agreement checks interactive consistency: all correct nodes compute
// the same vector, and it holds each correct node's own value.
package agreement

import (
	"maps"
	"slices"

	"example.com/squall/checkers"
	"example.com/squall/node"
	"example.com/squall/trace"
)

// The variables that nodes expose.
const (
	Value  = "value"  // the node's own integer
	Vector = "vector" // what it decided that each node's value is
)

const name = "agreement"

// Check judges the correct nodes of a trace. Over says that all of them have halted.
func Check(t trace.Trace, faulty map[node.ID]bool, over bool) checkers.Result {
	values, decided := map[node.ID]int64{}, map[node.ID]bool{}
	var agreed []int64
	var first node.ID
	for e := range t.IterateChanges(faulty) {
		if value, ok := trace.Get[int64](e, Value); ok {
			values[e.Node] = value
		}
		vector, ok := trace.Get[[]int64](e, Vector)
		if !ok {
			continue
		}
		if len(decided) == 0 {
			agreed, first = vector, e.Node
		} else if !slices.Equal(vector, agreed) {
			witness := checkers.NewWitness("disagreement", first, e.Node)
			return checkers.Failed(name, "%v decided %v, but %v decided %v", first, agreed, e.Node, vector).WithWitness(witness)
		}
		decided[e.Node] = true
	}
	for _, id := range slices.Sorted(maps.Keys(values)) {
		switch {
		case len(decided) > 0 && (int(id) >= len(agreed) || agreed[id] != values[id]):
			witness := checkers.NewWitness("invalid-decision", first, id)
			return checkers.Failed(name, "%v decided %v, but %v is correct and its value is %d", first, agreed, id, values[id]).WithWitness(witness)
		case over && !decided[id]:
			witness := checkers.NewWitness("no-decision", id)
			return checkers.Failed(name, "%v halted without deciding", id).WithWitness(witness)
		}
	}
	if len(decided) == 0 || len(values) == 0 {
		return checkers.Undecided(name, "no correct node exposed both %q and %q", Value, Vector)
	}
	for _, id := range slices.Sorted(maps.Keys(decided)) {
		if _, exposed := values[id]; !exposed {
			return checkers.Undecided(name, "%v decided and never exposed its %q, so its entry cannot be checked", id, Value)
		}
	}
	return checkers.Passed(name)
}
