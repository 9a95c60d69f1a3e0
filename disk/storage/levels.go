package storage

import (
	"cmp"
	"math"
	"slices"

	"example.com/squall/queueing"
)

// A component is a phase or the drives, seen from outside.
type component struct {
	idleLatency       queueing.Moments // a request's time in it, with no other there
	capacity          float64
	hasSeparateQueues bool // its servers have a queue each, which requests pick at random
}

func (s *Analysis) listComponents() (parts []component) {
	for i := range s.phases {
		parts = append(parts, component{s.phases[i].Service.Moments(), s.phases[i : i+1].ComputeSaturation().Capacity, false})
	}
	if p := s.drives; p != nil {
		parts = append(parts, component{queueing.Moments{}.Mix(p.idleLatency, p.driveFraction), 1 / (p.foreground.computeMinDemand() + p.cached.computeMinDemand()), p.foreground.arrivalSCV > 0.9})
	}
	return parts
}

// mergeComponents returns one phase that takes as long as the parts when it is idle,
// with the number of servers that comes nearest to their capacity.
func mergeComponents(parts []component) queueing.Phase {
	all := component{capacity: math.Inf(1)}
	for _, p := range parts {
		all.idleLatency, all.capacity = all.idleLatency.Add(p.idleLatency), min(all.capacity, p.capacity)
	}
	phase := queueing.Phase{Servers: queueing.Unlimited, Service: momentsOnly(all.idleLatency)}
	if servers := math.Round(all.capacity * all.idleLatency.Mean); servers <= queueing.MaxServers {
		phase.Servers = max(int(servers), 1)
	}
	return phase
}

// ToOnePhase returns the whole disk as one M/M/c queue.
func (s *Analysis) ToOnePhase() queueing.Network {
	phase := mergeComponents(s.listComponents())
	phase.Name, phase.Service = "whole disk", queueing.Exponential(phase.Service.Moments().Mean)
	return queueing.Network{phase}
}

// ToFewPhases returns the disk as at most three queues, each with the variability of its
// service: the two parts that saturate first, and all the others as one before them.
func (s *Analysis) ToFewPhases() (n queueing.Network) {
	parts := s.listComponents()
	slices.SortStableFunc(parts, func(a, b component) int { return cmp.Compare(b.capacity, a.capacity) })
	for left := min(len(parts), 3); left > 0; left-- {
		count := len(parts) - left + 1
		phase := mergeComponents(parts[:count])
		if count == 1 && parts[0].hasSeparateQueues && phase.Servers > 1 {
			phase.Servers, phase.Copies = 1, phase.Servers
		}
		n, parts = append(n, phase), parts[count:]
	}
	return n
}
