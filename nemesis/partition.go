package nemesis

import (
	"cmp"
	"slices"
	"time"

	"example.com/squall/topology"
)

// FindPartitionEnd returns when the last partition ends, among strikes that have
// started, that keeps one node's messages from another. It is 0 if none does.
func FindPartitionEnd(strikes []InjectedFault, from, to topology.ID) (until time.Duration) {
	for i := range strikes {
		if s := &strikes[i]; s.dropsAll(from, to) {
			until = max(until, s.End)
		}
	}
	return until
}

// IsFullyPartitioned reports whether a partition now keeps all this node's messages from another.
func (v *View) IsFullyPartitioned(to topology.ID) bool {
	return slices.ContainsFunc(v.active, func(s activeFault) bool { return s.dropsAll(v.Self, to) })
}

func (s *InjectedFault) dropsAll(from, to topology.ID) bool {
	return s.Kind == Partition && s.GetDropProbability(from, to) == 1
}

// GetDropProbability returns the share of one node's packets to another that the strike loses, while it is in force.
func (s *InjectedFault) GetDropProbability(from, to topology.ID) float64 {
	if s.Kind != Partition && s.Kind != Loss || from == to || from.IsClient() || to.IsClient() || !s.affectsLink(from, to) {
		return 0
	}
	return cmp.Or(s.Rate, 1)
}
