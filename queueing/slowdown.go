package queueing

import "errors"

// A Slowdown stretches a service by how many jobs the phase holds when it starts.
// It stands for a whole system whose inside is unknown. From 1 for a job alone it
// follows straight lines through its points, and the last line goes on.
type Slowdown []SlowdownPoint

// A SlowdownPoint says that with so many jobs, each takes Factor times as long as one alone.
type SlowdownPoint struct {
	Jobs   int
	Factor float64
}

func (s Slowdown) validate() error {
	last := 1
	for _, c := range s {
		if c.Jobs <= last || c.Jobs > MaxClients || !(c.Factor >= 0.01 && c.Factor <= 1e6) {
			return errors.New("must list rising depths from 2 to 4096, each with a factor from 0.01 to a million")
		}
		last = c.Jobs
	}
	return nil
}

func (s Slowdown) factorAt(jobs int) float64 {
	last := SlowdownPoint{1, 1}
	for _, c := range s {
		if jobs <= c.Jobs {
			return last.Factor + float64(computeSlope(last, c)*float64(jobs-last.Jobs))
		}
		last = c
	}
	return last.Factor + float64(s.computeFinalSlope()*float64(jobs-last.Jobs))
}

func computeSlope(from, to SlowdownPoint) float64 {
	return (to.Factor - from.Factor) / float64(to.Jobs-from.Jobs)
}

// computeFinalSlope is kept within what lets neither latency nor throughput fall past the last point.
func (s Slowdown) computeFinalSlope() float64 {
	if len(s) == 0 {
		return 0
	}
	before, last := SlowdownPoint{1, 1}, s[len(s)-1]
	if len(s) > 1 {
		before = s[len(s)-2]
	}
	return min(max(computeSlope(before, last), 0), last.Factor/float64(last.Jobs))
}
