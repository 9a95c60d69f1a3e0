package assign

import (
	"cmp"
	"context"
	"maps"
	"math/rand/v2"
	"slices"

	"example.com/squall/placement/internal/ranked"
)

// mergeAndAdjust merges the tasks that talk most into a group for each processor, and then
// passes random tasks from each overloaded processor to the next.
func mergeAndAdjust(ctx context.Context, m *model, o Options) solverResult {
	groups := mergeTasks(&m.Problem, m.mergeByVolume(ctx))
	l := newPartialAssignment(m)
	// A group that fits nowhere is split: its tasks are left over.
	for task, k := range groups.expandAssignment(groups.placeConstrainedFirst()) {
		l.moveTask(task, k)
	}
	if !l.placeRemainingTasks(ctx) {
		return solverResult{}
	}
	l.rebalanceLoads(o.Tolerance, o.newRandom())
	return solverResult{assignment: l.assignment}
}

// A taskGroup is tasks that will share a processor.
type taskGroup struct {
	exec   []float64
	memory float64
	// volumes is the volume to each other group. An exclusion is minus infinity, which sums keep.
	volumes map[int]float64
}

// mergeByVolume merges the two groups that talk most, if some processor can hold them, until there is one for each.
func (m *model) mergeByVolume(ctx context.Context) unionFind {
	groups, roots := make([]taskGroup, m.TaskCount()), unionFind(newIndexSlice(m.TaskCount()))
	var pairs ranked.Queue[[2]int]
	for task := range groups {
		g := taskGroup{slices.Clone(m.Exec[task]), m.Memory[task], make(map[int]float64, len(m.neighbors[task]))}
		for _, p := range m.neighbors[task] {
			g.volumes[p.task] += p.volume
		}
		for _, rival := range m.exclusions[task] {
			g.volumes[rival] = -infinity
		}
		for _, p := range m.neighbors[task] {
			if task < p.task {
				pairs.Push(g.volumes[p.task], [2]int{task, p.task})
			}
		}
		groups[task] = g
	}
	for left := len(groups); left > m.ProcessorCount() && pairs.Len() > 0 && ctx.Err() == nil; {
		volume := pairs.PeekRank()
		pair := pairs.Pop()
		a, b := pair[0], pair[1]
		if volume <= 0 || groups[a].volumes[b] != volume || !m.canHoldGroups(&groups[a], &groups[b]) {
			continue
		}
		if len(groups[a].volumes) < len(groups[b].volumes) {
			a, b = b, a
		}
		into, from := &groups[a], groups[b]
		for k, cost := range from.exec {
			into.exec[k] += cost
		}
		for _, other := range slices.Sorted(maps.Keys(from.volumes)) {
			delete(groups[other].volumes, b)
			if other != a {
				into.volumes[other] += from.volumes[other]
				groups[other].volumes[a] = into.volumes[other]
				pairs.Push(into.volumes[other], [2]int{a, other})
			}
		}
		into.memory, groups[b], roots[b], left = into.memory+from.memory, taskGroup{}, a, left-1
	}
	return roots
}

func (m *model) canHoldGroups(a, b *taskGroup) bool {
	for k := range m.ProcessorCount() {
		if cost := a.exec[k] + b.exec[k]; cost != infinity && isWithinLimit(cost, m.Deadline[k]) && isWithinLimit(a.memory+b.memory, m.Capacity[k]) {
			return true
		}
	}
	return false
}

// placeConstrainedFirst puts each task on the processor that it leaves least loaded, starting with those
// that have the fewest places and then with the largest. Some may stay unplaced.
func (m *model) placeConstrainedFirst() []int {
	l, order, places := newPartialAssignment(m), newIndexSlice(m.TaskCount()), make([]int, m.TaskCount())
	for task := range places {
		for k := range m.ProcessorCount() {
			if l.canPlace(task, k) {
				places[task]++
			}
		}
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(places[a]-places[b], cmp.Compare(m.Memory[b], m.Memory[a]), cmp.Compare(slices.Min(m.Exec[b]), slices.Min(m.Exec[a])))
	})
	for _, task := range order {
		best, least := unplaced, infinity
		for k, cost := range m.Exec[task] {
			if l.load[k]+cost < least && l.canPlace(task, k) {
				best, least = k, l.load[k]+cost
			}
		}
		l.moveTask(task, best)
	}
	return l.assignment
}

// rebalanceLoads goes round the processors twice, so that the last one can pass on its surplus too.
func (l *partialAssignment) rebalanceLoads(tolerance float64, random *rand.Rand) {
	order := random.Perm(l.TaskCount())
	for turn := range 2 * l.ProcessorCount() {
		k, next := turn%l.ProcessorCount(), (turn+1)%l.ProcessorCount()
		for _, task := range order {
			if l.assignment[task] == k && k != next && l.load[k] > (1+tolerance)*l.computeMeanLoad() && l.canPlace(task, next) {
				l.moveTask(task, next)
			}
		}
	}
}
