package chaostest_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"example.com/squall/chaostest"
	"example.com/squall/harness"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/node/link"
	"example.com/squall/workloads"
)

// invalidDescriptions are what a newcomer gets wrong in describing an algorithm, each with what the test must then say.
var invalidDescriptions = []struct {
	name, message string
	change        func(*harness.Algorithm)
}{
	{"undeclared", `"contract" fails: .*number, which is not among the algorithm's Messages`, func(a *harness.Algorithm) { a.Messages = nil }},
	{"no-node", "set either Node or Configure", func(a *harness.Algorithm) { a.Node = nil }},
	{"no-draw", "a Service needs Draw", func(a *harness.Algorithm) { a.Workload = workloads.Service{}.Workload() }},
	{"no-rules", "has no Rules", func(a *harness.Algorithm) { a.Tolerates.Kinds = []nemesis.Kind{nemesis.Custom} }},
	{"capital", `lower case, not "Late"`, func(a *harness.Algorithm) { a.Tolerates.Rules = map[nemesis.Mode]nemesis.Rule{"Late": delayRule} }},
	{"wrong-type", `read "mixed-up" as int64, but that is exposed as bool`, func(a *harness.Algorithm) {
		a.Checks = []workloads.Check{workloads.Sometimes("any", func(s workloads.State) bool { return s[0].Int("mixed-up") > 0 })}
	}},
}

func buildInvalidAlgorithms() (algorithms []harness.Algorithm) {
	for _, slip := range invalidDescriptions {
		a := newTestAlgorithm(slip.name, false)
		slip.change(&a)
		algorithms = append(algorithms, a)
	}
	layered := newTestAlgorithm("layered", false)
	layered.Layers, layered.Tolerates.Rules = link.FIFO(), map[nemesis.Mode]nemesis.Rule{"late": delayRule}
	return append(algorithms, layered)
}

// delayRule panics on a message that is not the algorithm's.
func delayRule(_, _ node.ID, m node.Message, _ *rand.Rand) nemesis.Fate {
	if m == (goodbye{}) {
		return nemesis.Fate{}
	}
	return nemesis.Fate{Delay: time.Duration(m.(number).Value) * time.Microsecond}
}

func TestAlgorithmValidationReportsInvalidField(t *testing.T) {
	for _, slip := range invalidDescriptions {
		t.Run(slip.name, func(t *testing.T) {
			forEachRunMode(t, harness.Scenario{Impl: slip.name}, func(t *testing.T, test func(testing.TB)) { requireFailure(t, test, slip.message) })
		})
	}
}

func TestARuleSeesNothingOfTheLinkLayers(t *testing.T) {
	for _, on := range []string{"sim", "udp"} {
		chaostest.Run(t, harness.Scenario{Impl: "layered", On: on, Plan: nemesis.Plan{{Kind: nemesis.Custom, Mode: "late"}}})
	}
}
