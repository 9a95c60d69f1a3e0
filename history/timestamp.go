package history

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// A timestamp is a time in the file's own unit. The fraction keeps the order
// of times that were written in a coarser unit than nanoseconds.
type timestamp struct {
	integer  int64
	fraction float64
}

func (t timestamp) compare(other timestamp) int {
	if t.integer != other.integer {
		return cmp.Compare(t.integer, other.integer)
	}
	return cmp.Compare(t.fraction, other.fraction)
}

func (t timestamp) sub(other timestamp) float64 {
	return float64(t.integer-other.integer) + t.fraction - other.fraction
}

// An entryTime is a time field of an entry.
type entryTime struct {
	timestamp
	isSet   bool
	invalid Value // the field's value, if it is not a time
}

// readTime reads the field "time": a number, or a string that holds one or an RFC 3339 time.
func (s *scanner) readTime() entryTime {
	s.skipSpace()
	s.skipTag() // #inst
	value := s.readValue()
	if value.IsNull() || value == "-1" { // Jepsen writes -1 where there is no time
		return entryTime{}
	}
	text := strings.Trim(string(value), `"`)
	if integer, err := strconv.ParseInt(text, 10, 64); err == nil {
		return entryTime{integer: integer, isSet: true}
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil && math.Abs(number) < math.MaxInt64 {
		floor := math.Floor(number)
		return entryTime{integer: int64(floor), fraction: number - floor, isSet: true}
	}
	for _, layout := range []string{time.RFC3339Nano, "2006-01-02T15:04:05"} { // Python's isoformat() may omit the zone
		if instant, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return entryTime{integer: instant.UnixNano(), isSet: true}
		}
	}
	return entryTime{invalid: value}
}

// readSeconds reads the field "time_seconds", in nanoseconds.
func (s *scanner) readSeconds() entryTime {
	var value Value
	s.skipSpace()
	if s.peek() >= '0' && s.peek() <= '9' {
		value = Value(s.readWord()) // making a decimal canonical would cost more than the rest of the entry
	} else {
		value = s.readValue()
	}
	if value.IsNull() {
		return entryTime{}
	}
	seconds, err := strconv.ParseFloat(strings.Trim(string(value), `"`), 64)
	if nanoseconds := math.Round(seconds * 1e9); err == nil && math.Abs(nanoseconds) < math.MaxInt64 {
		return entryTime{integer: int64(nanoseconds), isSet: true}
	}
	return entryTime{invalid: value}
}

// A timeTracker compares the times of events with their line order, as they are read.
type timeTracker struct {
	latest entryTime // of all events so far
	// The value of latest after the last call, and after the last completion.
	latestAtCall, latestAtCompletion entryTime

	contradictionLine int     // the first line whose time contradicts line order, or 0
	maxLag            float64 // the most by which any does
	untimedLine       int     // the first line that has no time, or 0
	invalid           error   // for the first time that cannot be read

	fractions []float64 // by event; shorter than the history while the rest are 0
}

// record takes the time of the event with this index. A call contradicts line order if it is earlier than a
// completion above it, or than anything above that; likewise a completion, of a call.
func (t *timeTracker) record(index, line int, kind Type, at entryTime) {
	switch {
	case kind == Info: // it bounds nothing
		return
	case at.invalid != "" && t.invalid == nil:
		t.invalid = &Error{Line: line, Cause: fmt.Errorf(
			"the time %s is neither a number of 64 bits nor an RFC 3339 time; correct it, or use --order line", at.invalid.Truncated())}
	case !at.isSet:
		t.untimedLine = cmp.Or(t.untimedLine, line)
	}
	if at.fraction != 0 {
		t.fractions = append(t.fractions, make([]float64, index+1-len(t.fractions))...)
		t.fractions[index] = at.fraction
	}
	own, opposite := &t.latestAtCall, &t.latestAtCompletion
	if kind != Invoke {
		own, opposite = opposite, own
	}
	if at.isSet && opposite.isSet && at.compare(opposite.timestamp) < 0 {
		t.contradictionLine = cmp.Or(t.contradictionLine, line)
		t.maxLag = max(t.maxLag, opposite.sub(at.timestamp))
	}
	if at.isSet && (!t.latest.isSet || at.compare(t.latest.timestamp) > 0) {
		t.latest = at
	}
	*own = t.latest
}

// getTimestamp returns the time of the event with this index in line order.
func (p *parser) getTimestamp(index int) timestamp {
	at := timestamp{integer: int64(p.History[index].Time)}
	if index < len(p.times.fractions) {
		at.fraction = p.times.fractions[index]
	}
	return at
}
