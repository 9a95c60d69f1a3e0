package linearizability

import (
	"slices"
	"sort"
)

// What the monitors of queues and stacks share. They apply when each value that
// was removed went in once.

// An item is one value's stay in a queue or a stack. From insertReturn to removeCall it
// was certainly there.
type item struct {
	insertOp, removeOp       int32 // its operations; out is none if it was never removed
	insertCall, insertReturn int32
	removeCall, removeReturn int32
}

// endOfHistory is when an item that was never removed leaves: after everything, in any order.
const endOfHistory = infiniteTime - 1

type collection struct {
	*object
	items           []item // by insertReturn
	emptyRemovals   []op   // removals that found nothing
	crashedRemovals []int32
}

// buildCollection pairs insertions with removals. It returns nil and no witness if values repeat.
func buildCollection(o *object) (*collection, *Witness) {
	c := &collection{object: o}
	inserted, removed := newFilledSlice(len(o.values), int32(none)), newFilledSlice(len(o.values), int32(none))
	count := 0
	for i, p := range o.ops {
		if p.kind != insert {
			continue
		}
		count++
		if inserted[p.postcondition] == none {
			inserted[p.postcondition] = int32(i)
		} else {
			inserted[p.postcondition] = multipleWriters
		}
	}
	repeats := false
	for i, p := range o.ops {
		switch {
		case p.kind == insert:
		case p.optional:
			c.crashedRemovals = append(c.crashedRemovals, int32(i))
		case p.precondition == none:
			c.emptyRemovals = append(c.emptyRemovals, p)
		case inserted[p.precondition] == multipleWriters:
			repeats = true
		case inserted[p.precondition] == none || o.ops[inserted[p.precondition]].call > p.ret:
			return nil, o.newNeverWrittenWitness(p)
		case removed[p.precondition] != none:
			first, in := o.ops[removed[p.precondition]], o.ops[inserted[p.precondition]]
			return nil, o.newWitness("duplicated-value", []op{p, first, in}, "%s repeats %s, though the value went in only once", o.formatOp(p), o.formatOp(first))
		default:
			removed[p.precondition] = int32(i)
		}
	}
	if repeats {
		return nil, nil
	}

	c.items = make([]item, 0, count)
	keep := func(i int32) {
		in := o.ops[i]
		it := item{i, removed[in.postcondition], in.call, in.ret, endOfHistory, infiniteTime}
		if it.removeOp != none {
			it.removeCall, it.removeReturn = o.ops[it.removeOp].call, o.ops[it.removeOp].ret
		}
		if !in.optional || it.removeOp != none { // else it is best taken never to have happened
			c.items = append(c.items, it)
		}
	}
	for _, e := range buildTimeline(o.ops) {
		if e.isReturn() && o.ops[e.op()].kind == insert {
			keep(e.op())
		}
	}
	for i, p := range o.ops {
		if p.kind == insert && p.optional {
			keep(int32(i))
		}
	}
	return c, nil
}

// assignCrashedRemoval lets a crashed removal have taken an item.
func (c *collection) assignCrashedRemoval(it *item, crashed int32) {
	it.removeOp, it.removeCall = crashed, c.ops[crashed].call
}

// findEmptyTimes returns, for each empty removal, the first time from its call on at which no item is certainly there.
func (c *collection) findEmptyTimes(items []item) []int32 {
	gaps := make([]int32, len(c.emptyRemovals))
	covered := int32(none)
	for i, p := range c.emptyRemovals {
		for covered = max(covered, p.call); len(items) > 0 && items[0].insertReturn < covered; items = items[1:] {
			covered = max(covered, items[0].removeCall)
		}
		gaps[i] = covered
	}
	return gaps
}

// checkEmptyRemovals looks for a removal that found nothing while there always was something.
func (c *collection) checkEmptyRemovals(items []item) (cause []item, empty op, found bool) {
	for i, gap := range c.findEmptyTimes(items) {
		if p := c.emptyRemovals[i]; gap > p.ret {
			return findMinimalCover(items, p.call, p.ret), p, true
		}
	}
	return nil, op{}, false
}

// findMinimalCover returns the fewest items of which one was certainly there at every time in a span.
func findMinimalCover(items []item, from, to int32) []item {
	var chain []item
	for from <= to {
		count := sort.Search(len(items), func(i int) bool { return items[i].insertReturn > from })
		longest := slices.MaxFunc(items[:count], func(a, b item) int { return int(a.removeCall) - int(b.removeCall) })
		chain, items, from = append(chain, longest), items[count:], longest.removeCall
		if from == to {
			break
		}
	}
	return chain
}

// listItemOps returns the operations of items.
func (c *collection) listItemOps(items ...item) []op {
	var ops []op
	for _, it := range items {
		ops = append(ops, c.ops[it.insertOp])
		if it.removeOp != none {
			ops = append(ops, c.ops[it.removeOp])
		}
	}
	return ops
}

func (c *collection) formatValue(it item) string {
	return c.values[c.ops[it.insertOp].postcondition].Truncated()
}

// isUnclaimed reports whether no removal is known to have returned an item.
func (it item) isUnclaimed() bool { return it.removeReturn == infiniteTime }

// newNotEmptyWitness is the witness against a removal that found nothing.
func (c *collection) newNotEmptyWitness(empty op, cause []item, more []op, remark string) *Witness {
	what := c.formatValue(cause[0]) + " was"
	if len(cause) > 1 {
		what = "one or another of these values was"
	}
	return c.newWitness("false-empty", slices.Concat([]op{empty}, c.listItemOps(cause...), more),
		"%s found the %s empty, but %s in it all the while%s", c.formatOp(empty), c.model.name, what, remark)
}

// listCrashedBefore returns the crashed removals that were called before a time.
func (c *collection) listCrashedBefore(time int32) []op {
	var ops []op
	for _, i := range c.crashedRemovals {
		if c.ops[i].call < time {
			ops = append(ops, c.ops[i])
		}
	}
	return ops
}
