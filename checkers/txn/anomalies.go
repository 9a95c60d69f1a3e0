package txn

import "example.com/squall/history"

// The anomalies here need no cycle, and are the same for lists and registers.

// findSourceWrite returns the write of a value that a read returned, or none if there is
// no such write. Whoever made that write must have committed.
func (c *checker) findSourceWrite(read int32, value history.Value) int32 {
	write, written := c.writers[c.steps[read].key][value]
	if !written {
		c.recordAnomaly("garbage-read", ReadUncommitted, func(story *witnessFormatter) string {
			return story.formatStep(read) + ", but nobody wrote " + value.Truncated() + " there" + story.formatTransactionList()
		})
		return none
	}
	if writer := c.getTransaction(write); writer.outcome == history.Fail {
		c.reportAnomaly("G1a", ReadCommitted, "%s, though %s and failed", read, write)
	} else {
		writer.committed = true
	}
	return write
}

// recordReadFrom records that a read returned the state that another transaction's write left.
func (c *checker) recordReadFrom(write, read int32) {
	if later := c.steps[write].next; later != none {
		c.reportAnomaly("G1b", ReadCommitted, "%s, a state in the middle of a transaction: %s and then %s", read, write, later)
	}
	c.addDependency(write, read, wr, ReadCommitted)
}

func (c *checker) reportMissedOwnWrite(read int32) {
	c.reportAnomaly("internal", ReadUncommitted, "%s, but then %s", c.steps[read].prev, read)
}

func (c *checker) reportFutureRead(read, write int32) {
	c.reportAnomaly("future-read", ReadUncommitted, "%s, and only later %s", read, write)
}

func (c *checker) reportNonRepeatableRead(first, second int32) {
	c.reportAnomaly("internal", SnapshotIsolation, "%s and then %s, which its own writes do not explain", first, second)
}

func (c *checker) reportLostUpdate(read, otherRead int32) {
	c.reportAnomaly("lost-update", SnapshotIsolation, "%s and %s, so neither saw the other; yet %s and %s",
		read, otherRead, c.steps[read].next, c.steps[otherRead].next)
}
