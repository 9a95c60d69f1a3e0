package campaign

import (
	"fmt"
	"testing"

	"example.com/squall/checkers"
	"example.com/squall/harness"
)

// mergeFailures stores one shard for each failure, merges them, and formats the shard indexes of each group.
func mergeFailures(t *testing.T, failures ...checkers.Result) string {
	t.Helper()
	var parts []*ShardResult
	for i, failure := range failures {
		dir := t.TempDir()
		result := &harness.Result{Impl: "lock", Verdict: checkers.Fail, Checks: []checkers.Result{failure}}
		if err := NewHuntResult(harness.Shard{Index: i, Count: len(failures)}, harness.Scenario{}, result).Save(dir); err != nil {
			t.Fatal(err)
		}
		part, err := readShard(dir)
		if err != nil {
			t.Fatal(err)
		}
		parts = append(parts, part)
	}
	merged, err := Merge(parts)
	if err != nil {
		t.Fatal(err)
	}
	var groups [][]int
	for _, group := range merged.Hunt.Failures {
		groups = append(groups, group.Shards)
	}
	return fmt.Sprint(groups)
}

func TestRewordingAnExplanationDoesNotChangeGrouping(t *testing.T) {
	actual := mergeFailures(t,
		checkers.Failed("safety", "the read is stale").WithWitness(checkers.NewWitness("stale-value", 0)),
		checkers.Failed("safety", "an old value came back").WithWitness(checkers.NewWitness("stale-value", 1)),
		checkers.Failed("safety", "the read is stale").WithWitness(checkers.NewWitness("lost-update")),
		checkers.Failed("other", "the read is stale").WithWitness(checkers.NewWitness("stale-value")),
	)
	if expected := "[[0 1] [2] [3]]"; actual != expected {
		t.Errorf("groups = %s, expected %s", actual, expected)
	}
}

func TestFailuresWithoutWitnessAreGroupedByExplanation(t *testing.T) {
	actual := mergeFailures(t,
		checkers.Failed("safety", "client 2's read null is stale"),
		checkers.Failed("safety", "client 1's read 999 is impossible"),
		checkers.Failed("safety", "client 4's cas [1,2] is stale\n  with details"),
	)
	if expected := "[[0 2] [1]]"; actual != expected {
		t.Errorf("groups = %s, expected %s", actual, expected)
	}
}
