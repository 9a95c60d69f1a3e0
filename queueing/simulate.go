package queueing

import "errors"

// ErrBacklog is the error for a load that is not past saturation, and yet too large to simulate.
var ErrBacklog = errors.New("over a million jobs are under way at once, which is too many to simulate")

// Options say how long a simulation is.
type Options struct {
	Jobs   int // that are measured
	WarmUp int // jobs that end before those
	Seed   uint64
}

// Usual returns the options for so many jobs, after a tenth as many and ten for each client.
func Usual(jobs, clients int, seed uint64) Options {
	return Options{Jobs: jobs, WarmUp: jobs/10 + 10*clients, Seed: seed}
}

// Simulate answers by running the load. One that is past saturation is not run.
func (n Network) Simulate(load Load, options Options) (Result, error) {
	known, err := n.prepareResult(load)
	if err != nil || known.Unstable {
		return known, err
	}
	if options.Jobs < 1 || options.WarmUp < 0 {
		return known, errors.New("a simulation needs at least one job")
	}
	r := n.runSimulation(load, options)
	r.Saturation = known.Saturation
	if r.Unstable {
		return r, ErrBacklog
	}
	return r, nil
}

func (n Network) runSimulation(load Load, options Options) Result {
	if load.Clients == 0 && n.isPlainTandem() {
		return n.runTandem(load, options)
	}
	e := &Engine[struct{}]{Random: NewRandom(options.Seed)}
	first, pauses := e.Connect(n, nil, e.Finish), load.getDelayDistribution()
	source := func(*struct{}) (float64, bool) { return pauses.Sample(e.Random), true }
	return e.Run(source, load.Clients, options, func(job *Job[struct{}]) {
		if s := first(); load.DropWhenFull && s.isFull() {
			e.lostCount++
			e.Discard(job)
		} else {
			s.Enter(job)
		}
	})
}
