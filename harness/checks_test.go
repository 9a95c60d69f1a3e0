package harness

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/cluster"
	"example.com/squall/history"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/trace"
	"example.com/squall/workloads"
)

// A fakeRun run has an algorithm with one check that always fails. Times are small numbers.
type fakeRun struct {
	run
	record           cluster.Record
	appliedStepCount int
}

func newFakeRun() *fakeRun {
	fails := workloads.Check{Judge: func(context.Context, *workloads.Run) checkers.Result { return checkers.Failed("own", "wrong") }}
	a := &Algorithm{Workload: workloads.Workload{Clients: &workloads.Clients{}}, Checks: []workloads.Check{fails}}
	a.Tolerates = nemesis.Model{Kinds: append(nemesis.Net(), nemesis.Crash, nemesis.Byzantine)}
	return &fakeRun{
		operations: func() []workloads.Operation { return nil },
		Nodes:      3, Duration: 100, algorithm: a, spec: cluster.Spec{Model: &a.Tolerates},
		record: cluster.Record{ExitReason: cluster.Finished},
	}
}

// addFault adds a fault that takes effect.
func (c *fakeRun) addFault(f nemesis.Fault, start, end time.Duration) *fakeRun {
	i := len(c.Plan)
	f.Start = start
	c.Plan, c.record.EffectiveFaults = append(c.Plan, f), append(c.record.EffectiveFaults, i)
	c.record.InjectedFaults = append(c.record.InjectedFaults, nemesis.InjectedFault{Index: i, PlanIndex: i, Fault: f, End: end})
	return c
}

func (c *fakeRun) addLoss(start, end time.Duration) *fakeRun {
	return c.addFault(nemesis.Fault{Kind: nemesis.Loss, Generated: true}, start, end)
}

func (c *fakeRun) addNodeFault(kind nemesis.Kind, id node.ID, start time.Duration) *fakeRun {
	return c.addFault(nemesis.Fault{Kind: kind, Nodes: []node.ID{id}}, start, nemesis.Forever)
}

func (c *fakeRun) addOperation(outcome history.Type, from, to time.Duration) *fakeRun {
	c.spec.Clients, c.record.History = 1, append(c.record.History, history.Event{Time: from}, history.Event{Type: outcome, Time: to})
	return c
}

// withDelayBound has the algorithm assume delays of at most 10. An event is "TIME WHAT":
// n0 sends to n1 or crashes, or n1 receives or steps or crashes too.
func (c *fakeRun) withDelayBound(events ...string) *fakeRun {
	c.algorithm.Tolerates.MaxDelay = 10
	crash := []trace.Var{{Name: node.Crashed, Value: true}}
	for _, text := range events {
		var at time.Duration
		var what string
		_, _ = fmt.Sscan(text, &at, &what)
		e := map[string]trace.Event{
			"send": {Kind: trace.Send, Msg: trace.MessageID{To: 1}}, "crash": {Kind: trace.Internal, Vars: crash},
			"receive": {Node: 1, Kind: trace.Recv, Msg: trace.MessageID{To: 1}}, "step": {Node: 1, Kind: trace.Internal},
			"crash-too": {Node: 1, Kind: trace.Internal, Vars: crash},
		}[what]
		e.Time, e.Layer = at, trace.Algorithm
		c.record.Trace = append(c.record.Trace, e)
	}
	return c
}

func (c *fakeRun) with(change func(*fakeRun)) *fakeRun {
	change(c)
	return c
}

func TestEvidence(t *testing.T) {
	const underFault = "unknown no operation succeeded while a fault"
	idle := func(c *fakeRun) { c.record.EffectiveFaults = c.record.EffectiveFaults[1:] }
	waits := func(c *fakeRun) { c.algorithm.WaitsOutFaults = true }
	due := func(at time.Duration) func(*fakeRun) {
		return func(c *fakeRun) { c.Operations = []workloads.Operation{{At: at}} }
	}
	steps := func(all int) func(*fakeRun) {
		return func(c *fakeRun) { c.Schedule, c.appliedStepCount = make([]cluster.Step, all), 1 }
	}
	server := func(c *fakeRun) { c.Program = &cluster.Program{} }
	drawn := func(kind nemesis.Kind) nemesis.Fault { return nemesis.Fault{Kind: kind, Generated: true} }
	// scripted has one fault of firstKind, and then crashCount crashes.
	scripted := func(firstKind nemesis.Kind, crashCount int) *fakeRun {
		c := newFakeRun().addNodeFault(firstKind, 0, 1)
		for range crashCount {
			c.addNodeFault(nemesis.Crash, 0, 1)
		}
		return c
	}
	operationsDue := func(count int) func(*fakeRun) {
		return func(c *fakeRun) {
			c.record.Elapsed = c.Duration
			c.operations = func() []workloads.Operation { return make([]workloads.Operation, count) }
		}
	}
	outage := func() *fakeRun {
		return newFakeRun().addFault(nemesis.Fault{Kind: nemesis.Crash, Nodes: []node.ID{0, 1, 2}}, 10, 20).addOperation(history.OK, 1, 2).addOperation(history.OK, 21, 22)
	}
	for i, c := range []struct {
		*fakeRun
		want string
	}{
		{newFakeRun(), "pass"},
		{newFakeRun().with(func(c *fakeRun) { c.algorithm.Checks = nil }), "unknown the algorithm has no checks"},
		{newFakeRun().with(steps(4)), "pass"},
		{newFakeRun().with(steps(5)), "unknown only 1 of the schedule's 5"},
		{newFakeRun().addNodeFault(nemesis.Crash, 0, 1).addLoss(10, 20).with(idle), "unknown fault 1 of the plan"},
		{scripted(nemesis.Crash, 58).with(idle), "pass"},
		{scripted(nemesis.Crash, 9).with(idle), "pass"},
		{scripted(nemesis.Crash, 8).with(idle), "unknown fault 1 of the plan"},
		{scripted(nemesis.Partition, 58).with(idle), "unknown fault 1 of the plan"},
		{newFakeRun().addFault(drawn(nemesis.Partition), 1, 2).addLoss(10, 20).with(idle).with(server), "unknown no partition fault affected any traffic"},
		{newFakeRun().addLoss(1, 2).addFault(drawn(nemesis.Crash), 10, 20).with(idle).with(server), "unknown no loss fault affected any traffic"},
		{newFakeRun().addLoss(1, 2).addFault(drawn(nemesis.Partition), 10, 20).with(idle).with(server), "pass"},
		{newFakeRun().addFault(drawn(nemesis.Duplicate), 1, 2).addLoss(10, 20).with(idle).with(server), "pass"},
		{newFakeRun().addOperation(history.OK, 1, 2).with(server).with(operationsDue(10)), "pass"},
		{newFakeRun().addOperation(history.OK, 1, 2).with(server).with(operationsDue(11)), "unknown the clients sent only 1 of 11 operations"},
		{newFakeRun().addLoss(1, 2).addLoss(10, 20).with(idle), "pass"},
		{newFakeRun().addLoss(1, 2).with(idle), "unknown none of the 1 faults"},
		{newFakeRun().addLoss(1, 2).with(idle).with(func(c *fakeRun) { c.algorithm.AllowsIneffectiveFaults = true }), "pass"},
		{newFakeRun().addOperation(history.Info, 1, 2), "unknown no operation succeeded"},
		{newFakeRun().addOperation(history.OK, 1, 2), "pass"},
		{newFakeRun().addOperation(history.OK, 1, 2).with(due(1)), "pass"},
		{newFakeRun().addLoss(10, 20).addOperation(history.OK, 1, 2).with(due(99)), "unknown no operation tests progress"},
		{newFakeRun().addLoss(10, 20).addOperation(history.OK, 1, 2).with(due(100)), "pass"},
		{newFakeRun().addLoss(10, 20).addOperation(history.OK, 10, 19), "pass"},
		{newFakeRun().addLoss(10, 20).addOperation(history.OK, 9, 19), underFault},
		{newFakeRun().addLoss(10, 20).addOperation(history.OK, 10, 20), underFault},
		{newFakeRun().addLoss(10, 20).addOperation(history.OK, 1, 2).addOperation(history.Fail, 11, 12), underFault},
		{newFakeRun().addLoss(10, 20).addLoss(20, 30).addOperation(history.OK, 15, 25), "pass"},
		{newFakeRun().addLoss(10, 20).addLoss(21, 30).addOperation(history.OK, 15, 25), underFault},
		{newFakeRun().addLoss(10, 20).addLoss(30, 40).with(idle).addOperation(history.OK, 11, 12), underFault},
		{newFakeRun().addLoss(10, 20).addOperation(history.OK, 19, 30).with(waits), "pass"},
		{newFakeRun().addLoss(10, 20).addOperation(history.Info, 11, 15).addOperation(history.OK, 21, 22).with(waits), "pass"},
		{newFakeRun().addLoss(10, 20).addOperation(history.Info, 11, 15).addOperation(history.OK, 21, 22), underFault},
		{newFakeRun().addLoss(10, 20).addOperation(history.OK, 1, 2).addOperation(history.Info, 11, 15).with(waits), underFault},
		{newFakeRun().addLoss(10, 20).addOperation(history.OK, 1, 10).with(waits), "pass"},
		{newFakeRun().addLoss(10, 20).addOperation(history.OK, 1, 9).addOperation(history.OK, 20, 30).with(waits), underFault},
		{newFakeRun().addLoss(10, 20).addOperation(history.OK, 1, 30).with(func(c *fakeRun) { c.algorithm.Workload.Clients.Blocking = true }), "pass"},
		{outage(), underFault},
		{outage().with(func(c *fakeRun) { c.Program = &cluster.Program{} }), "pass"},
		{newFakeRun().addLoss(10, 20).addOperation(history.OK, 1, 2).with(func(c *fakeRun) { c.Program = &cluster.Program{} }), underFault},
	} {
		if got := c.checkEvidence(&c.record, c.appliedStepCount); !strings.HasPrefix(fmt.Sprint(got.Verdict, " ", got.Explanation), c.want) {
			t.Errorf("case %d: got %v, want %s", i, got, c.want)
		}
	}
}

func TestOnlyViolatedAssumptionDowngradesFailure(t *testing.T) {
	const stands, excused = "own fail", "own unknown"
	ending := func(e cluster.ExitReason) func(*fakeRun) { return func(c *fakeRun) { c.record.ExitReason = e } }
	late := func(c *fakeRun) { c.record.LateEvents = []cluster.LateEvent{{Node: 0, Delay: 11}} }
	dropped := func(c *fakeRun) {
		c.record.KernelDrops, c.spec.Prepare = 1, func(cluster.NodeConfig) error { return nil }
	}
	slowed := func(by time.Duration, drawn bool) *fakeRun {
		return newFakeRun().withDelayBound().with(late).with(func(c *fakeRun) { c.Latency = nemesis.Delay{Shape: nemesis.Constant, Mean: 5} }).
			addFault(nemesis.Fault{Kind: nemesis.Latency, Mode: nemesis.Constant, Delay: by, Generated: drawn}, 1, 2)
	}
	for i, c := range []struct {
		*fakeRun
		want string
	}{
		{newFakeRun(), "progress pass"},
		{newFakeRun().with(func(c *fakeRun) { c.record.NodeFailures = []cluster.NodeFailure{{Kind: cluster.LimitExceeded}} }), excused},
		{newFakeRun().with(func(c *fakeRun) { c.record.NodeFailures = []cluster.NodeFailure{{Kind: cluster.LimitExceeded}} }), "resources unknown"},
		{newFakeRun().with(ending(cluster.TimedOut)).with(func(c *fakeRun) { c.record.UnfinishedNodes = []node.ID{0} }), "progress fail"},
		{newFakeRun().with(ending(cluster.Interrupted)), "progress unknown"},
		{newFakeRun().with(ending(cluster.Truncated)), "progress unknown"},
		{newFakeRun().with(func(c *fakeRun) { c.record.NodeFailures = []cluster.NodeFailure{{Kind: "no-panic"}} }), "no-panic fail"},

		{newFakeRun().with(late), stands},
		{newFakeRun().withDelayBound().with(late), excused},
		{newFakeRun().withDelayBound().with(late), "progress pass"},
		{newFakeRun().withDelayBound().with(late).addNodeFault(nemesis.Byzantine, 0, 1), stands},
		{newFakeRun().withDelayBound().with(late).addNodeFault(nemesis.Crash, 0, 1), excused},
		{newFakeRun().withDelayBound().with(ending(cluster.Interrupted)), excused},
		{slowed(5, false), excused},
		{slowed(6, false), stands},
		{slowed(6, false).with(func(c *fakeRun) { c.record.InjectedFaults[0].Kind = nemesis.Reorder }), excused},
		{slowed(6, true), excused},
		{newFakeRun().withDelayBound("0 send", "10 receive", "30 step"), stands},
		{newFakeRun().withDelayBound("0 send", "11 receive"), excused},
		{newFakeRun().withDelayBound("0 send", "11 step"), excused},
		{newFakeRun().withDelayBound("0 send", "11 crash-too"), stands},
		{newFakeRun().withDelayBound("0 send", "11 step").addNodeFault(nemesis.Byzantine, 0, 1), stands},
		{newFakeRun().withDelayBound("0 send", "11 step").with(func(c *fakeRun) { c.record.Trace[0].Layer = "reliable" }), stands},
		{newFakeRun().withDelayBound("0 send", "10 crash", "11 step"), stands},
		{newFakeRun().withDelayBound("0 send", "11 crash", "11 step"), excused},
		{newFakeRun().withDelayBound("0 send", "10 crash", "11 receive"), excused},
		{newFakeRun().withDelayBound("0 send", "11 receive", "11 crash"), excused},
		{newFakeRun().withDelayBound("0 send", "10 crash", "11 receive", "11 step").with(func(c *fakeRun) { c.record.Trace[2].Layer = "reliable" }), stands},
		{newFakeRun().withDelayBound("0 send", "1 crash-too", "11 step"), excused},

		{newFakeRun().with(func(c *fakeRun) { c.inLockStep = true }), "time-bound pass"},
		{newFakeRun().with(dropped).with(func(c *fakeRun) { c.record.KernelDrops, c.record.Warnings = 0, []string{"too many open files"} }), excused},
		{newFakeRun().with(dropped), excused},
		{newFakeRun().with(dropped).with(func(c *fakeRun) { c.record.KernelDrops = 0 }), stands},
		{newFakeRun().with(dropped).with(func(c *fakeRun) { c.spec.Prepare = nil }), stands},
		{newFakeRun().with(dropped).with(func(c *fakeRun) { c.algorithm.Layers = make([]node.Layer, 1) }), stands},
		{newFakeRun().with(dropped).addLoss(1, 2), stands},
		{newFakeRun().with(dropped).addNodeFault(nemesis.Partition, 0, 1), stands},
		{newFakeRun().with(dropped).addNodeFault(nemesis.Byzantine, 0, 1), stands},
		{newFakeRun().with(dropped).addNodeFault(nemesis.Crash, 0, 1), stands},
	} {
		results, err := c.runChecks(t.Context(), &c.record)
		var got string
		for _, result := range results {
			got += fmt.Sprintln(result.Name, result.Verdict, result.Explanation)
		}
		if err != nil || !strings.Contains(got, c.want) {
			t.Errorf("case %d: got %s%v, want %s", i, got, err, c.want)
		}
	}
}

func TestIdealChannelLosesOnlyLastMessagesBeforeCrash(t *testing.T) {
	from := func(kind nemesis.Kind, nodes, to []node.ID) *fakeRun {
		return newFakeRun().addFault(nemesis.Fault{Kind: kind, Nodes: nodes, To: to}, 1, 5)
	}
	n0, n1 := []node.ID{0}, []node.ID{1}
	for i, c := range []struct {
		*fakeRun
		want bool
	}{
		{from(nemesis.Loss, n0, n1).addNodeFault(nemesis.Crash, 0, 5), false},
		{from(nemesis.Loss, n0, n1).addNodeFault(nemesis.Crash, 0, 4), true},
		{from(nemesis.Loss, n0, n1).addNodeFault(nemesis.Crash, 1, 5), true},
		{from(nemesis.Loss, n0, n1).addNodeFault(nemesis.Byzantine, 0, 5), true},
		{from(nemesis.Loss, n0, nil).addNodeFault(nemesis.Crash, 0, 5), true},
		{from(nemesis.Loss, []node.ID{0, 2}, n1).addNodeFault(nemesis.Crash, 0, 5), true},
		{from(nemesis.Duplicate, n0, n1).addNodeFault(nemesis.Crash, 0, 5), true},
	} {
		layered := c.findModelViolation(c.record.InjectedFaults)
		c.idealChannel = node.Unreliable + 1
		if layered != "" || c.want != (c.findModelViolation(c.record.InjectedFaults) != "") {
			t.Errorf("case %d: got %q and %q", i, layered, c.findModelViolation(c.record.InjectedFaults))
		}
	}
}

func TestFailureTakesPrecedenceOverInvalidInvariant(t *testing.T) {
	for _, c := range []struct {
		verdict          checkers.Verdict
		misstated, wrong bool
	}{{checkers.Unknown, true, true}, {checkers.Fail, true, false}, {checkers.Unknown, false, false}} {
		r := Result{Verdict: c.verdict, Checks: []checkers.Result{{InvalidInvariant: c.misstated}}}
		if err := r.InvalidInvariantError(); c.wrong != (err != nil) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
