package predicate

import (
	"fmt"
	"time"

	"github.com/expr-lang/expr/ast"

	"example.com/squall/checkers"
	"example.com/squall/checkers/cuts"
	"example.com/squall/checkers/ordering"
	"example.com/squall/topology"
	"example.com/squall/trace"
)

// orderChecks are the questions about the order in which messages were received.
var orderChecks = map[string]struct {
	check  orderCheck
	method cuts.Method
}{
	"fifo":        {ignoreBudget(ordering.NodeNamer.FIFO), "order on each channel"},
	"causal":      {ordering.NodeNamer.CausalWithin, "order at each receiver"},
	"synchronous": {ignoreBudget(ordering.NodeNamer.Synchronous), "search for a crown"},
}

type orderCheck func(ordering.NodeNamer, trace.Trace, *checkers.BudgetTracker) checkers.Result

// ignoreBudget adapts a check that takes no longer than reading the trace did, and so needs no budget.
func ignoreBudget(check func(ordering.NodeNamer, trace.Trace) checkers.Result) orderCheck {
	return func(nameOf ordering.NodeNamer, t trace.Trace, _ *checkers.BudgetTracker) checkers.Result {
		return check(nameOf, t)
	}
}

func (b *binder) bindOrderQuery(n ast.Node, search *cuts.Search) func() Result {
	b.requireMessages(n)
	return func() Result {
		order := orderChecks[n.String()]
		search.RecordMethod(order.method)
		t := b.ToTrace(func(p, state int) time.Duration { return b.Nodes[p].Events[state].Time })
		// An explanation identifies a message by its send time or, if there is none, its line.
		names := map[uint32]string{}
		for p := 0; p < len(b.Nodes) && !b.Timed; p++ {
			for _, m := range b.Nodes[p].ListSent(0, b.Nodes[p].LastState()) {
				names[uint32(m.ID)] = fmt.Sprint("message on line ", b.Nodes[p].Events[m.Sent].Line)
			}
		}
		for i := range t {
			t[i].Text = "message"
			if !b.Timed {
				t[i].Text = names[t[i].Msg.Step]
			}
		}
		nameOf := func(id topology.ID) string { return b.Nodes[id].Name }
		result := order.check(nameOf, t, search.BudgetTracker)
		if err := search.BudgetTracker.CheckLimits(0); err != nil && result.Verdict == checkers.Unknown {
			return Result{UnknownReason: err.Error()}
		}
		if result.Verdict == checkers.Unknown {
			b.recordMissingEvidence(result.Explanation)
		}
		if result.Verdict != checkers.Fail {
			return Result{Holds: true}
		}
		return Result{IsFinal: true, Explanation: result.Explanation, orderWitness: result.Witness}
	}
}
