package harness

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/squall/checkers"
	"example.com/squall/checkers/progress"
	"example.com/squall/cluster"
	"example.com/squall/internal/atomicfile"
	"example.com/squall/nemesis"
)

// Shrink makes the failure stored in dir as small as it can while the same
// check fails, and stores that in out, with its story and a scenario to keep
// as a regression test. When ctx is done it stores the smallest so far.
func (t *Testbed) Shrink(ctx context.Context, dir, out string) (*Result, error) {
	s, err := t.loadStoredRun(dir, out)
	if err != nil {
		return nil, err
	}
	if !s.spec.IsReplayable(s.steps) {
		return t.shrinkByRerunning(ctx, s, dir, out)
	}
	var w worker
	defer w.close()
	exact := s.buildReplayRequest()
	exact.RunChecks, exact.ReturnRecord = true, false
	o, err := w.simulate(ctx, exact)
	if err != nil {
		return nil, err
	}
	if !o.hasAnyFailure() && ctx.Err() != nil {
		return nil, fmt.Errorf("interrupted before the failure of %s was repeated, so nothing is shrunk", dir)
	} else if !o.hasAnyFailure() {
		return nil, fmt.Errorf("%s does not fail when it is replayed, so there is nothing to shrink", dir)
	}
	return t.shrinkFailure(ctx, &w, s.Scenario, &exact.Scenario, checkers.Worst(o.Checks).Name, out)
}

// A shrinker looks for smaller runs in which one check still fails. Its effort
// is counted in simulated steps, not in time, so its result is the same on every machine.
type shrinker struct {
	ctx             context.Context
	worker          *worker
	checkName       string
	wasOutsideModel bool // whether the failure was outside the model to begin with
	// canStopAtFailure says that the run may stop at its failure. A run is stuck, and keeps
	// a time bound, only if it does so to its end.
	canStopAtFailure bool
	detail           cluster.Detail
	shortHangTimeout bool // as in a simulationRequest

	best              Scenario
	stopAtScheduleEnd bool // best ends with its schedule
	record            *cluster.Record
	stepBudget        int
	err               error
}

const (
	stageStepBudget    = 800_000
	simulationStepCost = 100 // for asking at all
	// A try that kills its worker takes a tenth of a second, and one that waits out a hang takes seconds.
	workerExitStepCost, hangStepCost = 10_000, stageStepBudget / 2
	maxShrinkRestarts                = 3
)

// A story should carry no more than this.
const (
	targetFaultCount     = 5
	targetOperationCount = 10
)

// shrinkFailure works in two stages. First it simplifies the scenario and lets each
// candidate run by itself, which shows what faults are really needed. Then it
// fixes the schedule and deletes steps. Exact, if given, is the failure with its
// own schedule: a real run may fail in no other.
func (t *Testbed) shrinkFailure(ctx context.Context, w *worker, s Scenario, exact *Scenario, check, dir string) (*Result, error) {
	s.On, s.Expect, s.Schedule = Sim, nil, nil
	r, err := t.compile(s)
	if err != nil {
		return nil, err
	}
	s = r.Scenario
	s.Operations, s.Rate, s.Keys, s.Clients = r.operations(), 0, 0, 0
	k := &shrinker{ctx: context.WithoutCancel(ctx), worker: w, checkName: check, wasOutsideModel: true, stepBudget: 1}
	k.canStopAtFailure = check != progress.Name && r.spec.Model.MaxDelay == 0
	if check == string(cluster.Hung) && r.spec.Prepare == nil { // a program has a limit of its own
		k.shortHangTimeout, w.traceSteps = true, true
	}
	first := s
	if exact != nil {
		first.Plan, first.Faults, first.Schedule, first.Settle = exact.Plan, exact.Faults, exact.Schedule, exact.Settle
	}
	k.detail = cluster.Detail{Steps: true}
	if !k.tryCandidate(first) {
		// Some failures, such as a message of an undeclared type, show only when messages are encoded.
		k.detail, k.stepBudget = storedDetail, 1
	}
	if k.record == nil && !k.tryCandidate(first) {
		return nil, cmp.Or(k.err, fmt.Errorf("the check %s failed once and not again; is the node deterministic?", check))
	}

	k.ctx, k.stepBudget = ctx, stageStepBudget
	if exact == nil || k.tryCandidateWithSeeds(s, 50) {
		s = k.runStages(r)
	} else {
		k.simplifySchedule(false)
	}
	// Deleting finds only a local minimum. If that is still long, start again from other small runs.
	for attempt := 0; attempt < maxShrinkRestarts && k.countExcess() > 0; attempt++ {
		other := *k
		other.stopAtScheduleEnd, other.stepBudget = false, stageStepBudget/2
		if other.searchSmallerScenarios(r, s, attempt) {
			other.runStages(r)
		}
		if other.countExcess() < k.countExcess() || other.err != nil {
			*k = other
		}
	}
	k.ctx, k.stepBudget = context.WithoutCancel(ctx), stageStepBudget
	k.makeRegression(r)
	regression := *k.getRegressionScenario()
	if k.shortHangTimeout {
		// A step that is only slow passes for a hang in haste. If that is all that is left, the failure stays as it was found.
		k.shortHangTimeout, k.stepBudget = false, 1
		if !k.tryCandidate(k.best) {
			k.best, k.stopAtScheduleEnd, regression = first, false, first
		}
	}
	if k.err != nil {
		return nil, k.err
	}
	result, record, err := t.runWithWorker(k.ctx, w, k.best, k.stopAtScheduleEnd, dir)
	if err != nil {
		return nil, err
	}
	result.markUnknownUnlessFailed(check)
	if result.Verdict != checkers.Fail {
		result.save(result.Dir)
		return result, nil
	}
	result.Checks = slices.DeleteFunc(result.Checks, func(c checkers.Result) bool { return c.Verdict == checkers.Unknown })
	slices.SortStableFunc(result.Checks, func(a, b checkers.Result) int { return boolToInt(b.Name == check) - boolToInt(a.Name == check) })
	result.setStory(formatCounterexample(record, result.Nodes, result.Names, r.spec.Model.Roles, result.Worst()))
	result.saveCounterexample(&regression)
	return result, nil
}

// runStages applies both stages to a run that fails by itself, and returns what the first made of it.
func (k *shrinker) runStages(r *run) Scenario {
	k.stepBudget = stageStepBudget
	k.simplifyScenario(r)
	loose := k.best
	if k.canStopAtFailure {
		k.simplifySchedule(true)
	}
	return loose
}

// countExcess returns how many faults and operations the best run has too many.
func (k *shrinker) countExcess() int {
	return max(0, len(k.record.InjectedFaults)-targetFaultCount) + max(0, countOps(k.record.History).Total()-targetOperationCount)
}

func boolToInt(first bool) int {
	if first {
		return 1
	}
	return 0
}

// tryCandidate tries a candidate, and makes it the best if it fails as the original did.
func (k *shrinker) tryCandidate(s Scenario) bool {
	if k.isBudgetExhausted() {
		return false
	}
	o, err := k.worker.simulate(k.ctx, simulationRequest{Scenario: s, StopAtScheduleEnd: k.stopAtScheduleEnd, Detail: k.detail, RunChecks: true, ReturnRecordOnFailure: true, ShortHangTimeout: k.shortHangTimeout})
	k.err, k.stepBudget = err, k.stepBudget-o.Work-simulationStepCost-len(s.Schedule)/2
	if o.hasFailedCheck(string(cluster.Hung)) && !k.shortHangTimeout {
		k.stepBudget -= hangStepCost
	}
	// A smaller run must not owe its failure to faults that the algorithm never claimed to survive.
	if !o.hasFailedCheck(k.checkName) || o.OutsideModel != "" && !k.wasOutsideModel {
		return false
	}
	k.best, k.record, k.wasOutsideModel = s, o.Record, o.OutsideModel != ""
	if k.stopAtScheduleEnd {
		k.best.Schedule = o.Record.Steps // without those that no longer applied
	}
	return true
}

func (k *shrinker) isBudgetExhausted() bool {
	return k.stepBudget <= 0 || k.err != nil || k.ctx.Err() != nil
}

// tryCandidateWithSeeds tries a candidate with its own seed, and then with others.
func (k *shrinker) tryCandidateWithSeeds(s Scenario, seeds int) bool {
	for dice := nemesis.NewKeyedRand(s.Seed); seeds > 0 && !k.isBudgetExhausted(); seeds-- {
		if k.tryCandidate(s) {
			return true
		}
		s.Seed = dice.Uint64() >> 44
	}
	return false
}

// deleteChunks offers try the list without runs of ever fewer items, from the end,
// and reports whether any was accepted. List returns the best list so far.
func deleteChunks[T any](k *shrinker, list func() []T, try func([]T) bool) (shrank bool) {
	for length := len(list()); length > 0; length /= 2 {
		for end := len(list()); end > 0 && !k.isBudgetExhausted(); end = min(end-length, len(list())) {
			if items := list(); try(slices.Concat(items[:max(end-length, 0)], items[end:])) {
				shrank = true
			}
		}
	}
	return shrank
}

func (r *Result) saveCounterexample(s *Scenario) {
	story := strings.Join(r.Story, "\n") + "\n"
	regression := []byte("# " + strings.ReplaceAll(strings.TrimSpace(story), "\n", "\n# ") + "\n")
	path := filepath.Join(r.Dir, regressionFile)
	portable := s.withPortableHome(r.Dir, ".")
	portable.ExpectCheck = r.Worst().Name
	if err := atomicfile.WriteBytes(path, append(regression, portable.YAML()...)); err != nil {
		r.recordStoreError("the regression test", err)
	} else {
		r.Regression = path
	}
	if err := atomicfile.WriteBytes(filepath.Join(r.Dir, counterexampleFile), []byte(story)); err != nil {
		r.recordStoreError("the story", err)
	}
	r.save(r.Dir)
}
