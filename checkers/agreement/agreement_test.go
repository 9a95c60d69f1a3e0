package agreement

import (
	"testing"

	"example.com/squall/checkers"
	"example.com/squall/node"
	"example.com/squall/trace"
)

func TestCheck(t *testing.T) {
	for name, c := range map[string]struct {
		vectors [][]int64 // of n0 and n1, whose values are 1 and 2, and of the traitor n2
		over    bool
		want    checkers.Verdict
	}{
		"agreed":                  {[][]int64{{1, 2, 9}, {1, 2, 9}, {7, 7, 7}}, true, checkers.Pass},
		"split on the traitor":    {[][]int64{{1, 2, 9}, {1, 2, 8}, nil}, true, checkers.Fail},
		"agreed on a wrong value": {[][]int64{{1, 5, 9}, {1, 5, 9}, nil}, true, checkers.Fail},
		"too short":               {[][]int64{{1}, {1}, nil}, true, checkers.Fail},
		"one never decides":       {[][]int64{{1, 2, 9}, nil, nil}, true, checkers.Fail},
		"one has yet to":          {[][]int64{{1, 2, 9}, nil, nil}, false, checkers.Pass},
		"only the traitor has":    {[][]int64{nil, nil, {1, 2, 3}}, false, checkers.Unknown},
	} {
		var events trace.Trace
		for i, vector := range c.vectors {
			vars := []trace.Var{{Name: Value, Value: int64(i + 1)}}
			if vector != nil {
				vars = append(vars, trace.Var{Name: Vector, Value: vector})
			}
			events = append(events, trace.Event{Node: node.ID(i), Kind: trace.Internal, Layer: trace.Algorithm, Vars: vars})
		}
		if got := Check(events, map[node.ID]bool{2: true}, c.over); got.Verdict != c.want {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestVectorWithoutValuesIsUnknown(t *testing.T) {
	events := trace.Trace{{Kind: trace.Internal, Layer: trace.Algorithm, Vars: []trace.Var{{Name: Vector, Value: []int64{1}}}}}
	if got := Check(events, nil, true); got.Verdict != checkers.Unknown {
		t.Error(got)
	}
}
