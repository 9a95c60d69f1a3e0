package assign

import (
	"context"
	"slices"
)

const unplaced = -1

// A partialAssignment is an assignment under way. As long as tasks go only where they fit, it breaks no constraint.
type partialAssignment struct {
	*model
	assignment       []int
	usedMemory, load []float64 // of each processor: memory, and execution cost
}

func newPartialAssignment(m *model) *partialAssignment {
	return &partialAssignment{m, slices.Repeat([]int{unplaced}, m.TaskCount()), make([]float64, m.ProcessorCount()), make([]float64, m.ProcessorCount())}
}

// moveTask puts a task on a processor, or takes it off.
func (l *partialAssignment) moveTask(task, to int) {
	if from := l.assignment[task]; from != unplaced {
		l.usedMemory[from], l.load[from] = l.usedMemory[from]-l.Memory[task], l.load[from]-l.Exec[task][from]
	}
	l.assignment[task] = to
	if to != unplaced {
		l.usedMemory[to], l.load[to] = l.usedMemory[to]+l.Memory[task], l.load[to]+l.Exec[task][to]
	}
}

// computeTaskCost is what a task costs on a processor, with its links to the tasks that are placed.
func (l *partialAssignment) computeTaskCost(task, k int) float64 {
	price := l.Exec[task][k]
	for _, p := range l.neighbors[task] {
		if other := l.assignment[p.task]; other != unplaced {
			price += l.computeLinkCost(p.volume, k, other)
		}
	}
	return price
}

// canPlace reports whether a task may join a processor that it is not on.
func (l *partialAssignment) canPlace(task, k int) bool {
	if l.Exec[task][k] == infinity || !isWithinLimit(l.usedMemory[k]+l.Memory[task], l.Capacity[k]) || !isWithinLimit(l.load[k]+l.Exec[task][k], l.Deadline[k]) {
		return false
	}
	for _, rival := range l.exclusions[task] {
		if l.assignment[rival] == k {
			return false
		}
	}
	return l.Distance == nil || l.computeTaskCost(task, k) != infinity
}

// placeAtMinCost puts an unplaced task where it fits and costs least, and reports whether there was such a place.
func (l *partialAssignment) placeAtMinCost(task int) bool {
	best, least := unplaced, infinity
	for k := range l.ProcessorCount() {
		if price := l.computeTaskCost(task, k); price < least && l.canPlace(task, k) {
			best, least = k, price
		}
	}
	l.moveTask(task, best)
	return best != unplaced
}

// placeRemainingTasks places every task that is left over. One that fits nowhere takes the place of another, which is rehoused.
func (l *partialAssignment) placeRemainingTasks(ctx context.Context) bool {
	for task := range l.assignment {
		if l.assignment[task] == unplaced && !l.placeAtMinCost(task) && (ctx.Err() != nil || !l.placeByEviction(task)) {
			return false
		}
	}
	return true
}

func (l *partialAssignment) placeByEviction(task int) bool {
	for other, k := range l.assignment {
		if k == unplaced {
			continue
		}
		l.moveTask(other, unplaced)
		if l.canPlace(task, k) {
			l.moveTask(task, k)
			if l.placeAtMinCost(other) {
				return true
			}
			l.moveTask(task, unplaced)
		}
		l.moveTask(other, k)
	}
	return false
}

// resetToPreferred starts afresh from a wished assignment. The tasks get their wish in the given order while they fit.
func (l *partialAssignment) resetToPreferred(wish, order []int) {
	clear(l.usedMemory)
	clear(l.load)
	for task := range l.assignment {
		l.assignment[task] = unplaced
	}
	for _, task := range order {
		if l.canPlace(task, wish[task]) {
			l.moveTask(task, wish[task])
		}
	}
}

// completeAssignment is the assignment once all is settled, or else nil.
func (l *partialAssignment) completeAssignment(ctx context.Context) []int {
	if !l.placeRemainingTasks(ctx) {
		return nil
	}
	return slices.Clone(l.assignment)
}

// computeMeanLoad is that of all processors.
func (l *partialAssignment) computeMeanLoad() (mean float64) {
	for _, load := range l.load {
		mean += load / float64(len(l.load))
	}
	return mean
}
