package harness_test

import (
	"context"
	"errors"
	"slices"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/internal/testutil/testnodes"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/node/link"
	"example.com/squall/topology"
	"example.com/squall/trace"
	"example.com/squall/workloads"
)

// newRelayAlgorithm has n0 send the numbers 1 and 2 to every other node in one step, and halt.
// A receiver exposes their sum and the last of them, and halts when it has had two.
func newRelayAlgorithm(name string, layers []node.Layer, model nemesis.Model, invariant func(workloads.Vars) bool) harness.Algorithm {
	a := testnodes.New(name, func(env node.Env) node.Node {
		count, sum := 0, 0
		return testnodes.Funcs{
			OnStart: func() {
				if env.ID() == 0 {
					env.Broadcast(testnodes.Ping{N: 1})
					env.Broadcast(testnodes.Ping{N: 2})
					env.Halt()
				}
			},
			OnReceive: func(_ node.ID, m node.Message) {
				if ping, ok := m.(testnodes.Ping); ok {
					count, sum = count+1, sum+ping.N
					env.Expose("last", ping.N)
					env.Expose("sum", sum)
					if count == 2 {
						env.Halt()
					}
				}
			},
		}
	})
	a.Layers, a.Tolerates, a.Sizes.Min, a.Workload.UntilHalted = layers, model, 2, true
	a.Workload.Checks = []workloads.Check{workloads.Always("invariant", func(s workloads.State) error {
		if s[1].Bool(node.Halted) && !invariant(s[1]) {
			return errors.New("n1 halted in a wrong state")
		}
		return nil
	})}
	return a
}

// newToggleAlgorithm never talk. Each lights up and goes out again, so only the order of their variables tells schedules apart.
func newToggleAlgorithm(name string, check workloads.Check) harness.Algorithm {
	a := testnodes.New(name, func(env node.Env) node.Node {
		return testnodes.Funcs{OnStart: func() {
			env.SetTimer("on", time.Millisecond, func() {
				env.Expose("lit", true)
				env.SetTimer("off", time.Millisecond, func() { env.Expose("lit", false) })
			})
		}}
	})
	a.Tolerates, a.Sizes.Min, a.Workload.Checks = nemesis.Model{}, 3, []workloads.Check{check}
	return a
}

// newDetectorAlgorithm has each node suspect the others if it has not heard from them all in time.
func newDetectorAlgorithm(name string, patience, maxDelay time.Duration) harness.Algorithm {
	a := testnodes.New(name, func(env node.Env) node.Node {
		heard := 0
		return testnodes.Funcs{
			OnStart: func() {
				env.Broadcast(testnodes.Ping{})
				env.SetTimer("patience", patience, func() { env.Expose("suspects", heard < env.Size()-1) })
			},
			OnReceive: func(node.ID, node.Message) { heard++ },
		}
	})
	a.Tolerates = nemesis.Model{MaxDelay: maxDelay}
	a.Workload.Checks = []workloads.Check{workloads.Always("accurate", func(s workloads.State) error {
		if s[0].Bool("suspects") {
			return errors.New("n0 suspects a correct node")
		}
		return nil
	})}
	return a
}

// newRegisterAlgorithm is a store in which n0 answers a write before the others have it.
func newRegisterAlgorithm(name string) harness.Algorithm {
	a := testnodes.New(name, func(env node.Env) node.Node {
		value := 0
		return testnodes.Funcs{OnReceive: func(from node.ID, m node.Message) {
			switch m := m.(type) {
			case testnodes.Ping:
				value = m.N
			case workloads.Request:
				if m.F == workloads.Write {
					value = m.Value
					env.Broadcast(testnodes.Ping{N: value})
				}
				env.Send(from, workloads.Reply{Seq: m.Seq, Value: value})
			}
		}}
	})
	a.Tolerates, a.Workload = nemesis.Model{}, workloads.KV().Workload()
	return a
}

// newNotifierAlgorithm is a one-way ring on which n0 sends n1 a message and, if it insists, again when it hears that n1 has restarted.
func newNotifierAlgorithm(name string, insists bool) harness.Algorithm {
	a := testnodes.New(name, func(env node.Env) node.Node {
		insist := func() {
			if env.ID() == 0 {
				env.Send(1, testnodes.Ping{})
			}
		}
		return testnodes.Funcs{OnStart: insist, OnReceive: func(from node.ID, m node.Message) {
			if insists && m == (link.Restarted{}) && from == 1 {
				insist()
			}
		}}
	})
	heard := func(_ context.Context, r *workloads.Run) checkers.Result {
		if r.Finished && !slices.ContainsFunc(r.Trace, func(e trace.Event) bool { return e.Kind == trace.Recv && e.Node == 1 && e.Layer == trace.Algorithm }) {
			return checkers.Failed("heard", "n1 never got the message")
		}
		return checkers.Passed("heard")
	}
	a.Sizes.Min = 3
	a.Layers, a.Topology, a.Workload.Checks = link.FIFO(), topology.Ring, []workloads.Check{{Judge: heard, ReadsMessages: true, Order: workloads.CausalOrder}}
	a.Tolerates = nemesis.Model{Kinds: nemesis.Net(nemesis.Crash), Restarts: true, Exempt: []node.ID{0, 2}}
	return a
}

// newSingleStepAlgorithm has its one node do something, and then pass a check.
func newSingleStepAlgorithm(name string, do func(node.Env)) harness.Algorithm {
	a := testnodes.New(name, func(env node.Env) node.Node {
		return testnodes.Funcs{OnStart: func() { do(env); env.Expose("started", true) }}
	})
	a.Tolerates, a.Sizes.Max = nemesis.Model{}, 1
	a.Workload.Checks = []workloads.Check{workloads.Sometimes("started", func(s workloads.State) bool { return s[0].Bool("started") })}
	return a
}

func listExploreFixtures() []harness.Algorithm {
	return append(listNonByzantineFixtures(), listVoteAlgorithms()...)
}

func listNonByzantineFixtures() []harness.Algorithm {
	net := nemesis.Model{Kinds: nemesis.Net()}
	anything := func(workloads.Vars) bool { return true }
	inOrder := func(v workloads.Vars) bool { return v.Int("last") == 2 }
	allLit := workloads.Always("not-all-lit", func(s workloads.State) error {
		if s[0].Bool("lit") && s[1].Bool("lit") && s[2].Bool("lit") {
			return errors.New("all are lit")
		}
		return nil
	})
	count := func(order workloads.Order, verdict checkers.Verdict) workloads.Check {
		return workloads.Check{Order: order, Judge: func(context.Context, *workloads.Run) checkers.Result {
			return checkers.Result{Name: "constant", Verdict: verdict}
		}}
	}
	nothing := func() {}
	mute := newRegisterAlgorithm("mute")
	mute.Node = func(node.Env) node.Node { return testnodes.Funcs{} }
	livelock := newSingleStepAlgorithm("livelock", func(env node.Env) { testnodes.RunPeriodically(env, 100*time.Millisecond, nothing) })
	livelock.Workload.UntilHalted = true
	return []harness.Algorithm{
		newRelayAlgorithm("fifo", link.FIFO(), net, inOrder),
		newRelayAlgorithm("unordered", link.Reliable(), net, inOrder),
		newRelayAlgorithm("lossy", nil, nemesis.Model{Kinds: []nemesis.Kind{nemesis.Loss}}, anything),
		newRelayAlgorithm("repeating", nil, nemesis.Model{Kinds: []nemesis.Kind{nemesis.Duplicate}}, func(v workloads.Vars) bool { return v.Int("sum") == 3 }),
		newRelayAlgorithm("mortal", link.FIFO(), nemesis.Model{Kinds: nemesis.Net(nemesis.Crash)}, anything),
		newRelayAlgorithm("mortal-receivers", link.FIFO(), nemesis.Model{Kinds: nemesis.Net(nemesis.Crash), Exempt: []node.ID{0}}, inOrder),
		newRelayAlgorithm("forgetful", link.FIFO(), nemesis.Model{Kinds: nemesis.Net(nemesis.Crash), Exempt: []node.ID{0}, Restarts: true}, anything),
		newToggleAlgorithm("all-lit", allLit),
		newToggleAlgorithm("undeclared-order", count(workloads.WholeOrder, checkers.Pass)),
		newToggleAlgorithm("causal-order", count(workloads.CausalOrder, checkers.Pass)),
		newToggleAlgorithm("undecided", count(workloads.CausalOrder, checkers.Unknown)),
		newDetectorAlgorithm("patient", 100*time.Millisecond, 50*time.Millisecond),
		newDetectorAlgorithm("impatient", 20*time.Millisecond, 50*time.Millisecond),
		newDetectorAlgorithm("asynchronous", 100*time.Millisecond, 0),
		newRegisterAlgorithm("hasty"),
		mute, livelock, newNotifierAlgorithm("insistent", true), newNotifierAlgorithm("meek", false),
		newSingleStepAlgorithm("dice", func(env node.Env) { env.Rand().IntN(6) }),
		newSingleStepAlgorithm("unused-dice", func(env node.Env) { env.Rand() }),
		newSingleStepAlgorithm("clock", func(env node.Env) { env.Now() }),
		newSingleStepAlgorithm("ticker", func(env node.Env) { testnodes.RunPeriodically(env, time.Millisecond, nothing) }),
		newSingleStepAlgorithm("sleeper", func(env node.Env) { env.SetTimer("wake", 48*time.Hour, nothing) }),
		newSingleStepAlgorithm("two-timers", func(env node.Env) {
			env.SetTimer("long", 10*time.Millisecond, nothing)
			env.SetTimer("short", time.Millisecond, func() { env.SetTimer("next", time.Millisecond, nothing) })
		}),
	}
}
