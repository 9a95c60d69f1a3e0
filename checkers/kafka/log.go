package kafka

import (
	"maps"
	"slices"

	"example.com/squall/history"
)

// A log is what the history says of one key.
type log struct {
	key              string
	sends            map[history.Value]history.Operation
	recordsByOffset  map[int64]*record
	recordsByMessage map[history.Value]*record
	offsets          []int64 // the keys of recordsByOffset, in order
	lastFetch        *fetch  // the last to be called
	commits          []committedOffset
	listings         []committedOffset
}

// A record is a message at an offset.
type record struct {
	offset     int64
	message    history.Value
	observedBy history.Operation // the send or poll that gave it this offset
	polledBy   *history.Operation
}

// A fetch is what one successful poll asked of one log and got.
type fetch struct {
	op        history.Operation
	log       *log
	minOffset int64 // the least offset that it may return, or anywhere
	records   []record
	// isEmptyPoll says that the poll returned no record of any log. Otherwise it may be a page that leaves this log out.
	isEmptyPoll bool
}

const anyOffset = -1

func (c *checker) getOrCreateLog(key string) *log {
	if c.byKey[key] == nil {
		c.byKey[key] = &log{key: key, sends: map[history.Value]history.Operation{}, recordsByOffset: map[int64]*record{}, recordsByMessage: map[history.Value]*record{}}
		c.logs = append(c.logs, c.byKey[key])
	}
	return c.byKey[key]
}

func (l *log) sortOffsets() { l.offsets = slices.Sorted(maps.Keys(l.recordsByOffset)) }

// insertRecord enters a record, and returns the one that holds its offset.
func (c *checker) insertRecord(l *log, r record) *record {
	if l.recordsByOffset[r.offset] == nil {
		l.recordsByOffset[r.offset] = new(r)
	}
	holder := l.recordsByOffset[r.offset]
	if holder.message != r.message {
		c.recordAnomaly("inconsistent-offsets", l, listOperations(holder.observedBy, r.observedBy), "offset %d holds both %s and %s", r.offset, holder.message.Truncated(), r.message.Truncated())
	} else if other := l.recordsByMessage[r.message]; other == nil {
		l.recordsByMessage[r.message] = holder
	} else if other != holder {
		c.recordAnomaly("duplicate", l, listOperations(other.observedBy, r.observedBy), "%s was sent once, but is at offsets %d and %d", r.message.Truncated(), other.offset, r.offset)
	}
	return holder
}

// insertPolledRecords enters a poll's records, and checks that each had been sent.
func (c *checker) insertPolledRecords(f fetch) {
	f.log.lastFetch = &f
	for _, r := range f.records {
		c.insertRecord(f.log, r).polledBy = &f.op
		switch send, sent := f.log.sends[r.message]; {
		case !sent || send.Call > f.op.Completion:
			c.recordAnomaly("invented", f.log, listOperations(f.op), "%s was polled, but nobody had sent it", r.message.Truncated())
		case c.h.Outcome(send) == history.Fail:
			c.recordAnomaly("G1a", f.log, listOperations(send, f.op), "%s was polled, but its send failed", r.message.Truncated())
		}
	}
}

// checkSequence checks that a poll goes forwards and leaves out no record.
func (c *checker) checkSequence(f fetch) {
	next := f.minOffset
	for i, r := range f.records {
		scope := ""
		if i > 0 {
			scope = "int-"
		}
		at, _ := slices.BinarySearch(f.log.offsets, next)
		switch {
		case next == anyOffset:
		case r.offset < next:
			c.recordAnomaly(scope+"nonmonotonic-poll", f.log, listOperations(f.op), "a poll returned offset %d where %d or more was due", r.offset, next)
		case f.log.offsets[at] < r.offset:
			skipped := f.log.recordsByOffset[f.log.offsets[at]]
			c.recordAnomaly(scope+"poll-skip", f.log, listOperations(skipped.observedBy, f.op), "a poll went on from offset %d and returned offset %d, skipping %s at offset %d",
				next, r.offset, skipped.message.Truncated(), skipped.offset)
		}
		next = r.offset + 1
	}
}

// checkDelivery looks for acknowledged messages that no poll returned. It counts
// those that were polled, and those that the polls may just not have got to.
func (c *checker) checkDelivery(l *log, final int) (polled, unseen int) {
	last := l.lastFetch
	drained := last != nil && int(last.op.Call) >= final && last.isEmptyPoll
	var above *record // the next that was polled
	for _, offset := range slices.Backward(l.offsets) {
		switch r := l.recordsByOffset[offset]; {
		case r.polledBy != nil:
			above, polled = r, polled+1
		case above != nil && !c.hasIndeterminatePoll && r.observedBy.Completion < above.polledBy.Call:
			c.recordAnomaly("lost-write", l, listOperations(r.observedBy, *above.polledBy), "%s was acknowledged at offset %d and never polled, though offset %d was",
				r.message.Truncated(), r.offset, above.offset)
		case drained && r.observedBy.Completion < last.op.Call:
			c.recordAnomaly("unseen", l, listOperations(r.observedBy, last.op), "%s was acknowledged at offset %d, but the final polls ran dry without it", r.message.Truncated(), r.offset)
		default:
			unseen++
		}
	}
	return polled, unseen
}
