package sequential_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/checkers/sequential"
	"example.com/squall/history"
	"example.com/squall/internal/testutil/synthetic"
)

// isConsistentByBruteForce tries every order.
func isConsistentByBruteForce(h history.History, left []history.Operation, memory map[history.Value]history.Value) bool {
	isOK := func(o history.Operation) bool { return h.Outcome(o) == history.OK }
	if !slices.ContainsFunc(left, isOK) {
		return true
	}
	for i, o := range left {
		call := h[o.Call]
		if h.Outcome(o) == history.Fail || call.F == "read" && !isOK(o) ||
			slices.ContainsFunc(left[:i], func(e history.Operation) bool { return isOK(e) && h[e.Call].Process == call.Process }) {
			continue
		}
		now, ok := memory[call.Key]
		if !ok {
			now = history.Null
		}
		needs, leaves := now, call.Value
		switch call.F {
		case "read":
			needs, leaves = h.Result(o), now
		case "cas":
			needs, leaves, _ = call.Value.Split()
		}
		after := maps.Clone(memory)
		after[call.Key] = leaves
		if needs == now && isConsistentByBruteForce(h, slices.Delete(slices.Clone(left), i, i+1), after) {
			return true
		}
	}
	return false
}

func TestAgreesWithBruteForce(t *testing.T) {
	const histories = 10_000
	invalid := 0
	for seed := range uint64(histories) {
		random := rand.New(rand.NewPCG(seed, 0))
		h := synthetic.HistoryOptions{
			Model: "cas-register", Clients: 1 + random.IntN(3), Operations: 4 + random.IntN(8), HasLateEffects: true,
			Keys: random.IntN(3), Values: random.IntN(2) * 3, CrashProbability: 0.15 * float64(random.IntN(2)),
		}.GenerateHistory(seed)
		for range 3 {
			synthetic.MutateHistory(h, random)
		}
		operations, _ := h.Operations()
		want := isConsistentByBruteForce(h, operations, map[history.Value]history.Value{})
		result, err := sequential.Check(t.Context(), h, history.Null, checkers.Budget{})
		if !want {
			invalid++
		}
		isObserved := slices.ContainsFunc(h, func(e history.Event) bool { return e.Type == history.OK && e.F != "write" })
		if err != nil || (result.Verdict == checkers.Fail) == want || (result.Verdict == checkers.Unknown) == isObserved {
			t.Fatalf("seed %d: got %v, %v; consistent is %v\n%v", seed, result, err, want, h)
		}
	}
	if invalid < histories/4 || invalid > histories*3/4 {
		t.Errorf("%d of %d were invalid, which tests one side too little", invalid, histories)
	}
}

// generateNonLinearizableHistory returns a consistent history that is not linearizable: its processes run at different speeds.
func generateNonLinearizableHistory(shape synthetic.HistoryOptions) history.History {
	h := shape.GenerateHistory(1)
	for i := range h {
		h[i].Time += time.Duration(h[i].Process%shape.Clients) * 40 * time.Millisecond
	}
	slices.SortStableFunc(h, func(a, b history.Event) int { return int(a.Time - b.Time) })
	return h
}

func newOperationEvents(process int, f string, key, value history.Value) []history.Event {
	return []history.Event{
		{Process: process, F: f, Key: key, Value: value}, {Process: process, Type: history.OK, F: f, Key: key, Value: value},
	}
}

func TestLongHistories(t *testing.T) {
	for _, keys := range []int{1, 5} {
		h := generateNonLinearizableHistory(synthetic.HistoryOptions{Model: "cas-register", Clients: 10, Operations: 10_000, Keys: keys, CrashProbability: 0.002})
		if result, err := sequential.Check(t.Context(), h, history.Null, checkers.Budget{}); err != nil || result.Verdict != checkers.Pass {
			t.Fatalf("%d keys: got %v, %v", keys, result, err)
		}
		// Each key alone is consistent, but both writes cannot come after both reads.
		h = slices.Concat(h, newOperationEvents(-1, "write", "0", `"a"`), newOperationEvents(-1, "write", "0", `"b"`), newOperationEvents(-1, "read", "1", `"c"`),
			newOperationEvents(-2, "write", "1", `"c"`), newOperationEvents(-2, "write", "1", `"d"`), newOperationEvents(-2, "read", "0", `"a"`))
		result, err := sequential.Check(t.Context(), h, history.Null, checkers.Budget{})
		if err != nil || result.Verdict != checkers.Fail || strings.Count(result.Explanation, "\n") != 6 {
			t.Fatalf("%d keys: got %v, %v; want the six operations", keys, result, err)
		}
	}
}

func TestUncheckableHistories(t *testing.T) {
	long := generateNonLinearizableHistory(synthetic.HistoryOptions{Model: "cas-register", Clients: 10, Operations: 500, Keys: 2})
	for want, h := range map[string]history.History{
		"unknown no operation succeeded":         synthetic.ParseScript("0 invoke write 1"),
		"line 1: unknown cas-register operation": synthetic.ParseScript("0 push 1"),
		"line 1: process 0":                      synthetic.ParseScript("0 ok read 1"),
		"unknown the time budget of 1ns ran out": long,
	} {
		if got := synthetic.FormatResult(sequential.Check(t.Context(), h, history.Null, checkers.Budget{Time: time.Nanosecond})); !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
