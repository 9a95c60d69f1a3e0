package assign

import (
	"cmp"
	"context"
	"slices"

	"example.com/squall/placement/internal/ranked"
)

// maxRounds caps the rebalancing, which need not come to rest.
const maxRounds = 10

// solveImproved lets the least loaded processor take the heaviest partner of its tasks, again and again.
// Then the balanced processors are frozen, the light ones keep their tasks, and the tasks of the
// overloaded ones are dealt out anew. The most even round is the answer.
func solveImproved(ctx context.Context, m *model, o Options) solverResult {
	l, open := newPartialAssignment(m), newIndexSlice(m.ProcessorCount())
	var best []int
	var last []float64
	evenest := infinity
	for range maxRounds {
		l.distributeTasks(open)
		if !l.placeRemainingTasks(ctx) || slices.Equal(l.load, last) {
			break
		}
		mean := l.computeMeanLoad()
		if spread := slices.Max(l.load) / cmp.Or(mean, 1); spread < evenest {
			best, evenest = slices.Clone(l.assignment), spread
		}
		last, open = slices.Clone(l.load), nil
		for k, load := range last {
			if load < (1-o.Tolerance)*mean || load > (1+o.Tolerance)*mean {
				open = append(open, k)
			}
		}
		for task, k := range l.assignment {
			if last[k] > (1+o.Tolerance)*mean {
				l.moveTask(task, unplaced)
			}
		}
		if ctx.Err() != nil {
			break
		}
	}
	return solverResult{assignment: best}
}

// distributeTasks gives unplaced tasks to the open processors, until none of those can take one.
func (l *partialAssignment) distributeTasks(open []int) {
	// A processor wants its tasks' partners by falling volume, and then, below 0, the tasks that it runs best.
	wants := make([]ranked.Queue[int], l.ProcessorCount())
	wantPartners := func(task int) {
		for _, p := range l.neighbors[task] {
			if l.assignment[p.task] == unplaced {
				wants[l.assignment[task]].Push(p.volume, p.task)
			}
		}
	}
	for task, costs := range l.Exec {
		cheapest := slices.Min(costs)
		if k := slices.Index(costs, cheapest); l.assignment[task] == unplaced && isPinned(costs) && l.canPlace(task, k) {
			l.moveTask(task, k)
		}
		if l.assignment[task] != unplaced {
			wantPartners(task)
			continue
		}
		for _, k := range open {
			if costs[k] != infinity {
				wants[k].Push(cheapest-costs[k], task)
			}
		}
	}
	for open = slices.Clone(open); len(open) > 0; {
		k := slices.MinFunc(open, func(a, b int) int { return cmp.Compare(l.load[a], l.load[b]) })
		task := unplaced
		for task == unplaced && wants[k].Len() > 0 {
			if next := wants[k].Pop(); l.assignment[next] == unplaced && l.canPlace(next, k) {
				task = next
			}
		}
		if task == unplaced {
			open = slices.DeleteFunc(open, func(other int) bool { return other == k })
		} else {
			l.moveTask(task, k)
			wantPartners(task)
		}
	}
}

// isPinned reports whether a task with these costs has at most one place.
func isPinned(costs []float64) bool {
	places := 0
	for _, cost := range costs {
		if cost != infinity {
			places++
		}
	}
	return places <= 1
}
