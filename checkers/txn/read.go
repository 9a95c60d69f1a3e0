package txn

import (
	"iter"
	"slices"
	"strings"

	"example.com/squall/history"
)

// none stands for no step, transaction or node.
const none int32 = -1

type transaction struct {
	op         history.Operation
	first, end int32 // its steps
	outcome    history.Type
	committed  bool // it succeeded, or its outcome is unknown and its write was read
}

// A step is a read or a write. Only a transaction that succeeded has reads.
type step struct {
	value      history.Value
	txn, key   int32
	prev, next int32 // the transaction's nearest writes of the same key, before and after
	isWrite    bool
}

func (c *checker) getTransaction(step int32) *transaction { return &c.txns[c.steps[step].txn] }

// iterateReads yields every read, in the order of the transactions, until the budget runs out.
func (c *checker) iterateReads() iter.Seq2[int32, *step] { return c.iterateSteps(false) }

// iterateWrites does the same for writes.
func (c *checker) iterateWrites() iter.Seq2[int32, *step] { return c.iterateSteps(true) }

func (c *checker) iterateSteps(write bool) iter.Seq2[int32, *step] {
	return func(yield func(int32, *step) bool) {
		for i := range c.steps {
			if s := &c.steps[i]; s.isWrite == write && (c.isBudgetExhausted() || !yield(int32(i), s)) {
				return
			}
		}
	}
}

// A reader turns operations into transactions.
type reader struct {
	*checker
	keyIndex                     map[history.Value]int32
	nearestWrites                []int32 // for each key, a write of the transaction at hand; none between transactions
	invokedSteps, completedSteps []history.Value
	parts                        []history.Value
}

func (c *checker) readTransactions() error {
	ops, err := c.h.Operations()
	if err != nil {
		return err
	}
	c.txns, c.steps = make([]transaction, 0, len(ops)), make([]step, 0, 3*len(ops))
	r := reader{checker: c, keyIndex: map[history.Value]int32{}}
	for _, op := range ops {
		if c.isBudgetExhausted() {
			break
		}
		if err := r.readTransaction(op); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) readTransaction(op history.Operation) error {
	call := &r.h[op.Call]
	// As in Elle, a list of steps is a transaction under any name.
	if !strings.HasPrefix(string(call.Value), "[[") {
		if _, err := r.h.MatchVerb(op, r.model.String(), []string{"txn", "read", "write"}); err != nil {
			return err
		}
	}
	if call.Key != "" {
		return r.h.Errorf(op.Call, `a transaction has its keys in its steps; leave out "key" and --independent`)
	}
	if !call.Value.IsList() {
		return r.h.Errorf(op.Call, "a transaction is a list of steps, not %s", call.Value.Truncated())
	}
	outcome, first := r.h.Outcome(op), int32(len(r.steps))
	r.txns = append(r.txns, transaction{op: op, first: first, outcome: outcome, committed: outcome == history.OK})
	r.invokedSteps, r.completedSteps = call.Value.AppendElements(r.invokedSteps[:0]), r.h.Result(op).AppendElements(r.completedSteps[:0])
	// The answer to writes alone may be left out.
	faithful := len(r.completedSteps) == len(r.invokedSteps) || r.h.Result(op).IsNull()
	for i, text := range r.invokedSteps {
		write, key, value, ok := r.parseStep(text)
		switch {
		case !ok:
			return r.h.Errorf(op.Call, `a step of %s is ["r", key, null] or ["%s", key, value], not %s`, r.model, r.model.getWriteName(), text.Truncated())
		case write && value.IsNull():
			return r.h.Errorf(op.Call, "%s writes null, which stands for a key that was never written", text.Truncated())
		case write:
			faithful = faithful && (i >= len(r.completedSteps) || r.completedSteps[i] == text)
		case i >= len(r.completedSteps):
			faithful = false
			continue
		default:
			wrote, keyRead, result, ok := r.parseStep(r.completedSteps[i])
			value = result
			if r.model == ListAppend && value.IsNull() {
				value = "[]"
			}
			faithful = faithful && ok && !wrote && keyRead == key && (r.model == RWRegister || value.IsList())
		}
		if err := r.addStep(write, key, value); err != nil {
			return err
		}
	}
	r.txns[len(r.txns)-1].end = int32(len(r.steps))
	r.linkWrites(first)
	if outcome == history.OK && !faithful {
		r.recordAnomaly("malformed", ReadUncommitted, func(story *witnessFormatter) string {
			story.mentioned = []int32{int32(len(r.txns) - 1)}
			return r.h.FormatOperation(op) + " does not answer the steps that were asked, " + call.Value.Truncated() + r.h.FormatOperationList([]history.Operation{op})
		})
	}
	return nil
}

func (m Model) getWriteName() string { return [...]string{"append", "w"}[m] }

func (r *reader) parseStep(text history.Value) (write bool, key, value history.Value, ok bool) {
	r.parts = text.AppendElements(r.parts[:0])
	if len(r.parts) != 3 {
		return false, "", "", false
	}
	f := strings.Trim(string(r.parts[0]), `"`)
	write = strings.EqualFold(f, r.model.getWriteName())
	return write, r.parts[1], r.parts[2], write || strings.EqualFold(f, "r")
}

func (r *reader) addStep(write bool, key, value history.Value) error {
	k, known := r.keyIndex[key]
	if !known {
		k = int32(len(r.keys))
		r.keyIndex[key], r.keys, r.nearestWrites = k, append(r.keys, key), append(r.nearestWrites, none)
		r.writers = append(r.writers, map[history.Value]int32{})
	}
	at := int32(len(r.steps))
	r.steps = append(growIfFull(r.steps), step{value: value, txn: int32(len(r.txns) - 1), key: k, isWrite: write})
	if !write {
		return nil
	}
	// A transaction that failed may be tried again with the same values.
	switch other, again := r.writers[k][value]; {
	case !again || r.getTransaction(other).outcome == history.Fail:
		r.writers[k][value] = at
	case r.getTransaction(at).outcome != history.Fail:
		return r.h.Errorf(r.getTransaction(at).op.Call, "%s is written to key %s a second time, after %s; a key's values must differ",
			value.Truncated(), key.Truncated(), r.h.FormatOperation(r.getTransaction(other).op))
	}
	return nil
}

// linkWrites sets prev and next in the steps of the last transaction.
func (r *reader) linkWrites(first int32) {
	own := r.steps[first:]
	for i := range own {
		own[i].prev = r.nearestWrites[own[i].key]
		if own[i].isWrite {
			r.nearestWrites[own[i].key] = first + int32(i)
		}
	}
	r.clearNearestWrites(own)
	for i := len(own) - 1; i >= 0; i-- {
		own[i].next = r.nearestWrites[own[i].key]
		if own[i].isWrite {
			r.nearestWrites[own[i].key] = first + int32(i)
		}
	}
	r.clearNearestWrites(own)
}

func (r *reader) clearNearestWrites(steps []step) {
	for i := range steps {
		r.nearestWrites[steps[i].key] = none
	}
}

// newNoneSlice returns n of none.
func newNoneSlice(n int) []int32 { return slices.Repeat([]int32{none}, n) }
