package assign

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

const maxListedConstraints = 8 // constraints, in one explanation

// findTrivialInfeasibility returns a reason that no assignment exists, if one can be seen without search.
func (p *Problem) findTrivialInfeasibility() string {
	alone := newPartialAssignment(mergeTasks(&Problem{Exec: p.Exec, Memory: p.Memory, Capacity: p.Capacity, Deadline: p.Deadline}, newIndexSlice(p.TaskCount())))
	var memory, work, capacity, time float64
	processors := newIndexSlice(p.ProcessorCount())
	for task, costs := range p.Exec {
		switch {
		case slices.Min(costs) == infinity:
			return fmt.Sprintf("task %d is forbidden on every processor, or pinned to one where it is forbidden", task)
		case !slices.ContainsFunc(processors, func(k int) bool { return costs[k] != infinity && isWithinLimit(alone.Memory[task], alone.Capacity[k]) }):
			return fmt.Sprintf("task %d needs memory of %v, over the capacity of every processor that it may go on", task, p.Memory[task])
		case !slices.ContainsFunc(processors, func(k int) bool { return alone.canPlace(task, k) }):
			return fmt.Sprintf("task %d alone misses the deadline of every processor that can hold it", task)
		}
		memory, work = memory+alone.Memory[task], work+slices.Min(costs)
	}
	for k := range processors {
		capacity, time = capacity+alone.Capacity[k], time+alone.Deadline[k]
	}
	switch {
	case !isWithinLimit(memory, capacity):
		return fmt.Sprintf("the tasks need memory of %.12g, and the capacity of all processors is %.12g", memory, capacity)
	case !isWithinLimit(work, time):
		return fmt.Sprintf("the tasks take at least %.12g, and the deadlines of all processors add up to %.12g", work, time)
	}
	if places := alone.computeMaxTaskCount(); places < p.TaskCount() {
		return fmt.Sprintf("the capacity of the processors holds at most %d of the %d tasks", places, p.TaskCount())
	}
	return ""
}

// computeMaxTaskCount is how many tasks would fit if every processor could take the smallest ones.
func (m *model) computeMaxTaskCount() (places int) {
	sizes := slices.Sorted(slices.Values(m.Memory))
	for _, capacity := range m.Capacity {
		used := 0.0
		for _, size := range sizes {
			used += size
			if !isWithinLimit(used, capacity) {
				break
			}
			places++
		}
	}
	return places
}

// A constraint can be named, and added to a problem that has none.
type constraint struct {
	name  string
	apply func(*Problem)
}

func (p *Problem) listConstraints() (all []constraint) {
	add := func(impose func(*Problem), format string, args ...any) {
		all = append(all, constraint{fmt.Sprintf(format, args...), impose})
	}
	for k := range p.ProcessorCount() {
		if p.Capacity != nil && p.Capacity[k] != infinity {
			add(func(q *Problem) { q.Capacity[k] = p.Capacity[k] }, "processor %d has a memory capacity of %v", k, p.Capacity[k])
		}
		if p.Deadline != nil && p.Deadline[k] != infinity {
			add(func(q *Problem) { q.Deadline[k] = p.Deadline[k] }, "processor %d has a deadline of %v", k, p.Deadline[k])
		}
	}
	for task, costs := range p.Exec {
		allowed := slices.DeleteFunc(newIndexSlice(len(costs)), func(k int) bool { return costs[k] == infinity })
		if len(allowed) < len(costs) {
			add(func(q *Problem) { q.Exec[task] = costs }, "task %d is forbidden on all processors but %v", task, allowed)
		}
	}
	for _, pair := range p.Exclusive {
		add(func(q *Problem) { q.Exclusive = append(q.Exclusive, pair) }, "tasks %d and %d are exclusive", pair[0], pair[1])
	}
	unconnected := slices.ContainsFunc(p.Distance, func(distances []float64) bool { return slices.Contains(distances, infinity) })
	for _, link := range p.Comm {
		if impose := func(q *Problem) { q.Comm = append(q.Comm, link) }; link.Volume == infinity {
			add(impose, "tasks %d and %d must share a processor", link.A, link.B)
		} else if unconnected {
			add(impose, "tasks %d and %d need connected processors", link.A, link.B)
		}
	}
	return all
}

// isProvedInfeasible reports whether these constraints alone were proved to leave no assignment.
func (p *Problem) isProvedInfeasible(ctx context.Context, constraints []constraint) bool {
	unlimited := slices.Repeat([]float64{infinity}, p.ProcessorCount())
	q := &Problem{Exec: newMatrix(p.TaskCount(), p.ProcessorCount()), Distance: p.Distance, Memory: p.Memory, Capacity: unlimited, Deadline: slices.Clone(unlimited)}
	for task, costs := range p.Exec {
		for k, cost := range costs {
			q.Exec[task][k] = min(cost, findMaxFinite(costs))
		}
	}
	for _, c := range constraints {
		c.apply(q)
	}
	if q.findTrivialInfeasibility() != "" {
		return true
	}
	s := newSearch(newModel(q), individual{cost: infinity})
	s.stopAtFirstSolution = true
	return s.branchAndBound(ctx, 0, 0, nodeRounds) == infinity && s.best.assignment == nil
}

// describeMinimalConflict names constraints that cannot all hold, in a problem that has no assignment.
// Unless time runs out, none of them can be left out.
func (p *Problem) describeMinimalConflict(ctx context.Context) string {
	needed := p.listConstraints()
	for size := len(needed); size > 1 && ctx.Err() == nil; {
		size = (size + 1) / 2
		for from := 0; from < len(needed) && ctx.Err() == nil; {
			if rest := slices.Concat(needed[:from], needed[min(from+size, len(needed)):]); p.isProvedInfeasible(ctx, rest) {
				needed = rest
			} else {
				from += size
			}
		}
	}
	names := mapSlice(needed, func(c constraint) string { return c.name })
	if len(names) > maxListedConstraints {
		names = append(names[:maxListedConstraints], fmt.Sprintf("and %d more", len(names)-maxListedConstraints))
	}
	return "these cannot all hold: " + strings.Join(names, "; ")
}
