package nemesis

import (
	"fmt"
	"math"
	"slices"

	"example.com/squall/node/wire"
	"example.com/squall/topology"
)

// Describe words the start of a strike in a cluster of n nodes. If names is nil, it uses their IDs.
func (s *InjectedFault) Describe(n int, names wire.Names) string {
	if s.Mode != Ring && s.Mode != Bridge { // where the order means nothing
		s = new(*s)
		s.Nodes = slices.Sorted(slices.Values(s.Nodes))
	}
	who, share := names.List(s.Nodes), "all"
	if s.Rate > 0 {
		share = fmt.Sprintf("%g%% of", math.Round(s.Rate*1e4)/100)
	}
	messages := share + " messages " + s.describeLinks(n, names)
	if s.Nth > 0 {
		messages += fmt.Sprintf(" that are number %d of their step", s.Nth)
	}
	switch s.Kind {
	case Crash:
		return who + conjugate(s.Nodes, " crashes", " crash")
	case Pause:
		return who + conjugate(s.Nodes, " is", " are") + " paused"
	case Partition:
		return s.describePartition(n, names)
	case Loss:
		return messages + " are lost"
	case Duplicate:
		return fmt.Sprintf("%s arrive again, up to %v later", messages, s.Delay)
	case Byzantine:
		return fmt.Sprintf("%s%s traitor (%s)", who, conjugate(s.Nodes, " turns", " turn"), s.Mode)
	case Disk:
		return s.describeDisk(who)
	case Custom:
		return fmt.Sprintf("the rule %q acts on %s", s.Mode, messages)
	default:
	}
	switch s.Mode {
	case Skew, Jump:
		return fmt.Sprintf("the clock of %s moves by %v", who, s.Offset)
	case Drift:
		return fmt.Sprintf("the clock of %s runs at %g times its speed", who, s.Speed)
	case Stall:
		return messages + " are held back"
	case Bandwidth:
		return fmt.Sprintf("%s are limited to %d bytes a second", messages, s.BytesPerSecond)
	case Shuffle, Priority:
		return fmt.Sprintf("%s wait up to %v", messages, s.Delay)
	default:
		return fmt.Sprintf("%s take longer, by %v", messages, Delay{s.Mode, s.Delay})
	}
}

// DescribeEnd words the end of a strike.
func (s *InjectedFault) DescribeEnd(names wire.Names) string {
	switch {
	case s.Kind == Pause:
		return names.List(s.Nodes) + conjugate(s.Nodes, " resumes", " resume")
	case s.Kind == Partition:
		return "the partition heals"
	case s.Mode == Stall:
		return "the held messages are let go"
	default:
		return "the " + s.Name() + " fault ends"
	}
}

func (s *InjectedFault) describeDisk(who string) string {
	switch s.Mode {
	case PowerLoss:
		return who + conjugate(s.Nodes, " loses", " lose") + " power, which may tear what was not synced"
	case Corrupt:
		return who + conjugate(s.Nodes, " crashes, and a bit flips on its disk", " crash, and a bit flips on each one's disk")
	case Slow:
		return fmt.Sprintf("syncs on %s take %v longer", who, s.Delay)
	case Full:
		return "the disk of " + who + " is full"
	default:
		return "syncs on " + who + " fail"
	}
}

func (s *InjectedFault) describePartition(n int, names wire.Names) string {
	rest := slices.DeleteFunc(topology.Nodes(n), s.AffectsNode)
	switch {
	case s.Mode == Ring:
		return "each node reaches only those near it in the ring " + names.List(s.Nodes)
	case len(rest) == 0 && len(s.To) == 0:
		return "a partition has every node on one side"
	case s.Mode == OneWay && len(s.To) > 0:
		return fmt.Sprintf("nothing gets from %s to %s", names.List(s.Nodes), names.List(s.To))
	case s.Mode == OneWay:
		return fmt.Sprintf("nothing gets from %s to %s", names.List(s.Nodes), names.List(rest))
	case s.Mode == Bridge:
		last := len(s.Nodes) - 1
		return fmt.Sprintf("a partition parts %s from %s, with %v reaching both", names.List(s.Nodes[:last]), names.List(rest), names.Of(s.Nodes[last]))
	default:
		return fmt.Sprintf("a partition parts %s from %s", names.List(s.Nodes), names.List(rest))
	}
}

func (s *InjectedFault) describeLinks(n int, names wire.Names) string {
	switch {
	case len(s.Nodes) == 0 && len(s.To) == 0:
		return "between nodes"
	case len(s.Nodes) == 0:
		return "to " + names.List(s.To)
	case len(s.To) == 0:
		return "to and from " + names.List(s.Nodes)
	case len(s.To) == n:
		return "from " + names.List(s.Nodes)
	default:
		return "from " + names.List(s.Nodes) + " to " + names.List(s.To)
	}
}

func conjugate(ids []topology.ID, singular, plural string) string {
	if len(ids) == 1 {
		return singular
	}
	return plural
}
