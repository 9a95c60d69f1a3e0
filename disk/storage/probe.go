package storage

import (
	"math"

	"example.com/squall/internal/quantity"
	"example.com/squall/queueing"
)

// probeDepth keeps every drive of an array busy, even under one stream.
const probeDepth = 1024

// probeSaturation checks the estimate of saturation by simulation where that can be several times off: where the
// cost of a request depends on how it interleaves with its neighbours, which a sample with no queues cannot show.
func (s *Analysis) probeSaturation() error {
	m, w := s.Model, &s.Workload
	ordered := w.Sequential || w.Trace != nil && m.Cache == nil // a cache would swallow much of a trace
	if !s.hasHeadContention() && (m.RAID == nil || !ordered) {
		return nil
	}
	capacity, err := s.measureDeepQueueThroughput()
	if err != nil {
		return err
	}
	if w.Trace == nil { // a trace's bursts would pass for a backlog
		capacity = s.findMaxSustainedRate(capacity)
	}
	if math.Abs(capacity-s.Capacity) < 0.1*s.Capacity {
		return nil
	}
	s.Saturation, s.isEstimateInaccurate = queueing.Saturation{Capacity: capacity, Bottleneck: m.driveName()}, true
	if capacity > 0.97*s.phaseSaturation.Capacity {
		s.Saturation = s.phaseSaturation
	}
	return nil
}

// hasHeadContention reports whether a stream of reads and one of cached writes take a hard disk's head from each other.
func (s *Analysis) hasHeadContention() bool {
	return s.Model.HDD != nil && s.Workload.Sequential && s.drives.foreground.fraction > 0 && s.drives.cached.fraction > 0
}

// computeProbeRequestCount are fewer if they are large.
func (s *Analysis) computeProbeRequestCount() int {
	return max((&Question{Model: s.Model, Workload: s.Workload}).DefaultRequestCount()/10, 1000)
}

func (s *Analysis) measureDeepQueueThroughput() (float64, error) {
	requests := s.computeProbeRequestCount()
	depth := min(probeDepth, requests/20)
	if t := s.Workload.Trace; t != nil {
		requests, depth = t.Requests, min(depth, t.Requests/20)
		if depth < 32 {
			return s.Capacity, nil // it is too short to keep the drives busy
		}
	}
	r, err := s.Simulate(Load{Depth: depth}, requests, 1)
	return r.Throughput, err
}

// findMaxSustainedRate searches upward from a rate that can be served, for the highest open one that leaves no
// backlog. It may pass that of a deep closed load, under which streams break each other up all the time.
func (s *Analysis) findMaxSustainedRate(low float64) float64 {
	m, requests := *s.Model, s.computeProbeRequestCount()
	if m.Cache != nil {
		// A small cache fills soon after the drives fall behind.
		m.Cache = new(*m.Cache)
		m.Cache.Size = min(m.Cache.Size, s.Workload.Size*quantity.DiskSize(requests/100))
	}
	// The first try is near, as it most often ends the search.
	for rate, high := 1.05*low, min(16*low, s.phaseSaturation.Capacity); high > 1.051*low; rate = math.Sqrt(low * high) {
		if _, backlog, _ := s.runSimulation(&m, Load{Rate: rate}, queueing.Options{Jobs: requests, Seed: 1}); backlog > requests/50 {
			high = rate
		} else {
			low = rate
		}
	}
	return low
}
