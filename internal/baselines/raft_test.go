package baselines

import (
	"context"
	"io"
	"log"
	"math/rand/v2"
	"testing"
	"time"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"

	"example.com/squall/cluster/sim"
	"example.com/squall/harness"
	"example.com/squall/history"
	kvraft "example.com/squall/impls/kv/raft"
	"example.com/squall/node"
	"example.com/squall/trace"
	"example.com/squall/workloads"
)

const raftWrites = 10_000

// Both sides commit writes one after another on five nodes, and only Raft's own
// messages count. Squall also runs a client, a log on disk, snapshots and delays.
func BenchmarkSimulatedRaft(b *testing.B) {
	a := kvraft.Algorithm()
	config := harness.Config{Nodes: simNodes, Options: map[string]string{}}
	for _, o := range a.Options {
		config.Options[o.Name] = o.Default
	}
	factory, err := a.Configure(config)
	if err != nil {
		b.Fatal(err)
	}
	spec := newHuntSpec(simNodes, factory, time.Hour)
	ops := make([]workloads.Operation, raftWrites)
	for i := range ops {
		ops[i] = workloads.Operation{F: workloads.Write, Value: i + 1, Node: node.ID(rand.IntN(simNodes))}
	}
	spec.Clients, spec.Client = 1, func(env node.Env, record func(history.Event)) node.Node {
		return a.Workload.Clients.New(env, ops, workloads.Load{Nodes: simNodes, Clients: 1, Heal: time.Hour, Timeout: time.Second}, record)
	}
	// The seed gives the same run each time, so it is counted once, in a run that is not timed.
	counted, messages := *spec, 0
	counted.Detail.Messages = true
	for _, e := range sim.Run(context.Background(), &counted).Trace {
		if e.Kind == trace.Send {
			messages++
		}
	}
	compareThroughput(b, "library", func() int { sim.Run(context.Background(), spec); return messages }, func() int { return runBareRaft(b) })
}

func runBareRaft(b *testing.B) (messages int) {
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	var nodes [simNodes]*raft.RawNode
	var stores [simNodes]*raft.MemoryStorage
	for i := range nodes {
		stores[i] = raft.NewMemoryStorage()
		check(stores[i].ApplySnapshot(&pb.Snapshot{Metadata: &pb.SnapshotMetadata{ConfState: &pb.ConfState{Voters: []uint64{1, 2, 3, 4, 5}}}}))
		var err error
		nodes[i], err = raft.NewRawNode(&raft.Config{
			ID: uint64(i + 1), Storage: stores[i], ElectionTick: 5, HeartbeatTick: 1, MaxSizePerMsg: 4096, MaxInflightMsgs: 64,
			Logger: &raft.DefaultLogger{Logger: log.New(io.Discard, "", 0)},
		})
		check(err)
	}
	var queue []*pb.Message
	advance := func(i uint64) {
		for nodes[i].HasReady() {
			ready := nodes[i].Ready()
			check(stores[i].Append(ready.Entries))
			queue = append(queue, ready.Messages...)
			nodes[i].Advance(ready)
		}
	}
	settle := func() {
		advance(0)
		for next := 0; next < len(queue); next++ {
			to := queue[next].GetTo() - 1
			check(nodes[to].Step(queue[next]))
			advance(to)
		}
		messages, queue = messages+len(queue), queue[:0]
	}
	check(nodes[0].Campaign())
	for settle(); messages < 16*raftWrites; settle() {
		check(nodes[0].Propose(make([]byte, 8)))
	}
	return messages
}
