package schedule

import (
	"context"
	"math"
	"slices"
)

// A partialSchedule is a schedule under way, in which a task may run more than once.
type partialSchedule struct {
	*indexedGraph
	slots       []Slot
	runs        [][]int   // of each task, as indices of slots
	earliestEnd []float64 // the earliest end of each task
	freeAt      []float64 // when each processor has done all that it was given
}

func newPartialSchedule(p *indexedGraph, processors int) *partialSchedule {
	return &partialSchedule{indexedGraph: p, runs: make([][]int, len(p.Time)), earliestEnd: slices.Repeat([]float64{math.Inf(1)}, len(p.Time)), freeAt: make([]float64, processors)}
}

// clusterAndDuplicate gives each needed cluster to the processor where its last task ends soonest. As processors
// are few, a cluster may also go without the tasks that have run elsewhere, if their messages come soon enough.
func clusterAndDuplicate(_ context.Context, q problem) []Slot {
	b, opened := newPartialSchedule(q.indexedGraph, q.processors), 1
	for _, head := range q.listRequiredClusters(q.clustering) {
		var best []int
		where, soonest, whole := 0, math.Inf(1), q.members[head]
		fresh := slices.DeleteFunc(slices.Clone(whole), func(task int) bool { return b.runs[task] != nil })
		for _, tasks := range [][]int{fresh, whole} {
			for k := range opened {
				if end := b.computeFinishTime(tasks, k); end < soonest {
					best, where, soonest = tasks, k, end
				}
			}
		}
		for _, task := range best {
			if b.findSlot(task, where) < 0 {
				b.addSlot(task, where)
			}
		}
		opened = min(max(opened, where+2), q.processors)
	}
	return b.withoutUnusedCopies()
}

// findSlot returns the slot in which a task runs on a processor, or -1.
func (b *partialSchedule) findSlot(task, k int) int {
	for _, i := range b.runs[task] {
		if b.slots[i].Processor == k {
			return i
		}
	}
	return -1
}

// computeReadyTime is when a task could start on k, after the tasks there and those in planned, which end at the given time.
func (b *partialSchedule) computeReadyTime(task, k int, planned []int, time float64) float64 {
	for _, u := range b.predecessors[task] {
		if arrival := b.earliestEnd[u.task] + u.delay; arrival > time && !slices.Contains(planned, u.task) && b.findSlot(u.task, k) < 0 {
			time = arrival
		}
	}
	return time
}

// computeFinishTime returns when the tasks would end on k.
func (b *partialSchedule) computeFinishTime(tasks []int, k int) float64 {
	time := b.freeAt[k]
	for i, task := range tasks {
		if b.findSlot(task, k) < 0 {
			time = b.computeReadyTime(task, k, tasks[:i], time) + b.Time[task]
		}
	}
	return time
}

func (b *partialSchedule) addSlot(task, k int) {
	start := b.computeReadyTime(task, k, nil, b.freeAt[k])
	b.runs[task], b.slots = append(b.runs[task], len(b.slots)), append(b.slots, Slot{task, k, start})
	b.freeAt[k] = start + b.Time[task]
	b.earliestEnd[task] = min(b.earliestEnd[task], b.freeAt[k])
}

// withoutUnusedCopies drops the runs whose output nothing waits for, and lets the rest move up.
func (b *partialSchedule) withoutUnusedCopies() []Slot {
	used := make([]bool, len(b.slots))
	for i, s := range slices.Backward(b.slots) {
		used[i] = used[i] || len(b.successors[s.Task]) == 0
		if !used[i] {
			continue
		}
		for _, u := range b.predecessors[s.Task] {
			source := b.findSlot(u.task, s.Processor)
			if source < 0 || source > i {
				source = b.runs[u.task][slices.IndexFunc(b.runs[u.task], func(j int) bool {
					return b.slots[j].Start+b.Time[u.task]+u.delay <= s.Start
				})]
			}
			used[source] = true
		}
	}
	kept := newPartialSchedule(b.indexedGraph, len(b.freeAt))
	for i, s := range b.slots {
		if used[i] {
			kept.addSlot(s.Task, s.Processor)
		}
	}
	return kept.slots
}
