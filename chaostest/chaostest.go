// Package chaostest tests an algorithm under faults from "go test".
//
//	func TestMain(m *testing.M) { chaostest.Main(m, Algorithm()) }
//
//	func TestHunt(t *testing.T)  { chaostest.Hunt(t, harness.Scenario{Impl: "mine"}, 2000) }
//	func TestOnUDP(t *testing.T) { chaostest.Run(t, harness.Scenario{Impl: "mine"}) }
//	func TestSaved(t *testing.T) { chaostest.Replay(t, "testdata") }
//
// Each of these ends the test with a failure unless the verdict is the one
// expected: the scenario's Expect, or else pass, or fail for a flawed variant.
// An expected failure must be of the scenario's ExpectCheck, if it has one.
// No test passes on unknown, nor on a node that is not deterministic.
//
// Runs are stored under out/, beside the test, and kept only if the test fails.
package chaostest

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/harness"
)

// Hunt makes that many simulated runs on all cores, and shrinks the first that
// fails. Each draws what the scenario leaves open, and they are the same runs on every machine.
func Hunt(t testing.TB, s harness.Scenario, runs int) *harness.Result {
	t.Helper()
	if runs <= 0 {
		t.Fatalf("a hunt needs at least one run, not %d", runs)
	}
	expected := prepareScenario(t, &s)
	options := harness.HuntOptions{Runs: runs, NoShrink: expected.Expect == checkers.Fail, Dir: createOutputDirectory(t)}
	if flags.budget > 0 {
		options.Runs, options.Budget = 0, flags.budget
	}
	result, err := testbed.Hunt(t.Context(), s, options)
	requireNoError(t, err)
	requireExpectedOutcomes(t, outcome{result.Impl, expected, result})
	return result
}

// Explore runs every schedule of a small cluster, and shrinks the first that fails.
// The options must limit the runs, so that every machine covers the same schedules.
// A pass may be bounded: the result's Exploration says whether it is complete.
func Explore(t testing.TB, s harness.Scenario, options harness.ExploreOptions) *harness.Result {
	t.Helper()
	if options.Runs <= 0 {
		t.Fatalf("an exploration needs a limit of at least one run, not %d", options.Runs)
	}
	expected := prepareScenario(t, &s)
	options.NoShrink, options.Dir = expected.Expect == checkers.Fail, createOutputDirectory(t)
	result, err := testbed.Explore(t.Context(), s, options)
	requireNoError(t, err)
	requireExpectedOutcomes(t, outcome{result.Impl, expected, result})
	return result
}

// Run makes one run, on real UDP unless the scenario says otherwise. It then has
// the simulator take the same steps, which shows that the nodes are deterministic.
// A failure that was not expected is shrunk. A program cannot be simulated, so its failure is shrunk by real runs.
func Run(t testing.TB, s harness.Scenario) *harness.Result {
	t.Helper()
	expected := prepareScenario(t, &s)
	result, err := testbed.Run(t.Context(), s, createOutputDirectory(t))
	requireNoError(t, err)
	var again []checkers.Result
	if !result.Unrepeatable {
		replayed, err := testbed.Replay(t.Context(), result.Dir, "")
		requireNoError(t, err)
		again = replayed.Checks
	}
	if i := slices.IndexFunc(again, isDeterminismFailure); i >= 0 {
		result.Checks, result.Verdict = slices.Insert(result.Checks, 0, again[i]), checkers.Fail
	} else if result.Verdict == checkers.Fail && expected.Expect != checkers.Fail {
		result = shrinkFailure(t, result)
	}
	requireExpectedOutcomes(t, outcome{result.Impl, expected, result})
	return result
}

// shrinkFailure returns a smaller failure, or the same with a warning. Real runs are
// slow, so it leaves half of the time that "go test" still allows to the other tests.
func shrinkFailure(t testing.TB, failure *harness.Result) *harness.Result {
	t.Helper()
	ctx, how := t.Context(), "in the simulator"
	if failure.Unrepeatable {
		budget := maxRerunShrinkTime
		if test, ok := t.(*testing.T); ok {
			if deadline, ok := test.Deadline(); ok {
				budget = min(budget, time.Until(deadline)/2)
			}
		}
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, budget)
		defer cancel()
		how = "by running smaller plans"
		t.Logf("the check %s failed; shrinking for up to %v", failure.Worst().Name, budget.Round(time.Second))
	}
	shrunk, err := testbed.Shrink(ctx, failure.Dir, createOutputDirectory(t))
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("no smaller plan failed in the time allowed")
	}
	if err != nil {
		failure.Warnings = append(failure.Warnings, "the failure is not shrunk: "+err.Error())
		return failure
	}
	t.Logf("the run on %s is stored in %s; it was shrunk %s", failure.On, failure.Dir, how)
	return shrunk
}

// maxRerunShrinkTime bounds the shrinking of a failure that does not replay.
const maxRerunShrinkTime = 3 * time.Minute

// Replay runs what is saved at path: a scenario file, such as the
// regression.yaml of a shrunk failure, a folder of them, or a stored run.
func Replay(t testing.TB, path string) []*harness.Result {
	t.Helper()
	requireMain(t)
	outcomes, err := replayPath(t.Context(), path, createOutputDirectory(t))
	requireNoError(t, err)
	requireExpectedOutcomes(t, outcomes...)
	var results []*harness.Result
	for _, o := range outcomes {
		results = append(results, o.Result)
	}
	return results
}

func replayPath(ctx context.Context, path, dir string) ([]outcome, error) {
	if harness.IsScenarioFile(path) {
		s, err := harness.LoadScenario(path)
		if err != nil {
			return nil, err
		}
		result, err := testbed.Run(ctx, s, dir)
		return []outcome{{path, s.Expectation(), result}}, err
	}
	if _, err := os.Stat(filepath.Join(path, "schedule.txt")); err == nil {
		result, err := testbed.Replay(ctx, path, dir)
		if err != nil {
			return nil, err
		}
		s, err := harness.LoadScenario(filepath.Join(path, "scenario.yaml"))
		return []outcome{{path, s.Expectation(), result}}, err
	}
	suite, err := testbed.Suite(ctx, harness.SuiteOptions{ScenarioDirectory: path, Dir: dir})
	if err != nil {
		return nil, err
	}
	var outcomes []outcome
	for _, e := range suite.Entries {
		outcomes = append(outcomes, outcome{filepath.Join(path, e.Name), e.Expectation, e.Result})
	}
	return outcomes, ctx.Err()
}

// prepareScenario applies the flags to a scenario, and returns its expected result.
func prepareScenario(t testing.TB, s *harness.Scenario) harness.Expectation {
	t.Helper()
	requireMain(t)
	if flags.seed != nil && len(s.Schedule) == 0 { // a schedule fits one seed
		s.Seed = *flags.seed
	}
	return s.Expectation()
}

// createOutputDirectory returns a new folder under out/, which outlasts only a test that fails.
func createOutputDirectory(t testing.TB) string {
	t.Helper()
	dir, err := harness.CreateOutputDirectory("", t.Name()[:min(len(t.Name()), maxLabelLength)])
	requireNoError(t, err)
	whole, err := filepath.Abs(dir) // the test may change its directory
	requireNoError(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			_ = os.Remove(whole) // only if nothing was stored
		} else if err := os.RemoveAll(whole); err != nil {
			t.Log("warning:", err)
		}
	})
	return dir
}

// maxLabelLength keeps the name of a deep subtest within what a file's name may be.
const maxLabelLength = 100

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}
