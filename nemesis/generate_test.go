package nemesis

import (
	"slices"
	"testing"
	"time"
)

// hasDelayedPartition reports whether a fault makes messages late right up to a partition, by as long as that lasts.
func hasDelayedPartition(plan Plan) bool {
	return slices.ContainsFunc(plan, func(late Fault) bool {
		return len(late.To) > 0 && slices.ContainsFunc(plan, func(cut Fault) bool {
			return cut.Kind == Partition && cut.Start == late.Start+late.Duration && cut.Duration == late.Delay
		})
	})
}

func TestDelayedPartitionsAreGeneratedOnlyWhereRelevant(t *testing.T) {
	for _, c := range []struct {
		name  string
		brief PlanOptions
		late  bool
		want  bool
	}{
		{"every network fault", PlanOptions{Kinds: Net()}, true, true},
		{"copies alone", PlanOptions{Kinds: []Kind{Partition, Duplicate}}, true, true},
		{"without the tactic", PlanOptions{Kinds: Net()}, false, false},
		{"over reliable links", PlanOptions{Kinds: Net(), HasReliableLinks: true}, true, false},
		{"no partitions", PlanOptions{Kinds: []Kind{Duplicate, Reorder}}, true, false},
		{"nothing late", PlanOptions{Kinds: []Kind{Partition, Loss}}, true, false},
	} {
		c.brief.Model, c.brief.NodeCount, c.brief.FaultPhaseEnd = &Model{Kinds: c.brief.Kinds}, 3, time.Second
		drawn := false
		for seed := range uint64(200) {
			drawn = drawn || hasDelayedPartition(GenerateSwarmPlan(seed, c.brief, Tactics{Late: c.late}))
		}
		if drawn != c.want {
			t.Errorf("%s: drawn is %v", c.name, drawn)
		}
	}
}
