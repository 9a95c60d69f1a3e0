package abd

import (
	"testing"

	"example.com/squall/chaostest"
	"example.com/squall/harness"
)

func TestMain(m *testing.M) { chaostest.Main(m, Algorithms()...) }

func TestHunt(t *testing.T) { chaostest.Hunt(t, harness.Scenario{Impl: "abd"}, 300) }

func TestOnUDP(t *testing.T) { chaostest.Run(t, harness.Scenario{Impl: "abd"}) }

func TestFlawsAreCaught(t *testing.T) {
	for _, flawed := range Algorithms()[1:] {
		if worst := chaostest.Hunt(t, harness.Scenario{Impl: flawed.Name}, 20_000).Worst(); worst.Name != "linearizable" {
			t.Errorf("%s failed in another way: %+v", flawed.Name, worst)
		}
	}
}
