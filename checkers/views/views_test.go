package views_test

import (
	"testing"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/checkers/views"
	"example.com/squall/node"
	"example.com/squall/topology"
	"example.com/squall/trace"
)

func TestCheck(t *testing.T) {
	set := func(id topology.ID, name string, value any) trace.Event {
		return trace.Event{Node: id, Layer: trace.Algorithm, Vars: []trace.Var{{Name: name, Value: value}}}
	}
	sees := func(id topology.ID, view string) trace.Event { return set(id, views.View, view) }
	at := func(when time.Duration, e trace.Event) trace.Event { e.Time = when; return e }
	for name, c := range map[string]struct {
		trace  trace.Trace
		faulty map[topology.ID]bool
		want   checkers.Verdict
	}{
		"agree at last":       {trace: trace.Trace{sees(0, "a"), sees(1, "a b"), sees(0, "a b")}, want: checkers.Pass},
		"split at last":       {trace: trace.Trace{sees(0, "a b"), sees(1, "a b"), sees(0, "a")}, want: checkers.Fail},
		"still changing":      {trace: trace.Trace{sees(0, "a b"), sees(1, "a b"), at(2, sees(1, "b"))}, want: checkers.Unknown},
		"split, and changing": {trace: trace.Trace{sees(0, "a"), sees(1, "b c"), at(2, sees(1, "b"))}, want: checkers.Fail},
		"split for half":      {trace: trace.Trace{sees(0, "a b"), sees(1, "a b"), at(1, sees(1, "b"))}, want: checkers.Fail},
		"one is empty":        {trace: trace.Trace{sees(0, ""), sees(1, "a b")}, want: checkers.Fail},
		"all are dead":        {faulty: map[topology.ID]bool{0: true, 1: true}, want: checkers.Unknown},
		"one is silent":       {trace: trace.Trace{sees(0, "a b")}, want: checkers.Unknown},
		"lost in a crash":     {trace: trace.Trace{sees(0, "a b"), sees(1, "a b"), set(1, node.Crashed, true)}, want: checkers.Unknown},
		"empty":               {trace: trace.Trace{sees(0, ""), sees(1, "")}, want: checkers.Unknown},
		"the dead ignored":    {trace: trace.Trace{sees(0, "a"), sees(1, "a b")}, faulty: map[topology.ID]bool{1: true}, want: checkers.Pass},
	} {
		if got := views.Check(c.trace, 2, c.faulty, 0, 2); got.Verdict != c.want {
			t.Errorf("%s: %+v, want %v", name, got, c.want)
		}
	}
}
