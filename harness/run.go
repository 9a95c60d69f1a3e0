package harness

import (
	"bytes"
	"context"
	"encoding/gob"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/checkers/progress"
	"example.com/squall/cluster"
	"example.com/squall/nemesis"
	"example.com/squall/workloads"
)

// storedDetail is the detail of every simulated run that is kept.
var storedDetail = cluster.Detail{Full: true, Text: true, Encode: true}

// getReplayDetail returns the detail in which the simulator repeats a run of the scenario to the same digest.
func (s *Scenario) getReplayDetail() cluster.Detail {
	detail := storedDetail
	detail.RealSignatures = s.On != Sim
	return detail
}

// Run runs a scenario, stores the run in dir, and only then checks it. Dir must
// be new or empty; if it is "", a new folder is made under out/. When ctx is
// done the run stops, and what it has recorded is stored and checked.
//
// An error means that the run could not be made. A failed check is no error.
func (t *Testbed) Run(ctx context.Context, s Scenario, dir string) (*Result, error) {
	var w worker
	defer w.close()
	result, _, err := t.runWithWorker(ctx, &w, s, false, dir)
	return result, err
}

// Observe is [Testbed.Run], and also returns what the checks judged.
func (t *Testbed) Observe(ctx context.Context, s Scenario, dir string) (*Result, *workloads.Run, error) {
	var w worker
	defer w.close()
	result, record, err := t.runWithWorker(ctx, &w, s, false, dir)
	if err != nil {
		return nil, nil, err
	}
	return result, newCheckInput(record, result.Nodes), nil
}

// runWithWorker is Run with a given worker. Cut ends a simulated run at the end of its schedule.
func (t *Testbed) runWithWorker(ctx context.Context, w *worker, s Scenario, cut bool, dir string) (*Result, *cluster.Record, error) {
	r, err := t.compile(s)
	if err != nil {
		return nil, nil, err
	}
	// Before there is a folder, which would be in the way of a second try.
	if err := r.checkPreconditions(ctx, w); err != nil {
		return nil, nil, err
	}
	if dir, err = r.createRunDirectory(dir); err != nil {
		return nil, nil, err
	}
	var o simulationResult
	if r.runtime == nil {
		o, err = w.simulate(ctx, simulationRequest{Scenario: r.Scenario, Detail: storedDetail, StopAtScheduleEnd: cut, ReturnRecord: true})
	} else {
		o.Record, err = r.runOnRuntime(ctx, dir)
	}
	if err != nil {
		return nil, nil, err
	}
	r.storeRecord(dir, o.Record, o.AppliedStepCount, cut)
	result, err := r.checkRecord(ctx, w, o.Record, o.AppliedStepCount)
	if err != nil {
		return nil, nil, err
	}
	result.save(dir)
	return result, o.Record, nil
}

// checkPreconditions returns what stands in the way of a run, besides its scenario's own errors.
func (r *run) checkPreconditions(ctx context.Context, w *worker) error {
	if err := r.checkRuntimeAvailable(); err != nil {
		return err
	}
	return r.validateInvariantsByDryRun(ctx, w)
}

func (r *run) checkRuntimeAvailable() error {
	if confiner, ok := r.runtime.(cluster.ResourceLimiter); ok {
		return confiner.CheckAvailable()
	}
	return nil
}

func (r *run) runOnRuntime(ctx context.Context, dir string) (*cluster.Record, error) {
	var recipe bytes.Buffer
	if err := gob.NewEncoder(&recipe).Encode(r.Scenario); err != nil {
		return nil, err
	}
	r.spec.EncodedScenario = recipe.Bytes()
	record, err := r.runtime.Run(ctx, &r.spec, dir)
	if err == nil {
		workloads.ReconcileCalls(record.History)
	}
	return record, err
}

// checkRecord checks a run. A real run that did not finish may only have been
// slow, so it counts as stuck only if it stays stuck in the simulator.
func (r *run) checkRecord(ctx context.Context, w *worker, record *cluster.Record, taken int) (*Result, error) {
	if record.ExitReason == cluster.Interrupted {
		ctx = context.WithoutCancel(ctx)
	}
	if r.runtime != nil {
		r.attributeProcessMemory(ctx, w, record)
	}
	checks, err := r.runChecks(ctx, record)
	if err != nil {
		return nil, err
	}
	if r.runtime == nil || record.ExitReason != cluster.TimedOut {
		return r.buildResult(record, append(checks, r.checkEvidence(record, taken))), nil
	}
	if !r.spec.IsReplayable(record.Steps) {
		return r.buildResult(record, downgradeProgress(checks, "a run that does not replay cannot tell")), nil
	}
	o, err := w.simulate(ctx, simulationRequest{Scenario: r.withSchedule(record.InjectedFaults, record.Steps), Detail: r.getReplayDetail(), ReturnRecord: true})
	if err != nil {
		return nil, err
	}
	if same := checkSameSteps(record.Steps, takeFirst(o.Record.Steps, len(record.Steps))); same.Verdict != checkers.Pass {
		return r.buildResult(record, append(downgradeProgress(checks, "the simulator cannot follow it to tell"), same)), nil
	}
	if checks, err = r.runChecks(ctx, o.Record); err != nil {
		return nil, err
	}
	result := r.buildResult(record, append(checks, r.checkEvidence(record, taken)))
	if o.Ending == cluster.Finished {
		result.warn("the run had not finished after %v, and was finished in the simulator", record.Elapsed.Round(time.Millisecond))
	}
	return result, nil
}

func downgradeProgress(checks []checkers.Result, why string) []checkers.Result {
	for i := range checks {
		if checks[i].Name == progress.Name {
			checks[i] = checkers.Undecided(progress.Name, "the run had not finished; it may only have been slow, and %s", why)
		}
	}
	return checks
}

// withSchedule returns the scenario in which the simulator takes the given steps under the given strikes.
func (s Scenario) withSchedule(strikes []nemesis.InjectedFault, steps []cluster.Step) Scenario {
	var plan nemesis.Plan
	for _, strike := range strikes {
		plan = append(plan, strike.Fault)
	}
	s.setPlan(plan)
	s.On, s.Schedule = Sim, steps
	return s
}

func takeFirst[T any](list []T, n int) []T { return list[:min(n, len(list))] }
