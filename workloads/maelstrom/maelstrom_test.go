package maelstrom

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/squall/node"
	"example.com/squall/node/wire"
	"example.com/squall/workloads"
)

func TestTopologies(t *testing.T) {
	for shape, want := range map[string]string{
		"":      `{"n0":["n1","n3"],"n1":["n0","n2","n4"],"n2":["n1"],"n3":["n0","n4"],"n4":["n1","n3"]}`,
		"line":  `{"n0":["n1"],"n1":["n0","n2"],"n2":["n1","n3"],"n3":["n2","n4"],"n4":["n3"]}`,
		"tree":  `{"n0":["n1","n2"],"n1":["n0","n3","n4"],"n2":["n0"],"n3":["n1"],"n4":["n1"]}`,
		"tree3": `{"n0":["n1","n2","n3"],"n1":["n0","n4"],"n2":["n0"],"n3":["n0"],"n4":["n1"]}`,
		"total": `{"n0":["n1","n2","n3","n4"],"n1":["n0","n2","n3","n4"],`,
	} {
		test, _ := New(Options{Workload: "broadcast", Topology: shape})
		if got := test.Topology(wire.Numbered(5)); !strings.HasPrefix(string(got), `{"topology":`+want) {
			t.Errorf("%s: %s", shape, got)
		}
		if got := test.Topology(wire.Numbered(1)); string(got) != `{"topology":{"n0":[]}}` {
			t.Errorf("%s: %s", shape, got)
		}
	}
}

func TestInvalidOptionsNameTheirFlag(t *testing.T) {
	for want, o := range map[string]Options{
		`--workload: unknown workload "kafak"; did you mean "kafka"?`: {Workload: "kafak"},
		"--topology: unknown":           {Topology: "ring"},
		"--consistency-models: unknown": {ConsistencyModels: []string{"serializable", "causal"}},
		"--availability":                {Availability: 2},
		"--max-txn-length":              {MaxTxnLength: 1 << 30},
	} {
		if _, err := New(o); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestOperationsKeepTheRateAndEveryNodeIsReadAtTheEnd(t *testing.T) {
	for _, name := range Workloads {
		test, _ := New(Options{Workload: name})
		load := workloads.Load{Nodes: 5, Clients: 2, Rate: 1000, Heal: 4 * time.Second}
		count, read := 0, map[node.ID]bool{}
		for _, op := range test.generateOperations(load, rand.New(rand.NewPCG(1, 2))) {
			if isFinal(op.F) {
				read[op.Node] = true
			} else {
				count++
			}
		}
		if hasFinal := slices.ContainsFunc(test.kind.functions, isFinal); count < 3800 || count > 4200 || hasFinal != (len(read) == load.Nodes) {
			t.Errorf("%s: %d operations, and final ones at %v", name, count, read)
		}
	}
}
