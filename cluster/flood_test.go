package cluster_test

import (
	"testing"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/cluster/sim"
	"example.com/squall/internal/testutil/testnodes"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/topology"
)

func TestFloodAfterLongPauseIsStopped(t *testing.T) {
	const pauseDuration, floodLimit = time.Minute, 5000
	ignoreMessage := func(node.Env) {}
	for name, test := range map[string]struct {
		onResume, onReceive func(node.Env)
		expectedEnding      cluster.ExitReason
		maxStepCount        int
	}{
		"backlog alone": {onResume: ignoreMessage, onReceive: ignoreMessage, expectedEnding: cluster.Finished, maxStepCount: 200_000},
		"loop in a step": {onReceive: ignoreMessage, expectedEnding: cluster.Aborted, maxStepCount: 130_000, onResume: func(env node.Env) {
			for {
				env.Logf("again")
			}
		}},
		"loop of timers": {onReceive: ignoreMessage, expectedEnding: cluster.Aborted, maxStepCount: 130_000, onResume: func(env node.Env) {
			testnodes.RunPeriodically(env, 0, func() {})
		}},
		"message storm": {onResume: ignoreMessage, expectedEnding: cluster.Aborted, maxStepCount: 300_000, onReceive: func(env node.Env) {
			env.Send(env.ID(), testnodes.Ping{})
			env.Send(env.ID(), testnodes.Ping{})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			newNode := func(env node.Env) node.Node {
				if env.ID() == 0 {
					return testnodes.Funcs{OnStart: func() { testnodes.RunPeriodically(env, time.Millisecond, func() { env.Send(1, testnodes.Ping{}) }) }}
				}
				return testnodes.Funcs{
					OnStart:   func() { env.SetTimer("resume", pauseDuration, func() { test.onResume(env) }) },
					OnReceive: func(node.ID, node.Message) { test.onReceive(env) },
				}
			}
			graph, _ := topology.New(topology.Complete, 2)
			pause := nemesis.Fault{Kind: nemesis.Pause, Nodes: []node.ID{1}, Start: time.Microsecond}
			record := sim.Run(t.Context(), &cluster.Spec{
				Graph: graph, Node: newNode, Model: &nemesis.Model{Kinds: nemesis.Net()}, Plan: nemesis.Plan{pause},
				FaultPhaseEnd: pauseDuration, ConvergenceTimeout: 10 * time.Second, FloodLimit: floodLimit,
			})
			if record.ExitReason != test.expectedEnding || record.StepCount > test.maxStepCount {
				t.Fatalf("%s after %d steps, expected %s within %d: %v", record.ExitReason, record.StepCount, test.expectedEnding, test.maxStepCount, record.NodeFailures)
			}
			if record.ExitReason == cluster.Aborted && record.NodeFailures[0].Kind != cluster.Flooded {
				t.Errorf("finding = %v, expected a flood", record.NodeFailures[0])
			}
		})
	}
}
