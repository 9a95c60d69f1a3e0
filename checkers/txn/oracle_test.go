package txn_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/squall/checkers"
	"example.com/squall/checkers/txn"
	"example.com/squall/history"
)

// An oracle tries every order of every choice of the transactions that may have committed.
// It knows each level by what a database may do under it, and nothing of graphs.
type oracle struct {
	*database
	level txn.Level
}

func (o oracle) hasValidOrder(order, rest []*testTransaction) bool {
	if !slices.ContainsFunc(rest, func(a *testTransaction) bool { return a.outcome == history.OK }) && o.isValidOrder(order) {
		return true
	}
	for i, a := range rest {
		if a.outcome == history.Fail || a.outcome == history.Info && o.level == txn.ReadUncommitted {
			continue
		}
		if o.hasValidOrder(append(order, a), slices.Delete(slices.Clone(rest), i, i+1)) {
			return true
		}
	}
	return false
}

func (o oracle) isValidOrder(order []*testTransaction) bool {
	for at, a := range order {
		if a.outcome != history.OK {
			continue
		}
		if o.level == txn.StrictSerializable && slices.ContainsFunc(order[:at], func(b *testTransaction) bool { return a.end < b.call }) || !o.canExplainTransaction(order, at) {
			return false
		}
	}
	return true
}

func (o oracle) canExplainTransaction(order []*testTransaction, at int) bool {
	a := order[at]
	allReads := func(ok func(i int) bool) bool {
		for i, s := range a.steps {
			if !s.write && !ok(i) {
				return false
			}
		}
		return true
	}
	switch o.level {
	case txn.ReadUncommitted:
		return allReads(func(i int) bool { return o.isDirtyReadAllowed(order, at, i) })
	case txn.ReadCommitted: // each read has its own snapshot, until the transaction writes the key
		return allReads(func(i int) bool {
			for n := at; n >= 0 && (n == at || len(listWrittenValues(a.steps[:i], a.steps[i].key)) == 0); n-- {
				if o.isReadConsistent(order[:n], a, i) {
					return true
				}
			}
			return false
		})
	}
	for n := at; ; n-- {
		if allReads(func(i int) bool { return o.isReadConsistent(order[:n], a, i) }) {
			return true
		}
		if n == 0 || o.level > txn.SnapshotIsolation || slices.ContainsFunc(a.steps, func(s microOp) bool { return s.write && listWrittenValues(order[n-1].steps, s.key) != nil }) {
			return false
		}
	}
}

func listWrittenValues(steps []microOp, key int) (values []int) {
	for _, s := range steps {
		if s.write && s.key == key {
			values = append(values, s.value)
		}
	}
	return values
}

// isReadConsistent reports whether a read returns what these transactions, and then its own, left.
func (o oracle) isReadConsistent(before []*testTransaction, a *testTransaction, i int) bool {
	var state []int
	for _, b := range before {
		state = append(state, listWrittenValues(b.steps, a.steps[i].key)...)
	}
	state = append(state, listWrittenValues(a.steps[:i], a.steps[i].key)...)
	if o.model == txn.RWRegister {
		return getLastValue(state) == getLastValue(a.steps[i].read)
	}
	return slices.Equal(state, a.steps[i].read)
}

// isDirtyReadAllowed lets a read see any writes, if those that are known to have committed are in order.
func (o oracle) isDirtyReadAllowed(order []*testTransaction, at, i int) bool {
	s := order[at].steps[i]
	earlier, later := listWrittenValues(order[at].steps[:i], s.key), listWrittenValues(order[at].steps[i:], s.key)
	writer := func(value int) int {
		return slices.IndexFunc(order, func(b *testTransaction) bool { return slices.Contains(listWrittenValues(b.steps, s.key), value) })
	}
	if o.model == txn.RWRegister {
		value := getLastValue(s.read)
		w := writer(value)
		return value == getLastValue(earlier) || value != 0 && value <= o.written[s.key] && (w < 0 || w < at && earlier == nil || w > at && later == nil)
	}
	latest := 0
	for j, value := range s.read {
		if value > o.written[s.key] || slices.Contains(s.read[:j], value) || slices.Contains(later, value) {
			return false
		}
		if w := writer(value); w >= 0 {
			all := listWrittenValues(order[w].steps, s.key)
			if w < latest || !containsAll(s.read[:j], all[:slices.Index(all, value)]) {
				return false
			}
			latest = w
		}
	}
	return containsAll(s.read, earlier)
}

func containsAll(list, values []int) bool {
	return !slices.ContainsFunc(values, func(v int) bool { return !slices.Contains(list, v) })
}

// SQUALL_TXN_HISTORIES sets the number of histories, for a longer campaign.
func TestAgainstBruteForce(t *testing.T) {
	histories, err := strconv.Atoi(cmp.Or(os.Getenv("SQUALL_TXN_HISTORIES"), "6000"))
	if err != nil {
		t.Fatal(err)
	}
	for _, model := range []txn.Model{txn.ListAppend, txn.RWRegister} {
		var invalid [txn.StrictSerializable + 1]int
		names := map[string]int{}
		for seed := range uint64(histories) {
			random := rand.New(rand.NewPCG(seed, 1))
			d := (&database{Rand: random, model: model, isolation: isolation(random.IntN(int(atomic) + 1)), clients: 1 + random.IntN(4),
				keys: 1 + random.IntN(3), crashes: float64(random.IntN(2)) / 5, lies: float64(random.IntN(3)) / 8}).run(2 + random.IntN(5))
			weakest := txn.Level(-1)
			for level := range txn.StrictSerializable + 1 {
				report, err := txn.Check(t.Context(), d.history, model, level, checkers.Budget{})
				failed, valid := report.Verdict == checkers.Fail, oracle{d, level}.hasValidOrder(nil, d.attempts)
				if failed && weakest < 0 {
					weakest = level
					names[report.Anomalies[0].Name]++
				}
				if err != nil || failed == valid ||
					weakest >= 0 && (!failed || report.Anomalies[0].ViolatedLevel != weakest) || strings.Contains(report.Explanation, "%!") {
					t.Fatalf("%v, seed %d, %v: valid is %v, but got %v %v\n%s", model, seed, level, valid, report.Result, err, formatHistory(d.history))
				}
				if !valid {
					invalid[level]++
				}
			}
		}
		t.Logf("%v: invalid %v, %v", model, invalid, names)
		for _, name := range []string{"G0", "G1a", "G1b", "G1c", "G-single", "G2", "G-single-realtime", "lost-update", "internal", "unorderable-writes"} {
			if names[name] == 0 {
				t.Errorf("%v: no history had %s", model, name)
			}
		}
	}
}

func formatHistory(h history.History) (text string) {
	for _, e := range h {
		text += fmt.Sprintln(e.Process, e.Type, e.Value)
	}
	return text
}
