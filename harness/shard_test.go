package harness

import (
	"testing"

	"example.com/squall/node"
)

type idle struct{}

func (idle) Start()                        {}
func (idle) Receive(node.ID, node.Message) {}

func TestShardsOfAHuntShareNoSeed(t *testing.T) {
	testbed := &Testbed{Algorithms: []Algorithm{{Name: "idle", Node: func(node.Env) node.Node { return idle{} }}}}
	const shards, runs = 7, 3000
	seen := map[uint64]bool{}
	for index := range shards {
		h, err := testbed.newHunter(Scenario{Impl: "idle"}, HuntOptions{Shard: Shard{index, shards}})
		if err != nil {
			t.Fatal(err)
		}
		for run := range runs {
			seen[h.generateScenario(run).Seed] = true
		}
	}
	if len(seen) != shards*runs {
		t.Errorf("%d runs had %d seeds", shards*runs, len(seen))
	}
}
