package linearizability

import (
	"cmp"
	"slices"
	"sort"
)

// A crashed pop may have taken any item that no other pop claims. The claimed
// items alone give each unclaimed one a deadline: if it lies on another item, or
// in the way of an empty pop, it must be gone before that returns.
//
// If the crashed pops are too few for the deadlines, the history is refuted. If
// handing them out by deadline satisfies the monitor, it is linearizable. What
// falls between goes to Porcupine.

// A pendingItem is an unclaimed item and its deadline.
type pendingItem struct {
	item         int32
	deadline     int32
	enclosingRun nonEmptySpan // the run that sets the deadline, or
	emptyPop     op           // the empty pop that does
}

func (c *collection) decideWithCrashedPops(allowed *stepBudget) objectResult {
	claimed := slices.DeleteFunc(slices.Clone(c.items), item.isUnclaimed)
	var runs []nonEmptySpan
	if witness, _ := c.checkStack(claimed, func(r nonEmptySpan) { runs = append(runs, r) }); witness != nil {
		return objectResult{witness: witness}
	}
	debts := c.listPendingItems(claimed, runs)
	for i, d := range debts {
		if d.deadline != infiniteTime && (i >= len(c.crashedRemovals) || c.ops[c.crashedRemovals[i]].call > d.deadline) {
			return objectResult{witness: c.newTooFewPopsWitness(claimed, debts[:i+1])}
		}
	}

	// An item may keep the one under it for so long that a third is caught. Then it is served sooner.
	const attempts = 16
	items := make([]item, len(c.items))
	for range attempts {
		copy(items, c.items)
		for i, d := range debts[:min(len(debts), len(c.crashedRemovals))] {
			c.assignCrashedRemoval(&items[d.item], c.crashedRemovals[i])
		}
		witness, cause := c.checkStack(slices.DeleteFunc(items, item.hasOverlappingOps), nil)
		if witness == nil {
			return objectResult{}
		}
		if !c.advanceDeadlines(debts, cause) || allowed.tracker.CheckLimits(0) != nil {
			break
		}
	}
	return decideByPorcupine(c.object, allowed)
}

// listPendingItems returns the unclaimed items, the most urgent first.
func (c *collection) listPendingItems(claimed []item, runs []nonEmptySpan) []pendingItem {
	gaps := c.findEmptyTimes(claimed)
	soonest := slices.Clone(c.emptyRemovals) // of the empty pops from each on, the first to return
	for i := len(soonest) - 2; i >= 0; i-- {
		if soonest[i+1].ret < soonest[i].ret {
			soonest[i] = soonest[i+1]
		}
	}
	// The runs under way, outermost first, each with the most urgent of itself and those around it.
	type nested struct{ run, urgent nonEmptySpan }
	var around []nested
	leaveBefore := func(time int32) {
		for len(around) > 0 && around[len(around)-1].run.end < time {
			around = around[:len(around)-1]
		}
	}
	var debts []pendingItem
	for i, it := range c.items {
		if !it.isUnclaimed() {
			continue
		}
		for ; len(runs) > 0 && runs[0].start < it.insertReturn; runs = runs[1:] {
			leaveBefore(runs[0].start)
			inner := nested{runs[0], runs[0]}
			if len(around) > 0 && around[len(around)-1].urgent.deadline < inner.run.deadline {
				inner.urgent = around[len(around)-1].urgent
			}
			around = append(around, inner)
		}
		leaveBefore(it.insertReturn)
		d := pendingItem{item: int32(i), deadline: infiniteTime}
		if n := sort.Search(len(around), func(n int) bool { return around[n].run.start > it.insertCall }); n > 0 {
			d.enclosingRun = around[n-1].urgent
			d.deadline = d.enclosingRun.deadline
		}
		if n, _ := slices.BinarySearch(gaps, it.insertReturn); n < len(gaps) && soonest[n].ret < d.deadline {
			d.deadline, d.emptyPop, d.enclosingRun = soonest[n].ret, soonest[n], nonEmptySpan{}
		}
		debts = append(debts, d)
	}
	sortByDeadline(debts)
	return debts
}

func sortByDeadline(debts []pendingItem) {
	slices.SortStableFunc(debts, func(a, b pendingItem) int { return cmp.Compare(a.deadline, b.deadline) })
}

// advanceDeadlines moves up the unclaimed items of a failed attempt, and reports whether any moved.
func (c *collection) advanceDeadlines(debts []pendingItem, cause []item) bool {
	moved := false
	for i := range debts {
		d, it := &debts[i], c.items[debts[i].item]
		if d.deadline > it.insertReturn && slices.ContainsFunc(cause, func(other item) bool { return other.insertOp == it.insertOp }) {
			d.deadline, moved = it.insertReturn, true
		}
	}
	sortByDeadline(debts)
	return moved
}

// newTooFewPopsWitness is the witness against more debts than there are crashed pops to pay.
func (c *collection) newTooFewPopsWitness(claimed []item, debts []pendingItem) *Witness {
	const mostTraced = 64 // tracing one takes a pass over the items
	last := debts[len(debts)-1]
	culprit := last.emptyPop
	var ops []op
	for i, d := range slices.Backward(debts) {
		it := c.items[d.item]
		ops = append(ops, c.ops[it.insertOp])
		if len(debts)-i > mostTraced {
			continue
		}
		if d.enclosingRun == (nonEmptySpan{}) {
			ops = append(ops, d.emptyPop)
			if d.emptyPop.call < it.insertReturn {
				ops = append(ops, c.listItemOps(findMinimalCover(claimed, d.emptyPop.call, it.insertReturn)...)...)
			}
			continue
		}
		inside := slices.DeleteFunc(slices.Clone(claimed), func(other item) bool {
			return other.insertReturn < d.enclosingRun.start || other.removeCall > d.enclosingRun.end ||
				other.insertCall < d.enclosingRun.start && other.removeReturn > d.deadline
		})
		chain := findMinimalCover(inside, d.enclosingRun.start, d.enclosingRun.end)
		ops = append(ops, c.listItemOps(chain...)...)
		if d == last {
			culprit = c.ops[chain[0].removeOp]
		}
	}
	crashed := c.listCrashedBefore(last.deadline)
	return c.newWitness("skipped-value", slices.Concat([]op{culprit}, ops, crashed),
		"%s is out of turn: %s was in the way and no pop returned it; values that had to go unseen by then: %d, pops of unknown outcome: %d",
		c.formatOp(culprit), c.formatValue(c.items[last.item]), len(debts), len(crashed))
}
