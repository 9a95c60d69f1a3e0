package workloads

import (
	"math/rand/v2"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/checkers/snapshots"
	"example.com/squall/node"
	"example.com/squall/topology"
)

// The requests of the snapshot workload.
type (
	// Pay asks a node to pay one of its peers: the one at Choice, modulo their number.
	Pay struct{ Choice, Amount int }
	// TakeSnapshot asks a node to start the snapshot of that number, unless it has joined it already.
	TakeSnapshot struct{ Number int }
)

// SnapshotCollector is the client to which each node sends [Done] when its part of a snapshot is complete.
var SnapshotCollector = topology.Client(0)

// Snapshots returns the workload in which nodes pay each other while they take
// snapshots, and expose the variables of package [cuts]. The program's messages
// are those of the given types, a value of each.
//
// Its one operation, "snapshot", starts one at its node and at its "from".
// Meanwhile each node makes as many payments as the load has keys, drawn from
// the operation's value. The next begins when every part is complete.
func Snapshots(program ...node.Message) Workload {
	types := listTypeNames(program)
	return Workload{
		Name: "snapshot", Duration: time.Second,
		Checks: []Check{
			newCausalCheck(func(r *Run) checkers.Result { return snapshots.CheckConsistent(r.Trace, r.Nodes, types...) }),
			newCausalCheck(func(r *Run) checkers.Result { return snapshots.CheckChannelStates(r.Trace, r.Nodes, types...) }),
			newCausalCheck(func(r *Run) checkers.Result { return snapshots.CheckMoneyConserved(r.Trace, r.Nodes) }),
		},
		Clients: &Clients{
			Messages: []node.Message{Pay{}, TakeSnapshot{}, Done{}}, Functions: []string{snapshotOperation}, OnlyFirst: true, Blocking: true,
			Draw: generateSnapshots, New: newRequestClientFactory(newSnapshotRequestFunc),
		},
	}
}

const snapshotOperation = "snapshot"

func generateSnapshots(load Load, random *rand.Rand) (ops []Operation) {
	add := func(at time.Duration) {
		ops = append(ops, Operation{At: at, F: snapshotOperation, Node: node.ID(random.IntN(load.Nodes)), From: random.IntN(load.Nodes), Value: random.IntN(1000)})
	}
	add(0)
	generateArrivals(load, random, add)
	add(load.Heal)
	return ops
}

func newSnapshotRequestFunc(env node.Env, load Load) requestFunc {
	number := 0
	return func(op Operation) int {
		// The payments are an input, so they do not depend on the step that makes them.
		random := rand.New(rand.NewPCG(uint64(op.Value), 0))
		for i := range load.Keys * load.Nodes {
			env.Send(node.ID(i%load.Nodes), Pay{Choice: random.IntN(1000), Amount: 1 + random.IntN(99)})
		}
		number++
		env.Send(op.Node, TakeSnapshot{number})
		if other := toNodeID(op.From, load.Nodes); other != op.Node {
			env.Send(other, TakeSnapshot{number})
		}
		return load.Nodes
	}
}
