package linearizability

import (
	"fmt"
	"slices"
	"strings"
)

// decideRegister decides a register, a mutex or one element of a set.
func decideRegister(o *object, allowed *stepBudget) objectResult {
	witness, unique := checkZones(o)
	if unique && witness == nil {
		return objectResult{}
	}
	if stale := findStaleRead(o); stale != nil { // the plainest witness, where there is one
		return objectResult{witness: stale}
	}
	if unique {
		return objectResult{witness: witness}
	}
	return decideBySearch(o, allowed)
}

// findStaleRead looks for the commonest violation: an operation needs a value, one
// that finished before it began left another, and nothing can have brought the
// first back in between. It finds no violation that is not one, but may miss some.
func findStaleRead(o *object) *Witness {
	// Of the finished operations, the latest to be called; and the same among those that write.
	type pins struct{ writer, any int32 }
	latest := pins{none, none}
	pinsAtCall := make([]pins, len(o.ops))
	lastWriter := newFilledSlice(len(o.values), int32(none)) // for each value, of those called so far the last to return

	for _, e := range buildTimeline(o.ops) {
		i := e.op()
		p := o.ops[i]
		if !e.isReturn() {
			pinsAtCall[i] = latest
			if w := &lastWriter[p.postcondition]; p.kind != read && (*w == none || o.ops[*w].ret < p.ret) {
				*w = i
			}
			continue
		}
		if p.precondition != none {
			source := lastWriter[p.precondition]
			if source == none && p.precondition != 0 {
				return o.newNeverWrittenWitness(p)
			}
			for _, pin := range [...]int32{pinsAtCall[i].writer, pinsAtCall[i].any} {
				if pin != none && o.ops[pin].postcondition != p.precondition && (source == none || o.ops[source].ret < o.ops[pin].call) {
					return o.newStaleWitness(p, o.ops[pin], source)
				}
			}
		}
		latest.any = max(latest.any, i)
		if p.kind != read {
			latest.writer = max(latest.writer, i)
		}
	}
	return nil
}

func (o *object) newNeverWrittenWitness(p op) *Witness {
	w := &Witness{object: o, kind: "unwritten-value", ops: []op{p}}
	value := o.values[p.precondition]
	if o.model.hasTwoStates {
		w.summary = fmt.Sprintf("%s needs %s %s, but nothing had made it so", o.formatOp(p), o.describeObject(), value)
		return w
	}
	reason, others := "nothing had inserted "+value.Truncated(), ""
	if p.kind != remove {
		reason, others = "nothing had written "+value.Truncated(), o.describePossibleValues(p)
	}
	for _, other := range o.operations {
		meant, _ := o.model.interpretOperation(o.history, other)
		if meant.postcondition != value || o.history[other.Call].Key != o.history[p.call].Key {
			continue
		}
		w.relatedOperations = append(w.relatedOperations, other)
		reason = o.history.FormatOperation(other) + " failed"
		if other.Call > p.ret {
			reason = o.history.FormatOperation(other) + " had not been called yet"
		}
		break
	}
	w.summary = fmt.Sprintf("%s is impossible: %s%s", o.formatOp(p), reason, others)
	return w
}

func (o *object) newStaleWitness(p, pin op, source int32) *Witness {
	w := &Witness{object: o, kind: "stale-value", ops: []op{p, pin.asWrite()}}
	if o.model.hasTwoStates {
		w.summary = fmt.Sprintf("%s needs %s %s, but %s had left it %s", o.formatOp(p), o.describeObject(), o.values[p.precondition], o.formatOp(pin), o.values[pin.postcondition])
		return w
	}
	if source != none {
		w.ops = append(w.ops, o.ops[source].asWrite())
	}
	by := o.formatOp(pin) + " had replaced"
	if pin.kind == read {
		by = o.formatOp(pin) + " had already seen a value newer than"
		for _, other := range slices.Backward(o.ops) {
			if other.kind != read && other.postcondition == pin.postcondition && other.call < pin.ret {
				w.ops = append(w.ops, other.asWrite())
				break
			}
		}
	}
	w.summary = fmt.Sprintf("%s is stale: %s %s%s", o.formatOp(p), by, o.values[p.precondition].Truncated(), o.describePossibleValues(p))
	return w
}

// asWrite keeps only what an operation leaves behind. That can only make a
// history easier to linearize, and lets a witness start in the middle.
func (p op) asWrite() op {
	p.kind, p.precondition = write, none
	return p
}

func (o *object) describeObject() string {
	if o.model.initial == free {
		return "the mutex"
	}
	return "its element"
}

// describePossibleValues names the other values that were not out of date for p: the
// one left by the latest operation to finish before it, and any written since.
func (o *object) describePossibleValues(p op) string {
	const most = 4
	pin := op{call: none}
	for _, other := range o.ops {
		if other.ret < p.call {
			pin = other
		}
	}
	var names []string
	seen := map[int32]bool{p.precondition: true}
	add := func(v int32) {
		if !seen[v] {
			seen[v], names = true, append(names, o.values[v].Truncated())
		}
	}
	add(pin.postcondition)
	for _, optional := range []bool{false, true} {
		for _, other := range o.ops {
			if other.kind != read && other != p && other.optional == optional && other.ret > pin.call && other.call < p.ret {
				add(other.postcondition)
			}
		}
	}
	if len(names) > most+1 {
		names = append(names[:most], fmt.Sprintf("one of %d more", len(names)-most))
	}
	switch last := len(names) - 1; last {
	case -1:
		return ""
	case 0:
		return "; it could have seen only " + names[0]
	default:
		return "; it could have seen only " + strings.Join(names[:last], ", ") + " or " + names[last]
	}
}
