package proxy

import (
	"cmp"
	"container/heap"
	"sync"
	"time"
)

// An eventQueue runs short actions at their times: in order of time, and then of arrival.
type eventQueue struct {
	now   func() time.Duration
	timer *preciseTimer

	mu         sync.Mutex
	entries    entries
	entryCount uint64
}

type entry struct {
	due     time.Duration
	ordinal uint64
	action  func()
}

func newEventQueue(now func() time.Duration) (*eventQueue, error) {
	alarm, err := newPreciseTimer()
	return &eventQueue{now: now, timer: alarm}, err
}

func (a *eventQueue) scheduleAt(due time.Duration, action func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.entryCount++
	heap.Push(&a.entries, &entry{due, a.entryCount, action})
	if a.entries[0].ordinal == a.entryCount {
		a.timer.set(due - a.now())
	}
}

func (a *eventQueue) run() {
	for a.timer.wait() {
		for action := a.popDueAction(); action != nil; action = a.popDueAction() {
			action()
		}
	}
}

// popDueAction returns an action that is due, or else sets the preciseTimer for the first.
func (a *eventQueue) popDueAction() func() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.entries) == 0 {
		return nil
	}
	if left := a.entries[0].due - a.now(); left > 0 {
		a.timer.set(left)
		return nil
	}
	return heap.Pop(&a.entries).(*entry).action
}

func (a *eventQueue) stop() { a.timer.close() }

type entries []*entry

func (e entries) Len() int      { return len(e) }
func (e entries) Swap(i, j int) { e[i], e[j] = e[j], e[i] }
func (e *entries) Push(x any)   { *e = append(*e, x.(*entry)) }

func (e entries) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(e[i].due, e[j].due), cmp.Compare(e[i].ordinal, e[j].ordinal)) < 0
}

func (e *entries) Pop() any {
	end := len(*e) - 1
	last := (*e)[end]
	(*e)[end], *e = nil, (*e)[:end]
	return last
}
