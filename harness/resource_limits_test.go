package harness_test

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/cluster"
	"example.com/squall/disk"
	"example.com/squall/harness"
	"example.com/squall/internal/testutil/testnodes"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/workloads"
)

// newLimitProbes returns algorithms that reach a limit of Squall, or end the worker outside any step.
func newLimitProbes() []harness.Algorithm {
	newProbe := func(name string, onStart func(node.Env)) harness.Algorithm {
		a := testnodes.New(name, func(env node.Env) node.Node { return testnodes.Funcs{OnStart: func() { onStart(env) }} })
		a.Messages = []node.Message{blob{}}
		return a
	}
	fatalCheck := newProbe("fatal-check", func(node.Env) {})
	fatalCheck.Checks = []workloads.Check{{Judge: func(context.Context, *workloads.Run) checkers.Result {
		os.Exit(3)
		return checkers.Result{}
	}}}
	lateHalt := newProbe("late-halt", func(env node.Env) {
		env.Broadcast(blob{})
		env.SetTimer("halt", 2*time.Minute, env.Halt)
	})
	lateHalt.Workload.UntilHalted = true
	return []harness.Algorithm{
		lateHalt,
		newProbe("large-message", func(env node.Env) { env.Broadcast(blob{make([]byte, cluster.MaxMessageSize)}) }),
		newProbe("large-file", func(env node.Env) { _, _ = env.Open("log").WriteAt([]byte{1}, disk.MaxFileSize) }),
		fatalCheck,
	}
}

func TestSizeLimitsMakeRunUnknown(t *testing.T) {
	for _, name := range []string{"large-message", "large-file"} {
		forEachRuntime(t, name, "{nodes: 2, faults: none, impl: testnode/"+name+"}", func(t *testing.T, s harness.Scenario) {
			result := requireVerdict(t, checkers.Unknown)(testbed.Run(t.Context(), s, t.TempDir()))
			for _, check := range result.Checks {
				if check.Name == string(cluster.LimitExceeded) && strings.Contains(check.Explanation, "Squall's limit") {
					return
				}
			}
			t.Errorf("no check names the limit: %+v", result.Checks)
		})
	}
}

func TestWorkerExitAfterLastStepIsNoNodeFailure(t *testing.T) {
	checks, _, err := testbed.CheckInWorker(t.Context(), harness.Scenario{Impl: "testnode/fatal-check"})
	if err == nil || !strings.Contains(err.Error(), "exit status 3") {
		t.Errorf("checks = %+v and error = %v, expected an error with the exit status", checks, err)
	}
}

func TestConvergenceTimeoutGrowsWithLongestFault(t *testing.T) {
	// The node halts a minute after the run heals, as one whose timeout has doubled throughout the fault would.
	s := harness.Scenario{Impl: "testnode/late-halt", On: harness.Sim, Duration: time.Minute, Plan: nemesis.Plan{{Kind: nemesis.Partition}}}
	requireVerdict(t, checkers.Pass)(testbed.Run(t.Context(), s, t.TempDir()))
	s.Plan[0].Duration = time.Second
	requireVerdict(t, checkers.Fail)(testbed.Run(t.Context(), s, t.TempDir()))
}
