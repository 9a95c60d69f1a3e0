package txn_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"example.com/squall/checkers/txn"
	"example.com/squall/history"
)

// An isolation is how a simulated database runs transactions.
type isolation int

const (
	inPlace                      isolation = iota // every step acts on the shared state at once
	lastCommitted                                 // writes wait for the commit
	snapshotWithoutConflictCheck                  // and reads come from a snapshot
	firstCommitterWins                            // and a conflict of writes aborts: snapshot isolation
	staleReads                                    // one at a time, but one that only reads may see an old state: serializable
	atomic                                        // one at a time
)

type microOp struct {
	write      bool
	key, value int
	read       []int // a register has the last of these
}

type testTransaction struct {
	steps          []microOp
	outcome        history.Type
	call, end      int // events
	done, snapshot int
}

type entry struct{ value, at int }

// A database makes histories.
type database struct {
	*rand.Rand
	model                       txn.Model
	isolation                   isolation
	clients, keys, writesPerKey int
	lag                         int     // under staleReads, how many events old a state may be
	crashes, lies               float64 // the shares of transactions that time out, and of reads that are altered
	logs                        map[int][]entry
	written                     map[int]int
	attempts                    []*testTransaction
	history                     history.History
}

func (d *database) run(transactions int) *database {
	d.logs, d.written = map[int][]entry{}, map[int]int{}
	open, active := make([]*testTransaction, d.clients), make([]int, d.keys)
	for i := range active {
		active[i] = i
	}
	for ended := 0; ended < transactions; {
		client := d.IntN(d.clients)
		switch a := open[client]; {
		case a == nil && len(d.attempts) < transactions:
			open[client] = d.begin(client, active)
		case a == nil:
		case a.done < len(a.steps):
			if d.isolation < staleReads {
				d.executeStep(a, a.done)
			}
			a.done++
		case a.done == len(a.steps):
			d.commit(a)
			a.done++
		default:
			a.end, open[client] = len(d.history), nil
			d.recordEvent(client, a.outcome, a)
			ended++
		}
	}
	return d
}

func (d *database) begin(client int, active []int) *testTransaction {
	a := &testTransaction{call: len(d.history), snapshot: len(d.history), outcome: history.OK}
	for range 1 + d.IntN(4) {
		key := &active[d.IntN(len(active))]
		s := microOp{write: d.IntN(2) == 0, key: *key}
		if s.write {
			d.written[*key]++
			s.value = d.written[*key]
			if s.value == d.writesPerKey {
				*key += len(active)
			}
		}
		a.steps = append(a.steps, s)
	}
	d.attempts = append(d.attempts, a)
	d.recordEvent(client, history.Invoke, a)
	return a
}

func (d *database) executeStep(a *testTransaction, i int) {
	s := &a.steps[i]
	if s.write {
		if d.isolation == inPlace {
			d.logs[s.key] = append(d.logs[s.key], entry{s.value, len(d.history)})
		}
		return
	}
	for _, e := range d.logs[s.key] {
		if d.isolation <= lastCommitted || e.at <= a.snapshot {
			s.read = append(s.read, e.value)
		}
	}
	for _, own := range a.steps[:i] {
		if d.isolation != inPlace && own.write && own.key == s.key {
			s.read = append(s.read, own.value)
		}
	}
	if d.Float64() < d.lies {
		switch at := d.IntN(len(s.read) + 1); d.IntN(4) {
		case 0:
			s.read = slices.Insert(s.read, at, 1+d.IntN(d.written[s.key]+1))
		case 1:
			slices.Reverse(s.read[at:])
		default:
			s.read = s.read[:at]
		}
	}
}

func (d *database) commit(a *testTransaction) {
	if d.isolation >= staleReads {
		a.snapshot = len(d.history)
		if d.isolation == staleReads && !slices.ContainsFunc(a.steps, func(s microOp) bool { return s.write }) {
			a.snapshot -= d.IntN(cmp.Or(d.lag, 8))
		}
		for i := range a.steps {
			d.executeStep(a, i)
		}
	}
	conflicts := func(s microOp) bool {
		log := d.logs[s.key]
		return s.write && len(log) > 0 && log[len(log)-1].at > a.snapshot
	}
	if d.Float64() < d.crashes/2 || d.isolation == firstCommitterWins && slices.ContainsFunc(a.steps, conflicts) {
		a.outcome = history.Fail
	}
	for _, s := range a.steps {
		if s.write && a.outcome == history.OK && d.isolation != inPlace {
			d.logs[s.key] = append(d.logs[s.key], entry{s.value, len(d.history)})
		}
	}
	if d.Float64() < d.crashes {
		a.outcome = history.Info
	}
}

func (d *database) recordEvent(client int, kind history.Type, a *testTransaction) {
	var steps []string
	for _, s := range a.steps {
		f, value := "r", "null"
		switch {
		case s.write && d.model == txn.ListAppend:
			f, value = "append", fmt.Sprint(s.value)
		case s.write:
			f, value = "w", fmt.Sprint(s.value)
		case kind != history.OK || len(s.read) == 0:
		case d.model == txn.ListAppend:
			value = strings.ReplaceAll(fmt.Sprint(s.read), " ", ",")
		default:
			value = fmt.Sprint(getLastValue(s.read))
		}
		steps = append(steps, fmt.Sprintf(`[%q,%d,%s]`, f, s.key, value))
	}
	d.history = append(d.history, history.Event{Process: client, Type: kind, F: "txn", Value: history.Value("[" + strings.Join(steps, ",") + "]")})
}

// getLastValue returns a register's value, which is 0 at first.
func getLastValue(values []int) int { return cmp.Or(values[max(len(values)-1, 0):]...) }
