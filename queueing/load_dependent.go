package queueing

import "math"

// SolveLoadDependent solves one server with Poisson arrivals, whose service depends on
// how many jobs it has to choose from: services[k] holds for k+1, and the last for any more.
// It returns the mean stay and the share of time that the server is busy. Past saturation the stay is infinite.
func SolveLoadDependent(rate float64, services []Moments) (stay, busy float64) {
	last := len(services) - 1
	busy = rate * services[last].Mean
	if busy >= 1 {
		return math.Inf(1), busy
	}
	tails := make([][]float64, len(services))
	for k, service := range services {
		tails[k] = computeArrivalTail(rate, service)
	}
	// The chain of the numbers that departures leave behind: it crosses each level as often up as down.
	var up []float64 // how often it passes from at most n to more
	total, jobs, weight := 0.0, 0.0, 1.0
	for n := 0; n <= last || weight > 1e-12*total && n < 1<<20; n++ {
		total, jobs = total+weight, jobs+float64(n)*weight
		from := max(n, 1) - 1
		for arrivals, chance := range tails[min(from, last)] {
			if from+arrivals >= len(up) {
				up = append(up, make([]float64, from+arrivals+1-len(up))...)
			}
			up[from+arrivals] += weight * chance
		}
		if n >= len(up) {
			break
		}
		weight = up[n] / (1 - tails[min(n, last)][0])
	}
	return jobs / total / rate, 1 - 1/total
}

// computeArrivalTail returns the chance of more than 0, 1, 2... arrivals in a service, taken to be gamma distributed.
func computeArrivalTail(rate float64, service Moments) (tail []float64) {
	shape, mean := 1/max(service.SCV(), 1e-6), rate*service.Mean
	chance, beyond := math.Pow(shape/(shape+mean), shape), 1.0
	for n := 0.0; n == 0 || beyond > 1e-9 && n < 1<<12; n++ {
		beyond = max(beyond-chance, 0)
		tail = append(tail, beyond)
		chance *= (shape + n) / (n + 1) * mean / (shape + mean)
	}
	return tail
}
