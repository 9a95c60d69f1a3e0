package maelstrom

import (
	"strings"
	"testing"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/history"
	"example.com/squall/internal/load"
	"example.com/squall/node"
	"example.com/squall/trace"
	"example.com/squall/workloads"
)

func TestAStalledMachineFailsNoNode(t *testing.T) {
	op := func(f string, from, to time.Duration, argument history.Value, outcome history.Type, result history.Value) history.History {
		return history.History{
			{Type: history.Invoke, F: f, Time: from * time.Second, Value: argument},
			{Type: outcome, F: f, Time: to * time.Second, Value: result},
		}
	}
	then := func(h, more history.History) history.History { return append(h[:2:2], more...) }
	added, echoed := op("add", 0, 1, "1", history.OK, "1"), op("echo", 0, 1, "1", history.OK, "1")
	late := op("echo", 12, 17, "2", history.Info, failure{name: timedOut}.toValue())
	for name, c := range map[string]struct {
		options        Options
		history        history.History
		quiet, stalled checkers.Verdict
	}{
		"lost":                   {Options{Workload: "g-set"}, then(added, op(finalRead, 20, 21, "null", history.OK, "[]")), checkers.Fail, checkers.Unknown},
		"invented":               {Options{Workload: "g-set"}, then(added, op(finalRead, 20, 21, "null", history.OK, "[7]")), checkers.Fail, checkers.Fail},
		"lost later":             {Options{Workload: "g-set"}, then(added, op(finalRead, 26, 27, "null", history.OK, "[]")), checkers.Fail, checkers.Fail},
		"short sum":              {Options{Workload: "g-counter"}, then(added, op(finalRead, 20, 21, "null", history.OK, "0")), checkers.Fail, checkers.Unknown},
		"late echo":              {Options{Workload: "echo"}, then(echoed, late), checkers.Fail, checkers.Unknown},
		"open echo":              {Options{Workload: "echo"}, then(echoed, late[:1]), checkers.Unknown, checkers.Unknown},
		"echo cut off":           {Options{Workload: "echo", Outages: true}, then(echoed, late), checkers.Pass, checkers.Pass},
		"lost, with an open add": {Options{Workload: "g-set"}, append(then(added, op(finalRead, 26, 27, "null", history.OK, "[]")), added[0]), checkers.Fail, checkers.Fail},
		"wrong echo":             {Options{Workload: "echo"}, then(op("echo", 0, 1, "1", history.OK, "3"), late), checkers.Fail, checkers.Fail},
		"unavailable":            {Options{Workload: "echo", Outages: true, Availability: 1}, then(echoed, late), checkers.Fail, checkers.Unknown},
		"refused": {Options{Workload: "echo", Outages: true, Availability: 1},
			then(echoed, op("echo", 12, 17, "2", history.Fail, failure{name: "abort"}.toValue())), checkers.Fail, checkers.Unknown},
	} {
		test, err := New(c.options)
		if err != nil {
			t.Fatal(err)
		}
		run := &workloads.Run{History: c.history, Finished: true}
		for _, want := range []checkers.Verdict{c.quiet, c.stalled} {
			var results []checkers.Result
			for _, check := range test.buildChecks() {
				results = append(results, check.Judge(t.Context(), run))
			}
			if got := checkers.Worst(results); got.Verdict != want {
				t.Errorf("%s, with the stalls %v: want %v, got %v", name, run.Stalls, want, got)
			}
			run.Stalls = load.Stalls{{From: 11 * time.Second, To: 13 * time.Second}, {From: 14 * time.Second, To: 16 * time.Second}}
		}
	}
}

func TestLateRestartFailsNoNode(t *testing.T) {
	test, err := New(Options{Workload: "g-set"})
	if err != nil {
		t.Fatal(err)
	}
	h := history.History{
		{Type: history.Invoke, F: "add", Value: "1"}, {Type: history.OK, F: "add", Value: "1"},
		{Type: history.Invoke, F: finalRead, Time: 20 * time.Second}, {Type: history.OK, F: finalRead, Time: 20 * time.Second, Value: "[]"},
	}
	for restartTime, expected := range map[time.Duration]checkers.Verdict{11 * time.Second: checkers.Fail, 18 * time.Second: checkers.Unknown} {
		restart := trace.Event{Time: restartTime, Vars: []trace.Var{{Name: node.Crashed, Value: false}}}
		if j := test.checkRun(t.Context(), &workloads.Run{History: h, Trace: trace.Trace{restart}}); j.Verdict != expected {
			t.Errorf("restart at %v: %v, expected %v", restartTime, j.Result, expected)
		}
	}
}

func TestSilenceSuggestsAFlush(t *testing.T) {
	h := history.History{{Type: history.Invoke, F: read}, {Type: history.Fail, F: read, Value: failure{name: timedOut}.toValue()}}
	if got := computeStats(h).checkEachSucceeded(); !strings.Contains(got.Explanation, "flush") {
		t.Error(got)
	}
}
