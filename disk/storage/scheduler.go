package storage

import (
	"cmp"
	"math"
	"time"

	"example.com/squall/queueing"
)

// The defaults are the depth of SATA's command queue, and those of Linux's deadline scheduler.
const (
	defaultWindow      = 32
	defaultReadExpiry  = 500 * time.Millisecond
	defaultWriteExpiry = 5 * time.Second
	deadlineBatch      = 16
)

// getWindow is among how many requests a unit chooses.
func (s *Scheduler) getWindow() int {
	if s == nil || s.Policy == FIFO {
		return 1
	}
	return cmp.Or(s.Window, defaultWindow)
}

// A unitQueue holds the pieces that wait for one unit. Cached writes go only when there is nothing else.
type unitQueue struct {
	*Scheduler
	disk               *hardDisk // nil for flash, whose window is 1
	now                func() float64
	foreground, cached queueing.FIFOQueue[*job]
	downward           bool
	batchRemaining     int // picks until deadlines are next looked at
}

func newUnitQueue(m *Model, d drive, now func() float64) *unitQueue {
	disk, _ := d.(*hardDisk)
	return &unitQueue{Scheduler: m.Scheduler, disk: disk, now: now}
}

func (q *unitQueue) Push(j *job) {
	if j.Data.cached {
		q.cached.Push(j)
	} else {
		q.foreground.Push(j)
	}
}

func (q *unitQueue) Pop() *job {
	line := &q.foreground
	if len(line.Items()) == 0 {
		line = &q.cached
	}
	if choice := min(len(line.Items()), q.getWindow()); choice > 1 {
		return line.RemoveAt(q.pickNext(line.Items()[:choice]))
	}
	return line.Pop()
}

func (q *unitQueue) pickNext(jobs []*job) int {
	q.batchRemaining--
	if q.Policy == Deadline && q.batchRemaining <= 0 {
		q.batchRemaining = deadlineBatch
		for i, j := range jobs {
			if q.isExpired(j) {
				return i
			}
		}
	}
	const far = 1 << 60 // puts a request after all those that lie ahead
	best, least := 0, int64(math.MaxInt64)
	for i, j := range jobs {
		cost := j.Data.Offset - q.disk.head
		if q.downward {
			cost = -cost
		}
		switch {
		case cost >= 0:
		case q.Policy == ShortestSeek:
			cost = -cost
		case q.Policy == Elevator:
			cost = far - cost
		default:
			cost = far + cost
		}
		if cost < least {
			best, least = i, cost
		}
	}
	if q.Policy == Elevator && least >= far {
		q.downward = !q.downward
	}
	return best
}

func (q *unitQueue) isExpired(j *job) bool {
	expiry := cmp.Or(q.ReadExpiry, defaultReadExpiry)
	if j.Data.Kind == Write {
		expiry = cmp.Or(q.WriteExpiry, defaultWriteExpiry)
	}
	return !j.Data.cached && q.now()-j.EnteredAt > toSeconds(expiry)
}
