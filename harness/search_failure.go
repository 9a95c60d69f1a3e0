package harness

import (
	"context"

	"example.com/squall/checkers"
	"example.com/squall/cluster"
)

// A searchFailure is a failure that a hunt or an exploration has met.
type searchFailure struct {
	scenario          Scenario
	check             checkers.Result
	requiresSchedule  bool // it may fail only with the scenario's schedule
	stopAtScheduleEnd bool // and the run ends with that
}

// storeFailure stores a find in dir, shrunk if that is wanted and can be done.
func (t *Testbed) storeFailure(ctx context.Context, w *worker, f *searchFailure, shrink bool, dir string) (*Result, error) {
	steady, check := context.WithoutCancel(ctx), f.check
	// A failure that comes of a node that is not deterministic would not replay, and must say so.
	// A hang has been waited out twice already.
	w.traceSteps = check.Name == string(cluster.Hung)
	if check.Name != determinismCheck && !w.traceSteps {
		o, err := w.simulate(steady, simulationRequest{Scenario: f.scenario, StopAtScheduleEnd: f.stopAtScheduleEnd, RunChecks: true, CheckDeterminism: true})
		if err != nil {
			return nil, err
		}
		if o.hasFailedCheck(determinismCheck) {
			check = o.Checks[0]
		} else if !o.hasFailedCheck(check.Name) {
			// The first run is not stored, so its witness does not apply.
			witness := checkers.NewWitness("unrepeatable-failure")
			check = checkers.Failed(determinismCheck, "the run failed once and not again: %s: %s", check.Name, check.Explanation).WithWitness(witness)
		}
	}
	if check.Name != determinismCheck && shrink {
		var exact *Scenario
		if f.requiresSchedule {
			exact = &f.scenario
		}
		return t.shrinkFailure(ctx, w, f.scenario, exact, check.Name, dir)
	}
	result, _, err := t.runWithWorker(steady, w, f.scenario, f.stopAtScheduleEnd, dir)
	if err != nil {
		return nil, err
	}
	if check.Name == determinismCheck {
		result.Checks, result.Verdict = append([]checkers.Result{check}, result.Checks...), checkers.Fail
	}
	result.markUnknownUnlessFailed(check.Name)
	return result, nil
}

// markUnknownUnlessFailed keeps a find from ending as a pass if the run that stores
// it does not fail, as when a step takes about as long as a hang.
func (r *Result) markUnknownUnlessFailed(check string) {
	if r.Verdict != checkers.Fail {
		r.addCheck(checkers.Undecided(check, "it failed during the search, and not in the run that is stored"))
	}
}
