package workloads

import (
	"context"
	"slices"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/checkers/global"
	"example.com/squall/trace"
)

// GlobalFunction returns the workload in which each node has a [global.Input],
// learns the [global.Result] of the function of them all, and halts.
func GlobalFunction(f global.Function) Workload {
	return Workload{Name: "global-function", Duration: 500 * time.Millisecond, UntilHalted: true, Checks: []Check{RightResults(f, global.EveryNode)}}
}

// RepeatedFunction returns the workload in which the nodes give a new [global.Input] in
// each step, some node learns each [global.Result], and all halt. They expose a [global.Position] in each step.
func RepeatedFunction(f global.Function) Workload {
	return Workload{
		Name: "repeated-function", Duration: 500 * time.Millisecond, UntilHalted: true, Checks: []Check{RightResults(f, global.SomeNode)},
		Figures: []Figure{
			{Name: "step_messages", Title: "messages a step", Better: -1, Of: newPerStepMetric(func(handled []int) int {
				sum := 0
				for _, count := range handled {
					sum += count
				}
				return sum / 2
			})},
			{Name: "busiest_step_messages", Title: "busiest node's messages a step", Better: -1, Of: newPerStepMetric(slices.Max)},
		},
	}
}

// RightResults checks each exposed [global.Result] against the exposed inputs.
func RightResults(f global.Function, learners global.Learners) Check {
	return Check{Order: CausalOrder, Judge: func(_ context.Context, r *Run) checkers.Result {
		return global.CheckResults(r.Trace, global.Spec{Nodes: r.Nodes, Function: f, Learners: learners}, r.Faulty, r.Finished)
	}}
}

// FairPositions checks that each of n nodes takes each [global.Position] once in n steps.
func FairPositions() Check {
	return Check{Order: CausalOrder, Judge: func(_ context.Context, r *Run) checkers.Result {
		return global.CheckFairPositions(r.Trace, r.Nodes, r.Finished)
	}}
}

// newPerStepMetric divides by the steps a figure of how many of the algorithm's messages each node sent and received.
func newPerStepMetric(of func(handled []int) int) func(*Run) (float64, bool) {
	return func(r *Run) (float64, bool) {
		handled, steps := make([]int, r.Nodes), int64(0)
		for i := range r.Trace {
			switch e := &r.Trace[i]; {
			case e.Layer != trace.Algorithm:
			case e.Kind == trace.Send || e.Kind == trace.Recv:
				handled[e.Node]++
			default:
				if pair, _ := trace.Get[[]int64](e, global.Position); len(pair) > 0 {
					steps = max(steps, pair[0]+1)
				}
			}
		}
		return float64(of(handled)) / float64(steps), steps > 0
	}
}

// NewMaxValueMetric returns the figure that is the greatest value of an exposed integer, at any node.
func NewMaxValueMetric(variable, name, title string) Figure {
	return Figure{Name: name, Title: title, Of: func(r *Run) (greatest float64, exposed bool) {
		for e := range r.Trace.IterateChanges(r.Faulty) {
			if value, ok := trace.Get[int64](e, variable); ok && (!exposed || float64(value) > greatest) {
				greatest, exposed = float64(value), true
			}
		}
		return greatest, exposed
	}}
}
