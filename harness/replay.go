package harness

import (
	"context"
	"fmt"

	"example.com/squall/cluster"
)

// Replay has the simulator take the steps of the run stored in dir, whichever
// runtime made it. The nodes' code runs again, so the digest is computed anew
// and the checks judge what the nodes do now. If out is not "", the replay is
// stored there, with the content of each message in its trace.
func (t *Testbed) Replay(ctx context.Context, dir, out string) (*Result, error) {
	s, err := t.loadStoredRun(dir, out)
	if err != nil {
		return nil, err
	}
	if !s.spec.IsReplayable(s.steps) {
		return nil, fmt.Errorf("the nodes of %s have timers of their own, so it cannot be replayed; running its %s repeats the plan and the operations", dir, scenarioFile)
	}
	var w worker
	defer w.close()
	o, err := w.simulate(ctx, s.buildReplayRequest())
	if err != nil {
		return nil, err
	}
	record := o.Record
	for i := range record.InjectedFaults {
		strike := &record.InjectedFaults[i]
		strike.PlanIndex = s.injectedFaults[strike.PlanIndex].PlanIndex
	}
	if s.ExitReason == cluster.Interrupted && record.ExitReason == cluster.Truncated {
		record.ExitReason = cluster.Interrupted
	}
	record.Elapsed = max(record.Elapsed, s.Elapsed)
	if out != "" {
		if dir, err = s.createRunDirectory(out); err != nil {
			return nil, err
		}
		s.storeRecord(dir, record, s.AppliedStepCount, s.StopAtScheduleEnd)
	}

	checks, err := s.runChecks(ctx, record)
	if err != nil {
		return nil, err
	}
	followed := takeFirst(record.Steps, len(s.steps))
	difference, taken := describeFirstDifference(s.steps, followed), s.AppliedStepCount
	if difference != "" {
		s.Schedule, taken = s.steps, o.AppliedStepCount
	}
	// What the simulator added after the stored steps was judged, but is not part of the stored run.
	result := s.buildResult(record.TruncateToSteps(len(followed)), append(checks, s.checkEvidence(record, taken)))
	result.Dir = dir
	switch {
	case s.Build != BuildID() && difference != "":
		result.warn("the run was stored by another build (%s, and this is %s), and %s", s.Build, BuildID(), difference)
	case s.Build != BuildID():
		result.warn("the run was stored by another build (%s, and this is %s), though every step is the same", s.Build, BuildID())
	case ctx.Err() == nil:
		result.addCheck(checkSameSteps(s.steps, followed))
	}
	if out != "" {
		result.save(dir)
	}
	return result, nil
}

// buildReplayRequest returns the simulated run that repeats the stored one.
func (s *storedRun) buildReplayRequest() simulationRequest {
	scenario := s.withSchedule(s.injectedFaults, s.steps)
	scenario.Settle = s.spec.ConvergenceTimeout
	return simulationRequest{Scenario: scenario, Detail: s.getReplayDetail(), ReturnRecord: true, StopAtScheduleEnd: s.StopAtScheduleEnd || s.ExitReason == cluster.Interrupted}
}
