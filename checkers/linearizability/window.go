package linearizability

import (
	"slices"

	"example.com/squall/checkers"
)

// A violation deep in a history would send the search back over all that came
// before it. So whenever the search stalls, it tries to refute a window that
// ends where it is stuck. That window, cut down, is also the witness.

func decideBySearch(o *object, allowed *stepBudget) objectResult {
	s, err := newSearch(o, o.ops)
	if err != nil {
		return o.newStoppedResult(none, err)
	}
	const leastPatience = 512
	patience, previous := int64(leastPatience), op{}
	for {
		status, err := s.run(allowed, patience)
		if status == linearized {
			return objectResult{}
		}
		stuck := s.getStuckOp()
		if err != nil {
			return o.newStoppedResult(stuck.ret, err)
		}
		patience *= 2
		if stuck != previous {
			patience, previous = leastPatience, stuck
		}
		w, refuted := o.findRefutedWindow(stuck, allowed.newSubBudget(patience))
		if !refuted && status == stalled && o.prefixes == nil && stuck.precondition != none && 8*patience > int64(len(o.ops)) {
			w, refuted = o.refuteOneValue(stuck, allowed.newSubBudget(4*patience))
		}
		if !refuted && status == exhausted {
			w, refuted = o.buildWindow(startAnchor, stuck.ret), true
		}
		if refuted {
			return objectResult{witness: w.shrinkOps(allowed).buildWitness()}
		}
	}
}

// A window is what can have happened after an anchor took effect and before some
// time. The anchor is an operation that fixes the state. Any linearization of
// the whole history has one of the window as a part.
type window struct {
	*object
	anchor op
	ops    []op
}

// startAnchor is the anchor of a window that starts with the history.
var startAnchor = op{call: none, ret: none}

// findRefutedWindow looks for a window that ends as an operation returns and that no order explains.
func (o *object) findRefutedWindow(stuck op, allowed *stepBudget) (window, bool) {
	end, _ := slices.BinarySearchFunc(o.ops, stuck.call, func(p op, call int32) int { return int(p.call - call) })
	for back, i := 1, end-1; i >= 0 && allowed.remainingSteps > 0; i-- {
		if p := o.ops[i]; p.ret > stuck.call || p.kind == extend {
			continue
		}
		allowed.remainingSteps -= int64(i) / 256 // finding the crashed operations before it
		if w := o.buildWindow(o.ops[i], stuck.ret); o.isRefuted(w.ops, allowed) {
			return w, true
		}
		i, back = i-back+1, back*2
	}
	return window{}, false
}

// refuteOneValue forgets what operations need, unless it is the value that the
// stuck one does. That leaves two states, so even a very long window is quick to
// search. It shows a value that was seen more often than it can have been written.
func (o *object) refuteOneValue(stuck op, allowed *stepBudget) (window, bool) {
	loose := *o
	loose.ops = slices.Clone(o.ops)
	for i, p := range loose.ops {
		if p.precondition != stuck.precondition {
			loose.ops[i] = p.asWrite()
		}
	}
	if w, refuted := loose.findRefutedWindow(stuck, allowed.newSubBudget(allowed.remainingSteps)); refuted {
		return w, true
	}
	w := loose.buildWindow(startAnchor, stuck.ret)
	return w, loose.isRefuted(w.ops, allowed)
}

func (o *object) buildWindow(anchor op, end int32) window {
	w := window{object: o, anchor: anchor}
	for _, p := range o.ops {
		if p.call > end {
			break
		}
		switch {
		case p.call == anchor.call:
			w.ops = append(w.ops, p.asWrite())
		case p.ret > anchor.call:
			p.optional = p.optional || p.call < anchor.ret || p.ret > end
			w.ops = append(w.ops, p)
		}
	}
	w.ops = w.withoutRange(w.ops, 0, 0)
	return w
}

// withoutRange leaves out a range of operations and the optional ones, but for the
// anchor and those that the rest may depend on. What is linearizable stays so.
func (w window) withoutRange(ops []op, from, to int) []op {
	stays := func(i int) bool { return !ops[i].optional && (i < from || i >= to) || ops[i].call == w.anchor.call }
	needed := w.newNeededPredicate(ops, stays)
	rest := make([]op, 0, len(ops))
	for i, p := range ops {
		if stays(i) || p.kind != read && needed(p) {
			rest = append(rest, p)
		}
	}
	return rest
}

func (o *object) isRefuted(ops []op, allowed *stepBudget) bool {
	allowed.remainingSteps -= int64(len(ops)) / 8 // laying them out takes time too
	s, err := newSearch(o, ops)
	if err != nil {
		return false
	}
	status, _ := s.run(allowed, allowed.remainingSteps)
	return status == exhausted
}

// shrinkOps drops what a refuted window can do without.
func (w window) shrinkOps(allowed *stepBudget) window {
	const effort = 200_000
	allowed = allowed.newSubBudget(effort)
	w.ops = checkers.ShrinkWitness(w.ops, func(ops []op, from, to int) []op {
		allowed.remainingSteps -= int64(len(ops)) / 8
		if allowed.remainingSteps <= 0 {
			return ops
		}
		return w.withoutRange(ops, from, to)
	}, func(ops []op) bool { return w.isRefuted(ops, allowed) })
	return w
}

// buildWitness words a refuted window.
func (w window) buildWitness() *Witness {
	// Of the certain operations that need a state, the last to return is the one that cannot be explained.
	culprit := op{ret: none}
	for _, p := range w.ops {
		if !p.optional && p.precondition != none && p.ret > culprit.ret {
			culprit = p
		}
	}
	ops, since := []op{culprit}, "from the initial state"
	if w.anchor != startAnchor {
		ops, since = append(ops, w.anchor.asWrite()), "after "+w.formatOp(w.anchor)
	}
	certain := filterOps(w.ops, func(p op) bool { return !p.optional })
	slices.Reverse(certain)
	ops = slices.Concat(ops, certain, w.ops)
	if w.model.hasTwoStates {
		return w.newWitness("unreachable-state", ops, "%s needs %s %s, but %s no order of these operations leaves it so",
			w.formatOp(culprit), w.describeObject(), w.values[culprit.precondition], since)
	}
	return w.newWitness("no-legal-order", ops, "%s cannot be explained: %s, no order of these operations leads to it", w.formatOp(culprit), since)
}
