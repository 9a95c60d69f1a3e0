package queueing

import (
	"math"
	"slices"
)

// solveOpen takes each phase by itself, with the rate and the variability of what reaches it.
func (n Network) solveOpen(load Load, r *Result) (stays []Moments) {
	r.Throughput = load.computeRate()
	visits, arrivals := n.computeVisitRatios(), n.computeArrivalSCVs(load)
	for i := range n {
		p := &n[i]
		rate, scv := r.Throughput*visits[i]/float64(p.copyCount()), computeThinnedSCV(arrivals[i], 1/float64(p.copyCount()))
		if service := p.Service.Moments(); p.Slowdown != nil && rate*service.Mean > 0 {
			jobs, _ := p.computeOccupancy(rate)
			stays = append(stays, service.Scale(jobs/rate/service.Mean))
		} else {
			stays = append(stays, service.Add(p.ComputeWait(rate, scv)))
		}
	}
	switch poisson := isMemoryless(load.getDelayDistribution()); {
	case poisson && n.isProductForm():
		r.Exact, r.Basis = true, "product form"
	case poisson && n.isMG1Network():
		r.Exact, r.Basis = true, "Pollaczek-Khinchine"
	default:
		r.Basis = "two moments of each phase"
	}
	return stays
}

// isMG1Network reports whether every phase that is not of product form is an M/G/1 queue.
func (n Network) isMG1Network() bool {
	disturbed := make([]bool, len(n)) // its arrivals are not Poisson
	for i := range n {
		p := &n[i]
		noQueue := p.Servers == Unlimited && p.Slowdown == nil
		if !noQueue && (disturbed[i] || !p.isProductForm() && (p.serverCount() > 1 || p.Discipline == ShortestFirst)) {
			return false
		}
		for _, route := range n.getRoutes(i) {
			disturbed[route.To] = disturbed[route.To] || disturbed[i] || !p.isProductForm()
		}
	}
	return !n.hasLoop()
}

// computeThinnedSCV returns the variability of the gaps in a random share of a stream.
func computeThinnedSCV(scv, share float64) float64 { return 1 + share*(scv-1) }

// computeArrivalSCVs carries the variability of the gaps from phase to phase, as in Whitt's queueing network analyser.
func (n Network) computeArrivalSCVs(load Load) []float64 {
	visits, offered := n.computeVisitRatios(), n.ComputeOfferedLoad(load.computeRate())
	scvs, rounds := slices.Repeat([]float64{1}, len(n)), len(n)
	if n.hasLoop() {
		rounds = 200
	}
	services := make([]float64, len(n))
	for i := range n {
		services[i] = n[i].Service.Moments().SCV()
		if n[i].isProductForm() {
			services[i] = 1
		}
	}
	for range rounds {
		next := make([]float64, len(n))
		next[0] = load.getDelayDistribution().Moments().SCV() / visits[0]
		for i := range n {
			busy := offered[i].Utilization * offered[i].Utilization
			leaving := 1 + (1-busy)*(scvs[i]-1) + busy*(services[i]-1)/math.Sqrt(float64(n[i].serverCount()*n[i].copyCount()))
			for _, route := range n.getRoutes(i) {
				if flow := visits[i] * route.Probability; flow > 0 {
					next[route.To] += computeThinnedSCV(leaving, route.Probability) * flow / visits[route.To]
				}
			}
		}
		scvs = next
	}
	return scvs
}

// ComputeWait returns the time in the queue of one copy, below saturation. The gaps between
// its arrivals have that rate and squared coefficient of variation.
func (p *Phase) ComputeWait(rate, arrivals float64) Moments {
	service, servers := p.Service.Moments(), float64(p.serverCount())
	busy, scv := rate*service.Mean/servers, service.SCV()
	if p.Discipline == Sharing {
		scv = 1 // only the mean of the service matters
	}
	if p.Servers == Unlimited || busy == 0 || arrivals+scv < 1e-12 {
		return Moments{}
	}
	// Allen and Cunneen's formula, which for Poisson arrivals at one server is Pollaczek and Khinchine's.
	chance := computeErlangC(p.serverCount(), busy)
	mean := chance * service.Mean / (servers * (1 - busy)) * (arrivals + scv) / 2
	if arrivals < 1 {
		// Krämer and Langenbach-Belz's correction for smooth arrivals.
		mean *= math.Exp(-2 * (1 - busy) * (1 - arrivals) * (1 - arrivals) / (3 * busy * (arrivals + scv)))
	}
	if p.Discipline == ShortestFirst {
		mean *= computeShortestFirstGain(p.Service, busy)
	}
	if mean == 0 {
		return Moments{}
	}
	// The spread among those who wait follows from Takács's second moment. Serving out of order widens it.
	spread := 2*busy - 1 + 4*(1-busy)*service.Cube*service.Mean/(3*service.Square*service.Square)
	switch p.Discipline {
	case LIFO:
		spread = (1+spread)/(1-busy) - 1
	case RandomOrder, Sharing, ShortestFirst:
		spread = (1+spread)/(1-busy/2) - 1
	}
	return Moments{}.Mix(NewGammaMoments(mean/chance, spread), chance)
}

// computeErlangC is the chance that a job finds all the servers of an M/M/c queue busy.
func computeErlangC(servers int, busy float64) float64 {
	offered, loss := busy*float64(servers), 1.0
	for k := 1; k <= servers; k++ {
		loss = offered * loss / (float64(k) + offered*loss)
	}
	return loss / (1 - busy*(1-loss))
}

// computeShortestFirstGain is the mean wait over that in order of arrival: Cobham's
// formula for priorities, with a class for each time in a sample.
func computeShortestFirstGain(service Distribution, busy float64) float64 {
	sample, random := make(Empirical, 1<<14), NewRandom(1)
	for i := range sample {
		sample[i] = service.Sample(random)
	}
	slices.Sort(sample)
	gain, ahead, mean := 0.0, 0.0, sample.Moments().Mean
	for len(sample) > 0 {
		equal := 1
		for equal < len(sample) && sample[equal] == sample[0] {
			equal++
		}
		share := float64(equal) / (1 << 14)
		with := ahead + busy*share*sample[0]/mean
		gain += share * (1 - busy) / ((1 - ahead) * (1 - with))
		sample, ahead = sample[equal:], with
	}
	return gain
}

// computeOccupancy solves one copy as a birth-death chain, for the mean number of jobs and the chance that it is full.
func (p *Phase) computeOccupancy(rate float64) (jobs, full float64) {
	const longest = 1 << 22
	offered, last := rate*p.Service.Moments().Mean, 1.0 // last is the chance of the highest state so far
	for n := 1; n <= longest && (p.Limit == 0 || n <= p.Limit); n++ {
		weight := last * offered / p.computeSpeed(n)
		jobs, last = (jobs+float64(n)*weight)/(1+weight), weight/(1+weight)
		if p.Limit == 0 && last < 1e-16 {
			break
		}
	}
	return jobs, last
}

func (n Network) solveLossy(load Load, r *Result) []Moments {
	p := &n[0]
	rate := load.computeRate() / float64(p.copyCount())
	jobs, full := p.computeOccupancy(rate)
	r.Exact, r.Basis, r.Lost, r.Throughput = true, "M/M/c/K", full, load.computeRate()*(1-full)
	return []Moments{p.computeSojournMoments(jobs / (rate * (1 - full)))}
}

// computeSojournMoments returns the moments of a visit of that mean, where the queue is bounded:
// its wait is then a run of other jobs' services.
func (p *Phase) computeSojournMoments(mean float64) Moments {
	service := p.Service.Moments()
	wait := mean - service.Mean
	switch {
	case p.Slowdown != nil && mean > 0:
		return service.Scale(mean / service.Mean)
	case wait <= 1e-12*mean:
		return service
	}
	scv := service.SCV() * service.Mean / float64(p.serverCount()) / wait
	if p.copyCount() > 1 || p.Discipline != FIFO {
		scv = max(scv, 1)
	}
	return service.Add(NewGammaMoments(wait, scv))
}
