package harness

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/squall/checkers"
	"example.com/squall/checkers/predicate"
	"example.com/squall/workloads"
)

const maxInvariants = 100

// resolveInvariants gives the run its own copy of the algorithm, with a check for each of the scenario's invariants.
func (r *run) resolveInvariants() error {
	if len(r.Invariants) == 0 {
		return nil
	}
	if len(r.Invariants) > maxInvariants {
		return r.newKeyError("invariants", fmt.Errorf("must have at most %d", maxInvariants))
	}
	a := *r.algorithm
	a.Checks = slices.Clone(a.Checks)
	for i, text := range r.Invariants {
		if err := predicate.Check(text); err != nil {
			if strings.Count(text, "(") > strings.Count(text, ")") || strings.HasPrefix(text, "let ") && !strings.Contains(text, ";") {
				err = fmt.Errorf("%w\nA comma splits a list that is on one line; start a line with \"- \" for each invariant", err)
			}
			return r.newKeyError(fmt.Sprintf("invariants[%d]", i), err)
		}
		a.Checks = append(a.Checks, workloads.Invariant(fmt.Sprint("invariant-", i+1), text))
	}
	r.algorithm = &a
	return nil
}

// validateInvariantsByDryRun returns the error that [Result.InvalidInvariantError] would give after the run. Only running
// the nodes shows their variables, so it simulates a usual run without faults and, if they are not in that, this one.
func (r *run) validateInvariantsByDryRun(ctx context.Context, w *worker) (misstated error) {
	if len(r.Invariants) == 0 || len(r.Schedule) > 0 || w.traceSteps || r.runsPrograms() {
		return nil
	}
	brief := r.Scenario
	brief.setPlan(nil)
	if len(brief.Operations) == 0 {
		brief.Duration = min(r.Duration, r.algorithm.DurationFor(r.computeMeanDelay()))
	}
	for _, s := range []Scenario{brief, r.Scenario} {
		o, err := w.simulate(ctx, simulationRequest{Scenario: s, RunChecks: true})
		if err != nil {
			return err
		}
		result := Result{Verdict: checkers.Worst(o.Checks).Verdict, Checks: o.Checks}
		misstated = result.InvalidInvariantError()
		if misstated == nil {
			break
		}
	}
	return misstated
}

// InvalidInvariantError returns an error if an invariant names what the run, or every run
// of a search, lacks, or has a wrong type. A failure that was found matters more.
func (r *Result) InvalidInvariantError() error {
	for _, check := range r.Checks {
		if check.InvalidInvariant && r.Verdict != checkers.Fail {
			return fmt.Errorf("%s: %s", check.Name, check.Explanation)
		}
	}
	return nil
}
