package txn_test

import (
	"cmp"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"example.com/squall/checkers"
	"example.com/squall/checkers/txn"
	"example.com/squall/history"
)

const mixedKeyCount = 12

// A machine tries every way in which a database of registers can start and commit the transactions.
// It remembers its states, and so reaches histories that are too long for a trial of every order.
type machine struct {
	attempts []*testTransaction
	level    txn.Level
	tried    map[machineState]bool
}

type machineState struct {
	started, committed uint32
	values             [mixedKeyCount]int8
}

func (m machine) canComplete(s machineState) bool {
	if m.tried[s] {
		return false
	}
	m.tried[s] = true
	finished := true
	for i, a := range m.attempts {
		next, bit := s, uint32(1)<<i
		if s.committed&bit != 0 {
			continue
		}
		finished = finished && a.outcome != history.OK
		if s.started&bit != 0 {
			next.committed |= bit
			for _, step := range a.steps {
				if step.write {
					next.values[step.key] = int8(step.value)
				}
			}
		} else if next.started |= bit; !m.canStart(s, a) {
			continue
		}
		if m.canComplete(next) {
			return true
		}
	}
	return finished
}

func (m machine) canStart(s machineState, a *testTransaction) bool {
	for _, step := range a.steps {
		if step.write {
			s.values[step.key] = int8(step.value)
		} else if a.outcome == history.OK && int(s.values[step.key]) != getLastValue(step.read) {
			return false
		}
	}
	for i, b := range m.attempts {
		conflicts := func(step microOp) bool { return step.write && listWrittenValues(b.steps, step.key) != nil }
		switch {
		case s.committed>>i&1 == 1:
		case m.level == txn.StrictSerializable && b.outcome == history.OK && b.end < a.call,
			s.started>>i&1 == 1 && (m.level > txn.SnapshotIsolation || slices.ContainsFunc(a.steps, conflicts)):
			return false
		}
	}
	return true
}

// generateMixedDatabase is a puzzle with more in it: up to three writes of a key, updates, transactions that
// both read and write, unknown outcomes, and a few that end before others begin.
func generateMixedDatabase(random *rand.Rand) *database {
	d, half := &database{model: txn.RWRegister}, 4+random.IntN(3)
	for range 2 * half {
		d.attempts = append(d.attempts, &testTransaction{outcome: history.OK})
	}
	for key := range 3 + random.IntN(half) {
		writers, readers := d.attempts[:half+random.IntN(2)], d.attempts[half-2*random.IntN(2):]
		writing, reading := random.Perm(len(writers)), random.Perm(len(readers))
		for i := range 2 + random.IntN(3)/2 {
			w, r := writers[writing[i]], readers[reading[i]]
			if i > 0 && random.IntN(8) == 0 {
				w.steps = append(w.steps, microOp{key: key, read: []int{i}})
			}
			w.steps = append(w.steps, microOp{write: true, key: key, value: i + 1})
			if !slices.ContainsFunc(writing[:3], func(j int) bool { return writers[j] == r }) {
				r.steps = append(r.steps, microOp{key: key, read: []int{i + 1}})
			}
		}
	}
	var open []int
	end := func() {
		a := d.attempts[open[0]]
		a.end = len(d.history)
		if random.IntN(10) == 0 {
			a.outcome = history.Info
		}
		d.recordEvent(open[0], a.outcome, a)
		open = open[1:]
	}
	for _, client := range random.Perm(2 * half) {
		d.attempts[client].call = len(d.history)
		d.recordEvent(client, history.Invoke, d.attempts[client])
		open = slices.Insert(open, random.IntN(len(open)+1), client)
		if len(open) > half && random.IntN(3) == 0 {
			end()
		}
	}
	for len(open) > 0 {
		end()
	}
	return d
}

func TestMixedHistoriesAgainstBruteForce(t *testing.T) {
	histories, err := strconv.Atoi(cmp.Or(os.Getenv("SQUALL_TXN_HISTORIES"), "6000"))
	if err != nil {
		t.Fatal(err)
	}
	var passed, unorderable [txn.StrictSerializable + 1]int
	for seed := range uint64(histories / 20) {
		d := generateMixedDatabase(rand.New(rand.NewPCG(seed, 6)))
		for level := txn.SnapshotIsolation; level <= txn.StrictSerializable; level++ {
			valid := machine{d.attempts, level, map[machineState]bool{}}.canComplete(machineState{})
			report, err := txn.Check(t.Context(), d.history, txn.RWRegister, level, checkers.Budget{})
			if err != nil || valid == (report.Verdict == checkers.Fail) {
				t.Fatalf("seed %d, %v: valid is %v, but got %v %v\n%s", seed, level, valid, report.Result, err, formatHistory(d.history))
			}
			if report.Verdict == checkers.Pass {
				passed[level]++
			} else if !valid && report.Anomalies[0].Name == "unorderable-writes" {
				unorderable[level]++
			}
		}
	}
	t.Logf("passed %v, unorderable %v", passed, unorderable)
	if slices.Contains(passed[txn.SnapshotIsolation:], 0) || slices.Contains(unorderable[txn.SnapshotIsolation:], 0) {
		t.Error("one side is not tested")
	}
}
