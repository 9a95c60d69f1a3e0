package linearizability

import (
	"fmt"
	"slices"
)

// decideQueue decides a queue. With unique values only two more things can be
// wrong once each dequeue has its enqueue (Bouajjani, Emmi, Enea and Hamza 2015):
// a value overtakes another, or a dequeue finds nothing while something is there.
func decideQueue(o *object, allowed *stepBudget) objectResult {
	c, witness := buildCollection(o)
	if witness != nil {
		return objectResult{witness: witness}
	}
	if c == nil {
		return decideByPorcupine(o, allowed)
	}

	// Both rules ask that values enqueued earlier leave earlier. So nothing does
	// better than to give the crashed dequeues, in order, to the unclaimed values.
	crashed := c.crashedRemovals
	for i := range c.items {
		if it := &c.items[i]; it.removeOp == none && len(crashed) > 0 {
			c.assignCrashedRemoval(it, crashed[0])
			crashed = crashed[1:]
		}
	}

	if ahead, behind, found := c.findOvertaking(); found {
		more, remark := c.explainCompetingItems([]item{ahead}, behind.removeReturn)
		return objectResult{witness: o.newWitness("out-of-order", slices.Concat([]op{o.ops[behind.removeOp]}, c.listItemOps(behind, ahead), more),
			"%s is out of turn: %s went in before it and had not come out%s", o.formatOp(o.ops[behind.removeOp]), c.formatValue(ahead), remark)}
	}
	if cause, empty, found := c.checkEmptyRemovals(c.items); found {
		more, remark := c.explainCompetingItems(cause, empty.ret)
		return objectResult{witness: c.newNotEmptyWitness(empty, cause, more, remark)}
	}
	return objectResult{}
}

// findOvertaking looks for an item that certainly went in after another and came out before it.
func (c *collection) findOvertaking() (ahead, behind item, found bool) {
	slowest := make([]int32, len(c.items)) // of the items so far, the one whose removal is called last
	for i, it := range c.items {
		slowest[i] = int32(i)
		if i > 0 && c.items[slowest[i-1]].removeCall > it.removeCall {
			slowest[i] = slowest[i-1]
		}
		// Search back from here in growing steps: the answer is near, unless the enqueue crashed.
		before := i - 1
		for step := 1; before >= 0 && c.items[before].insertReturn > it.insertCall; {
			if before-step >= 0 && c.items[before-step].insertReturn > it.insertCall {
				before, step = before-step, step*2
			} else {
				before, step = before-1, 1
			}
		}
		if before >= 0 && c.items[slowest[before]].removeCall > it.removeReturn {
			return c.items[slowest[before]], it, true
		}
	}
	return item{}, item{}, false
}

// explainCompetingItems explains why crashed dequeues do not excuse the unclaimed items of a
// witness: older unclaimed items use them up.
func (c *collection) explainCompetingItems(cause []item, end int32) (ops []op, remark string) {
	youngest := int32(none)
	for _, it := range cause {
		if it.isUnclaimed() {
			youngest = max(youngest, it.insertReturn)
		}
	}
	ops = c.listCrashedBefore(end)
	if youngest == none || len(ops) == 0 {
		return nil, ""
	}
	remark = fmt.Sprintf("; dequeues of unknown outcome (%d by then) are too few or too late to account for that", len(ops))
	for _, it := range c.items {
		if it.isUnclaimed() && it.insertReturn <= youngest {
			ops = append(ops, c.ops[it.insertOp])
		}
	}
	return ops, remark
}
