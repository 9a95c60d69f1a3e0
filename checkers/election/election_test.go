package election

import (
	"strings"
	"testing"

	"example.com/squall/checkers"
	"example.com/squall/node"
	"example.com/squall/trace"
)

func newVariableEvent(id node.ID, name string, value any) trace.Event {
	return trace.Event{Node: id, Kind: trace.Internal, Layer: trace.Algorithm, Vars: []trace.Var{{Name: name, Value: value}}}
}

func TestCheckUniqueLeader(t *testing.T) {
	term := func(id node.ID, n int64) trace.Event { return newVariableEvent(id, Term, n) }
	for name, c := range map[string]struct {
		trace trace.Trace
		want  checkers.Verdict
	}{
		"nobody":              {trace.Trace{newVariableEvent(0, Leader, false)}, checkers.Unknown},
		"one, twice":          {trace.Trace{newVariableEvent(0, Leader, true), newVariableEvent(0, Leader, false), newVariableEvent(0, Leader, true)}, checkers.Pass},
		"one after the other": {trace.Trace{newVariableEvent(0, Leader, true), newVariableEvent(0, Leader, false), newVariableEvent(1, Leader, true)}, checkers.Fail},
		"and a traitor":       {trace.Trace{newVariableEvent(0, Leader, true), newVariableEvent(2, Leader, true)}, checkers.Pass},
		"twice in a term":     {trace.Trace{term(0, 1), newVariableEvent(0, Leader, true), newVariableEvent(0, Leader, true)}, checkers.Pass},
		"in two terms":        {trace.Trace{term(0, 1), newVariableEvent(0, Leader, true), term(1, 2), newVariableEvent(1, Leader, true)}, checkers.Pass},
		"into the same term":  {trace.Trace{term(0, 1), newVariableEvent(0, Leader, true), term(1, 2), newVariableEvent(1, Leader, true), term(0, 2)}, checkers.Fail},
		"after a crash":       {trace.Trace{term(0, 1), newVariableEvent(0, Leader, true), newVariableEvent(0, node.Crashed, true), term(1, 2), newVariableEvent(1, Leader, true), term(0, 2)}, checkers.Pass},
	} {
		if got := CheckUniqueLeader(c.trace, map[node.ID]bool{2: true}); got.Verdict != c.want || strings.Contains(got.Explanation, "term 0") {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestCheckGreatestID(t *testing.T) {
	ids := trace.Trace{newVariableEvent(0, ID, int64(-3)), newVariableEvent(1, ID, int64(-8))}
	for want, got := range map[checkers.Verdict][]checkers.Result{
		checkers.Pass:    {CheckGreatestID(append(ids, newVariableEvent(0, Leader, true)), nil, true)},
		checkers.Fail:    {CheckGreatestID(append(ids, newVariableEvent(1, Leader, true)), nil, false), CheckGreatestID(ids, nil, true)},
		checkers.Unknown: {CheckGreatestID(ids, nil, false), CheckGreatestID(trace.Trace{newVariableEvent(0, Leader, true)}, nil, true)},
	} {
		for _, result := range got {
			if result.Verdict != want {
				t.Errorf("got %+v, want %v", result, want)
			}
		}
	}
}

func TestElectedAndInRound(t *testing.T) {
	nobody, third := trace.Trace{newVariableEvent(0, Leader, false)}, trace.Trace{newVariableEvent(1, Leader, true), newVariableEvent(1, Round, int64(3))}
	for want, got := range map[checkers.Verdict][]checkers.Result{
		checkers.Pass:    {CheckElected(third, nil, true), CheckElectionRound(third, nil, 3)},
		checkers.Fail:    {CheckElected(nobody, nil, true), CheckElected(third, map[node.ID]bool{1: true}, true), CheckElectionRound(third, nil, 2), CheckElectionRound(third, nil, 4)},
		checkers.Unknown: {CheckElected(nobody, nil, false), CheckElectionRound(nobody, nil, 3)},
	} {
		for _, result := range got {
			if result.Verdict != want {
				t.Errorf("got %+v, want %v", result, want)
			}
		}
	}
}
