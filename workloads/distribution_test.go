package workloads

import (
	"math"
	"strings"
	"testing"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/history"
	"example.com/squall/node"
	"example.com/squall/trace"
)

func newVariableEventAt(ms time.Duration, name string, value any) trace.Event {
	return trace.Event{Time: ms * time.Millisecond, Layer: trace.Algorithm, Vars: []trace.Var{{Name: name, Value: value}}}
}

func TestJobAndSortChecksCanFail(t *testing.T) {
	sorted := func(output history.Value) history.History {
		return history.History{{F: Sort, Value: "[2,1,2]"}, {Type: history.OK, F: Sort, Value: output}}
	}
	for _, c := range []struct {
		workload Workload
		run      Run
		want     string
	}{
		{Jobs(), Run{History: history.History{{Type: history.OK, Key: "3"}}}, "no workstation completed it"},
		{Jobs(), Run{Trace: trace.Trace{newVariableEventAt(0, Owner, true), newVariableEventAt(1, Running, int64(3))}}, "while its owner was at it"},
		{Jobs(), Run{Trace: trace.Trace{newVariableEventAt(0, Running, int64(3)), newVariableEventAt(0, Scratch, int64(5)), newVariableEventAt(1, Running, int64(0))}}, "holds 5 bytes"},
		{Sorting(), Run{History: sorted("[1,2]")}, "got [1,2]"},
		{Sorting(), Run{History: sorted("[2,1,2]")}, "got [2,1,2]"},
		{Sorting(), Run{History: append(sorted("[1,2,2]"), history.Event{F: surplusOutputFunction, Value: "[1,2,2]"})}, "answers no open job"},
	} {
		var results []checkers.Result
		for _, check := range c.workload.Checks {
			c.run.Nodes = 1
			results = append(results, check.Judge(t.Context(), &c.run))
		}
		if worst := checkers.Worst(results); worst.Verdict != checkers.Fail || !strings.Contains(worst.Explanation, c.want) {
			t.Errorf("got %v, want %q", worst, c.want)
		}
	}
}

func TestFalseViews(t *testing.T) {
	for want, views := range map[string][][]int64{
		"": {{4, Absent}, {Absent, Absent}},
		"n0 takes n1 to be present with the service mask 0, and it is absent":                          {{4, 0}, {Absent, Absent}},
		"n1 takes n0 to be present with the service mask 6, and it is present with the service mask 4": {{4, 0}, {6, 0}},
	} {
		if got := findIncorrectView(views); got != want {
			t.Errorf("%v: %q", views, got)
		}
	}
}

// A job of 10ms is called 5ms late, runs 4ms until a crash, and then 10ms, the last 3 of them in the owner's way.
func TestJobMetrics(t *testing.T) {
	run := &Run{
		Nodes:   1,
		History: history.History{{Value: "[10000,5000]"}, {Type: history.OK, Value: "[10000,5000]", Time: 25 * time.Millisecond}},
		Trace: trace.Trace{
			newVariableEventAt(1, Running, int64(1)), newVariableEventAt(5, node.Crashed, true), newVariableEventAt(10, Running, int64(1)), newVariableEventAt(17, Owner, true),
			newVariableEventAt(20, Running, int64(0)), newVariableEventAt(21, Owner, false), newVariableEventAt(22, Owner, true),
		},
	}
	want := map[string]float64{"response_seconds": 0.030, "response_ratio": 3, "wasted_work_share": 0.286, "owner_wait_seconds": 0.0015}
	for _, f := range Jobs().Figures {
		if got, applies := f.Of(run); !applies || math.Abs(got-want[f.Name]) > 1e-9 {
			t.Errorf("%s is %v, want %v", f.Name, got, want[f.Name])
		}
	}
}
