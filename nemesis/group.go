package nemesis

import (
	"fmt"
	"slices"

	"example.com/squall/topology"
)

// A Group is a part of the cluster with its own bound on faulty nodes. Groups
// do not overlap. A node that is in none has no part to play, so drawn faults pass it by.
type Group struct {
	Name   string // as in "complex 2"
	Nodes  []topology.ID
	Faulty int
}

func (g *Group) countFaulty(faulty map[topology.ID]bool) (count int) {
	for _, id := range g.Nodes {
		if faulty[id] {
			count++
		}
	}
	return count
}

// limitToGroupBounds leaves as many candidates of each group as may join those already hit.
func (m *Model) limitToGroupBounds(candidates []topology.ID, hit map[topology.ID]bool) []topology.ID {
	if len(m.Groups) == 0 {
		return candidates
	}
	allowed := map[topology.ID]bool{}
	for _, g := range m.Groups {
		others := slices.DeleteFunc(slices.Clone(candidates), func(id topology.ID) bool { return !slices.Contains(g.Nodes, id) })
		for _, id := range m.limitToFaultBound(others, hit, len(hit)+g.Faulty-g.countFaulty(hit)) {
			allowed[id] = true
		}
	}
	return slices.DeleteFunc(candidates, func(id topology.ID) bool { return !allowed[id] })
}

func (m *Model) findGroupViolation(faulty map[topology.ID]bool) string {
	for _, g := range m.Groups {
		if count := g.countFaulty(faulty); count > g.Faulty {
			return fmt.Sprintf("%d of the %d nodes of %s were faulty, and it claims to survive %d", count, len(g.Nodes), g.Name, g.Faulty)
		}
	}
	return ""
}
