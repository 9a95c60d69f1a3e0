package harness

import (
	"slices"

	"example.com/squall/nemesis"
	"example.com/squall/topology"
	"example.com/squall/workloads"
)

// simplifyScenario removes faults, nodes and operations from a run that fails
// by itself. Any change upsets the timing of all that follows, so when one seed
// yields no more, each candidate gets several.
func (k *shrinker) simplifyScenario(r *run) {
	for _, seeds := range []int{1, 6} {
		for shrank := true; shrank && !k.isBudgetExhausted(); {
			shrank = k.deleteFaults(seeds, nil)
			for r.isResizable() && k.deleteNode(r, 8*seeds) {
				shrank = true
			}
			if seeds == 1 || len(k.best.Operations) <= 16 {
				shrank = k.deleteOperations(seeds) || shrank
			}
		}
	}
}

func (r *run) isResizable() bool {
	fixed, _ := r.algorithm.inferNodeCount(r.Set)
	return fixed == 0 && r.algorithm.Place == nil && r.Topology.Size() == 0
}

// searchSmallerScenarios hunts among small relatives of a failing scenario: a few of its
// operations on fewer nodes, under a few faults of the same kinds.
func (k *shrinker) searchSmallerScenarios(r *run, like Scenario, attempt int) bool {
	random := nemesis.NewKeyedRand(like.Seed).Derive(uint64(attempt)).Rand()
	brief, sizes := r.buildPlanOptions(), r.algorithm.Sizes
	brief.Kinds = nil
	for _, f := range r.Plan {
		brief.Kinds = append(brief.Kinds, f.Kind)
	}
	for !k.isBudgetExhausted() {
		s := like
		for r.isResizable() && sizes.findNextSmaller(s.Nodes) >= 2 && random.IntN(2) == 0 {
			for smaller := sizes.findNextSmaller(s.Nodes); s.Nodes > smaller; {
				s = s.withoutNode(topology.ID(random.IntN(s.Nodes)), r.algorithm.Workload.Clients)
			}
		}
		s.Operations = slices.Clone(s.Operations)
		if len(s.Operations) == 0 && len(like.Operations) > 0 {
			continue
		}
		for most := 1 + random.IntN(targetOperationCount/2+1); len(s.Operations) > most; {
			i := random.IntN(len(s.Operations))
			s.Operations = slices.Delete(s.Operations, i, i+1)
		}
		s.Seed, brief.NodeCount = random.Uint64N(1_000_000), s.Nodes
		if random.IntN(2) == 0 {
			s.setPlan(takeFirst(nemesis.GenerateSwarmPlan(s.Seed, brief, DefaultStrategy.Tactics), 3))
		}
		if random.IntN(2) == 0 {
			s.Latency = latencyChoices[random.IntN(len(latencyChoices))]
			for i := range s.Operations {
				s.Operations[i].At = s.Operations[0].At // all at once, for contention
			}
		}
		if k.tryCandidate(s) {
			return true
		}
	}
	return false
}

// deleteFaults leaves alone those that keep says to.
func (k *shrinker) deleteFaults(seeds int, keep func(*nemesis.Fault) bool) bool {
	kept := func(plan nemesis.Plan) (count int) {
		for i := range plan {
			count += boolToInt(keep != nil && keep(&plan[i]))
		}
		return count
	}
	return deleteChunks(k, func() []nemesis.Fault { return k.best.Plan }, func(plan []nemesis.Fault) bool {
		s := k.best
		s.setPlan(plan)
		return kept(plan) == kept(k.best.Plan) && k.tryCandidateWithSeeds(s, seeds)
	})
}

func (k *shrinker) deleteOperations(seeds int) bool {
	return deleteChunks(k, func() []workloads.Operation { return k.best.Operations }, func(ops []workloads.Operation) bool {
		s := k.best
		s.Operations = ops
		return len(ops) > 0 && k.tryCandidateWithSeeds(s, seeds) // with none, the seed would draw them
	})
}

// deleteNode tries the cluster without half of its nodes, without two, and at the
// next size down. Two matter since a majority of four is no easier to reach than one of five.
func (k *shrinker) deleteNode(r *run, seeds int) bool {
	n, sizes := k.best.Nodes, r.algorithm.Sizes
	for _, count := range []int{n / 2, 2, n - sizes.findNextSmaller(n)} {
		if count == 0 || !sizes.contains(n-count) {
			continue
		}
		for last := n - 1; last >= max(count-1, n-4); last-- {
			s := k.best
			for i := range count {
				s = s.withoutNode(topology.ID(last-i), r.algorithm.Workload.Clients)
			}
			if (len(s.Operations) > 0 || len(k.best.Operations) == 0) && k.tryCandidateWithSeeds(s, seeds) {
				return true
			}
		}
	}
	return false
}

// withoutNode returns the scenario with one node fewer. The nodes after it move down.
func (s Scenario) withoutNode(gone topology.ID, clients *workloads.Clients) Scenario {
	renumber := func(ids []topology.ID) (kept []topology.ID) {
		for _, id := range ids {
			if id != gone {
				kept = append(kept, id-topology.ID(boolToInt(id > gone)))
			}
		}
		return kept
	}
	s.Nodes--
	var plan nemesis.Plan
	for _, f := range s.Plan {
		nodes, to := renumber(f.Nodes), renumber(f.To)
		// An empty list would mean all nodes, or any.
		if (len(nodes) > 0 || len(f.Nodes) == 0) && (len(to) > 0 || len(f.To) == 0) {
			f.Nodes, f.To = nodes, to
			plan = append(plan, f)
		}
	}
	s.setPlan(plan)
	s.Operations = slices.DeleteFunc(slices.Clone(s.Operations), func(op workloads.Operation) bool { return clients.OnePerNode && op.Node == gone })
	for i := range s.Operations {
		op := &s.Operations[i]
		op.Node = (op.Node - topology.ID(boolToInt(op.Node > gone))) % topology.ID(s.Nodes)
		if clients.OnePerNode {
			op.Client = int(op.Node)
		}
	}
	return s
}
