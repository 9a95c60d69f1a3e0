// Package global checks the results of a function of all the nodes' inputs,
// which may be computed once or again and again.
package global

import (
	"fmt"
	"maps"
	"slices"

	"example.com/squall/checkers"
	"example.com/squall/node"
	"example.com/squall/trace"
)

// The variables that nodes expose. Each is a pair of integers.
const (
	Input    = "input"    // a computation's number, and the node's input to it
	Result   = "result"   // a computation's number, and its value
	Position = "position" // a step's number, and the node's place in a hierarchy during it
)

// A Function gives the value of one computation from its inputs, which are in the order of their nodes.
type Function func(inputs []int64) int64

// Sum is the function that shows most mistakes: on positive inputs, any that is left out or counted twice.
func Sum(inputs []int64) (sum int64) {
	for _, input := range inputs {
		sum += input
	}
	return sum
}

// Learners says who must get each result.
type Learners uint8

// The choices of learners.
const (
	SomeNode Learners = iota
	EveryNode
)

// A Spec is what a run is to have computed.
type Spec struct {
	Nodes    int
	Function Function
	Learners Learners
}

// A variableTable holds one variable: each node's value, for each number.
type variableTable map[int64]map[node.ID]int64

// readVariableTable returns the table of a variable, and the first event that is no pair or changes an entry.
func readVariableTable(t trace.Trace, ignored map[node.ID]bool, variable string) (values variableTable, wrong *trace.Event) {
	values = variableTable{}
	for e := range t.IterateChanges(ignored) {
		if !slices.ContainsFunc(e.Vars, func(v trace.Var) bool { return v.Name == variable }) {
			continue
		}
		pair, _ := trace.Get[[]int64](e, variable)
		if len(pair) != 2 {
			return nil, e
		}
		if values[pair[0]] == nil {
			values[pair[0]] = map[node.ID]int64{}
		}
		if old, known := values[pair[0]][e.Node]; known && old != pair[1] {
			return nil, e
		}
		values[pair[0]][e.Node] = pair[1]
	}
	return values, nil
}

func newInvalidVariableResult(name, variable string, e *trace.Event) checkers.Result {
	if pair, _ := trace.Get[[]int64](e, variable); len(pair) == 2 {
		witness := checkers.NewWitness("changed-"+variable, e.Node).WithTimes(e.Time)
		return checkers.Failed(name, "at %s, %v changed its %s for number %d", trace.Clock(e.Time), e.Node, variable, pair[0]).WithWitness(witness)
	}
	return checkers.Undecided(name, "%v exposed %q as something other than a pair of integers", e.Node, variable)
}

// CheckResults checks that each [Result] of a correct node is the function of every
// node's [Input] to that computation and, if the run is over, that each reached its learners.
func CheckResults(t trace.Trace, claim Spec, faulty map[node.ID]bool, over bool) checkers.Result {
	const name = "global-result"
	inputs, wrong := readVariableTable(t, nil, Input)
	if wrong != nil {
		return newInvalidVariableResult(name, Input, wrong)
	}
	results, wrong := readVariableTable(t, faulty, Result)
	if wrong != nil {
		return newInvalidVariableResult(name, Result, wrong)
	}
	for _, k := range slices.Sorted(maps.Keys(results)) {
		learners, values := slices.Sorted(maps.Keys(results[k])), make([]int64, claim.Nodes)
		for i := range values {
			var given bool
			values[i], given = inputs[k][node.ID(i)]
			if !given {
				witness := checkers.NewWitness("missing-input", learners[0], node.ID(i))
				return checkers.Failed(name, "%v has a result for computation %d, to which %v gave no input", learners[0], k, node.ID(i)).WithWitness(witness)
			}
		}
		want := claim.Function(values)
		for _, id := range learners {
			if got := results[k][id]; got != want {
				witness := checkers.NewWitness("wrong-result", id)
				return checkers.Failed(name, "%v got %d in computation %d, but the inputs%s give %d", id, got, k, formatValues(values), want).WithWitness(witness)
			}
		}
	}
	for _, k := range slices.Sorted(maps.Keys(inputs)) {
		if over && len(results[k]) == 0 {
			witness := checkers.NewWitness("no-result")
			return checkers.Failed(name, "every node halted, and none has the result of computation %d", k).WithWitness(witness)
		}
		for id := node.ID(0); over && claim.Learners == EveryNode && int(id) < claim.Nodes; id++ {
			if _, learnt := results[k][id]; !learnt && !faulty[id] {
				witness := checkers.NewWitness("missing-result", id)
				return checkers.Failed(name, "%v halted without the result of computation %d", id, k).WithWitness(witness)
			}
		}
	}
	if len(results) == 0 {
		return checkers.Undecided(name, "no node exposed a %q", Result)
	}
	return checkers.Passed(name)
}

func formatValues(values []int64) string {
	const most = 16
	if len(values) > most {
		return ""
	}
	return fmt.Sprint(" ", values)
}
