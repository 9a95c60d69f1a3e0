package squall_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"example.com/squall/harness"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/workloads"
)

// A replica answers a write before the others have heard of it.
type replica struct {
	node.Env
	values map[int]int
}

type update struct{ Key, Value int }

func (r *replica) Start() { r.values = map[int]int{} }

func (r *replica) Receive(from node.ID, m node.Message) {
	switch m := m.(type) {
	case workloads.Request:
		if m.F == workloads.Write {
			r.values[m.Key] = m.Value
			r.Broadcast(update{m.Key, m.Value})
		}
		r.Send(from, workloads.Reply{Seq: m.Seq, Value: r.values[m.Key]})
	case update:
		r.values[m.Key] = m.Value
	}
}

// The program calls testbed.Serve before all else. In a test, package chaostest does that and the rest.
var testbed = &harness.Testbed{Algorithms: []harness.Algorithm{{
	Name:      "replicas",
	Node:      func(env node.Env) node.Node { return &replica{Env: env} },
	Messages:  []node.Message{update{}},
	Workload:  workloads.Registers().Workload(),
	Tolerates: nemesis.Model{Kinds: nemesis.Net()},
}}}

// A hunt finds a stale read, and shrinks it to a write and a read on two nodes.
func Example() {
	dir, err := os.MkdirTemp("", "squall")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	result, err := testbed.Hunt(context.Background(), harness.Scenario{Impl: "replicas"}, harness.HuntOptions{Runs: 100, Dir: dir})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(result.Verdict, result.Worst().Name, "on", result.Nodes, "nodes, after", result.Ops.OK, "operations")
	// Output: fail linearizable on 2 nodes, after 2 operations
}
