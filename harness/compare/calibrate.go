package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/cluster"
	"example.com/squall/harness"
	"example.com/squall/nemesis"
)

// A Calibration is the cost that makes a simulated node as busy as a real one was.
type Calibration struct {
	Impl string      `json:"impl"`
	On   string      `json:"on"`
	CPU  cluster.CPU `json:"cpu"`
	// Step and Kilobyte are over the rounds, in seconds. Kilobyte is 0 where requests have no payload to vary.
	Step     Summary  `json:"step_seconds"`
	Kilobyte Summary  `json:"kilobyte_seconds"`
	Warnings []string `json:"warnings,omitempty"`
	// Verdict is unknown if a run saturated the machine, which makes the costs too low.
	Verdict checkers.Verdict `json:"verdict"`
}

const (
	calibrationRate    = 2000
	calibrationPayload = 8000
	// The light run has this many times fewer requests. What it costs all the same is the processes' start and idling.
	lightLoadDivisor = 20
)

// runCost is what the nodes of one run did, and what that cost.
type runCost struct{ seconds, steps, kilobytes float64 }

func (w runCost) subtract(other runCost) runCost {
	return runCost{w.seconds - other.seconds, w.steps - other.steps, w.kilobytes - other.kilobytes}
}

// Calibrate makes rounds of real runs: one under a light load, one under the
// scenario's, and one with large requests too. The differences give the costs of a step and of a byte.
func Calibrate(ctx context.Context, t *harness.Testbed, s harness.Scenario, rounds int, progress func(done, total int)) (*Calibration, error) {
	loads, settled, err := buildCalibrationLoads(t, s)
	if err != nil {
		return nil, err
	}
	c := &Calibration{Impl: settled.Scenario.Impl, On: settled.Scenario.On, Verdict: checkers.Pass}
	meter := t.NewBenchmarker()
	defer meter.Close()
	var steps, kilobytes []float64
	for round := range rounds {
		var works []runCost
		for i, load := range loads {
			load.Seed += uint64(round)
			w, err := c.measureRun(ctx, meter, load)
			if err != nil {
				return nil, err
			}
			works = append(works, w)
			progress(round*len(loads)+i+1, rounds*len(loads))
		}
		step, kilobyte := solveCosts(works)
		steps, kilobytes = append(steps, step), append(kilobytes, kilobyte)
	}
	c.Step, c.Kilobyte = summarizeSamples(steps), summarizeSamples(kilobytes)
	duration := func(seconds float64) time.Duration {
		return time.Duration(seconds * float64(time.Second)).Round(100 * time.Nanosecond)
	}
	c.CPU = (cluster.CPU{Step: duration(c.Step.Median), Kilobyte: duration(c.Kilobyte.Median)})
	if !c.CPU.IsValid() {
		return nil, errors.New("more load did not cost the nodes clearly more; raise the rate or the duration, or stop other work")
	}
	return c, nil
}

func buildCalibrationLoads(t *harness.Testbed, s harness.Scenario) ([]harness.Scenario, harness.ResolvedScenario, error) {
	s.Faults, s.Plan = []nemesis.Kind{nemesis.None}, nil
	settled, err := t.ResolveScenario(s)
	if err != nil {
		return nil, settled, err
	}
	clients := settled.Algorithm.Workload.Clients
	switch {
	case settled.Scenario.On == harness.Sim:
		return nil, settled, errors.New("the simulator cannot calibrate itself; run on udp")
	case clients == nil:
		return nil, settled, fmt.Errorf("%s has no clients, so its load cannot be varied; calibrate an algorithm that has", settled.Scenario.Impl)
	case !clients.OnePerNode:
		s.Clients = cmp.Or(s.Clients, defaultClients)
	}
	heavy := s
	heavy.Rate, heavy.Payload = cmp.Or(s.Rate, calibrationRate), 0
	heavy.FloodLimit = cmp.Or(s.FloodLimit, computeFloodLimit(heavy.Rate, settled.Scenario.Nodes))
	light := heavy
	light.Rate /= lightLoadDivisor
	if !clients.HasPayloads {
		return []harness.Scenario{light, heavy}, settled, nil
	}
	bulky := heavy
	bulky.Payload = cmp.Or(s.Payload, calibrationPayload)
	return []harness.Scenario{light, heavy, bulky}, settled, nil
}

func (c *Calibration) measureRun(ctx context.Context, meter *harness.Benchmarker, s harness.Scenario) (w runCost, err error) {
	m, err := meter.Measure(ctx, s, "")
	switch {
	case ctx.Err() != nil:
		return w, errors.New("interrupted")
	case err != nil:
		return w, err
	case m.Worst.Verdict != checkers.Pass:
		return w, fmt.Errorf("a run with seed %d did not pass, so it cannot be measured: %s: %s", s.Seed, m.Worst.Name, m.Worst.Explanation)
	case m.Saturated != "" && c.Warnings == nil:
		c.Verdict = checkers.Unknown
		c.Warnings = []string{"the machine was saturated (" + m.Saturated + "), and a step costs less when steps queue up"}
	}
	for _, usage := range m.Usage {
		w.seconds, w.steps = w.seconds+(usage.CPU-usage.SigningCost).Seconds(), w.steps+float64(usage.Steps)
	}
	w.kilobytes = float64(m.TransferredBytes) / 1000
	return w, nil
}

// solveCosts returns the costs that explain what the heavy and the bulky run took beyond the light one.
func solveCosts(works []runCost) (step, kilobyte float64) {
	heavy := works[1].subtract(works[0])
	if len(works) > 2 {
		bulky := works[2].subtract(works[0])
		if determinant := heavy.steps*bulky.kilobytes - bulky.steps*heavy.kilobytes; determinant > 0 {
			kilobyte = max((heavy.steps*bulky.seconds-bulky.steps*heavy.seconds)/determinant, 0)
		}
	}
	if heavy.steps <= 0 {
		return 0, 0
	}
	return (heavy.seconds - kilobyte*heavy.kilobytes) / heavy.steps, kilobyte
}
