package workloads

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"

	"example.com/squall/checkers"
	"example.com/squall/checkers/election"
	"example.com/squall/checkers/linearizability"
	"example.com/squall/node"
	"example.com/squall/trace"
)

// Linearizable checks the clients' history against a model.
func Linearizable(model linearizability.Model) Check {
	return Check{Order: OperationOrder, Judge: func(ctx context.Context, r *Run) checkers.Result {
		result, err := linearizability.Check(ctx, r.History, model, checkers.Budget{})
		if err != nil {
			return checkers.Undecided("linearizable", "the history does not fit the model: %v", err)
		}
		return result
	}}
}

// UniqueLeader checks that no two nodes led in the same term.
func UniqueLeader() Check {
	return Check{Order: CausalOrder, Judge: func(_ context.Context, r *Run) checkers.Result { return election.CheckUniqueLeader(r.Trace, r.Faulty) }}
}

// A State holds the variables that each node exposes, at one moment of a run.
// A node that is down or a traitor has none.
type State []Vars

// Vars are one node's exposed variables. One that is not set reads as the zero value.
type Vars struct {
	values map[string]any
	// exposed is shared by the run. It has every name that was read or set, and is true for those set.
	exposed map[string]bool
}

// Has reports whether a variable is set.
func (v Vars) Has(name string) bool { return readVariable[any](v, name) != nil }

// Bool returns a boolean variable.
func (v Vars) Bool(name string) bool { return readVariable[bool](v, name) }

// Int returns an integer variable.
func (v Vars) Int(name string) int64 { return readVariable[int64](v, name) }

// Float returns a floating-point variable.
func (v Vars) Float(name string) float64 { return readVariable[float64](v, name) }

// Text returns a string variable.
func (v Vars) Text(name string) string { return readVariable[string](v, name) }

// Ints returns a variable that is a slice of integers.
func (v Vars) Ints(name string) []int64 { return readVariable[[]int64](v, name) }

// readVariable panics on a variable of another type: as a silent zero it could make an invariant unable to fail.
func readVariable[T any](v Vars, name string) T {
	held, set := v.values[name]
	value, ok := held.(T)
	if set && !ok {
		panic(fmt.Sprintf("it read %q as %T, but that is exposed as %T", name, value, held))
	}
	if _, known := v.exposed[name]; !known {
		v.exposed[name] = false
	}
	return value
}

// Always checks an invariant in every state that the run passed through. The
// invariant's error is the witness. One that reads a variable which no node
// ever exposed may be unable to fail, so it is unknown.
func Always(name string, invariant func(State) error) Check {
	return Check{Order: StateOrder, Judge: func(_ context.Context, r *Run) checkers.Result {
		result := checkers.Undecided(name, "no node exposed a variable")
		exposed := map[string]bool{node.Halted: true, node.Crashed: true}
		for e, state := range r.iterateStates(exposed) {
			if err := invariant(state); err != nil {
				// The user's error is all that distinguishes one violation from another.
				witness := checkers.InferWitness(err.Error()).WithNodes(e.Node).WithTimes(e.Time)
				return checkers.Failed(name, "at %s, after a step of %v: %v", trace.Clock(e.Time), e.Node, err).WithWitness(witness)
			}
			result = checkers.Passed(name)
		}
		for _, variable := range slices.Sorted(maps.Keys(exposed)) {
			if !exposed[variable] {
				return checkers.Undecided(name, "it reads %q, which no node exposed; if the name is right, expose it in Start too", variable)
			}
		}
		return result
	}}
}

// Sometimes checks that the run reached a state that matters, so that a run
// which tests nothing cannot pass. A run that did not is unknown, and so is a
// hunt in which no run did.
func Sometimes(name string, reached func(State) bool) Check {
	return Check{Order: StateOrder, Sometimes: true, Judge: func(_ context.Context, r *Run) checkers.Result {
		for _, state := range r.iterateStates(map[string]bool{}) {
			if reached(state) {
				return checkers.Passed(name)
			}
		}
		return checkers.Undecided(name, "it never happened")
	}}
}

// iterateStates yields the state after each change of a variable.
func (r *Run) iterateStates(exposed map[string]bool) iter.Seq2[*trace.Event, State] {
	return func(yield func(*trace.Event, State) bool) {
		state := make(State, r.Nodes)
		for i := range state {
			state[i] = Vars{map[string]any{}, exposed}
		}
		for e := range r.Trace.IterateChanges(nil) {
			for _, v := range e.Vars {
				exposed[v.Name] = true
			}
			if r.Faulty[e.Node] {
				continue
			}
			values := state[e.Node].values
			if _, crashOrRestart := trace.Get[bool](e, node.Crashed); crashOrRestart {
				clear(values)
			}
			for _, v := range e.Vars {
				values[v.Name] = v.Value
			}
			if !yield(e, state) {
				return
			}
		}
	}
}
