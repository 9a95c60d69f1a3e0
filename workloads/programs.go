package workloads

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"example.com/squall/checkers"
	"example.com/squall/checkers/set"
	"example.com/squall/checkers/views"
	"example.com/squall/history"
)

// ForPrograms holds the workloads that a scenario can name for a program.
var ForPrograms = map[string]func() Workload{
	"kv": func() Workload { return KV().Workload() }, "register": newRegisterWorkload, "set": newSetWorkload, "views": Views,
}

// newRegisterWorkload is the key-value workload without compare-and-set.
func newRegisterWorkload() Workload {
	s := KV()
	s.Name, s.Functions = "register", []string{Read, Write}
	s.Draw = func(earlier []Operation, keys int, random *rand.Rand) Operation {
		op := generateKVOperation(earlier, keys, random)
		if op.F == CAS {
			op.F, op.From = Write, 0
		}
		return op
	}
	return s.Workload()
}

// newSetWorkload adds numbers to a set until the run heals, and then reads it. None that was acknowledged may be lost.
func newSetWorkload() Workload {
	const add = "add"
	w := Service{
		Name: "set", Functions: []string{add, Read},
		Draw: func(earlier []Operation, _ int, _ *rand.Rand) Operation {
			return Operation{F: add, Value: len(earlier) + 1}
		},
		Return: func(op Operation, r Reply) history.Event {
			return history.Event{F: op.F, Value: toNullableValue(cmp.Or(op.Value, r.Value))}
		},
		Checks: []Check{{Order: OperationOrder, Judge: checkSet}},
	}.Workload()
	drawAdds := w.Clients.Draw
	w.Eventual, w.Clients.Draw = true, func(load Load, random *rand.Rand) []Operation {
		ops := drawAdds(load, random)
		ops = ops[:1+slices.IndexFunc(ops, func(op Operation) bool { return op.At >= load.Heal })]
		final := &ops[len(ops)-1]
		final.F, final.Value = Read, 0
		return ops
	}
	return w
}

func checkSet(_ context.Context, r *Run) checkers.Result {
	if !r.Finished {
		return checkers.Undecided("set", "the run did not finish")
	}
	result, err := set.Check(r.History)
	if err != nil {
		return checkers.Undecided("set", "the history does not fit the model: %v", err)
	}
	return result
}

// Views returns the workload in which each node exposes its [views.View] of the members. Once healed, all must come to agree.
func Views() Workload {
	agree := func(_ context.Context, r *Run) checkers.Result {
		if !r.Finished {
			return checkers.Undecided(views.Name, "the run did not finish")
		}
		return views.Check(r.Trace, r.Nodes, r.Faulty, r.Healed, r.Ended)
	}
	return Workload{Name: "views", Eventual: true, Checks: []Check{{Order: CausalOrder, Judge: agree}}}
}
