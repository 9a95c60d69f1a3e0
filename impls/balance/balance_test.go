package balance

import (
	"strings"
	"testing"
	"time"

	"example.com/squall/chaostest"
	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/trace"
	"example.com/squall/workloads"
)

// withPermanentCrashes has crashed workstations stay down, but for one, so that only a timeout can save their jobs.
func withPermanentCrashes(a harness.Algorithm) harness.Algorithm {
	a.Name, a.Tolerates.Restarts = a.Name+"-for-good", false
	a.Tolerates.Faulty = nemesis.Bound{Name: "all but one workstation", Of: func(n int) int { return n - workloads.DispatcherCount - 1 }}
	return a
}

func TestMain(m *testing.M) {
	chaostest.Main(m, Registry(), Broadcast(), withPermanentCrashes(Registry()), withPermanentCrashes(Broadcast()))
}

func TestEveryPolicyFinishesEveryJobThoughWorkstationsStayDown(t *testing.T) {
	for _, impl := range []string{"balance/registry-for-good", "balance/broadcast-for-good"} {
		for _, policy := range policies {
			chaostest.Hunt(t, harness.Scenario{Impl: impl, Nodes: 5, Set: map[string]string{"policy": policy}}, 60)
		}
	}
}

func TestWhatAJobCosts(t *testing.T) {
	const workstations = 4
	for impl, want := range map[string]int{"balance/registry": workstations + 8, "balance/broadcast": 2*workstations + 2} {
		result := chaostest.Run(t, harness.Scenario{
			Impl: impl, On: harness.Sim, Nodes: workloads.DispatcherCount + workstations, Faults: []nemesis.Kind{nemesis.None}, Set: map[string]string{"away": "0"},
			Operations: []workloads.Operation{{F: workloads.RunJob, Node: 1, At: 20 * time.Millisecond, Value: 5}},
		})
		if result.Messages != want {
			t.Errorf("%s: %d messages, want %d", impl, result.Messages, want)
		}
	}
}

func TestTheChecksCanFail(t *testing.T) {
	sets := func(name string, value any) trace.Event {
		return trace.Event{Layer: trace.Algorithm, Node: node.ID(0), Vars: []trace.Var{{Name: name, Value: value}}}
	}
	bids := trace.Trace{sets(bidVariable, []int64{1, 2, 0}), sets(bidVariable, []int64{1, 3, 1})}
	for want, events := range map[string]trace.Trace{
		"though n2 had answered with 0": append(bids[:2:2], sets(chosenVariable, []int64{1, 3})),
		"which had not answered":        append(bids[:2:2], sets(chosenVariable, []int64{2, 2})),
		"still runs job 7":              {sets(policyVariable, "kill"), sets(workloads.Running, int64(7)), sets(workloads.Owner, true)},
	} {
		var results []checkers.Result
		for _, check := range Broadcast().Checks {
			results = append(results, check.Judge(t.Context(), &workloads.Run{Nodes: 4, Trace: events}))
		}
		if worst := checkers.Worst(results); worst.Verdict != checkers.Fail || !strings.Contains(worst.Explanation, want) {
			t.Errorf("got %v, want %q", worst, want)
		}
	}
}
