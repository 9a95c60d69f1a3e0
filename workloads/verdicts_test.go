package workloads

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/squall/checkers/global"
	"example.com/squall/history"
	"example.com/squall/internal/testutil/synthetic"
	"example.com/squall/node"
	"example.com/squall/trace"
)

type payment struct{}

func newExposeEvent(id node.ID, name string, value any) trace.Event {
	return trace.Event{Node: id, Kind: trace.Internal, Layer: trace.Algorithm, Vars: []trace.Var{{Name: name, Value: value}}}
}

// newPaymentEvents returns the send and the receipt of a payment from n0 to n1.
func newPaymentEvents(step uint32) (send, receipt trace.Event) {
	send = trace.Event{Kind: trace.Send, Layer: trace.Algorithm, Type: listTypeNames([]node.Message{payment{}})[0], Msg: trace.MessageID{To: 1, Step: step}}
	receipt = send
	receipt.Kind, receipt.Node = trace.Recv, 1
	return send, receipt
}

func newFinishedRun(events ...trace.Event) Run  { return Run{Trace: events, Finished: true} }
func newTruncatedRun(events ...trace.Event) Run { return Run{Trace: events} }
func newRunFromScript(script string) Run {
	return Run{History: synthetic.ParseScript(script), Finished: true}
}

// formatCheckResults returns a line for each check of a run of two nodes, such as "sorted fail client 0 gave...".
func formatCheckResults(ctx context.Context, checks []Check, r Run) (lines string) {
	r.Nodes = 2
	for _, check := range checks {
		result := check.Judge(ctx, &r)
		lines += fmt.Sprintln(result.Name, result.Verdict, result.Explanation)
		if result.InvalidInvariant {
			lines += "misstated\n"
		}
	}
	return lines
}

func TestEveryCheckGivesItsVerdicts(t *testing.T) {
	one := func(c Check) []Check { return []Check{c} }
	sendA, getA := newPaymentEvents(1)
	sendB, getB := newPaymentEvents(2)
	overtaken := newFinishedRun(sendA, sendB, getB, getA)
	x := func(id node.ID, value int64) trace.Event { return newExposeEvent(id, Watched, value) }
	says := func(holds bool, cut ...int64) trace.Event {
		return trace.Event{Kind: trace.Internal, Layer: MonitorLayer, Vars: []trace.Var{{Name: Holds, Value: holds}, {Name: Witness, Value: cut}}}
	}
	monitored := Monitored("possibly(all(x > 0))").Checks
	positive := one(Sometimes("positive", func(s State) bool { return s[0].Int(Watched) > 0 }))
	inputs := []trace.Event{newExposeEvent(0, global.Input, []int64{0, 1}), newExposeEvent(1, global.Input, []int64{0, 2})}
	savedByBoth := []trace.Event{newExposeEvent(0, "saved", int64(1)), newExposeEvent(1, "saved", int64(1))}
	allAbsent := trace.Trace{newExposeEvent(0, ViewVar, []int64{Absent, Absent}), newExposeEvent(1, ViewVar, []int64{Absent, Absent})}
	badCut := newFinishedRun(newExposeEvent(0, "balance", int64(0)), newExposeEvent(1, "balance", int64(0)), newExposeEvent(0, "saved", int64(1)), sendA, getA, newExposeEvent(1, "saved", int64(1)),
		newExposeEvent(0, "recorded_money", int64(0)), newExposeEvent(0, "recorded", int64(1)),
		newExposeEvent(1, "recorded_money", int64(1)), newExposeEvent(1, "in_transit", []int64{0, 0}), newExposeEvent(1, "recorded", int64(1)))
	for _, c := range []struct {
		checks []Check
		run    Run
		want   string
	}{
		{KV().Checks, newRunFromScript("0 write 1; 0 read 2"), "linearizable fail"},
		{KV().Checks, newRunFromScript("0 push 1"), "linearizable unknown the history does not fit"},
		{Mutex().Checks, newRunFromScript("0 acquire nil; 1 acquire nil"), "linearizable fail"},
		{Mutex().Checks, newFinishedRun(newExposeEvent(0, "critical", true), newExposeEvent(1, "critical", true)), "mutual-exclusion fail"},
		{one(CausallyFair()), newFinishedRun(newExposeEvent(0, "requesting", true), sendA, getA, newExposeEvent(1, "requesting", true), newExposeEvent(1, "critical", true)), "causal-fairness fail"},
		{Election().Checks, newFinishedRun(newExposeEvent(0, "leader", true), newExposeEvent(1, "leader", true)), "unique-leader fail"},
		{Election().Checks, newFinishedRun(newExposeEvent(0, "id", int64(1))), "greatest-id fail"},
		{AnonymousElection().Checks, newFinishedRun(), "elected fail"},
		{AnonymousElection().Checks, newTruncatedRun(), "elected unknown"},
		{one(ElectedInRound(func(n int) int { return n })), newFinishedRun(newExposeEvent(0, "round", int64(3))), "elected-on-time fail"},
		{Agreement().Checks, newFinishedRun(newExposeEvent(0, "value", int64(1))), "agreement fail"},
		{GlobalFunction(global.Sum).Checks, newFinishedRun(append(inputs, newExposeEvent(0, global.Result, []int64{0, 3}))...), "global-result fail n1 halted"},
		{RepeatedFunction(global.Sum).Checks, newFinishedRun(inputs...), "global-result fail every node halted"},
		{one(FairPositions()), newFinishedRun(newExposeEvent(0, global.Position, []int64{0, 0})), "fair-positions fail"},
		{MessageOrdering().Checks, newFinishedRun(sendA), "delivered-once fail"},
		{MessageOrdering().Checks, newTruncatedRun(sendA), "delivered-once unknown"},
		{one(InFIFOOrder()), overtaken, "fifo fail"},
		{one(InCausalOrder()), overtaken, "causal fail"},
		{one(InSynchronousOrder()), overtaken, "synchronous fail"},
		{Snapshots(payment{}).Checks, badCut, "consistent-cut fail"},
		{Snapshots(payment{}).Checks, badCut, "channel-states fail"},
		{Snapshots(payment{}).Checks, badCut, "money-conserved fail"},

		{newSetWorkload().Checks, newRunFromScript("0 add 1; 0 read []"), "set fail"},
		{newSetWorkload().Checks, newRunFromScript("0 pop 1"), "set unknown the history does not fit"},
		{newSetWorkload().Checks, Run{History: synthetic.ParseScript("0 add 1; 0 read []")}, "set unknown the run did not finish"},
		{Views().Checks, newFinishedRun(newExposeEvent(0, "view", "a"), newExposeEvent(1, "view", "b")), "views-agree fail"},
		{Views().Checks, newTruncatedRun(newExposeEvent(0, "view", "a"), newExposeEvent(1, "view", "b")), "views-agree unknown the run did not finish"},
		{Membership().Checks, newRunFromScript("0 survey nil"), "views pass"},
		{Membership().Checks, newFinishedRun(newExposeEvent(0, ViewVar, []int64{1, 1})), "views unknown at the end, n1 has given no view"},
		{Membership().Checks, newFinishedRun(newExposeEvent(0, ViewVar, []int64{1, 1}), newExposeEvent(1, ViewVar, []int64{Absent, Absent})), "views unknown at the end, n0 takes n1"},
		{Membership().Checks, newFinishedRun(newExposeEvent(0, ViewVar, []int64{1, 1}), newExposeEvent(1, ViewVar, []int64{1, 1})), "views unknown no survey"},
		{Sorting().Checks, newRunFromScript("0 sort 1"), "sorted unknown"},
		{Jobs().Checks, newFinishedRun(newExposeEvent(0, Owner, true), newExposeEvent(1, Owner, false), newExposeEvent(1, Running, int64(1))), "owner-first pass"},
		{Jobs().Checks, newFinishedRun(newExposeEvent(0, Owner, true), newExposeEvent(1, Running, int64(1))), "owner-first unknown n1 ran a job and never exposed"},
		{Jobs().Checks, newFinishedRun(), "jobs-ran unknown"},
		{Sorting().Checks, newFinishedRun(), "sorted unknown no job"},
		{one(InFIFOOrder()), newFinishedRun(sendA, getA), "fifo unknown no channel"},
		{one(InCausalOrder()), newFinishedRun(sendA, getA), "causal unknown no node"},
		{one(InSynchronousOrder()), newFinishedRun(sendA, getA), "synchronous unknown fewer"},
		{one(InFIFOOrder()), newFinishedRun(sendA, sendB, getA, getB), "fifo pass"},
		{one(CausallyFair()), newFinishedRun(newExposeEvent(0, "requesting", true), newExposeEvent(0, "critical", true), newExposeEvent(1, "critical", true)), "causal-fairness unknown n1 entered"},
		{Election().Checks, newFinishedRun(newExposeEvent(0, "id", int64(1)), newExposeEvent(0, "leader", true), newExposeEvent(1, "halted", true)), "greatest-id unknown n1 did not expose"},
		{Agreement().Checks, newFinishedRun(newExposeEvent(0, "value", int64(1)), newExposeEvent(0, "vector", []int64{1, 2}), newExposeEvent(1, "vector", []int64{1, 2})), "agreement unknown n1 decided"},
		{Snapshots(payment{}).Checks, newFinishedRun(append(savedByBoth, newExposeEvent(0, "recorded", int64(1)), newExposeEvent(1, "recorded", int64(1)))...), "channel-states unknown no message"},
		{Snapshots(payment{}).Checks, newFinishedRun(append(savedByBoth, sendA, getA, newExposeEvent(0, "recorded", int64(1)))...), "channel-states unknown n1 never exposed"},
		{Membership().Checks, Run{History: synthetic.ParseScript("0 survey nil"), Trace: allAbsent}, "views unknown every node had left"},
		{Jobs().Checks, Run{History: history.History{{Type: history.OK, Key: "3"}}, Trace: trace.Trace{newExposeEvent(0, Completed, int64(3))}}, "jobs-ran pass"},
		{Jobs().Checks, newFinishedRun(newExposeEvent(0, Owner, true), newExposeEvent(0, Running, int64(0))), "owner-first unknown no node"},
		{one(Always("tidy", checkCleanedUp)), newFinishedRun(newExposeEvent(0, Running, int64(0)), newExposeEvent(0, Scratch, int64(0))), "tidy pass"},
		{one(Always("tidy", checkCleanedUp)), newFinishedRun(newExposeEvent(0, Running, int64(1)), newExposeEvent(0, Scratch, int64(5))), "tidy pass"},

		{positive, newFinishedRun(x(0, 0), x(0, 1), x(0, 0)), "positive pass"},
		{positive, newFinishedRun(x(0, 0)), "positive unknown it never happened"},
		{one(Always("any", func(State) error { return nil })), newFinishedRun(), "any unknown no node exposed"},
		{one(Invariant("i", "never(n0.x > 0)")), newFinishedRun(x(0, 0)), "i pass"},
		{one(Invariant("i", "never(n0.x > 0)")), newTruncatedRun(x(0, 1)), "i fail"},
		{one(Invariant("i", "possibly(n0.x > 0)")), newFinishedRun(x(0, 0)), "i fail"},
		{one(Invariant("i", "possibly(n0.x > 0)")), newTruncatedRun(x(0, 0)), "i unknown possibly(n0.x > 0) is false so far"},
		{one(Invariant("i", "never(n0.y > 0)")), newFinishedRun(x(0, 0)), "misstated"},
		{one(Invariant("i", "never(n0.y > 0)")), newTruncatedRun(x(0, 0)), "i unknown"},
		{monitored, newFinishedRun(x(0, 1), x(1, 1), says(true)), "offline-answer pass"},
		{monitored, newFinishedRun(x(0, 1), x(1, 1), says(true, 1, 1)), "offline-answer pass"},
		{monitored, newFinishedRun(x(0, 1), x(1, 1), says(true, 1, 0)), "is first true after [1 0] events"},
		{monitored, newFinishedRun(x(0, 1), x(1, 1), says(false)), "offline-answer fail"},
		{monitored, newFinishedRun(x(0, 1), x(1, 1)), "offline-answer unknown no monitor"},
		{monitored, newFinishedRun(says(false)), "offline-answer unknown"},
	} {
		if got := formatCheckResults(t.Context(), c.checks, c.run); !strings.Contains(got, c.want) || strings.Contains(got, "misstated") != (c.want == "misstated") {
			t.Errorf("got %swant %s", got, c.want)
		}
	}

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	checks := append(slices.Clone(monitored), Invariant("i", "never(n0.x > 0)"))
	if got := formatCheckResults(cancelled, checks, newFinishedRun(x(0, 1), x(1, 1), says(false))); strings.Count(got, " unknown ") != len(checks) {
		t.Errorf("with no time: %s", got)
	}
}
