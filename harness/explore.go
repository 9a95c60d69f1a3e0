package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/cluster"
	"example.com/squall/internal/child"
)

// ExploreOptions say which schedules to explore, and for how long.
type ExploreOptions struct {
	// The search ends at whichever limit comes first, or after 10 s with
	// neither. With only Runs it covers the same schedules on every machine.
	Budget time.Duration
	Runs   int
	// Depth bounds the steps of each node and each client: [DefaultDepth] if 0.
	Depth int
	// Operations is how many each client does, unless the scenario lists them.
	Operations int
	// These bound the faults of one schedule. Each is by default 1 where the model and the channels allow it.
	Crashes, Losses, Duplicates *int
	// Traitors is the most in one schedule: by default as many as may be faulty, where the model has Lies.
	Traitors *int
	// Lockstep tries one order of delivery only. It is the default where there are traitors and the model bounds delay.
	Lockstep *bool
	// Timeouts is how often clients may stop waiting while an answer could still come.
	Timeouts int
	// NoShrink stores the failure as it was found.
	NoShrink bool
	// Dir is where a failure is stored, as for [Testbed.Run].
	Dir string
	// Progress, if set, is told now and then how far the search is.
	Progress func(ExplorationStats)
}

// DefaultDepth is how many steps of each node an exploration goes to.
const DefaultDepth = 100

// Explore runs every schedule of a small cluster until one fails, and shrinks
// that. Link layers are replaced by the ideal channels that they give. The
// result's Exploration says what was covered, and whether that is everything.
func (t *Testbed) Explore(ctx context.Context, s Scenario, options ExploreOptions) (*Result, error) {
	sp, err := t.newSearchSpace(s, options)
	if err != nil {
		return nil, err
	}
	if err := CheckOutputDirectory(options.Dir); err != nil {
		return nil, err
	}
	searching := ctx
	if options.Budget > 0 || options.Runs == 0 {
		var cancel context.CancelFunc
		searching, cancel = context.WithTimeout(ctx, cmp.Or(options.Budget, defaultBudget))
		defer cancel()
	}
	last, err := sp.search.runInChildProcess(searching, options.Progress)
	if died, ok := errors.AsType[*workerExitError](err); ok && !died.Signalled() {
		last, err = sp.search.findFatalSchedule(ctx, last, died)
	}
	if err != nil {
		return nil, err
	}

	result := sp.buildPassResult(&last, ctx.Err() != nil)
	if last.Failure.Verdict == checkers.Fail {
		exploration := result.Exploration
		if result, err = t.storeFailedSchedule(ctx, &last, &options); err != nil {
			return nil, err
		}
		result.Exploration = exploration
	}
	result.Warnings = append(sp.warnings, result.Warnings...)
	if result.Dir != "" {
		result.save(result.Dir)
	}
	return result, nil
}

// runInChildProcess has a child process do the search, and returns its last report.
func (s searchRequest) runInChildProcess(ctx context.Context, progress func(ExplorationStats)) (last searchReport, err error) {
	process, err := child.Start[searchRequest, searchReport](explorerRole)
	if err != nil {
		return last, err
	}
	_ = process.Send(s) // if it has died, Receive says so
	stop := context.AfterFunc(ctx, process.Kill)
	for !last.Done {
		report, err := process.Receive()
		if err != nil {
			break
		}
		last = report
		if progress != nil {
			progress(report.ExplorationStats)
		}
	}
	killed := !stop()
	exit := process.End()
	last.CPUSeconds = (exit.State.UserTime() + exit.State.SystemTime()).Seconds()
	switch {
	case last.Err != "":
		return last, errors.New(last.Err)
	case !last.Done && !killed:
		return last, &workerExitError{Exit: exit}
	default:
		return last, nil
	}
}

// findFatalSchedule finds the schedule that killed a search. It searches again, and from
// the last run that is known to be harmless it is told of each step before it is taken.
func (s searchRequest) findFatalSchedule(ctx context.Context, before searchReport, died *workerExitError) (searchReport, error) {
	const mostBetweenReports = 100_000 // so that a death which does not come again is not waited for
	s.TraceFromRun, s.Runs = before.Runs+1, before.Runs+mostBetweenReports
	last, err := s.runInChildProcess(ctx, nil)
	if again, ok := errors.AsType[*workerExitError](err); ok && len(last.Scenario.Schedule) > 0 {
		kind, text := cluster.DiagnoseExit(again.State.String(), again.Printed)
		if kind == cluster.LimitExceeded {
			return last, fmt.Errorf("the exploration %s; lower its bounds, or provide more memory", text)
		}
		last.Runs++
		witness := checkers.NewWitness(checkers.InferWitness(text).Kind)
		last.Failure = checkers.Failed(string(kind), "%s", text).WithWitness(witness)
		return last, nil
	}
	return last, cmp.Or(err, fmt.Errorf("%w, but the schedule was not found again", died))
}

// storeFailedSchedule stores a schedule that failed a check, shrunk if it can be.
func (t *Testbed) storeFailedSchedule(ctx context.Context, last *searchReport, options *ExploreOptions) (*Result, error) {
	var w worker
	defer w.close()
	found := &searchFailure{scenario: last.Scenario, check: last.Failure, requiresSchedule: true, stopAtScheduleEnd: !last.ContinuesAfterSchedule}
	return t.storeFailure(ctx, &w, found, !last.RequiresEncoding && !options.NoShrink, options.Dir)
}
