package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/squall/internal/suggest"
)

// An Order says what gives the real-time order of a file's entries.
type Order string

// The orders.
const (
	// AutoOrder is LineOrder, unless the entries' times contradict it by more than Jepsen's jitter.
	AutoOrder Order = ""
	LineOrder Order = "line"
	TimeOrder Order = "time"
)

// ParseOrder returns the order with this name.
func ParseOrder(name string) (Order, error) {
	switch order := Order(strings.ToLower(name)); order {
	case LineOrder, TimeOrder:
		return order, nil
	default:
		return "", suggest.NewUnknownNameError("order", name, []string{string(TimeOrder), string(LineOrder)})
	}
}

// applyOrder sorts the events by time if order requires it.
func (p *parser) applyOrder(order Order) error {
	times := &p.times
	if order == LineOrder {
		return nil
	}
	if times.invalid != nil {
		return times.invalid
	}
	if order == AutoOrder && (times.contradictionLine == 0 || p.isJepsenJitter()) {
		return nil
	}
	if times.untimedLine != 0 {
		reason := "--order time needs one"
		if order == AutoOrder {
			reason = fmt.Sprintf("the time on line %d contradicts the order of lines; add the time, or use --order line", times.contradictionLine)
		}
		return &Error{Line: times.untimedLine, Cause: fmt.Errorf(`the entry has no "time", and %s`, reason)}
	}
	p.Order, p.ContradictionLine = TimeOrder, times.contradictionLine
	return p.sortByTime()
}

// isJepsenJitter reports whether the contradictions are those of Jepsen's own files. Its workers read
// the clock and then append to one log, so an entry lags by much less than an operation takes. Logs that were
// concatenated, or written when each operation ended, lag by at least the overlap of two operations.
func (p *parser) isJepsenJitter() bool {
	const durationsPerLag = 4
	if !p.edn && !p.hasIndexes {
		return false
	}
	operations, _ := p.History.Operations() // the checker reports a malformed history
	var durations []float64
	for _, op := range operations {
		if p.History.Outcome(op) == OK {
			durations = append(durations, p.getTimestamp(int(op.Completion)).sub(p.getTimestamp(int(op.Call))))
		}
	}
	// The shortest operation sets the bound: a few slow ones must not excuse a lag that reorders the fast ones.
	return len(durations) > 0 && p.times.maxLag <= slices.Min(durations)/durationsPerLag
}

// A tieRank orders events with equal times, so that their operations overlap wherever each process's own order allows.
type tieRank uint8

const (
	leadingCall        tieRank = iota // the first event of its process at that time
	innerEvent                        // a completion that the process's next call follows at that time, or that call
	trailingCompletion                // the last event of its process at that time
)

// A sortKey is the position of an event in time order.
type sortKey struct {
	time  timestamp
	index int32
	rank  tieRank
}

func compareSortKeys(a, b sortKey) int {
	return cmp.Or(a.time.compare(b.time), cmp.Compare(a.rank, b.rank), cmp.Compare(a.index, b.index))
}

// buildSortKeys returns a key for each event, in line order. Sorting by them keeps each process's own order.
func (p *parser) buildSortKeys() ([]sortKey, error) {
	keys := make([]sortKey, len(p.History))
	latest := map[int]*sortKey{}
	for i := range p.History {
		event, key := &p.History[i], &keys[i]
		*key = sortKey{time: p.getTimestamp(i), index: int32(i), rank: trailingCompletion}
		if event.Type == Invoke {
			key.rank = leadingCall
		}
		previous := latest[event.Process]
		latest[event.Process] = key
		if previous == nil {
			continue
		}
		if event.Type == Info { // it bounds nothing, and may have no time
			key.time = previous.time
		}
		switch order := key.time.compare(previous.time); {
		case order < 0:
			return nil, p.History.Errorf(key.index, "the time of process %d is earlier than on line %d; correct the times, or use --order line",
				event.Process, p.History[previous.index].Line)
		case order == 0 && event.Type == Invoke:
			previous.rank, key.rank = innerEvent, innerEvent
		}
	}
	return keys, nil
}

func (p *parser) sortByTime() error {
	keys, err := p.buildSortKeys()
	if err != nil {
		return err
	}
	// A note without a time stays with the event that follows it in the file.
	noteTimes := make([]timestamp, len(p.Nemesis))
	for i, note := range p.Nemesis {
		noteTimes[i] = note.time.timestamp
		if !note.time.isSet && len(keys) > 0 {
			noteTimes[i] = keys[min(note.NextEventIndex, len(keys)-1)].time
		}
	}
	slices.SortFunc(keys, compareSortKeys)
	for i, time := range noteTimes {
		p.Nemesis[i].NextEventIndex, _ = slices.BinarySearchFunc(keys, sortKey{time: time}, compareSortKeys)
	}
	slices.SortStableFunc(p.Nemesis, func(a, b NemesisEntry) int { return cmp.Compare(a.NextEventIndex, b.NextEventIndex) })

	sources := make([]int32, len(keys))
	for i, key := range keys {
		sources[i] = key.index
	}
	p.permuteEvents(sources)
	p.ambiguousTies = findAmbiguousTies(p.History, keys)
	return nil
}

// permuteEvents replaces the history with one whose event i is the present event sources[i].
func (f *File) permuteEvents(sources []int32) {
	events := make(History, len(sources))
	var remarks []extraFieldText
	for i, source := range sources {
		events[i] = f.History[source]
		if text := f.OtherFields(int(source)); text != "" {
			remarks = append(remarks, extraFieldText{i, text})
		}
	}
	f.History, f.extraFields = events, remarks
}

// An eventRange is the events with indexes from start up to, but not including, end.
type eventRange struct{ start, end int }

// findAmbiguousTies returns the inner events of each time at which several processes have some.
// Any sequence of those puts one process's completion before another's call, which the times do not.
func findAmbiguousTies(h History, keys []sortKey) (ties []eventRange) {
	for start, end := 0, 0; start < len(keys); start = end {
		isAmbiguous := false
		for end < len(keys) && keys[end].time == keys[start].time && keys[end].rank == keys[start].rank {
			isAmbiguous = isAmbiguous || keys[end].rank == innerEvent && h[end].Process != h[start].Process
			end++
		}
		if isAmbiguous {
			ties = append(ties, eventRange{start, end})
		}
	}
	return ties
}

// RelaxTies returns a copy of the file in which operations overlap wherever sorting by time had to choose between
// equal times, or nil if it never had to. A violation of real-time order is certain only if the copy has it too.
// An operation that now overlaps the previous one of its process gets a new process number.
func (f *File) RelaxTies() *File {
	if len(f.ambiguousTies) == 0 {
		return nil
	}
	relaxed := &File{History: slices.Clone(f.History), Nemesis: f.Nemesis, Order: f.Order, extraFields: f.extraFields}
	h := relaxed.History
	isTied := make([]bool, len(h))
	sources := make([]int32, len(h))
	for i := range sources {
		sources[i] = int32(i)
	}
	for _, tie := range f.ambiguousTies {
		for i := tie.start; i < tie.end; i++ {
			isTied[i] = true
		}
		slices.SortStableFunc(sources[tie.start:tie.end], func(a, b int32) int { return cmp.Compare(h[a].Type, h[b].Type) })
	}
	lastProcess := slices.MaxFunc(h, func(a, b Event) int { return cmp.Compare(a.Process, b.Process) }).Process
	operations, _ := h.Operations() // the checker reports a malformed history
	for _, op := range operations {
		if !isTied[op.Call] {
			continue
		}
		lastProcess++
		h[op.Call].Process = lastProcess
		if op.Completion >= 0 {
			h[op.Completion].Process = lastProcess
		}
	}
	relaxed.permuteEvents(sources)
	return relaxed
}
