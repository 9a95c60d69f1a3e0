package queueing

import (
	"errors"
	"math"
	"slices"
)

// ErrNoFormula is wrapped by the error for a model that can only be simulated.
var ErrNoFormula = errors.New("no formula applies")

// A Result is how a network fares under a load.
type Result struct {
	// Exact says that the means and the throughput follow from a theorem. Percentiles never do.
	Exact bool
	Basis string // how the answer was found, in a few words
	Saturation
	// Unstable is an open load at or past saturation. Latencies are then infinite.
	Unstable bool

	Throughput     float64 // jobs a second
	Latency        Moments // a simulation gives only the mean
	P50, P99, P999 float64
	Lost           float64 // the share of impatient jobs that found no room
	Phases         []PhaseResult

	// A simulation measured so many Jobs. Its margins are half of the 95%
	// intervals of the mean latency and the throughput, or 0 if the jobs were too few.
	Jobs                            int
	LatencyMargin, ThroughputMargin float64
	// Unconverged warns that the margins are too narrow, as the run was short beside the queues' swings.
	Unconverged bool
}

// Saturation is the most jobs a second that can be served, which may be infinite, and the phase that sets it.
type Saturation struct {
	Capacity   float64
	Bottleneck string
}

// A PhaseResult has means for one visit.
type PhaseResult struct {
	Name string
	// Utilization is the share of its capacity that is asked for. It passes 1 only under an unstable load.
	Utilization   float64
	Wait, Service float64
}

// SetLatency sets the latency, and estimates its percentiles.
func (r *Result) SetLatency(m Moments) {
	r.Latency, r.P50, r.P99, r.P999 = m, m.Quantile(0.5), m.Quantile(0.99), m.Quantile(0.999)
}

// SetUnstable marks the result as that of an open load past saturation.
func (r *Result) SetUnstable() {
	never := math.Inf(1)
	r.Unstable, r.Throughput, r.Basis = true, r.Capacity, "the load is past saturation"
	r.Latency, r.P50, r.P99, r.P999 = Moments{never, never, never}, never, never, never
	r.LatencyMargin, r.ThroughputMargin, r.Unconverged = 0, 0, false
	for i := range r.Phases {
		r.Phases[i].Wait = never
	}
}

// IsSaturatedAt reports whether an open load at that rate is unstable. It allows for rounding at exactly full load.
func (s Saturation) IsSaturatedAt(rate float64) bool { return rate >= s.Capacity*(1-1e-9) }

// ComputeSaturation returns that of a valid network. Where phases block each other it is simulated.
func (n Network) ComputeSaturation() Saturation {
	s := Saturation{Capacity: math.Inf(1)}
	for i, visits := range n.computeVisitRatios() {
		if capacity := n[i].computeCapacity() / visits; capacity < s.Capacity {
			s = Saturation{capacity, n[i].Name}
		}
	}
	if n.hasBlocking() && s.Capacity < math.Inf(1) {
		r := n.runSimulation(Load{Clients: MaxClients}, Options{Jobs: 200_000, WarmUp: 10 * MaxClients})
		s.Capacity = min(s.Capacity, r.Throughput)
	}
	return s
}

// ComputeOfferedLoad returns what that many jobs a second ask of each phase of a valid or empty network.
func (n Network) ComputeOfferedLoad(rate float64) (phases []PhaseResult) {
	if len(n) == 0 {
		return nil
	}
	for i, visits := range n.computeVisitRatios() {
		p := &n[i]
		phases = append(phases, PhaseResult{Name: p.Name, Utilization: rate * visits / p.computeCapacity(), Service: p.Service.Moments().Mean})
	}
	return phases
}

// prepareResult checks the question, and answers it already if the load is unstable.
func (n Network) prepareResult(load Load) (r Result, err error) {
	if err := errors.Join(n.Validate(), load.Validate()); err != nil {
		return r, err
	}
	if !slices.ContainsFunc(n.ComputeOfferedLoad(1), func(p PhaseResult) bool { return p.Service > 0 }) {
		return r, errors.New("no phase takes any time")
	}
	r.Saturation = n.ComputeSaturation()
	// A full first phase sheds impatient jobs, which saves the rest only if it is the bottleneck or blocks.
	sheds := load.DropWhenFull && n[0].Limit > 0 && !slices.ContainsFunc(n, func(p Phase) bool {
		return p.Limit == 0 && p.computeCapacity() <= n[0].computeCapacity()
	})
	if load.Clients == 0 && !sheds && r.IsSaturatedAt(load.computeRate()) {
		r.Phases, r.Exact = n.ComputeOfferedLoad(load.computeRate()), !n.hasBlocking()
		r.SetUnstable()
	}
	return r, nil
}
