package cuts

import (
	"slices"
	"sort"

	"example.com/squall/internal/flow"
)

// minimizeSum returns the least cut of a window with the least sum, among those in
// which some local and channel atoms hold. It is nil if that sum is over the bound, or time is up.
//
// A vertex stands for a state, and lies on the source's side if the cut has
// reached it. The edge from a state to the next is then cut where the node
// stands, and costs its term there. Edges that cannot be cut say what a state needs.
func (s *Search) minimizeSum(sum *Atom, plain clause, w window) Cut {
	const source, gate, sink = 0, 1, 2
	first := make([]int, len(s.Nodes)+1)
	first[0] = 3
	for p := range s.Nodes {
		first[p+1] = first[p] + w.high[p] - w.low[p]
	}
	vertex := func(p, state int) int {
		switch {
		case state <= w.low[p]:
			return gate
		case state > w.high[p]:
			return sink
		default:
			return first[p] + state - w.low[p] - 1
		}
	}
	// A capacity cannot be negative, so each term counts from its least.
	slack, costs := sum.Bound, make([][]int64, len(s.Nodes))
	for _, t := range sum.Terms {
		cost := t.expandValues(w)
		least := slices.Min(cost)
		for i := range cost {
			cost[i] -= least
		}
		slack, costs[t.Node] = slack-least, cost
	}
	if slack < 0 {
		return nil
	}
	network := flow.New(first[len(s.Nodes)])
	needs := func(p, state, q, other int) {
		if from, to := vertex(p, state), vertex(q, other); from != to && from != sink && to != gate {
			network.AddEdge(from, to, flow.Unbounded)
		}
	}
	network.AddEdge(source, gate, slack+1)
	for p := range s.Nodes {
		for state := w.low[p]; state <= w.high[p]; state++ {
			if costs[p] != nil && costs[p][state-w.low[p]] > 0 {
				network.AddEdge(vertex(p, state), vertex(p, state+1), costs[p][state-w.low[p]])
			}
			needs(p, state, p, state-1)
		}
		for _, m := range s.Nodes[p].ListReceived(w.low[p], w.high[p]) {
			needs(p, int(m.Received), int(m.From), int(m.Sent))
		}
	}
	for _, a := range plain {
		a.emitImplications(w, needs)
	}
	network.ShouldStop = func() bool { return s.BudgetTracker.CheckLimits(0) != nil }
	if network.ComputeMaxFlow(source, sink) > slack || network.ShouldStop() {
		return nil
	}
	reached, cut := network.FindSourceSide(source), slices.Clone(w.low)
	for p := range cut {
		for cut[p] < w.high[p] && reached[vertex(p, cut[p]+1)] {
			cut[p]++
		}
	}
	return cut
}

// expandValues returns the term's value in each state of a window.
func (t *Term) expandValues(w window) []int64 {
	low := w.low[t.Node]
	values := make([]int64, w.high[t.Node]-low+1)
	i := t.FindIndex(low)
	for k := range values {
		if i+1 < len(t.From) && int(t.From[i+1]) == low+k {
			i++
		}
		values[k] = t.Values[i]
	}
	return values
}

// emitImplications words a local or channel atom as rules: once p has reached a state, q has reached another.
func (a *Atom) emitImplications(w window, needs func(p, state, q, other int)) {
	start := func(t *Term, i int) int {
		if i < len(t.From) {
			return int(t.From[i])
		}
		return w.high[t.Node] + 1
	}
	mender, t := a.findForbiddenTerm(isNonDecreasing), &a.Terms[0]
	if t == mender {
		t = &a.Terms[len(a.Terms)-1]
	}
	for i, last := t.FindIndex(w.low[t.Node]), t.FindIndex(w.high[t.Node]); i <= last; i++ {
		if t != mender {
			enough := sort.Search(len(mender.Values), func(j int) bool { return t.Values[i]+mender.Values[j] <= a.Bound })
			needs(t.Node, start(t, i), mender.Node, start(mender, enough))
		} else if t.Values[i] > a.Bound {
			needs(t.Node, start(t, i), t.Node, start(t, i+1))
		}
	}
}
