package workloads

import (
	"context"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/checkers/agreement"
	"example.com/squall/checkers/election"
)

// Election returns the workload in which the node with the greatest
// [election.ID], and no other, becomes [election.Leader], and all halt.
func Election() Workload {
	greatest := func(_ context.Context, r *Run) checkers.Result {
		return election.CheckGreatestID(r.Trace, r.Faulty, r.Finished)
	}
	return Workload{Name: "election", Duration: 500 * time.Millisecond, UntilHalted: true, Checks: []Check{UniqueLeader(), {Order: CausalOrder, Judge: greatest}}}
}

// AnonymousElection returns the workload in which any one node becomes [election.Leader], and all halt.
func AnonymousElection() Workload {
	elected := func(_ context.Context, r *Run) checkers.Result {
		return election.CheckElected(r.Trace, r.Faulty, r.Finished)
	}
	w := Election()
	w.Checks = []Check{UniqueLeader(), {Order: CausalOrder, Judge: elected}}
	return w
}

// ElectedInRound checks that a leader exposes the [election.Round] that is due in a cluster of n nodes.
func ElectedInRound(due func(n int) int) Check {
	return Check{Order: CausalOrder, Judge: func(_ context.Context, r *Run) checkers.Result {
		return election.CheckElectionRound(r.Trace, r.Faulty, due(r.Nodes))
	}}
}

// Agreement returns the workload in which each node has an [agreement.Value],
// decides an [agreement.Vector] of everyone's, and halts.
func Agreement() Workload {
	agree := func(_ context.Context, r *Run) checkers.Result { return agreement.Check(r.Trace, r.Faulty, r.Finished) }
	return Workload{Name: "agreement", Duration: 500 * time.Millisecond, UntilHalted: true, Checks: []Check{{Order: CausalOrder, Judge: agree}}}
}
