// Package sequential decides whether a history of registers is sequentially
// consistent: whether one order of all its operations, on all keys, keeps each
// process's own order and lets every read see the latest write. Unlike a
// linearization, the order need not agree with real time.
package sequential

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"example.com/squall/checkers"
	"example.com/squall/history"
)

// Name is the name of the check in its results.
const Name = "sequential"

const (
	read = iota
	write
	cas
)

var verbs = []string{read: "read", write: "write", cas: "cas"}

const none = -1

// An op is an operation with its key, and the key's values, as small numbers.
// No two keys share a value, and the initial value of key k is k.
type op struct {
	history.Operation
	process                     int
	key                         int32
	precondition, postcondition int32 // none for a write's needs and a read's leaves
	optional                    bool
}

// Check judges a history of read, write and cas on registers that start with an initial value.
//
// A linearizable history is sequentially consistent, and far cheaper to decide,
// so a caller does well to try that first.
func Check(ctx context.Context, h history.History, initial history.Value, budget checkers.Budget) (checkers.Result, error) {
	operations, err := h.Operations()
	if err != nil {
		return checkers.Result{}, err
	}
	keys, err := encodeOperations(h, operations, cmp.Or(initial, history.Null))
	if err != nil {
		return checkers.Result{}, err
	}
	if !slices.ContainsFunc(operations, func(o history.Operation) bool { return h.Outcome(o) == history.OK }) {
		return checkers.NewNoSuccessResult(Name, len(operations)), nil
	}
	if !slices.ContainsFunc(keys, hasObservation) {
		return checkers.NewNoObservationResult(Name), nil
	}
	c := checker{h, budget.StartTracker(ctx)}

	// A key by itself is searched much faster than all together, and shows most violations.
	for _, ops := range keys {
		if len(keys) == 1 {
			break
		}
		if result := c.checkOps(ops, 1024+16*int64(len(ops))); result.Verdict == checkers.Fail {
			return result, nil
		}
	}
	all := slices.Concat(keys...)
	slices.SortFunc(all, func(a, b op) int { return cmp.Compare(a.Call, b.Call) })
	return c.checkOps(all, math.MaxInt64), nil
}

// hasObservation reports whether a read or a compare-and-set succeeded.
func hasObservation(ops []op) bool {
	return slices.ContainsFunc(ops, func(p op) bool { return p.precondition != none && !p.optional })
}

// encodeOperations returns the operations of each key that may have had an effect or seen one.
func encodeOperations(h history.History, operations []history.Operation, initial history.Value) ([][]op, error) {
	groups := h.GroupByKey(operations)
	keys, next := make([][]op, len(groups)), int32(len(groups))
	for key, group := range groups {
		numbers := map[history.Value]int32{"": none, initial: int32(key)}
		number := func(v history.Value) int32 {
			if _, ok := numbers[v]; !ok {
				numbers[v] = next
				next++
			}
			return numbers[v]
		}
		for _, o := range group {
			needs, leaves, err := interpretOperation(h, o)
			if err != nil {
				return nil, err
			}
			if outcome := h.Outcome(o); outcome == history.OK || outcome == history.Info && leaves != "" {
				keys[key] = append(keys[key], op{o, h[o.Call].Process, int32(key), number(needs), number(leaves), outcome == history.Info})
			}
		}
	}
	return keys, nil
}

func interpretOperation(h history.History, o history.Operation) (needs, leaves history.Value, err error) {
	switch verb, err := h.MatchVerb(o, "cas-register", verbs); {
	case err != nil:
		return "", "", err
	case verb == read:
		return h.Result(o), "", h.CheckNoArgument(o)
	case verb == write:
		leaves, err = h.Argument(o)
		return "", leaves, err
	}
	if needs, leaves, err = h.ParseSwap(o); needs == leaves {
		leaves = ""
	}
	return needs, leaves, err
}

type checker struct {
	history history.History
	tracker *checkers.BudgetTracker
}

// checkOps searches for at most this many steps. Each time the search stalls, it
// tries to refute the operations around the point where it is stuck.
func (c checker) checkOps(ops []op, steps int64) checkers.Result {
	s := newSearch(ops)
	for patience := 256 + 2*int64(len(ops)); ; patience *= 2 {
		found, err := s.run(c.tracker, min(patience, steps))
		if found {
			return checkers.Passed(Name)
		}
		if witness := c.findLocalViolation(s, patience); witness != nil {
			return c.buildFailResult(witness)
		}
		if err == nil {
			return c.buildFailResult(ops)
		}
		steps -= patience
		if steps <= 0 || !errors.Is(err, errPaused) {
			return checkers.Undecided(Name, "%v with %d of %d operations put in order", err, s.maxAppliedCount, len(s.ops))
		}
	}
}

// findLocalViolation looks for a violation among the operations that each process has just done or is about to.
func (c checker) findLocalViolation(s *search, steps int64) []op {
	for reach := 1; reach < 2*len(s.ops); reach *= 2 {
		near := map[int32]bool{}
		for t, thread := range s.threads {
			at := int(s.furthest[t])
			for _, i := range thread.ops[max(at-reach, 0):min(at+reach, len(thread.ops))] {
				near[s.ops[i].Call] = true
			}
		}
		part := selectWithWriters(s.allOps, func(i int) bool { return near[s.allOps[i].Call] })
		found, err := newSearch(part).run(c.tracker, steps)
		if err != nil {
			return nil
		}
		if !found {
			return part
		}
	}
	return nil
}

// selectWithWriters returns the chosen operations and every write of a value that they
// need, the latter as plain writes. If the whole is consistent, so is this part.
func selectWithWriters(ops []op, chosen func(i int) bool) []op {
	needed := map[int32]bool{}
	for i, p := range ops {
		if chosen(i) && p.precondition != none {
			needed[p.precondition] = true
		}
	}
	var part []op
	for i, p := range ops {
		if chosen(i) {
			part = append(part, p)
		} else if needed[p.postcondition] {
			p.precondition = none
			part = append(part, p)
		}
	}
	return part
}

func (c checker) buildFailResult(ops []op) checkers.Result {
	const effort = 500_000
	left := int64(effort)
	without := func(ops []op, from, to int) []op {
		if left <= 0 {
			return ops
		}
		return selectWithWriters(ops, func(i int) bool { return i < from || i >= to })
	}
	isBad := func(ops []op) bool {
		s := newSearch(ops)
		found, err := s.run(c.tracker, min(left, effort/16))
		left -= s.stepCount + int64(len(ops))/8
		return !found && err == nil
	}
	// Twice, as a write can go only once its readers have, and they may have been called before it.
	ops = checkers.ShrinkWitness(checkers.ShrinkWitness(ops, without, isBad), without, isBad)
	h := c.history
	var operations []history.Operation
	culprit, oneKey := ops[0], true
	for _, p := range slices.Backward(ops) {
		operations, oneKey = append(operations, p.Operation), oneKey && p.key == ops[0].key
		if p.precondition != none && !p.optional && (culprit.precondition == none || culprit.optional || p.Call > culprit.Call) {
			culprit = p
		}
	}
	key := ""
	if oneKey {
		key = h.FormatKeyPrefix(culprit.Operation)
	}
	witness := checkers.NewOperationWitness("no-legal-order", h, operations...)
	return checkers.Failed(Name, "%sno order of these operations keeps each process's own order and explains %s%s",
		key, h.FormatOperation(culprit.Operation), h.FormatOperationList(operations)).WithWitness(witness)
}
