package queueing

import (
	"fmt"
	"math"
	"slices"
)

// Solve answers by formulas: exact ones where there are any, and otherwise from two moments.
func (n Network) Solve(load Load) (Result, error) {
	r, err := n.prepareResult(load)
	var stays []Moments // of one visit to each phase
	switch {
	case err != nil || r.Unstable:
		return r, err
	case n.hasBlocking():
		return r, fmt.Errorf("%w where a queue limit holds back the phase before it", ErrNoFormula)
	case load.Clients > 0:
		stays = n.solveClosed(load, &r)
	case load.DropWhenFull && n[0].Limit > 0:
		if len(n) > 1 || !n.isProductForm() || !isMemoryless(load.getDelayDistribution()) {
			return r, fmt.Errorf("%w to lost jobs, beyond one M/M/c/K phase", ErrNoFormula)
		}
		stays = n.solveLossy(load, &r)
	default:
		stays = n.solveOpen(load, &r)
	}
	r.Phases = n.ComputeOfferedLoad(r.Throughput)
	for i := range r.Phases {
		if p := &r.Phases[i]; n[i].Slowdown != nil {
			p.Service = stays[i].Mean
		} else if wait := stays[i].Mean - p.Service; wait > 1e-12*p.Service {
			p.Wait = wait
		}
	}
	// Jobs that wait outside the first phase do so in order, whatever its discipline.
	r.Exact = r.Exact && (n[0].Limit == 0 || load.DropWhenFull || isMemoryless(n[0].Service) || n[0].Discipline != Sharing)
	r.SetLatency(n.computeResponseMoments(stays))
	return r, nil
}

// computeResponseMoments returns the moments of a job's whole way, taking its stays to be independent.
func (n Network) computeResponseMoments(stays []Moments) Moments {
	onward := make([]Moments, len(n)) // from coming to each phase
	for last := math.Inf(-1); onward[0].Cube-last > 1e-14*onward[0].Cube; {
		last = onward[0].Cube
		for i := range slices.Backward(n) {
			var rest Moments
			for _, route := range n.getRoutes(i) {
				m := onward[route.To]
				rest = Moments{rest.Mean + route.Probability*m.Mean, rest.Square + route.Probability*m.Square, rest.Cube + route.Probability*m.Cube}
			}
			onward[i] = stays[i].Add(rest)
		}
	}
	return onward[0]
}
