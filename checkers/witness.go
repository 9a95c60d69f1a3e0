package checkers

import (
	"slices"
	"time"

	"example.com/squall/history"
	"example.com/squall/topology"
)

// A Witness is the evidence of a failure as data. Diagrams and the grouping of
// failures read it, so the wording of [Result.Explanation] affects neither.
type Witness struct {
	// Kind classifies the failure within its check, as "stale-read" does. It
	// contains no time, node or value: failures of one check and Kind form one group.
	Kind string
	// Operations are highlighted in the diagram.
	Operations []Operation
	// Nodes have their steps at any of Times highlighted.
	Nodes []topology.ID
	// Times are on the run's clock, in any order. The diagram opens at their
	// range, and marks the latest as the time of the violation.
	Times []time.Duration
	// Cut is the consistent cut that violates an invariant, if there is one.
	Cut []NodeState
}

// An Operation identifies an operation by its invocation. Unlike an index, that
// stays valid if a check filters the history.
type Operation struct {
	Process  int
	CallTime time.Duration
	// Line is the invocation's line number, or 0 if the history was not read from a file.
	Line int
}

// A NodeState is the state of one node in a consistent cut.
type NodeState struct {
	Node topology.ID
	// Initial reports that the state precedes the node's first event. Otherwise it began at StartTime.
	Initial   bool
	StartTime time.Duration
	// Variables is display text, such as "x=1 leader=true".
	Variables string
}

// NewWitness returns a witness of the given kind that involves nodes.
func NewWitness(kind string, nodes ...topology.ID) Witness {
	return Witness{Kind: kind}.WithNodes(nodes...)
}

// NewOperationWitness returns a witness of the given kind with those of
// operations that [history.History.FormatOperationList] shows.
func NewOperationWitness(kind string, h history.History, operations ...history.Operation) Witness {
	return Witness{Kind: kind}.WithOperations(h, history.SelectListed(operations)...)
}

// String returns Kind, so that a printed [Result] contains no address.
func (w Witness) String() string { return w.Kind }

// WithNodes returns a copy of w that also has nodes, without duplicates.
func (w Witness) WithNodes(nodes ...topology.ID) Witness {
	w.Nodes = slices.Clone(w.Nodes)
	for _, id := range nodes {
		if !slices.Contains(w.Nodes, id) {
			w.Nodes = append(w.Nodes, id)
		}
	}
	return w
}

// WithTimes returns a copy of w that also has times.
func (w Witness) WithTimes(times ...time.Duration) Witness {
	w.Times = slices.Concat(w.Times, times)
	return w
}

// WithOperations returns a copy of w that also has operations of h, with the time
// of each invocation, and of each completion whose outcome is known.
func (w Witness) WithOperations(h history.History, operations ...history.Operation) Witness {
	w.Operations = slices.Clone(w.Operations)
	w.Times = slices.Clone(w.Times)
	for _, op := range operations {
		call := &h[op.Call]
		w.Operations = append(w.Operations, Operation{Process: call.Process, CallTime: call.Time, Line: int(call.Line)})
		if call.Line != 0 && call.Time == 0 {
			continue // the file has no times
		}
		w.Times = append(w.Times, call.Time)
		if h.Outcome(op) != history.Info {
			w.Times = append(w.Times, h[op.Completion].Time)
		}
	}
	return w
}

// WithWitness returns a copy of r that has witness attached.
func (r Result) WithWitness(witness Witness) Result {
	r.Witness = &witness
	return r
}
