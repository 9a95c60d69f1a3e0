package cli

import (
	"strings"
	"testing"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/checkers/linearizability"
	"example.com/squall/history"
)

func TestSequentialNamesTheBudgetThatWasGiven(t *testing.T) {
	// The read lags, so this is not linearizable, and the writes make the search long enough to look at the clock.
	text := strings.Repeat("0 :invoke :write 1\n0 :ok :write 1\n", 200) + "1 :invoke :read nil\n1 :ok :read nil\n"
	file, err := history.Read(strings.NewReader(text), history.Log)
	if err != nil {
		t.Fatal(err)
	}
	result, _, err := newSequentialCheck(linearizability.CASRegister, "")(t.Context(), file.History, checkers.Budget{Time: time.Nanosecond})
	if err != nil || !strings.HasPrefix(result.Explanation, "the time budget of 1ns ran out") {
		t.Error(result, err)
	}
}
