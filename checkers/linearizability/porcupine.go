package linearizability

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime/metrics"
	"slices"

	"github.com/anishathalye/porcupine"

	"example.com/squall/checkers"
	"example.com/squall/history"
)

func decideByPorcupine(o *object, allowed *stepBudget) objectResult {
	var out objectResult
	for _, part := range o.partitionOps() {
		switch a := o.runPorcupine(part, allowed); {
		case a.panicErr != nil:
			return objectResult{modelErr: a.panicErr}
		case a.stopErr != nil:
			out = o.newStoppedResult(slices.MinFunc(a.listUnorderedOps(), compareByReturn).ret, a.stopErr)
		case !a.linearizable:
			return objectResult{witness: o.explainPorcupineRun(a, allowed)}
		}
	}
	return out
}

func compareByReturn(a, b op) int { return cmp.Compare(a.ret, b.ret) }

// A porcupineRun is one run of Porcupine under watch. Porcupine has no budget for
// memory and runs the model on goroutines of its own, so the attempt stands
// between them: it ends the search early by refusing every further step.
type porcupineRun struct {
	model  porcupine.Model
	ops    []op
	budget *stepBudget

	linearizable            bool
	stopErr, panicErr       error
	longest                 *linearization
	minHeapBytes, usedBytes int64
}

// A linearization is a state of the model, with the operations that led there.
type linearization struct {
	state    any
	last     op
	previous *linearization
	length   int
}

// A tracedInput input is a model's own, with the op that it came from.
type tracedInput struct {
	op    op
	input any
}

func (o *object) runPorcupine(ops []op, allowed *stepBudget) *porcupineRun {
	model, operations := o.toPorcupine(ops)
	for i := range operations {
		operations[i].Input = tracedInput{ops[i], operations[i].Input}
	}
	a := &porcupineRun{model: model, ops: ops, budget: allowed, longest: &linearization{}, minHeapBytes: math.MaxInt64}
	a.callWithRecover(func() { a.longest.state = model.Init() })
	start := a.longest
	a.linearizable = porcupine.CheckOperations(
		porcupine.Model{Init: func() any { return start }, Step: a.step, Equal: a.equal, Hash: a.hash}, operations)
	return a
}

func (a *porcupineRun) callWithRecover(callModel func()) {
	defer func() {
		if cause := recover(); cause != nil {
			a.panicErr = fmt.Errorf("the model panicked: %v", cause)
		}
	}()
	if a.panicErr == nil && a.stopErr == nil {
		callModel()
	}
}

func (a *porcupineRun) step(state, input, output any) (fits bool, next any) {
	a.callWithRecover(func() {
		a.stopErr = a.consumeStep()
		if a.stopErr != nil {
			return
		}
		from, in := state.(*linearization), input.(tracedInput)
		var reached any
		fits, reached = getStepFunc(a.model)(from.state, in.input, output)
		if !fits {
			return
		}
		to := &linearization{reached, in.op, from, from.length + 1}
		next = to
		if to.length > a.longest.length {
			a.longest = to
		}
	})
	return fits, next
}

// consumeStep measures the heap, since the size of a model's states cannot be known.
func (a *porcupineRun) consumeStep() error {
	if a.budget.remainingSteps%64 == 1 {
		sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		metrics.Read(sample)
		heap := int64(sample[0].Value.Uint64())
		a.minHeapBytes = min(a.minHeapBytes, heap)
		a.usedBytes = (heap - a.minHeapBytes) * 3 / 2 // with what the allocator keeps around it
	}
	return cmp.Or(a.budget.tracker.CheckLimits(a.usedBytes), a.budget.consumeStep(0))
}

func (a *porcupineRun) equal(x, y any) (equal bool) {
	a.callWithRecover(func() {
		if x, y := x.(*linearization).state, y.(*linearization).state; a.model.Equal != nil {
			equal = a.model.Equal(x, y)
		} else {
			equal = x == y
		}
	})
	return equal
}

func (a *porcupineRun) hash(state any) (hash uint64) {
	if a.model.Hash != nil {
		a.callWithRecover(func() { hash = a.model.Hash(state.(*linearization).state) })
	}
	return hash
}

func getStepFunc(model porcupine.Model) func(state, input, output any) (bool, any) {
	if model.StepContext == nil {
		return model.Step
	}
	return func(state, input, output any) (bool, any) {
		return model.StepContext(context.Background(), state, input, output)
	}
}

// listUnorderedOps returns the operations that are not in the longest order.
func (a *porcupineRun) listUnorderedOps() []op {
	ordered := map[int32]bool{}
	for at := a.longest; at.previous != nil; at = at.previous {
		ordered[at.last.call] = true
	}
	return filterOps(a.ops, func(p op) bool { return !ordered[p.call] })
}

// explainPorcupineRun words a refutation by where its longest order ends.
func (o *object) explainPorcupineRun(a *porcupineRun, allowed *stepBudget) *Witness {
	if o.model.custom == nil {
		const effort = 50_000
		allowed = allowed.newSubBudget(effort)
		checkers.ShrinkWitness(a.ops, withoutValues, func(ops []op) bool {
			allowed.remainingSteps -= int64(len(ops))
			if allowed.remainingSteps <= 0 || len(ops) == 0 {
				return false
			}
			smaller := o.runPorcupine(ops, allowed)
			if smaller.linearizable || smaller.stopErr != nil {
				return false
			}
			a = smaller
			return true
		})
	}
	rest := a.listUnorderedOps()
	culprit := slices.MinFunc(rest, compareByReturn)
	ops := append([]op{culprit}, filterOps(rest, func(p op) bool { return p.call < culprit.ret })...)
	const lead = 12 // how much of the order to show
	start := a.longest
	for ; start.previous != nil && a.longest.length-start.length < lead; start = start.previous {
		ops = append(ops, start.last)
	}
	state := fmt.Sprint(a.longest.state)
	if a.model.DescribeState != nil {
		a.callWithRecover(func() { state = a.model.DescribeState(a.longest.state) })
	}
	w := o.newWitness("no-legal-order", ops, "no order explains %s: the longest that is legal leaves %s, and then no open operation fits",
		o.formatOp(culprit), history.Value(state).Truncated())
	w.start = start
	return w
}

// withoutValues leaves out of a queue or a stack all the operations on the
// values in a range, and its empty removals. What is linearizable stays so.
func withoutValues(ops []op, from, to int) []op {
	gone := map[int32]bool{}
	for _, p := range ops[from:to] {
		gone[max(p.precondition, p.postcondition)] = true
	}
	var rest []op
	for i, p := range ops {
		if value := max(p.precondition, p.postcondition); value == none && (p.optional || i < from || i >= to) || value != none && !gone[value] {
			rest = append(rest, p)
		}
	}
	return rest
}
