package disco

import (
	"math/rand/v2"
	"testing"
	"time"

	"example.com/squall/chaostest"
	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/impls/disco/quicksort"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/workloads"
)

func TestMain(m *testing.M) {
	rebooting := Sort()
	rebooting.Name, rebooting.Tolerates.Restarts = "rebooting", true
	lossy := newFlawedSort("drops-pivots", "", func(r *rules) { r.divide = dropPivots })
	chaostest.Main(m, Membership(), Sort(), rebooting, lossy)
}

func TestTheSortSurvivesRestartsToo(t *testing.T) {
	chaostest.Hunt(t, harness.Scenario{Impl: "rebooting"}, 200)
}

func TestAWrongOutputIsCaught(t *testing.T) {
	result := chaostest.Run(t, harness.Scenario{Impl: "disco/sort+drops-pivots", On: harness.Sim, Duration: 100 * time.Millisecond, Faults: []nemesis.Kind{nemesis.None}})
	if worst := result.Worst(); worst.Name != "sorted" || worst.Verdict != checkers.Fail {
		t.Error(worst)
	}
}

func TestALargeSortUnderLossWithAWorkerKilledHalfway(t *testing.T) {
	result := chaostest.Run(t, harness.Scenario{
		Impl: "disco/sort", On: harness.Sim, Set: map[string]string{"grain": "2000", "datagram": "1000"},
		Plan: nemesis.Plan{{Kind: nemesis.Loss, Rate: 0.2}, {Kind: nemesis.Crash, Nodes: []node.ID{2}, Start: 150 * time.Millisecond}},
		Operations: []workloads.Operation{
			{F: workloads.Sort, At: 100 * time.Millisecond, Value: 30_000}, {F: workloads.Sort, At: time.Second},
		},
	})
	if result.Ops.OK != 2 || result.Messages < 2000 {
		t.Errorf("%+v, in %d messages", result.Ops, result.Messages)
	}
}

// With the goodbye lost, only its silence shows that a node has left.
func TestNodeIsDroppedIfItsGoodbyeIsLost(t *testing.T) {
	chaostest.Run(t, harness.Scenario{
		Impl: "disco/membership", On: harness.Sim, Duration: 100 * time.Millisecond,
		Plan: nemesis.Plan{{Kind: nemesis.Loss, Rate: 1, Start: 50 * time.Millisecond}},
		Operations: []workloads.Operation{
			{F: workloads.Leave, Node: 1, At: 60 * time.Millisecond}, {F: workloads.Survey, At: 100 * time.Millisecond},
		},
	})
}

func dropPivots(numbers []int64, random *rand.Rand) (lower, middle, upper []int64) {
	lower, middle, upper = quicksort.PartitionThreeWay(numbers, random)
	return lower, middle[:1], upper
}
