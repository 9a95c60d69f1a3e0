package queueing

import (
	"math"
	"slices"
)

// A serviceCenter is one copy of a phase, with the service that each job asks of it over its whole way.
type serviceCenter struct {
	*Phase
	demand float64
}

// solveClosed finds the exact answer for exponential services. For others it
// moves from there towards, or away from, the exact answer for constant ones.
func (n Network) solveClosed(load Load, r *Result) (stays []Moments) {
	think, clients, visits := load.getDelayDistribution().Moments().Mean, float64(load.Clients), n.computeVisitRatios()
	centres := make([]serviceCenter, len(n))
	for i := range n {
		centres[i] = serviceCenter{&n[i], visits[i] * n[i].Service.Moments().Mean / float64(n[i].copyCount())}
	}
	solve, basis := solveByMeanValueAnalysis, "mean-value analysis"
	if slices.ContainsFunc(n, func(p Phase) bool { return p.Servers > 1 || p.Slowdown != nil }) {
		solve, basis = solveByConvolution, "convolution"
	}
	times := solve(centres, think, load.Clients)

	// Waiting is what the times hold beyond the services, and its variability that of the phases where it happens.
	working, waiting, scv := think, 0.0, 0.0
	waits := make([]float64, len(n))
	for i, c := range centres {
		if c.Servers != Unlimited {
			waits[i] = max(times[i]-c.demand*float64(c.copyCount()), 0)
		}
		working, waiting, scv = working+times[i]-waits[i], waiting+waits[i], scv+waits[i]*c.computeVariability()
	}
	stretch := 1.0
	r.Exact, r.Basis = n.isProductForm() || load.Clients == 1, basis
	if !r.Exact {
		r.Basis += ", corrected for variability"
	}
	if !r.Exact && waiting > 1e-12*working {
		scv /= waiting
		least := min(max(clients/r.Capacity-working, 0), waiting)
		// With few clients, one long service can hold up only a few.
		weight := scv / (1 + (scv-1)/clients)
		stretch = (least + weight*(waiting-least)) / waiting
	}
	r.Throughput = clients / (working + stretch*waiting)
	for i := range n {
		mean := 0.0
		if visits[i] > 0 {
			mean = (times[i] + (stretch-1)*waits[i]) / visits[i]
		}
		stays = append(stays, n[i].computeSojournMoments(mean))
	}
	return stays
}

// computeVariability is 1 for a phase that delays others as an exponential one does.
func (p *Phase) computeVariability() float64 {
	if p.isProductForm() {
		return 1
	}
	// Jobs collide at a copy that they pick at random, however regular its service.
	collisions := 1 - 1/float64(p.copyCount())
	return p.Service.Moments().SCV()*(1-collisions/2) + collisions/2
}

// solveByMeanValueAnalysis returns the time that a job spends in each phase, where each has one server or unlimited ones.
// A job that arrives sees the queues as they would be on average without it.
func solveByMeanValueAnalysis(centres []serviceCenter, think float64, clients int) []float64 {
	times, queues := make([]float64, len(centres)), make([]float64, len(centres))
	for n := 1; n <= clients; n++ {
		cycle := think
		for i, c := range centres {
			times[i] = c.demand * float64(c.copyCount())
			if c.Servers != Unlimited {
				times[i] *= 1 + queues[i]
			}
			cycle += times[i]
		}
		for i, c := range centres {
			queues[i] = float64(n) / cycle * times[i] / float64(c.copyCount())
		}
	}
	return times
}

// solveByConvolution does the same for any number of servers, where mean-value analysis
// loses all its digits. It is Buzen's algorithm, on logarithms so that nothing overflows.
func solveByConvolution(centres []serviceCenter, think float64, clients int) []float64 {
	thinking := serviceCenter{&Phase{Servers: Unlimited}, think}
	times := make([]float64, len(centres))
	var solve func(first, end int, others []float64)
	// Halving gives each centre the weights of all the others with few convolutions.
	solve = func(first, end int, others []float64) {
		if middle := (first + end) / 2; middle > first {
			solve(first, middle, convolveCenters(centres[middle:end], others))
			solve(middle, end, convolveCenters(centres[first:middle], others))
			return
		}
		c := centres[first]
		for range c.copyCount() - 1 {
			others = c.convolveWith(others)
		}
		all, jobs := c.convolveWith(others), 0.0
		for held, weight := range c.computeLogWeights(clients) {
			jobs += float64(held) * math.Exp(weight+others[clients-held]-all[clients])
		}
		times[first] = jobs * float64(c.copyCount()) / math.Exp(all[clients-1]-all[clients])
	}
	solve(0, len(centres), thinking.computeLogWeights(clients))
	return times
}

// computeLogWeights returns the logarithm of the product form's factor for each number of jobs at the centre.
func (c serviceCenter) computeLogWeights(most int) []float64 {
	weights := make([]float64, most+1)
	for n := 1; n <= most; n++ {
		weights[n] = weights[n-1] + math.Log(c.demand/c.computeSpeed(n))
	}
	return weights
}

func convolveCenters(centres []serviceCenter, weights []float64) []float64 {
	for _, c := range centres {
		for range c.copyCount() {
			weights = c.convolveWith(weights)
		}
	}
	return weights
}

// convolveWith returns the weights of a part of the network with this centre added.
func (c serviceCenter) convolveWith(others []float64) []float64 {
	servers := min(c.serverCount(), len(others))
	own, joined := c.computeLogWeights(servers), make([]float64, len(others))
	// With every server busy the factors are geometric, so those terms are one running sum.
	crowded, ratio := math.Inf(-1), math.Log(c.demand/c.computeSpeed(servers))
	for n := range others {
		if n >= servers {
			crowded = addLogs(crowded+ratio, own[servers]+others[n-servers])
		}
		joined[n] = crowded
		for held := range min(servers, n+1) {
			joined[n] = addLogs(joined[n], own[held]+others[n-held])
		}
	}
	return joined
}

func addLogs(a, b float64) float64 {
	if a < b {
		a, b = b, a
	}
	if !(b-a > -40) {
		return a
	}
	return a + math.Log1p(math.Exp(b-a))
}
