package checkers_test

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/history"
	"example.com/squall/internal/testutil/synthetic"
)

func ExampleWorst() {
	worst := checkers.Worst([]checkers.Result{
		checkers.Passed("progress"),
		checkers.Failed("unique-leader", "n0 and n1 both led in term %d", 3),
		checkers.Undecided("linearizable", "the time budget ran out"),
	})
	fmt.Println(worst.Verdict, worst.Name)
	fmt.Println(checkers.Worst(nil).Verdict)
	// Output:
	// fail unique-leader
	// unknown
}

func TestEachKeyNeedsAWellFormedHistoryWithOperations(t *testing.T) {
	pass := func([]history.Operation) (checkers.Result, error) { return checkers.Passed("each"), nil }
	if got := synthetic.FormatResult(checkers.CheckEachKey("each", nil, pass)); got != "unknown the history has no operations" {
		t.Error(got)
	}
	if got, err := checkers.CheckEachKey("each", history.History{{Type: history.OK}}, pass); err == nil {
		t.Error(got)
	}
}

func TestBudgetTracker(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for want, got := range map[string]error{
		"<nil>":                             checkers.Budget{Memory: 1e6}.StartTracker(t.Context()).CheckLimits(1e6),
		"the memory budget of 1 MB ran out": checkers.Budget{Memory: 1e6}.StartTracker(t.Context()).CheckLimits(1e6 + 1),
		"the time budget of 1h0m0s ran out": checkers.Budget{Time: time.Hour, Elapsed: time.Hour}.StartTracker(t.Context()).CheckLimits(0),
		"the check was interrupted":         checkers.Budget{}.StartTracker(cancelled).CheckLimits(0),
	} {
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestBudgetTrackerStopsSearchBeforeMemoryLimit(t *testing.T) {
	err := checkers.Budget{Memory: math.MaxInt64}.StartTracker(t.Context()).CheckLimits(math.MaxInt64 - 1)
	if err == nil || !strings.HasPrefix(err.Error(), "the search needs more than half of") {
		t.Error(err)
	}
}
