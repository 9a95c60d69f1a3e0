package baselines

import (
	"context"
	"math/rand/v2"
	"runtime/debug"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/cluster/sim"
	"example.com/squall/internal/testutil/testnodes"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/topology"
)

const simNodes = 5

// compareThroughput alternates the two sides, each of which returns how many messages it passed.
func compareThroughput(b *testing.B, peer string, ours, theirs func() int) {
	defer debug.SetGCPercent(debug.SetGCPercent(400)) // as in a hunt's workers, for both sides
	var messages, seconds [2]float64
	for b.Loop() {
		for i, side := range []func() int{ours, theirs} {
			start := time.Now()
			messages[i] += float64(side())
			seconds[i] += time.Since(start).Seconds()
		}
	}
	squall, other := messages[0]/seconds[0], messages[1]/seconds[1]
	reportRatio(b, "squall-Mmsg/s", squall/1e6, peer+"-Mmsg/s", other/1e6)
}

func reportRatio(b *testing.B, ourUnit string, ours float64, theirUnit string, theirs float64) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours, ourUnit)
	b.ReportMetric(theirs, theirUnit)
	b.ReportMetric(ours/theirs, "ratio")
}

var watchdog = sync.OnceValue(cluster.StartWatchdog)

// newHuntSpec returns a spec that is recorded and watched as in a hunt.
func newHuntSpec(nodes int, factory node.Factory, heal time.Duration) *cluster.Spec {
	graph, _ := topology.New(topology.Complete, nodes)
	return &cluster.Spec{
		Graph: graph, Node: factory, Model: new(nemesis.Model), FaultPhaseEnd: heal, ConvergenceTimeout: time.Minute, FloodLimit: 1 << 40,
		Latency: nemesis.Delay{Shape: nemesis.Uniform, Mean: time.Millisecond}, Watchdog: watchdog(),
	}
}

// Each node keeps a ping going with each other node. Every message has a
// random delay, and in Squall also passes a fault that holds back one in ten.
func BenchmarkSimulatedPing(b *testing.B) {
	const bounces = 25_000
	compareThroughput(b, "synctest", func() int {
		spec := newHuntSpec(simNodes, func(env node.Env) node.Node {
			return testnodes.Funcs{
				OnStart: func() { env.Broadcast(testnodes.Ping{N: 1}) },
				OnReceive: func(from node.ID, m node.Message) {
					if n := m.(testnodes.Ping).N; n < bounces {
						env.Send(from, testnodes.Ping{N: n + 1})
					}
				},
			}
		}, time.Minute)
		spec.Plan = nemesis.Plan{{Kind: nemesis.Reorder, Rate: 0.1, Delay: time.Millisecond}}
		return sim.Run(context.Background(), spec).StepCount - simNodes
	}, func() (messages int) {
		// Only a test can open a bubble. It is repeated as often as -count says.
		always := func(string, string) (bool, error) { return true, nil }
		testing.RunTests(always, []testing.InternalTest{{Name: "bubble", F: func(t *testing.T) {
			synctest.Test(t, func(*testing.T) { pingWithGoroutines(bounces / 5) })
			messages += simNodes * (simNodes - 1) * bounces / 5
		}}})
		return messages
	})
}

func pingWithGoroutines(bounces int) {
	type ping struct{ from, n int }
	var inboxes [simNodes]chan ping
	for i := range inboxes {
		inboxes[i] = make(chan ping, simNodes*simNodes)
	}
	send := func(from, to, n int) {
		time.AfterFunc(rand.N(2*time.Millisecond), func() { inboxes[to] <- ping{from, n} })
	}
	var nodes sync.WaitGroup
	for self := range inboxes {
		nodes.Go(func() {
			for peer := range inboxes {
				if peer != self {
					send(self, peer, 1)
				}
			}
			for range (simNodes - 1) * bounces {
				if p := <-inboxes[self]; p.n < bounces {
					send(self, p.from, p.n+1)
				}
			}
		})
	}
	nodes.Wait()
}
