// Package election checks who became leader.
package election

import (
	"maps"
	"slices"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/node"
	"example.com/squall/trace"
)

// The variables that nodes expose.
const (
	Leader = "leader" // true while the node takes itself for the leader
	Term   = "term"   // only in algorithms that elect again and again
	ID     = "id"     // what the node stands for election with
	Round  = "round"  // in a synchronous election, the round in which the node became leader
)

// CheckUniqueLeader checks that no two correct nodes ever led in the same term. Without
// terms, that is in the whole run.
func CheckUniqueLeader(t trace.Trace, faulty map[node.ID]bool) checkers.Result {
	const name = "unique-leader"
	type claim struct {
		node node.ID
		time time.Duration
	}
	leaders := map[int64]claim{}
	terms, leading := map[node.ID]int64{}, map[node.ID]bool{}
	for e := range t.IterateChanges(faulty) {
		if term, ok := trace.Get[int64](e, Term); ok {
			terms[e.Node] = term
		}
		if leads, ok := trace.Get[bool](e, Leader); ok {
			leading[e.Node] = leads
		}
		if crashed, _ := trace.Get[bool](e, node.Crashed); crashed {
			leading[e.Node] = false
		}
		if !leading[e.Node] {
			continue
		}
		term, hasTerms := terms[e.Node]
		first, taken := leaders[term]
		switch {
		case !taken:
			leaders[term] = claim{e.Node, e.Time}
		case first.node != e.Node && hasTerms:
			witness := checkers.NewWitness("two-leaders-in-term", first.node, e.Node).WithTimes(first.time, e.Time)
			return checkers.Failed(name, "%v became leader of term %d at %s, and so did %v at %s",
				first.node, term, trace.Clock(first.time), e.Node, trace.Clock(e.Time)).WithWitness(witness)
		case first.node != e.Node:
			witness := checkers.NewWitness("two-leaders", first.node, e.Node).WithTimes(first.time, e.Time)
			return checkers.Failed(name, "%v became leader at %s, and so did %v at %s",
				first.node, trace.Clock(first.time), e.Node, trace.Clock(e.Time)).WithWitness(witness)
		}
	}
	if len(leaders) == 0 {
		return checkers.Undecided(name, "no node became leader")
	}
	return checkers.Passed(name)
}

// CheckGreatestID checks that only the correct node with the greatest id became
// leader and, if the election is over, that it did.
func CheckGreatestID(t trace.Trace, faulty map[node.ID]bool, over bool) checkers.Result {
	const name = "greatest-id"
	ids := map[node.ID]int64{}
	var leaders []node.ID
	var best node.ID
	participants := map[node.ID]bool{}
	for e := range t.IterateChanges(faulty) {
		participants[e.Node] = true
		if id, ok := trace.Get[int64](e, ID); ok {
			if len(ids) == 0 || id > ids[best] {
				best = e.Node
			}
			ids[e.Node] = id
		}
		if leads, _ := trace.Get[bool](e, Leader); leads {
			leaders = append(leaders, e.Node)
		}
	}
	if len(ids) == 0 {
		return checkers.Undecided(name, "no node exposed %q", ID)
	}
	for _, leader := range leaders {
		if _, exposed := ids[leader]; exposed && leader != best {
			witness := checkers.NewWitness("wrong-leader", leader, best)
			return checkers.Failed(name, "%v became leader with id %d, but %v has id %d", leader, ids[leader], best, ids[best]).WithWitness(witness)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(participants)) {
		if _, exposed := ids[id]; !exposed && len(leaders) > 0 {
			return checkers.Undecided(name, "%v did not expose its %q, which may be the greatest", id, ID)
		}
	}
	switch {
	case len(leaders) > 0:
		return checkers.Passed(name)
	case over:
		witness := checkers.NewWitness("no-leader", best)
		return checkers.Failed(name, "every node halted and none became leader; it should be %v, with id %d", best, ids[best]).WithWitness(witness)
	default:
		return checkers.Undecided(name, "no node became leader")
	}
}

// CheckElected checks that, if the election is over, some correct node became leader.
func CheckElected(t trace.Trace, faulty map[node.ID]bool, over bool) checkers.Result {
	const name = "elected"
	for e := range t.IterateChanges(faulty) {
		if leads, _ := trace.Get[bool](e, Leader); leads {
			return checkers.Passed(name)
		}
	}
	if over {
		witness := checkers.NewWitness("no-leader")
		return checkers.Failed(name, "every node halted and none became leader").WithWitness(witness)
	}
	return checkers.Undecided(name, "no node became leader")
}

// CheckElectionRound checks that each correct node that exposes a [Round] was elected in the one that is due.
func CheckElectionRound(t trace.Trace, faulty map[node.ID]bool, due int) checkers.Result {
	const name = "elected-on-time"
	result := checkers.Undecided(name, "no node became leader")
	for e := range t.IterateChanges(faulty) {
		if round, ok := trace.Get[int64](e, Round); ok && round != int64(due) {
			witness := checkers.NewWitness("wrong-round", e.Node).WithTimes(e.Time)
			return checkers.Failed(name, "%v became leader in round %d, and not in round %d", e.Node, round, due).WithWitness(witness)
		} else if ok {
			result = checkers.Passed(name)
		}
	}
	return result
}
