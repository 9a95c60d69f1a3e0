package kafka

import (
	"encoding/json/v2"
	"maps"
	"slices"
	"sort"

	"example.com/squall/history"
)

// A committedOffset is an offset that a client asked to commit, or was told had been.
type committedOffset struct {
	op     history.Operation
	offset int64
}

// readCommit keeps, for each log, the commits that went further than those called before.
func (c *checker) readCommit(op history.Operation) error {
	var offsets map[string]int64
	if json.Unmarshal([]byte(c.h[op.Call].Value), &offsets) != nil {
		return c.h.Errorf(op.Call, "commit needs {key: offset}, but its value is %s", c.h[op.Call].Value.Truncated())
	}
	for _, key := range slices.Sorted(maps.Keys(offsets)) {
		if l := c.getOrCreateLog(key); len(l.commits) == 0 || offsets[key] > l.commits[len(l.commits)-1].offset {
			l.commits = append(l.commits, committedOffset{op, offsets[key]})
		}
	}
	return nil
}

// readListing takes in the committed offsets that an assign was told, if it has them in place of its keys.
func (c *checker) readListing(op history.Operation) {
	var offsets map[string]int64
	if answer := c.h.Result(op); !answer.IsList() && json.Unmarshal([]byte(answer), &offsets) != nil {
		c.recordAnomaly("malformed", nil, listOperations(op), "the committed offsets are not a map from keys to whole numbers")
		return
	}
	for _, key := range slices.Sorted(maps.Keys(offsets)) {
		l := c.getOrCreateLog(key)
		l.listings = append(l.listings, committedOffset{op, offsets[key]})
	}
}

// checkListings checks that to go on from a committed offset skips no message that nobody had committed.
func (c *checker) checkListings(l *log) {
	for _, listed := range l.listings {
		committed := int64(-1)
		if n := sort.Search(len(l.commits), func(i int) bool { return l.commits[i].op.Call > listed.op.Completion }); n > 0 {
			committed = l.commits[n-1].offset
		}
		if at := sort.Search(len(l.offsets), func(i int) bool { return l.offsets[i] > committed }); at < len(l.offsets) && l.offsets[at] < listed.offset {
			skipped := l.recordsByOffset[l.offsets[at]]
			c.recordAnomaly("committed-ahead", l, listOperations(skipped.observedBy, listed.op), "the committed offset was given as %d, but nobody had committed %s at offset %d",
				listed.offset, skipped.message.Truncated(), skipped.offset)
		}
	}
}
