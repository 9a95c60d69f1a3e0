package harness

import (
	"context"
	"slices"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/checkers/progress"
	"example.com/squall/cluster"
	"example.com/squall/history"
)

// checkDeterminism has the simulator repeat the run with every message encoded, which shows what passing values hides.
func (x *explorer) checkDeterminism() error {
	o, err := x.executeSimulation(context.Background(), &simulationRequest{Scenario: x.buildScenario(), StopAtScheduleEnd: true, RunChecks: true, CheckDeterminism: true}, x.watchdog)
	if err != nil || !o.hasAnyFailure() {
		return err
	}
	x.report.RequiresEncoding = true
	return x.recordFailure(checkers.Worst(o.Checks), false)
}

func (x *explorer) checkSchedule(record *cluster.Record) error {
	results, err := x.run.runChecks(context.Background(), record)
	if err != nil {
		return err
	}
	if worst := checkers.Worst(results); worst.Verdict == checkers.Fail {
		// Only a run that goes on to its end can be stuck, or be found to lack something.
		return x.recordFailure(worst, record.ExitReason == cluster.Finished || record.ExitReason == cluster.TimedOut && worst.Name == progress.Name)
	}
	for i, result := range results {
		sometimes := i < len(x.checks) && x.checks[i].Sometimes
		if result.Verdict == checkers.Unknown && !sometimes && record.ExitReason != cluster.Truncated {
			x.report.InconclusiveCheck = result
		}
	}
	record.InjectedFaults = nil // they come from no plan, and each is sure to have struck
	x.aggregateChecks(append(results, x.run.checkEvidence(record, 0)))
	return nil
}

// continueAfterSchedule judges progress where the end of a schedule cannot: it was cut, or a
// client gave up. The simulator takes a share of those runs on from there, as in a hunt.
func (x *explorer) continueAfterSchedule(record *cluster.Record) error {
	gaveUp := slices.ContainsFunc(record.History, func(e history.Event) bool { return e.Type == history.Fail || e.Type == history.Info })
	x.report.HasAbandonedOperation = x.report.HasAbandonedOperation || gaveUp
	deep := record.ExitReason == cluster.Truncated && x.cluster.Depth == x.Depth
	if !gaveUp && !deep || x.continuationSteps*searchStepsPerProbeStep > x.report.Steps {
		return nil
	}
	s := x.buildScenario()
	if s.Settle == 0 {
		// A timeout that doubles may have grown as long as the schedule has kept messages waiting, and may double again.
		const patience = 8
		s.Settle = min(x.run.spec.ConvergenceTimeout+patience*record.Elapsed.Truncate(time.Second), maxDuration)
	}
	if x.FinalOperation != nil {
		s.Operations = append(slices.Clone(s.Operations), *x.FinalOperation)
		s.Operations[len(s.Operations)-1].At = s.Duration
	}
	if x.TraceFromRun > 0 {
		x.reportPendingRun(s, true)
	}
	o, err := x.executeSimulation(context.Background(), &simulationRequest{Scenario: s, RunChecks: true}, x.watchdog)
	if err != nil {
		return err
	}
	if o.hasAnyFailure() {
		x.report.Failure, x.report.Scenario, x.report.ContinuesAfterSchedule = checkers.Worst(o.Checks), s, true
		return errSearchFinished
	}
	x.continuationSteps += o.Work
	x.aggregateChecks(o.Checks)
	return nil
}

func (x *explorer) aggregateChecks(results []checkers.Result) {
	for _, result := range results {
		x.report.Checks = aggregateCheck(x.report.Checks, result)
	}
}
