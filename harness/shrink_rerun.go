package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/nemesis"
)

const (
	maxReruns = 30
	// A real run may miss by chance, so a plan is given up only when it has missed this often.
	maxRerunsPerPlan = 2
)

// A rerunner shrinks a failure that does not replay, by making real runs of smaller plans.
type rerunner struct {
	shrinker // its effort is in runs
	testbed  *Testbed
	dir      string  // which holds the runs
	result   *Result // of the best, once that has been run
}

func (t *Testbed) shrinkByRerunning(ctx context.Context, s *storedRun, dir, out string) (*Result, error) {
	stored, err := Open(dir)
	if err != nil {
		return nil, err
	}
	if stored.Result.Verdict != checkers.Fail {
		return nil, fmt.Errorf("%s did not fail, so there is nothing to shrink", dir)
	}
	k := &rerunner{ctx: ctx, checkName: stored.Result.Worst().Name, best: s.pinFaultTargets(), stepBudget: maxReruns, testbed: t}
	if k.dir, err = CreateOutputDirectory(out, s.Impl); err != nil {
		return nil, err
	}
	deleteChunks(&k.shrinker, func() []nemesis.Fault { return k.best.Plan }, func(plan []nemesis.Fault) bool {
		smaller := k.best
		smaller.setPlan(plan)
		return k.rerunCandidate(smaller)
	})
	if shorter := k.best.trimIdleTime(); shorter.Duration < k.best.Duration*9/10 {
		k.rerunCandidate(shorter)
	}
	k.stepBudget = maxRerunsPerPlan
	if k.result == nil && !k.rerunCandidate(k.best) {
		return nil, cmp.Or(k.err, ctx.Err(), fmt.Errorf("the check %s did not fail in any new run, so %s is not shrunk", k.checkName, dir))
	}
	return k.storeBestRun()
}

// pinFaultTargets returns the scenario with the faults that struck, each on the nodes that it hit, so that removing one moves no other.
func (s *storedRun) pinFaultTargets() Scenario {
	var plan nemesis.Plan
	for _, strike := range s.injectedFaults {
		f := s.Plan[strike.PlanIndex]
		if f.Role() == "" && !f.HasTrigger() {
			f.Nodes, f.Target = strike.Nodes, ""
		}
		plan = append(plan, f)
	}
	pinned := s.Scenario
	pinned.setPlan(plan)
	pinned.Expect = nil
	return pinned
}

// trimIdleTime returns the scenario without most of the time before its first fault and after its last.
func (s Scenario) trimIdleTime() Scenario {
	if len(s.Operations) > 0 || slices.ContainsFunc(s.Plan, func(f nemesis.Fault) bool { return f.HasTrigger() || f.Role() != "" }) {
		return s
	}
	margin := (s.Duration / 10).Truncate(time.Millisecond)
	first, last := s.Duration, margin
	for _, f := range s.Plan {
		first, last = min(first, f.Start), max(last, f.Start+cmp.Or(f.Duration, s.Duration))
	}
	early := max(min(first, last)-margin, 0)
	s.Plan, s.Duration = slices.Clone(s.Plan), max(min(last+margin, s.Duration)-early, minDuration)
	for i := range s.Plan {
		s.Plan[i].Start -= early
	}
	return s
}

// rerunCandidate makes a candidate the best if it fails as the original did, and keeps only the best run.
func (k *rerunner) rerunCandidate(s Scenario) bool {
	for range maxRerunsPerPlan {
		if k.isBudgetExhausted() {
			break
		}
		k.stepBudget--
		dir, err := os.MkdirTemp(k.dir, "try-")
		var result *Result
		if err == nil {
			result, err = k.testbed.Run(k.ctx, s, dir)
		}
		if err == nil && (&simulationResult{Checks: result.Checks}).hasFailedCheck(k.checkName) {
			if k.result != nil {
				k.err = os.RemoveAll(k.result.Dir)
			}
			k.best, k.result = s, result
			return true
		}
		k.err = errors.Join(err, os.RemoveAll(dir))
	}
	return false
}

// storeBestRun moves the best run up into the folder, and tells its story.
func (k *rerunner) storeBestRun() (*Result, error) {
	files, err := os.ReadDir(k.result.Dir)
	for _, file := range files {
		err = errors.Join(err, os.Rename(filepath.Join(k.result.Dir, file.Name()), filepath.Join(k.dir, file.Name())))
	}
	if err = cmp.Or(err, os.Remove(k.result.Dir)); err != nil {
		return nil, err
	}
	best, err := Open(k.dir)
	if err != nil {
		return nil, err
	}
	if k.err != nil {
		best.Result.warn("shrinking stopped early: %v", k.err)
	}
	best.Result.setStory(best.FormatCounterexample(nemesis.Forever))
	best.Result.saveCounterexample(&k.best)
	return best.Result, nil
}
