package global

import (
	"fmt"
	"strings"
	"testing"

	"example.com/squall/checkers"
	"example.com/squall/node"
	"example.com/squall/trace"
)

// parseTrace reads events such as "0 input 0 5": a node, a variable and its pair.
func parseTrace(text string) (t trace.Trace) {
	for event := range strings.SplitSeq(text, ",") {
		var id, number, value int64
		var name string
		read, _ := fmt.Sscan(event, &id, &name, &number, &value)
		t = append(t, trace.Event{Node: node.ID(id), Layer: trace.Algorithm, Vars: []trace.Var{{Name: name, Value: []int64{number, value}[:read-2]}}})
	}
	return t
}

func TestResults(t *testing.T) {
	const given = "0 input 0 5, 1 input 0 7, "
	for _, c := range []struct {
		events   string
		learners Learners
		over     bool
		want     string
	}{
		{given + "0 result 0 12", SomeNode, true, "pass"},
		{given + "0 result 0 12", EveryNode, false, "pass"},
		{given + "0 result 0 12", EveryNode, true, "fail n1 halted without the result of computation 0"},
		{given + "0 result 0 12, 1 result 0 7", SomeNode, false, "fail n1 got 7 in computation 0, but the inputs [5 7] give 12"},
		{given + "0 result 0 7, 0 result 0 12", SomeNode, false, "fail at 0s, n0 changed its result"},
		{given + "0 result 0 12, 0 input 1 1", SomeNode, true, "fail every node halted, and none has the result of computation 1"},
		{given + "0 input 1 1, 0 result 1 1", SomeNode, false, "fail n0 has a result for computation 1, to which n1 gave no input"},
		{given + "0 result 0 12, 0 result 0 12", SomeNode, true, "pass"},
		{given + "1 input 0 8, 0 result 0 12", SomeNode, true, "fail at 0s, n1 changed its input"},
		{given + "0 other 0 0", SomeNode, false, "unknown no node exposed"},
		{given + "0 result 12", SomeNode, true, "unknown n0 exposed \"result\" as something other"},
	} {
		r := CheckResults(parseTrace(c.events), Spec{2, Sum, c.learners}, nil, c.over)
		if got := r.Verdict.String() + " " + r.Explanation; !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.events, got, c.want)
		}
	}
}

func TestFair(t *testing.T) {
	const first = "0 position 0 1, 1 position 0 2"
	for events, want := range map[string]string{
		first + ", 0 position 1 2, 1 position 1 1, 0 position 2 1": "pass",
		first:                              "fail every node halted before",
		first + ", 0 position 1 1":         "fail n0 took position 1 in step 0 and again in step 1",
		first + ", 0 position 1 3":         "fail n0 took position 3 in step 1, which makes more",
		"0 position 0 1, 1 position 0 1":   "fail n0 and n1 both took position 1 in step 0",
		first + ", 0 position 0 2":         "fail at 0s, n0 changed its position",
		"0 something 0 1, 1 something 0 1": "unknown",
	} {
		r := CheckFairPositions(parseTrace(events), 2, true)
		if got := r.Verdict.String() + " " + r.Explanation; !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", events, got, want)
		}
	}
}

func TestFaultyNodesAndUnfinishedRunsNeedNoResult(t *testing.T) {
	if r := CheckResults(parseTrace("0 input 0 5, 1 input 0 7, 0 result 0 12"), Spec{2, Sum, EveryNode}, map[node.ID]bool{1: true}, true); r.Verdict != checkers.Pass {
		t.Error(r)
	}
	if r := CheckFairPositions(parseTrace("0 position 0 1, 1 position 0 2"), 2, false); r.Verdict != checkers.Unknown {
		t.Error(r)
	}
}
