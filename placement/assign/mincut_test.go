package assign

import (
	"context"
	"testing"
)

func TestTimedOutMinimumCutReportsNoBound(t *testing.T) {
	m := newModel(&Problem{Exec: [][]float64{{1, 9}, {4, 2}}, Comm: []Link{{0, 1, 5}}})
	if found := solveMinimumCut(t.Context(), m, Options{}); m.computeCost(found.assignment) != 5 || found.bound != 5 {
		t.Errorf("in time: %+v", found)
	}
	ended, end := context.WithCancel(t.Context())
	end()
	if found := solveMinimumCut(ended, m, Options{}); m.computeCost(found.assignment) != 5 || found.bound != 0 {
		t.Errorf("too late: %+v", found)
	}
	if at := []int{0, 1}; m.repartitionPair(ended, at, 0, 1) {
		t.Errorf("the flow went on, and gave %v", at)
	}
}
