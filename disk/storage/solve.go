package storage

import (
	"fmt"
	"math"
	"slices"

	"example.com/squall/queueing"
)

// momentsOnly is a distribution of which only the moments are known, so only a constant one may be drawn from.
type momentsOnly queueing.Moments

func (s momentsOnly) Sample(*queueing.Random) float64 { return s.Mean }
func (s momentsOnly) Moments() queueing.Moments       { return queueing.Moments(s) }

// Solve answers by formulas. With a drive in the model they are approximate.
func (s *Analysis) Solve(load Load) (r queueing.Result, err error) {
	if err := load.Validate(); err != nil {
		return r, err
	}
	switch {
	case s.drives == nil:
		r, err = s.phases.Solve(queueing.Load{Rate: load.Rate, Clients: load.Depth})
		if s.needsSample && r.Exact {
			r.Exact, r.Basis = false, r.Basis+", on a sample of the requests"
		}
		return r, err
	case s.IsSaturatedAt(load.Rate):
		return s.newUnstableResult(load.Rate), nil
	case s.hasFlushes && s.Model.Cache != nil:
		return r, fmt.Errorf("%w to the flushes of a cache", queueing.ErrNoFormula)
	case s.hasHeadContention():
		return r, fmt.Errorf("%w to a stream of reads and one of cached writes that take the head from each other", queueing.ErrNoFormula)
	case s.isEstimateInaccurate:
		return r, fmt.Errorf("%w to the way that these requests interleave on the drives of a RAID", queueing.ErrNoFormula)
	case load.Depth > 0:
		r, err = s.solveClosed(load.Depth)
	default:
		r, err = s.solveOpen(s.drives, load.Rate, 1)
		r.Basis = "two moments of each phase"
	}
	r.SetLatency(r.Latency)
	r.P50 = max(r.P50, s.phaseLatency.Quantile(0.5)) // three moments can put a mix of hits and misses too low
	return r, err
}

// solveOpen adds the time at the drives to that in the phases, and leaves out the percentiles.
// A request meets only a share of the load, but all of the cached writes, as its own client's are among them.
func (s *Analysis) solveOpen(p *profile, rate, met float64) (r queueing.Result, err error) {
	if s.phaseLatency.Mean == 0 {
		r.Phases = s.phases.ComputeOfferedLoad(rate)
	} else if r, err = s.phases.Solve(queueing.Load{Rate: rate * met}); err != nil {
		return r, err
	}
	wait, behindCached, unit := p.solveAtRate(rate*met, rate)
	if wait.Mean > 0 && !math.IsInf(wait.Mean, 1) {
		unit.Wait = max(unit.Wait-s.computeWaitReduction(r.Phases, &p.foreground), 0)
		stage := max(unit.Wait*p.computeMaxWaitFactor(wait, behindCached), unit.Wait+p.computeSkewDelay(wait.Mean, unit.Utilization))
		wait = wait.Scale(p.stages * stage / wait.Mean)
	}
	r.Exact, r.Saturation, r.Throughput = false, s.Saturation, rate
	r.Latency = r.Latency.Add(queueing.Moments{}.Mix(p.idleLatency.Add(wait), p.driveFraction))
	r.Phases = s.appendDrivePhases(r.Phases, unit, rate)
	return r, nil
}

// computeWaitReduction is the waiting that a unit is spared because a phase has already spread the requests out. Behind a
// constant server, a unit that gets every request is spared all of that server's; one that gets a random few, little.
func (s *Analysis) computeWaitReduction(phases []queueing.PhaseResult, f *flow) (spared float64) {
	for i, p := range phases {
		spared += p.Wait * max(1-math.Sqrt(s.phases[i].Service.Moments().SCV()), 0)
	}
	return spared * math.Sqrt(max(1-min(f.arrivalSCV, 1)*max(1-f.fraction, 0), 0))
}

func (s *Analysis) appendDrivePhases(phases []queueing.PhaseResult, unit queueing.PhaseResult, rate float64) []queueing.PhaseResult {
	if c := s.Model.Cache; c != nil {
		// By Little's law, it holds the bytes that come while one write is on its way to the drives.
		stay := s.drives.cached.computeSojournTime(rate / max(1-rate*s.drives.foreground.fraction*unit.Service, 1e-9))
		phases = append(phases, queueing.PhaseResult{Name: cacheName, Utilization: min(rate*s.writtenBytesPerRequest*stay/float64(c.Size), 1)})
	}
	unit.Name = s.Model.driveName()
	return append(phases, unit)
}

// solveClosed is the Bard-Schweitzer form of mean-value analysis: a request meets the open
// load that the others make. What that leaves unexplained at saturation is spent at the bottleneck.
func (s *Analysis) solveClosed(depth int) (r queueing.Result, err error) {
	p, clients := *s.drives, float64(depth)
	choice := min(max(int((clients-1)*p.foreground.fraction/max(p.driveFraction, 1e-9)), 1), len(p.foreground.services))
	p.foreground.services = p.foreground.services[:choice]
	gain := 1.0
	// Clients that are stalled on a full cache leave the scheduler less choice. Otherwise it has them all.
	if p.cached.fraction == 0 && choice > 1 {
		gain = p.foreground.services[choice-1].Mean / p.foreground.services[0].Mean
		p.idleLatency, p.foreground.services = p.idleLatency.Scale(gain), p.foreground.services[choice-1:]
	}
	limit := s.computeSaturation(&p)
	rate := queueing.Bisect(limit.Capacity, func(rate float64) bool {
		r, err = s.solveOpen(&p, rate, max(clients-1, 1e-9)/clients)
		return rate*r.Latency.Mean < clients
	})
	if err != nil {
		return r, err
	}
	_, _, unit := p.solveAtRate(rate, rate)
	for i, offered := range s.appendDrivePhases(s.phases.ComputeOfferedLoad(rate), unit, rate) {
		r.Phases[i].Utilization, r.Phases[i].Service = min(offered.Utilization, 1), offered.Service
	}
	if rest := clients/rate - r.Latency.Mean; rest > 1e-6*r.Latency.Mean {
		// A wait in order is a run of services, and varies little. One for a scheduler, or for a unit drawn at random, does.
		waits, spread := limit.Bottleneck, 0.1/clients
		if waits == s.Model.driveName() && p.foreground.arrivalSCV > 0.9 && p.driveFraction > 0 && (gain < 0.95 || p.foreground.fraction < 0.9) {
			spread = 0.35
		}
		if waits == s.Model.driveName() && p.cached.fraction > 0 {
			waits = cacheName
		}
		r.Phases[slices.IndexFunc(r.Phases, func(p queueing.PhaseResult) bool { return p.Name == waits })].Wait += rest
		idle := s.phaseLatency.Add(queueing.Moments{}.Mix(p.idleLatency, p.driveFraction))
		r.Latency = idle.Add(queueing.NewGammaMoments(clients/rate-idle.Mean, spread))
	}
	r.Throughput, r.Basis = rate, "mean-value analysis after Bard and Schweitzer"
	return r, nil
}

// computeSaturation is that of the phases or of the drives, whichever comes first.
func (s *Analysis) computeSaturation(p *profile) queueing.Saturation {
	capacity := 1 / (p.foreground.computeMinDemand() + p.cached.computeMinDemand())
	if p.foreground.fraction > 0 && p.cached.fraction > 0 {
		// Those that go first have less choice, and so take longer.
		capacity = queueing.Bisect(capacity, func(rate float64) bool {
			_, busy := p.foreground.solveWait(rate)
			return busy+rate*p.cached.computeMinDemand() < 1
		})
	}
	if capacity < s.phaseSaturation.Capacity {
		return queueing.Saturation{Capacity: capacity, Bottleneck: s.Model.driveName()}
	}
	return s.phaseSaturation
}

func (s *Analysis) newUnstableResult(rate float64) queueing.Result {
	r := queueing.Result{Saturation: s.Saturation, Phases: s.phases.ComputeOfferedLoad(rate)}
	if p := s.drives; p != nil {
		unit := queueing.PhaseResult{Utilization: rate * (p.foreground.computeMinDemand() + p.cached.computeMinDemand())}
		if unit.Utilization > 0 {
			unit.Service = unit.Utilization / rate / (p.foreground.fraction + p.cached.fraction)
		}
		if s.Bottleneck == s.Model.driveName() {
			unit.Utilization = rate / s.Capacity
		}
		r.Phases = s.appendDrivePhases(r.Phases, unit, rate)
	}
	r.SetUnstable()
	return r
}

// computeMinDemand is the seconds that a request costs a unit when the scheduler has its full choice.
func (f *flow) computeMinDemand() float64 { return f.fraction * f.services[len(f.services)-1].Mean }

// solveWait returns the wait and the utilisation if the flow had a unit to itself.
func (f *flow) solveWait(rate float64) (wait queueing.Moments, busy float64) {
	rate *= f.fraction
	if rate == 0 {
		return wait, 0
	}
	if len(f.services) > 1 {
		stay, busy := queueing.SolveLoadDependent(rate, f.services)
		mean := max(stay-busy/rate, 0) * (f.arrivalSCV + f.services[0].SCV()) / (1 + f.services[0].SCV())
		return wait.Mix(queueing.NewGammaMoments(mean/max(busy, 1e-12), 1), busy), busy
	}
	busy = rate * f.services[0].Mean
	if busy >= 1 {
		return queueing.NewGammaMoments(math.Inf(1), 1), busy
	}
	return (&queueing.Phase{Service: momentsOnly(f.services[0])}).ComputeWait(rate, f.arrivalSCV), busy
}

func (f *flow) computeSojournTime(rate float64) float64 {
	wait, _ := f.solveWait(rate)
	return wait.Mean + f.services[0].Mean
}

// solveAtRate returns the wait of an urgent piece, the share of that which is due to cached writes, and the state of a unit.
// Those get the time that is left over, and one that has begun delays the others by the rest of its service.
func (p *profile) solveAtRate(urgentRate, rate float64) (wait queueing.Moments, behindCached float64, unit queueing.PhaseResult) {
	wait, urgent := p.foreground.solveWait(urgentRate)
	left := max(1-urgent, 1e-12)
	_, cached := p.cached.solveWait(rate / left)
	cached = min(cached, 1)
	if cached > 0 {
		m := p.cached.services[0]
		m = m.Scale(min(cached*left/(rate*p.cached.fraction)/m.Mean, 1))
		rest := queueing.Moments{Mean: m.Square / 2, Square: m.Cube / 3, Cube: m.Cube * m.Cube / m.Square / 4}
		wait = wait.Add(queueing.Moments{}.Mix(rest, cached/m.Mean))
		behindCached = rest.Mean * cached / m.Mean / wait.Mean
	}
	unit.Utilization = urgent + cached*left
	if pieces := rate * (p.foreground.fraction + p.cached.fraction); pieces > 0 {
		unit.Service = unit.Utilization / pieces
	}
	if p.foreground.fraction > 0 {
		unit.Wait = wait.Mean
	}
	return wait, behindCached, unit
}

// computeMaxWaitFactor is how much longer a stage waits than one of its pieces: the mean of the longest of independent waits.
// Those behind different requests are independent, and so are those behind cached writes as far as these vary.
func (p *profile) computeMaxWaitFactor(wait queueing.Moments, behindCached float64) float64 {
	apart := p.independentWaits + (p.width-p.independentWaits)*behindCached*min(p.cached.services[0].SCV(), 1)
	// Each wait is taken to be either nothing or exponential.
	chance, longest := min(2/(1+wait.SCV()), 1), 0.0
	for j := 1.0; j < apart+1; j++ {
		longest += min(apart+1-j, 1) * (1 - math.Pow(1-chance, j)) / j / chance
	}
	return max(longest, 1)
}

// computeSkewDelay is what a stage loses as its units fall out of step, even behind the same requests.
// It grows as the root of the services since they were last idle.
func (p *profile) computeSkewDelay(wait, busy float64) float64 {
	if p.driveFraction == 0 || busy >= 1 {
		return 0
	}
	service := p.foreground.services[0].Mean
	return min(max(p.idleLatency.Mean/p.stages-service, 0)*(math.Sqrt(1+wait/service/(1-busy))-1), wait)
}
