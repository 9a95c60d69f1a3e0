package stepper_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/cluster/sim"
	"example.com/squall/harness/explore"
	"example.com/squall/harness/stepper"
	"example.com/squall/history"
	"example.com/squall/impls/mutex/ricartagrawala"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/topology"
	"example.com/squall/workloads"
)

var programs = flag.Int("programs", 100, "how many random programs to try")

// enumerateAllSchedules calls visit at the end of every schedule, unless there are more than most.
func enumerateAllSchedules(c *stepper.Cluster, prefix []explore.Event, most *int, visit func()) {
	c.Reset()
	for _, e := range prefix {
		c.Take(e)
	}
	enabled := c.Enabled(nil)
	if !slices.ContainsFunc(enabled, func(e explore.Event) bool { return !e.Optional }) {
		*most--
		visit()
	}
	for _, e := range enabled {
		if *most >= 0 {
			enumerateAllSchedules(c, append(prefix, e), most, visit)
		}
	}
}

func enumerateReducedSchedules(t *testing.T, c *stepper.Cluster, visit func()) {
	t.Helper()
	for search := explore.New(c, c.ActorCount()); search.HasNext(); {
		if whole, err := search.Run(); err != nil {
			t.Fatal(err)
		} else if whole {
			visit()
		}
	}
}

// formatFinalState words each node's steps, which decide its state, and how the run ended.
func formatFinalState(r *cluster.Record) string {
	steps := slices.Clone(r.Steps)
	slices.SortStableFunc(steps, func(a, b cluster.Step) int { return int(a.Node - b.Node) })
	var text []byte
	for _, step := range steps {
		step.Time = 0
		text, _ = step.AppendText(text)
	}
	return fmt.Sprint(string(text), r.ExitReason, r.UnfinishedNodes)
}

// formatVisibleOrder words what a check that declares an order may see of it.
func formatVisibleOrder(order workloads.Order, r *cluster.Record) string {
	if order == workloads.CausalOrder || order == workloads.OperationOrder {
		return "" // with one client, its steps give the order of operations
	}
	var seen []node.ID
	calls := r.History
	for e := range r.Trace.IterateChanges(nil) {
		for ; order == workloads.WholeOrder && len(calls) > 0 && calls[0].Time < e.Time; calls = calls[1:] {
			seen = append(seen, topology.Client(0))
		}
		seen = append(seen, e.Node)
	}
	return fmt.Sprint(seen)
}

// formatPrecedence lists, for each call of each of two clients, how many of the other's had returned.
func formatPrecedence(h history.History) string {
	var returned [2]int
	var before [2][]int
	for _, e := range h {
		if e.Type == history.Invoke {
			before[e.Process] = append(before[e.Process], returned[1-e.Process])
		} else {
			returned[e.Process]++
		}
	}
	return fmt.Sprint(before)
}

func TestReductionKeepsEveryFinalStateOfRandomNodes(t *testing.T) {
	var compared, unreduced, kept int
	for seed := range uint64(*programs) {
		spec, rules := generateProgram(seed)
		c, want, got := stepper.New(spec, rules), map[string]bool{}, map[string]bool{}
		into := func(outcomes map[string]bool, count *int) func() {
			return func() {
				r := c.Record()
				outcomes[formatFinalState(r)+formatVisibleOrder(rules.Checks[0].Order, r)] = true
				*count++
			}
		}
		most, count := 1000, 0
		enumerateAllSchedules(c, nil, &most, into(want, &count))
		if most < 0 {
			continue
		}
		compared, unreduced = compared+1, unreduced+count
		enumerateReducedSchedules(t, c, into(got, &kept))
		if !maps.Equal(got, want) {
			t.Fatalf("program %d (%+v): the search has %d outcomes, and brute force %d", seed, rules, len(got), len(want))
		}
	}
	t.Logf("%d programs: %d schedules were reduced to %d", compared, unreduced, kept)
	if 2*compared < *programs {
		t.Error("too few of the programs were small enough for brute force")
	}
}

// The mutex checks declare orders, so this also shows that their verdicts do not depend on more.
func TestReductionKeepsEveryVerdictOfAMutex(t *testing.T) {
	a := ricartagrawala.Flaws()[0]
	spec := newSpec(2, a.Messages, node.Reliable)
	spec.Node, spec.Clients, spec.Detail.Messages = a.Node, 2, true
	spec.Client = func(env node.Env, record func(history.Event)) node.Node {
		ops := []workloads.Operation{{Node: node.ID(env.ID().Index()), F: workloads.Lock}}
		return a.Workload.Clients.New(env, ops, workloads.Load{Heal: time.Hour}, record)
	}
	c := stepper.New(spec, stepper.Rules{Channel: node.Reliable, Depth: 5, Checks: a.Workload.Checks})
	into := func(outcomes map[string]bool) func() {
		return func() {
			r := c.Record()
			outcome := formatFinalState(r) + formatPrecedence(r.History)
			for _, check := range a.Workload.Checks {
				outcome += check.Judge(context.Background(), &workloads.Run{Nodes: 2, History: r.History, Trace: r.Trace}).Verdict.String()
			}
			outcomes[outcome] = true
		}
	}
	// The starts touch nothing, so one order of them is enough, and keeps brute force short.
	starts := []explore.Event{{Actor: 0}, {Actor: 1}, {Actor: 2}, {Actor: 3}}
	want, got, most := map[string]bool{}, map[string]bool{}, 1_000_000
	enumerateAllSchedules(c, starts, &most, into(want))
	enumerateReducedSchedules(t, c, into(got))
	if !maps.Equal(got, want) {
		t.Errorf("the search has %d outcomes, and brute force %d", len(got), len(want))
	}
	t.Logf("%d schedules have %d outcomes", 1_000_000-most, len(want))
}

func TestTheSimulatorRepeatsEverySchedule(t *testing.T) {
	kinds := map[nemesis.Kind]bool{}
	for seed := range uint64(*programs) {
		spec, rules := generateProgram(seed)
		rules.Depth = 100
		c, random := stepper.New(spec, rules), nemesis.NewKeyedRand(seed).Rand()
		for range 40 {
			explore.RunRandomSchedule(c, random)
			want, steps := c.Record(), []cluster.Step(nil)
			spec := spec
			spec.Plan, steps = c.GetPlanAndSchedule()
			spec.Detail.Steps = true
			s := sim.New(&spec)
			s.FollowSchedule(steps)
			got := s.Finish(context.Background())
			// A stuck run must stay stuck: what the schedule lost may not arrive after all.
			if !slices.Equal(got.Steps[:min(len(steps), len(got.Steps))], steps) || got.ExitReason != want.ExitReason || !slices.Equal(got.UnfinishedNodes, want.UnfinishedNodes) ||
				!reflect.DeepEqual(append(got.Trace[:0:0], got.Trace...), append(got.Trace[:0:0], want.Trace...)) {
				t.Fatalf("program %d (%+v) under %+v:\n%v %v %v\nand in the simulator\n%v %v %v", seed, rules, spec.Plan, steps, want.ExitReason, want.UnfinishedNodes, got.Steps, got.ExitReason, got.UnfinishedNodes)
			}
			for _, f := range spec.Plan {
				kinds[f.Kind] = true
			}
		}
	}
	if len(kinds) != 3 {
		t.Errorf("the schedules had only these faults: %v", kinds)
	}
}
