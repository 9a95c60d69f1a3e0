package queueing

import (
	"slices"
	"strings"

	"example.com/squall/internal/suggest"
)

// A Discipline says which waiting job is served next. None interrupts a service.
type Discipline int

// The disciplines.
const (
	FIFO Discipline = iota
	LIFO
	RandomOrder
	ShortestFirst
	Sharing // all are served at once, each with an equal share of the servers
)

var disciplineNames = []string{"fifo", "lifo", "random", "shortest-first", "sharing"}

func (d Discipline) String() string { return disciplineNames[d] }

// MarshalText writes the same as String.
func (d Discipline) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads what String writes.
func (d *Discipline) UnmarshalText(text []byte) error {
	i := slices.Index(disciplineNames, strings.ReplaceAll(strings.ToLower(strings.TrimSpace(string(text))), "_", "-"))
	if i < 0 {
		return suggest.NewUnknownNameError("discipline", string(text), disciplineNames)
	}
	*d = Discipline(i)
	return nil
}

// A Queue holds the jobs that wait at a [Station]. Pop is called only when it holds one.
type Queue[T any] interface {
	Push(*Job[T])
	Pop() *Job[T]
}

func newQueue[T any](d Discipline, random *Random) Queue[T] {
	switch d {
	case LIFO:
		return new(stackQueue[T])
	case RandomOrder:
		return &stackQueue[T]{random: random}
	case ShortestFirst:
		return new(heap[T])
	default:
		return new(FIFOQueue[*Job[T]])
	}
}

// A FIFOQueue holds values in order of arrival.
type FIFOQueue[V any] struct {
	items []V
	head  int
}

// Items returns the values, oldest first.
func (l *FIFOQueue[V]) Items() []V { return l.items[l.head:] }

// Push adds a value at the end.
func (l *FIFOQueue[V]) Push(v V) {
	if len(l.items) == cap(l.items) && l.head > len(l.items)/2 {
		l.items, l.head = append(l.items[:0], l.Items()...), 0
	}
	l.items = append(l.items, v)
}

// Pop removes the oldest value.
func (l *FIFOQueue[V]) Pop() V {
	l.head++
	return l.items[l.head-1]
}

// RemoveAt removes the value that has i before it, in time proportional to i.
func (l *FIFOQueue[V]) RemoveAt(i int) V {
	items := l.Items()
	v := items[i]
	copy(items[1:], items[:i])
	l.head++
	return v
}

// A stackQueue gives the newest job or, with a generator, any.
type stackQueue[T any] struct {
	jobs   []*Job[T]
	random *Random
}

func (p *stackQueue[T]) Push(job *Job[T]) { p.jobs = append(p.jobs, job) }

func (p *stackQueue[T]) Pop() *Job[T] {
	last := len(p.jobs) - 1
	pick := last
	if p.random != nil && last > 0 {
		pick = int(p.random.Int64N(int64(len(p.jobs))))
	}
	job := p.jobs[pick]
	p.jobs[pick], p.jobs = p.jobs[last], p.jobs[:last]
	return job
}

// A heap gives the job with the least key. The standard one would box every entry.
type heap[T any] []heapEntry[T]

type heapEntry[T any] struct {
	key float64
	job *Job[T]
}

func (h *heap[T]) add(key float64, job *Job[T]) {
	*h = append(*h, heapEntry[T]{})
	entries, i := *h, len(*h)-1
	for ; i > 0 && key < entries[(i-1)/2].key; i = (i - 1) / 2 {
		entries[i] = entries[(i-1)/2]
	}
	entries[i] = heapEntry[T]{key, job}
}

// Push orders jobs by their service times.
func (h *heap[T]) Push(job *Job[T]) { h.add(job.service, job) }

func (h *heap[T]) Pop() *Job[T] {
	entries, last := *h, len(*h)-1
	job, moved, i := entries[0].job, entries[last], 0
	for child := 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && entries[child+1].key < entries[child].key {
			child++
		}
		if entries[child].key >= moved.key {
			break
		}
		entries[i] = entries[child]
	}
	entries[i], *h = moved, entries[:last]
	return job
}
