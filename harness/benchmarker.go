package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/cluster"
	"example.com/squall/internal/load"
	"example.com/squall/nemesis"
)

// A Benchmarker makes checked and measured runs, one at a time. It must be closed.
type Benchmarker struct {
	testbed *Testbed
	worker  worker
}

// NewBenchmarker returns a meter for the testbed's algorithms.
func (t *Testbed) NewBenchmarker() *Benchmarker { return &Benchmarker{testbed: t} }

// Close ends the meter's process.
func (m *Benchmarker) Close() { m.worker.close() }

// ResolvedScenario describes a scenario once its defaults are filled in.
type ResolvedScenario struct {
	// Scenario has its runtime, size, duration, network and plan.
	Scenario  Scenario
	Algorithm *Algorithm
	// Delay is that of a message on the slowest link, on average.
	Delay time.Duration
	// Rate is that of the operations, or 0 if there are no clients.
	Rate float64
}

// ResolveScenario checks a scenario and that its runtime is at hand, and returns what running it would come to.
func (t *Testbed) ResolveScenario(s Scenario) (ResolvedScenario, error) {
	r, err := t.compile(s)
	if err == nil {
		err = r.checkRuntimeAvailable()
	}
	if err != nil {
		return ResolvedScenario{}, err
	}
	settled := ResolvedScenario{Scenario: r.Scenario, Algorithm: r.algorithm, Delay: r.computeMeanDelay()}
	if r.spec.Clients > 0 {
		settled.Rate = cmp.Or(r.Rate, defaultRate)
	}
	return settled, nil
}

var measurementDetail = cluster.Detail{Sizes: true}

// Measure runs a scenario, checks the run and takes its figures. A run that fails is stored in dir, unless that is "".
func (m *Benchmarker) Measure(ctx context.Context, s Scenario, dir string) (*Measurement, error) {
	r, err := m.testbed.compile(s)
	if err != nil {
		return nil, err
	}
	if r.runtime != nil {
		return m.measureRealRun(ctx, r, dir)
	}
	o, err := m.worker.simulate(ctx, simulationRequest{Scenario: r.Scenario, Detail: measurementDetail, RunChecks: true, Measure: true})
	if err != nil {
		return nil, err
	}
	o.Measurement.classifyChecks(r, o.Checks, o.OutsideModel)
	if o.hasAnyFailure() && dir != "" {
		result, _, err := m.testbed.runWithWorker(ctx, &m.worker, r.Scenario, false, dir)
		if err == nil && result.Unstored {
			err = errors.New(strings.Join(result.Warnings, "; "))
		}
		o.Measurement.recordStoreResult(dir, err)
	}
	return o.Measurement, nil
}

// measureRealRun counts afterwards, as the simulator takes the same steps, so that counting costs the real nodes nothing.
func (m *Benchmarker) measureRealRun(ctx context.Context, r *run, dir string) (*Measurement, error) {
	scratch := os.TempDir() // for journals, which have no names
	if r.runsPrograms() {
		var err error
		if scratch, err = os.MkdirTemp("", "squall-bench-"); err != nil {
			return nil, err
		}
		defer os.RemoveAll(scratch)
	}
	stop := load.Watch()
	record, err := r.runOnRuntime(ctx, scratch)
	busy := stop()
	if err != nil {
		return nil, err
	}
	result, err := r.checkRecord(ctx, &m.worker, record, 0)
	if err != nil {
		return nil, err
	}
	o, err := m.measureByReplay(ctx, r, record)
	if err != nil {
		return nil, err
	}
	if o.AppliedStepCount < len(record.Steps) {
		result.addCheck(checkers.Undecided(determinismCheck, "the simulator could take only %d of its %d steps, so it cannot be measured", o.AppliedStepCount, len(record.Steps)))
	}
	o.Measurement.classifyChecks(r, result.Checks, result.OutsideModel)
	o.Measurement.Saturated = r.describeSaturation(record, o.Measurement.Usage, busy)
	for i, usage := range record.Usage {
		o.Measurement.Usage[i].CPU, o.Measurement.Usage[i].PeakMemory = usage.CPU, usage.PeakMemory
	}
	if result.Verdict == checkers.Fail && dir != "" {
		if _, err = r.createRunDirectory(dir); err == nil {
			err = cmp.Or(r.writeRecord(dir, record, 0, false), result.write(dir))
		}
		o.Measurement.recordStoreResult(dir, err)
	}
	return o.Measurement, nil
}

// measureByReplay measures a real run in the simulator or, if that cannot follow it, by its own record.
func (m *Benchmarker) measureByReplay(ctx context.Context, r *run, record *cluster.Record) (o simulationResult, err error) {
	if r.spec.IsReplayable(record.Steps) {
		return m.worker.simulate(ctx, simulationRequest{Scenario: r.withSchedule(record.InjectedFaults, record.Steps), Detail: measurementDetail, StopAtScheduleEnd: true, Measure: true})
	}
	o.Measurement, o.AppliedStepCount = r.measureRecord(record), len(record.Steps)
	o.Measurement.CustomMetrics, err = r.computeCustomMetrics(record)
	return o, err
}

// classifyChecks sorts a run's checks into those that judge it and those that only ask whether it tested anything.
func (m *Measurement) classifyChecks(r *run, checks []checkers.Result, outside string) {
	own := r.algorithm.listChecks()
	var judging []checkers.Result
	for i, check := range checks {
		if check.Verdict == checkers.Unknown && (check.Name == "evidence" || i < len(own) && own[i].Sometimes) {
			m.VacuousReason = check.Explanation
		} else {
			judging = append(judging, check)
		}
	}
	m.Worst, m.OutsideModel = checkers.Worst(judging), outside
}

func (m *Measurement) recordStoreResult(dir string, err error) {
	m.Dir = dir
	if err != nil {
		m.Dir, m.Warning = "", "a run that failed is not stored: "+err.Error()
	}
}

// describeSaturation says how a real run used up the machine, or returns "".
func (r *run) describeSaturation(record *cluster.Record, followed []cluster.Usage, busy load.Share) string {
	var cpu, waited time.Duration
	steps := 1
	for i := range record.Usage {
		cpu, waited, steps = cpu+record.Usage[i].CPU, waited+followed[i].QueueingDelay, steps+followed[i].Steps
	}
	paused := slices.ContainsFunc(record.InjectedFaults, func(s nemesis.InjectedFault) bool { return s.Kind == nemesis.Pause })
	switch wait := waited / time.Duration(steps); {
	case record.KernelDrops > 0:
		return fmt.Sprintf("the kernel dropped %d datagrams", record.KernelDrops)
	case busy.Known:
		// Under a container's quota the machine looks idle, so the nodes' own share of that counts too.
		if share := max(busy.Median, load.OfQuota(cpu, record.Elapsed)); share >= load.Full {
			return fmt.Sprintf("the processors were %.0f%% busy", 100*min(share, 1))
		}
	case !paused && wait > max(time.Millisecond, r.computeMeanDelay()/2):
		// The run was too short to watch the processors.
		return fmt.Sprintf("an event waited %v for its node, on average", wait.Round(10*time.Microsecond))
	}
	return ""
}
