package udp

import (
	"fmt"
	"net/netip"
	"slices"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/nemesis"
	"example.com/squall/topology"
)

// A filterState keeps a nodeProcess's packet filter in step with the partitions. The filter
// changes only between two batches, and a batch ends where a partition starts or
// ends. So the kernel drops just the messages that the simulator will lose in a replay.
type filterState struct {
	filter     Filter
	faultCount int           // how many strikes it is set for
	expires    time.Duration // when the first of its partitions ends
	blocked    []topology.ID
	dropCount  int // datagrams, since the last change
}

// isUpToDate reports whether the filter is right for a step at that time.
func (g *filterState) isUpToDate(strikes []nemesis.InjectedFault, now time.Duration) bool {
	return g == nil || g.faultCount == len(strikes) && now < g.expires
}

// updateFilter must come before the first step of a batch, with that step's time.
func (s *nodeProcess) updateFilter(now time.Duration) error {
	g, self := s.filterState, s.Incarnations[0].Node
	g.faultCount, g.expires = len(s.stepContext.InjectedFaults), nemesis.Forever
	var blocked []topology.ID
	var peers []netip.Addr
	for _, peer := range topology.Nodes(len(s.Addresses) - 1) {
		if until := nemesis.FindPartitionEnd(s.stepContext.InjectedFaults, self, peer); until > now {
			blocked, peers, g.expires = append(blocked, peer), append(peers, s.Addresses[peer].Addr()), min(g.expires, until)
		}
	}
	if slices.Equal(blocked, g.blocked) {
		return nil
	}
	log := func(format string, args ...any) {
		s.batch.Record.Logs = append(s.batch.Record.Logs, cluster.LogLine{Time: now, Node: self, Text: fmt.Sprintf(format, args...)})
	}
	if len(g.blocked) > 0 {
		log("the packet filter dropped %d datagrams to %v", g.dropCount, g.blocked)
	}
	g.blocked, g.dropCount = blocked, 0
	if len(blocked) > 0 {
		log("the packet filter drops datagrams to %v", blocked)
	}
	return g.filter.Block(peers)
}
