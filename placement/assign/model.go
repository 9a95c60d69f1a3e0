package assign

import (
	"math"
	"slices"
)

// A model is a problem as the methods see it: tasks that must share a processor are one task,
// every limit is filled in, and each task knows its partners and rivals.
type model struct {
	Problem
	neighbors  [][]neighbor
	exclusions [][]int // the tasks that each one excludes
	merged     []int   // for each task of the problem, the task here that holds it
}

type neighbor struct {
	task   int
	volume float64
}

func newMatrix(rows, columns int) [][]float64 {
	return slices.AppendSeq(make([][]float64, 0, rows), slices.Chunk(make([]float64, rows*columns), columns))
}

// newIndexSlice returns 0 to n-1.
func newIndexSlice(n int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = i
	}
	return list
}

// A unionFind is disjoint sets. Each element has its parent, and a root has itself.
type unionFind []int

func (f unionFind) findRoot(i int) int {
	for f[i] != i {
		f[i], i = f[f[i]], f[f[i]]
	}
	return i
}

func newModel(p *Problem) *model {
	groups := unionFind(newIndexSlice(p.TaskCount()))
	for _, link := range p.Comm {
		if link.Volume == infinity {
			groups[groups.findRoot(link.A)] = groups.findRoot(link.B)
		}
	}
	return mergeTasks(p, groups)
}

// mergeTasks returns the model in which each group of tasks is one.
func mergeTasks(p *Problem, groups unionFind) *model {
	m, count := &model{merged: make([]int, p.TaskCount())}, 0
	for i := range groups {
		if groups[i] == i {
			m.merged[i], count = count, count+1
		}
	}
	m.Problem = Problem{Exec: newMatrix(count, p.ProcessorCount()), Memory: make([]float64, count), Distance: p.Distance, Capacity: p.Capacity, Deadline: p.Deadline}
	m.neighbors, m.exclusions = make([][]neighbor, count), make([][]int, count)
	for _, limits := range []*[]float64{&m.Capacity, &m.Deadline} {
		if *limits == nil {
			*limits = slices.Repeat([]float64{infinity}, p.ProcessorCount())
		}
	}
	for i, costs := range p.Exec {
		g := m.merged[groups.findRoot(i)]
		for k, cost := range costs {
			m.Exec[g][k] += cost
		}
		m.merged[i] = g
		if p.Memory != nil {
			m.Memory[g] += p.Memory[i]
		}
	}
	// Equal distances go into the volumes, where they are quicker to work with.
	scale := 1.0
	if distance, equal := p.findUniformDistance(); equal {
		m.Distance, scale = nil, distance
	}
	for _, link := range p.Comm {
		link.Volume *= scale
		if a, b := m.merged[link.A], m.merged[link.B]; a != b && link.Volume > 0 {
			m.Comm = append(m.Comm, Link{a, b, link.Volume})
			m.neighbors[a], m.neighbors[b] = append(m.neighbors[a], neighbor{b, link.Volume}), append(m.neighbors[b], neighbor{a, link.Volume})
		}
	}
	for _, pair := range p.Exclusive {
		if a, b := m.merged[pair[0]], m.merged[pair[1]]; a == b {
			m.Exec[a] = slices.Repeat([]float64{infinity}, p.ProcessorCount())
		} else {
			m.Exclusive, m.exclusions[a], m.exclusions[b] = append(m.Exclusive, [2]int{a, b}), append(m.exclusions[a], b), append(m.exclusions[b], a)
		}
	}
	return m
}

// findUniformDistance returns the one finite distance between all processors, if the matrix has no other.
func (p *Problem) findUniformDistance() (distance float64, equal bool) {
	if len(p.Distance) < 2 {
		return 0, false
	}
	distance = p.Distance[1][0]
	for k, row := range p.Distance {
		if slices.ContainsFunc(row[:k], func(other float64) bool { return other != distance }) {
			return 0, false
		}
	}
	return distance, distance != infinity
}

// expandAssignment turns an assignment of the model's tasks into one of the problem's.
func (m *model) expandAssignment(at []int) []int {
	if at == nil {
		return nil
	}
	return mapSlice(m.merged, func(task int) int { return at[task] })
}

// computeCost is that of an assignment, or never if it is not valid.
func (m *model) computeCost(at []int) float64 {
	if e, err := m.Check(at); err == nil {
		return e.Cost()
	}
	return infinity
}

// computeUpperBound is at least the cost of every valid assignment.
func (m *model) computeUpperBound() (total float64) {
	farthest := 1.0
	for _, distances := range m.Distance {
		farthest = max(farthest, findMaxFinite(distances))
	}
	for _, costs := range m.Exec {
		total += findMaxFinite(costs)
	}
	for _, link := range m.Comm {
		total += link.Volume * farthest
	}
	return total
}

func findMaxFinite(values []float64) (greatest float64) {
	for _, value := range values {
		if value != infinity {
			greatest = max(greatest, value)
		}
	}
	return greatest
}

// hasOnlyIntegerCosts reports whether every assignment costs a whole number.
func (m *model) hasOnlyIntegerCosts() bool {
	fraction := func(value float64) bool { return value != math.Floor(value) }
	return !slices.ContainsFunc(slices.Concat(m.Exec, m.Distance), func(r []float64) bool { return slices.ContainsFunc(r, fraction) }) &&
		!slices.ContainsFunc(m.Comm, func(l Link) bool { return fraction(l.Volume) })
}
