package schedule

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"example.com/squall/placement/internal/ranked"
)

const (
	anyProcessor = -1
	// The local search is bounded in work and not in time, so that a seed gives one answer.
	maxSearchSteps = 40_000_000 // looks at an edge or a processor
	maxTries       = 40_000
	// A try is kept if it is no worse than the schedule of so many tries ago (late acceptance).
	lateAcceptanceLength = 100
)

// A priorityList stands for a schedule: tasks are taken in its order, and each starts as soon as it can.
type priorityList struct {
	order            []int // topological
	pinnedProcessors []int // each task's processor, or anywhere
}

// A listScheduler turns lists into schedules, and holds the last one.
type listScheduler struct {
	*indexedGraph
	assignment         []int
	start, end, freeAt []float64 // due is when each processor is free
}

func newListScheduler(p *indexedGraph, processors int) *listScheduler {
	tasks := len(p.Time)
	return &listScheduler{p, make([]int, tasks), make([]float64, tasks), make([]float64, tasks), make([]float64, min(processors, tasks))}
}

// scheduleList schedules a list, and returns its makespan. It gives up with +Inf at the first task that ends past the limit.
func (s *listScheduler) scheduleList(l priorityList, limit float64) (makespan float64) {
	clear(s.freeAt)
	for _, task := range l.order {
		// Input is complete at last, except on the sender's processor, where only the others' messages count.
		last, sender, others := 0.0, anyProcessor, 0.0
		for _, u := range s.predecessors[task] {
			if arrival, k := s.end[u.task]+u.delay, s.assignment[u.task]; arrival > last && k != sender {
				last, sender, others = arrival, k, last
			} else if arrival > last {
				last = arrival
			} else if arrival > others && k != sender {
				others = arrival
			}
		}
		best, start := l.pinnedProcessors[task], math.Inf(1)
		for k, due := range s.freeAt {
			ready := last
			if k == sender {
				ready = others
			}
			if due > ready {
				ready = due
			}
			// Of equal starts, take the one that leaves the shortest gap.
			if l.pinnedProcessors[task] == k || l.pinnedProcessors[task] == anyProcessor && (ready < start || ready == start && due > s.freeAt[best]) {
				best, start = k, ready
			}
		}
		end := start + s.Time[task]
		if end > limit {
			return math.Inf(1)
		}
		s.assignment[task], s.start[task], s.end[task], s.freeAt[best], makespan = best, start, end, end, max(makespan, end)
	}
	return makespan
}

// computeDispatchOrder is the order in which tasks start if delays are ignored and a free processor takes the ready task of the highest level.
func (p *indexedGraph) computeDispatchOrder(level []float64, processors int) (order []int) {
	var ready, running ranked.Queue[int]
	waiting := make([]int, len(p.Time))
	for task := range waiting {
		waiting[task] = len(p.predecessors[task])
		if waiting[task] == 0 {
			ready.Push(level[task], task)
		}
	}
	for now := 0.0; len(order) < len(waiting); {
		for running.Len() < processors && ready.Len() > 0 {
			task := ready.Pop()
			order = append(order, task)
			running.Push(-(now + p.Time[task]), task)
		}
		for now = -running.PeekRank(); running.Len() > 0 && -running.PeekRank() == now; {
			for _, next := range p.successors[running.Pop()] {
				waiting[next.task]--
				if waiting[next.task] == 0 {
					ready.Push(level[next.task], next.task)
				}
			}
		}
	}
	return order
}

// findCriticalPathList returns the best of the lists that put long paths first. Each is also run
// backwards in time and forwards again, the last to end going first, which closes gaps.
func (s *listScheduler) findCriticalPathList() (best priorityList, shortest float64) {
	tasks, back := len(s.Time), newListScheduler(s.reversed(), len(s.freeAt))
	best = priorityList{s.order, make([]int, tasks)} // all on one processor
	shortest = s.scheduleList(best, math.Inf(1))
	unpinned := slices.Repeat([]int{anyProcessor}, tasks)
	for _, order := range [][]int{sortDescending(s.order, s.computeLevels(1)), s.computeDispatchOrder(s.computeLevels(0), len(s.freeAt))} {
		for range 3 {
			if makespan := s.scheduleList(priorityList{order, unpinned}, math.Inf(1)); makespan < shortest {
				best, shortest = priorityList{order, unpinned}, makespan
			}
			back.scheduleList(priorityList{sortDescending(back.order, s.end), unpinned}, math.Inf(1))
			order = sortDescending(s.order, back.end)
		}
	}
	return best, shortest
}

// listAndSearch improves the critical-path list by random changes, until it meets the bound or has done its work.
func listAndSearch(ctx context.Context, q problem) []Slot {
	s, random := newListScheduler(q.indexedGraph, q.processors), rand.New(rand.NewPCG(q.seed, 1))
	best, shortest := s.findCriticalPathList()
	current, next, makespan := best.clone(), best.clone(), shortest
	past := slices.Repeat([]float64{shortest}, lateAcceptanceLength)
	delays := slices.ContainsFunc(q.Edges, func(e Edge) bool { return e.Delay > 0 })
	for try := range min(maxTries, maxSearchSteps/(len(q.Edges)+len(q.Time)*(len(s.freeAt)+2))) {
		if shortest <= q.bound || ctx.Err() != nil {
			break
		}
		copy(next.order, current.order)
		copy(next.pinnedProcessors, current.pinnedProcessors)
		for range 1 + random.IntN(2) {
			if task := random.IntN(len(q.Time)); delays && random.IntN(2) == 0 {
				next.pinnedProcessors[task] = max(anyProcessor, random.IntN(2*len(s.freeAt))-len(s.freeAt))
			} else {
				q.shiftTask(next.order, task, random)
			}
		}
		limit := max(makespan, past[try%lateAcceptanceLength])
		if tried := s.scheduleList(next, limit); tried <= limit {
			current, next, makespan = next, current, tried
			if tried < shortest {
				best, shortest = current.clone(), tried
			}
		}
		past[try%lateAcceptanceLength] = makespan
	}
	s.scheduleList(best, math.Inf(1))
	slots := make([]Slot, len(q.Time))
	for task := range slots {
		slots[task] = Slot{task, s.assignment[task], s.start[task]}
	}
	return slots
}

func (l priorityList) clone() priorityList {
	return priorityList{slices.Clone(l.order), slices.Clone(l.pinnedProcessors)}
}

// shiftTask moves the task at a position to a random place between those that it waits for and those that wait for it.
func (p *indexedGraph) shiftTask(order []int, at int, random *rand.Rand) {
	task, step, barriers := order[at], 1, p.successors
	if random.IntN(2) == 0 {
		step, barriers = -1, p.predecessors
	}
	room := 0
	for i := at + step; i >= 0 && i < len(order) && !slices.ContainsFunc(barriers[task], func(a arc) bool { return a.task == order[i] }); i += step {
		room++
	}
	for range min(room, 1+random.IntN(max(room, 1))) {
		order[at], order[at+step], at = order[at+step], task, at+step
	}
}
