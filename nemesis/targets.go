package nemesis

import (
	"slices"

	"example.com/squall/topology"
)

// Role returns the role that the fault aims at, or "".
func (f *Fault) Role() string {
	switch f.Target {
	case One, Minority, Majority, All:
		return ""
	default:
		return f.Target
	}
}

// SelectTargets chooses the nodes that a fault hits in a cluster of n, given the strikes
// before it. Chosen are the nodes that its cue or role has picked, if any. The
// order of the result matters to a bridge and a ring.
func (m *Model) SelectTargets(f *Fault, n int, chosen []topology.ID, earlier []InjectedFault, dice KeyedRand) []topology.ID {
	if len(f.Nodes) > 0 {
		return f.Nodes
	}
	others := slices.DeleteFunc(topology.Nodes(n), func(id topology.ID) bool { return slices.Contains(chosen, id) })
	dice.Rand().Shuffle(len(others), func(i, j int) { others[i], others[j] = others[j], others[i] })
	count := f.countTargets(n, len(chosen))
	if !f.Generated {
		return slices.Concat(chosen, others)[:count]
	}
	if count == len(chosen) && f.Target != One {
		others = nil // nobody stands in for a chosen node that must be spared
	}
	candidates := slices.Concat(chosen, others)
	if f.CrashesNodes() || f.Kind == Byzantine {
		candidates = m.limitToFaultBound(m.limitToGroupBounds(candidates, FindFaultyNodes(earlier, f.Start)), FindFaultyNodes(earlier, f.Start), m.MaxFaulty(n))
	}
	if f.DamagesDisk() {
		candidates = m.limitToFaultBound(candidates, findDamagedNodes(earlier), m.Damaged.evaluate(n))
	}
	return candidates[:min(count, len(candidates))]
}

// limitToFaultBound leaves as many candidates as may join those already hit.
func (m *Model) limitToFaultBound(candidates []topology.ID, hit map[topology.ID]bool, most int) []topology.ID {
	candidates = slices.DeleteFunc(candidates, func(id topology.ID) bool { return hit[id] || slices.Contains(m.Exempt, id) })
	return candidates[:max(0, min(len(candidates), most-len(hit)))]
}

// countTargets returns how many of n nodes the fault hits.
func (f *Fault) countTargets(n, chosen int) int {
	switch {
	case f.Mode == Ring, f.Target == All:
		return n
	case f.Target == Majority:
		return n/2 + 1
	case f.Target == Minority:
		return max(1, (n-1)/2)
	case f.Target == One:
		return 1
	case f.Mode == Halves:
		return max(1, n/2)
	case f.Mode == Bridge:
		return (n + 1) / 2
	case chosen == 0 && !f.AffectsLinks():
		return 1
	default:
		return chosen
	}
}
