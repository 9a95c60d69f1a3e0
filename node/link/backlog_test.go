package link_test

import (
	"testing"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/cluster/sim"
	"example.com/squall/internal/testutil/testnodes"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/node/link"
	"example.com/squall/topology"
)

func TestBacklogIsDeliveredWithBoundedRetransmissions(t *testing.T) {
	const (
		faultDuration = 2 * time.Minute
		sendInterval  = 4 * time.Millisecond
		messageCount  = int(faultDuration / sendInterval)
	)
	for _, test := range []struct {
		fault               nemesis.Fault
		maxCopiesPerMessage float64
	}{
		{nemesis.Fault{Kind: nemesis.Pause, Nodes: []node.ID{1}}, 2.1},
		{nemesis.Fault{Kind: nemesis.Partition, Nodes: []node.ID{1}}, 2.1},
		{nemesis.Fault{Kind: nemesis.Loss, Rate: 0.99}, 8},
		{nemesis.Fault{Kind: nemesis.Latency, Delay: 20 * time.Second}, 8},
	} {
		t.Run(string(test.fault.Kind), func(t *testing.T) {
			var sentCount, deliveredCount, copyCount int
			layers := link.FIFO()
			newReliable := layers[1].New
			layers[1].New = func(env node.Env, above node.Above) node.Link {
				if env.ID() == 0 {
					env = &countingEnv{env, &copyCount}
				}
				return newReliable(env, above)
			}
			newNode := func(env node.Env) node.Node {
				return testnodes.Funcs{
					OnStart: func() {
						testnodes.RunPeriodically(env, sendInterval, func() {
							if env.ID() == 0 && sentCount < messageCount {
								env.Send(1, testnodes.Ping{N: sentCount})
								sentCount++
							}
						})
					},
					OnReceive: func(_ node.ID, m node.Message) {
						if m == (testnodes.Ping{N: deliveredCount}) {
							deliveredCount++
						}
					},
				}
			}
			graph, _ := topology.New(topology.Complete, 2)
			// The flood limit is a third of the backlog.
			record := sim.Run(t.Context(), &cluster.Spec{
				Graph: graph, Node: newNode, Layers: layers, Model: &nemesis.Model{Kinds: nemesis.Net()}, Plan: nemesis.Plan{test.fault},
				Latency: nemesis.Delay{Shape: nemesis.Uniform, Mean: time.Millisecond}, FaultPhaseEnd: faultDuration, ConvergenceTimeout: time.Minute, FloodLimit: 10_000,
			})
			if record.ExitReason != cluster.Finished || deliveredCount != messageCount {
				t.Fatalf("%s with %d of %d messages delivered in order: %v", record.ExitReason, deliveredCount, messageCount, record.NodeFailures)
			}
			if copies := float64(copyCount) / float64(messageCount); copies > test.maxCopiesPerMessage {
				t.Errorf("each message was sent %.2f times, expected at most %v", copies, test.maxCopiesPerMessage)
			}
		})
	}
}

type countingEnv struct {
	node.Env
	sendCount *int
}

func (e *countingEnv) Send(to node.ID, m node.Message) {
	*e.sendCount++
	e.Env.Send(to, m)
}
