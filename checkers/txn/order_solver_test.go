package txn_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/checkers/txn"
	"example.com/squall/history"
)

// generateBlindWriteDatabase returns transactions that all overlap in time. Each key has two blind writes, and each write one reader.
// The first half only write and the second only read, so no cycle shows before some orders are chosen.
func generateBlindWriteDatabase(random *rand.Rand, transactions, keys int) *database {
	d := &database{model: txn.RWRegister}
	for range transactions {
		d.attempts = append(d.attempts, &testTransaction{})
	}
	half := transactions / 2
	for key := range keys {
		writers, readers := random.Perm(half), random.Perm(half)
		for i := range 2 {
			w, r := d.attempts[writers[i]], d.attempts[half+readers[i]]
			w.steps = append(w.steps, microOp{write: true, key: key, value: i + 1})
			r.steps = append(r.steps, microOp{key: key, read: []int{i + 1}})
		}
	}
	for _, kind := range []history.Type{history.Invoke, history.OK} {
		for client, a := range d.attempts {
			d.recordEvent(client, kind, a)
		}
	}
	return d
}

// hasValidWriteOrder tries every order of a puzzle's writers. A reader needs a moment at which it finds all that it read.
func hasValidWriteOrder(writers, readers []*testTransaction, state []int) bool {
	readers = slices.DeleteFunc(slices.Clone(readers), func(r *testTransaction) bool {
		return !slices.ContainsFunc(r.steps, func(s microOp) bool { return state[s.key] != s.read[0] })
	})
	for i, w := range writers {
		next, overwritesUnread := slices.Clone(state), false
		for _, s := range w.steps {
			next[s.key] = s.value
			overwritesUnread = overwritesUnread || slices.ContainsFunc(readers, func(r *testTransaction) bool {
				return slices.ContainsFunc(r.steps, func(read microOp) bool { return read.key == s.key && read.read[0] == state[s.key] })
			})
		}
		if !overwritesUnread && hasValidWriteOrder(slices.Delete(slices.Clone(writers), i, i+1), readers, next) {
			return true
		}
	}
	return len(readers) == 0
}

func TestOrderSolverAgainstBruteForce(t *testing.T) {
	valid, searched := 0, 0
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 5))
		half := 5 + random.IntN(4)
		keys := half + random.IntN(half/2+1)
		d := generateBlindWriteDatabase(random, 2*half, keys)
		want := hasValidWriteOrder(d.attempts[:half], d.attempts[half:], make([]int, keys))
		for level := txn.SnapshotIsolation; level <= txn.StrictSerializable; level++ {
			report, err := txn.Check(t.Context(), d.history, txn.RWRegister, level, checkers.Budget{})
			if err != nil || report.Verdict == checkers.Unknown || want != (report.Verdict == checkers.Pass) || !want && report.Anomalies[0].ViolatedLevel != txn.SnapshotIsolation {
				t.Fatalf("seed %d, %v: valid is %v, but got %v %v\n%s", seed, level, want, report.Result, err, formatHistory(d.history))
			}
			if strings.Contains(report.Explanation, "every order of the other writes") {
				searched++
				if !strings.Contains(report.Explanation, "this rests on the circles") {
					t.Fatalf("seed %d: the witness does not say what it rests on\n%s", seed, report.Explanation)
				}
			}
		}
		if want {
			valid++
		}
	}
	if valid < 50 || searched < 10 {
		t.Errorf("only %d puzzles were valid, and %d refutations took a search", valid, searched)
	}
}

func TestAnUnfinishedSearchIsUnknown(t *testing.T) {
	h := generateBlindWriteDatabase(rand.New(rand.NewPCG(1, 1)), 200, 100).history
	for want, budget := range map[string]checkers.Budget{"time": {Time: time.Nanosecond}, "memory": {Memory: 1}} {
		report, err := txn.Check(t.Context(), h, txn.RWRegister, txn.Serializable, budget)
		if err != nil || report.Verdict != checkers.Unknown || !strings.Contains(report.Explanation, want) || !strings.Contains(report.Explanation, "order of the writes") {
			t.Errorf("%s: got %v, %v", want, report.Result, err)
		}
	}
}

// Many clients on few keys leave much open. The budget is of memory, which counts the same on every machine.
func TestHighlyConcurrentHistoriesAreDecided(t *testing.T) {
	d := database{Rand: rand.New(rand.NewPCG(1, 2)), model: txn.RWRegister, isolation: atomic, clients: 30, keys: 10, writesPerKey: 256, crashes: 0.02}
	h := d.run(5000).history
	for level := txn.SnapshotIsolation; level <= txn.StrictSerializable; level++ {
		if report, err := txn.Check(t.Context(), h, txn.RWRegister, level, checkers.Budget{Memory: 20e6}); err != nil || report.Result != checkers.Passed(level.String()) {
			t.Errorf("got %v, %v", report.Result, err)
		}
	}
}

// A replica that is far behind makes a write's readers overlap many later writes.
func TestHistoriesWithVeryStaleReadsAreDecided(t *testing.T) {
	d := database{Rand: rand.New(rand.NewPCG(1, 2)), model: txn.RWRegister, isolation: staleReads, lag: 4000, clients: 10, keys: 300, crashes: 0.02}
	h := d.run(8000).history
	for level := txn.SnapshotIsolation; level <= txn.Serializable; level++ {
		if report, err := txn.Check(t.Context(), h, txn.RWRegister, level, checkers.Budget{Memory: 10e6}); err != nil || report.Result != checkers.Passed(level.String()) {
			t.Errorf("got %v, %v", report.Result, err)
		}
	}
}
