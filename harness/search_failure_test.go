package harness_test

import (
	"context"
	"testing"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/workloads"
)

// The workers have the real checks. The stored run is judged here, by one that finds nothing.
func TestUnreproducedFailureIsNoPass(t *testing.T) {
	flawed, _ := testbed.Algorithm("mutex/ricart-agrawala+tie-enters")
	blind := *flawed
	blind.Checks, blind.Workload.Checks = nil, []workloads.Check{{Judge: func(context.Context, *workloads.Run) checkers.Result { return checkers.Passed("blind") }}}
	own := &harness.Testbed{Algorithms: []harness.Algorithm{blind}}
	for _, noShrink := range []bool{true, false} {
		options := harness.HuntOptions{Runs: 1000, NoShrink: noShrink, Dir: t.TempDir()}
		result := requireVerdict(t, checkers.Unknown)(own.Hunt(t.Context(), harness.Scenario{Impl: blind.Name}, options))
		if last := result.Checks[len(result.Checks)-1]; last.Name != "mutual-exclusion" || last.Verdict != checkers.Unknown {
			t.Errorf("got %v", result.Checks)
		}
	}
}
