// Package testnodes has small nodes for Squall's own tests. Most misbehave on purpose.
package testnodes

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/workloads"
)

// Ping is the message that testnodes send.
type Ping struct{ N int }

// Funcs makes a node of two functions, either of which may be nil.
type Funcs struct {
	OnStart   func()
	OnReceive func(from node.ID, m node.Message)
}

// Start implements [node.Node].
func (f Funcs) Start() {
	if f.OnStart != nil {
		f.OnStart()
	}
}

// Receive implements [node.Node].
func (f Funcs) Receive(from node.ID, m node.Message) {
	if f.OnReceive != nil {
		f.OnReceive(from, m)
	}
}

// RunPeriodically calls do at a steady pace, for ever.
func RunPeriodically(env node.Env, period time.Duration, do func()) {
	env.SetTimer("every", period, func() {
		RunPeriodically(env, period, do)
		do()
	})
}

// New returns an algorithm that tolerates every fault, runs for 300 ms, and has one check: that a message arrived.
func New(name string, factory node.Factory) harness.Algorithm {
	arrived := func(_ context.Context, r *workloads.Run) checkers.Result {
		for _, e := range r.Trace {
			if e.Type != "" {
				return checkers.Passed("talked")
			}
		}
		return checkers.Undecided("talked", "no message was sent")
	}
	return harness.Algorithm{
		Name: "testnode/" + name, Node: factory, Messages: []node.Message{Ping{}},
		Tolerates: nemesis.Model{Kinds: nemesis.Net(nemesis.Crash, nemesis.Clock), Restarts: true},
		Workload:  workloads.Workload{Name: "chatter", Duration: 300 * time.Millisecond, Checks: []workloads.Check{{Judge: arrived, ReadsMessages: true}}},
	}
}

// newPingAlgorithm has every node ping the others each 5 ms. When n1 gets a fifth ping, it calls act.
func newPingAlgorithm(name string, act func(node.Env)) harness.Algorithm {
	return New(name, func(env node.Env) node.Node {
		sent, received := 0, 0
		return Funcs{
			OnStart: func() { RunPeriodically(env, 5*time.Millisecond, func() { sent++; env.Broadcast(Ping{sent}) }) },
			OnReceive: func(node.ID, node.Message) {
				received++
				if received == 5 && env.ID() == 1 {
					act(env)
				}
			},
		}
	})
}

// All returns every test algorithm.
func All() []harness.Algorithm {
	return []harness.Algorithm{
		newPingAlgorithm("chatter", func(node.Env) {}),
		newPingAlgorithm("panic", func(node.Env) { panic("out of cheese") }),
		newPingAlgorithm("spin", func(node.Env) { spinForever() }),
		newPingAlgorithm("sleep", func(node.Env) { time.Sleep(time.Hour) }),
		newPingAlgorithm("overflow", func(env node.Env) { env.Expose("depth", recurseForever(0)) }),
		newPingAlgorithm("exit", func(node.Env) { os.Exit(3) }),
		newPingAlgorithm("flood", func(env node.Env) {
			for {
				env.Send(0, Ping{})
			}
		}),
		newPingAlgorithm("undeclared", func(env node.Env) { env.Send(0, struct{ Secret int }{}) }),
		newPingAlgorithm("stranger", func(env node.Env) { env.Send(99, Ping{}) }),
		newPingAlgorithm("print", func(node.Env) { fmt.Println("a word on standard output") }),
		newPingAlgorithm("map-order", func(env node.Env) {
			numbers := map[int]bool{}
			for n := range 64 {
				numbers[n] = true
			}
			for n := range numbers {
				env.Send(0, Ping{n})
			}
		}),
		// A wrapper that does not exec leaves a grandchild.
		newPingAlgorithm("wrapper", func(node.Env) { _ = exec.Command("sh", "-c", "sleep 600; true").Start() }),
		newPingAlgorithm("runaway-allocation", func(node.Env) {
			for {
				leakedBlocks = append(leakedBlocks, make([]byte, 1<<20))
			}
		}),
		newLeakAlgorithm("leak", func() *[][]byte { return new([][]byte) }),
		newLeakAlgorithm("global-leak", func() *[][]byte { return &leakedBlocks }),
		newSharedMemoryAlgorithm(),
		newSlowStepAlgorithm(),
		newUnavailableUnderFaultsAlgorithm(),
	}
}

var leakedBlocks [][]byte

// newLeakAlgorithm has n1 append 8 MiB to the list from getList for each message that it receives.
// It needs a limit on memory, as does runaway-allocation.
func newLeakAlgorithm(name string, getList func() *[][]byte) harness.Algorithm {
	a := New(name, func(env node.Env) node.Node {
		blocks := getList()
		return Funcs{
			OnStart: func() { RunPeriodically(env, 5*time.Millisecond, func() { env.Broadcast(Ping{}) }) },
			OnReceive: func(node.ID, node.Message) {
				if env.ID() == 1 {
					*blocks = append(*blocks, make([]byte, 8<<20))
				}
			},
		}
	})
	a.Workload.Duration = 5 * time.Second
	return a
}

func spinForever() {
	for n := 0; n >= 0; n = (n + 1) % 7 {
		_ = n
	}
}

func recurseForever(depth int) int {
	if depth < 0 {
		return 0
	}
	return recurseForever(depth+1) + 1
}

// newSlowStepAlgorithm has a step that is only slow, and then one that never returns.
func newSlowStepAlgorithm() harness.Algorithm {
	return New("dawdler", func(env node.Env) node.Node {
		return Funcs{OnStart: func() {
			if env.ID() == 0 {
				env.SetTimer("slow", time.Millisecond, func() { time.Sleep(300 * time.Millisecond) })
				env.SetTimer("stuck", 2*time.Millisecond, func() { time.Sleep(time.Hour) })
			}
		}}
	})
}

// list is a message with memory that sender and receiver could share.
type list struct{ Items []int }

// newSharedMemoryAlgorithm goes on changing a message that it has sent.
func newSharedMemoryAlgorithm() harness.Algorithm {
	a := New("sharer", func(env node.Env) node.Node {
		items := []int{0}
		return Funcs{OnStart: func() {
			RunPeriodically(env, 5*time.Millisecond, func() { env.Broadcast(list{items}); items[0]++ })
		}}
	})
	a.Messages = []node.Message{list{}}
	return a
}

// newUnavailableUnderFaultsAlgorithm is a one-copy store that refuses everything until the run has healed.
func newUnavailableUnderFaultsAlgorithm() harness.Algorithm {
	a := New("fair-weather", func(env node.Env) node.Node {
		values := map[int]int{}
		return Funcs{
			OnStart: func() { RunPeriodically(env, 5*time.Millisecond, func() { env.Broadcast(Ping{}) }) },
			OnReceive: func(from node.ID, m node.Message) {
				r, ok := m.(workloads.Request)
				if !ok {
					return
				}
				reply := workloads.Reply{Seq: r.Seq, Value: values[r.Key], Refused: env.ID() != 0 || env.Now() < 300*time.Millisecond}
				reply.Mismatch = r.F == workloads.CAS && r.From != reply.Value
				if !reply.Refused && !reply.Mismatch && r.F != workloads.Read {
					values[r.Key] = r.Value
				}
				env.Send(from, reply)
			},
		}
	})
	service := workloads.KV()
	service.Retry = false
	a.Workload, a.Tolerates.Kinds = service.Workload(), []nemesis.Kind{nemesis.Partition}
	a.Workload.Duration = 300 * time.Millisecond
	return a
}
