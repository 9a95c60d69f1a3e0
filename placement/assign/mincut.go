package assign

import (
	"cmp"
	"context"
	"math"
	"slices"

	"example.com/squall/internal/flow"
)

// solveMinimumCut is Stone's method. With two processors one cut gives the optimum. With more, the tasks of
// each pair of processors are cut anew until nothing gains. A cut knows no limits and no exclusions,
// so the tasks that break one are moved afterwards.
func solveMinimumCut(ctx context.Context, m *model, _ Options) solverResult {
	wish := mapSlice(m.Exec, func(costs []float64) int { return slices.Index(costs, slices.Min(costs)) })
	for changed := true; changed; {
		changed = false
		for k := range m.ProcessorCount() {
			for l := k + 1; l < m.ProcessorCount() && ctx.Err() == nil; l++ {
				changed = m.repartitionPair(ctx, wish, k, l) && m.ProcessorCount() > 2 || changed
			}
		}
	}
	// Cuts are slowest where links are heavy, and there one processor for all beats each task's own choice.
	for k := 0; k < m.ProcessorCount() && ctx.Err() != nil; k++ {
		if together := slices.Repeat([]int{k}, m.TaskCount()); m.computeCost(together) < m.computeCost(wish) {
			wish = together
		}
	}
	if cost := m.computeCost(wish); cost != infinity && m.ProcessorCount() <= 2 && ctx.Err() == nil {
		return solverResult{assignment: wish, bound: cost}
	} else if cost != infinity {
		return solverResult{assignment: wish}
	}
	// Those that would lose most by moving, for their size, keep their places.
	l := newPartialAssignment(m)
	l.assignment = slices.Clone(wish)
	order, regret := newIndexSlice(m.TaskCount()), slices.Repeat([]float64{infinity}, m.TaskCount())
	for task, here := range wish {
		price := l.computeTaskCost(task, here)
		for k := range m.ProcessorCount() {
			if k != here && price != infinity {
				regret[task] = min(regret[task], (l.computeTaskCost(task, k)-price)/cmp.Or(m.Memory[task], 1))
			}
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(regret[b], regret[a]) })
	l.resetToPreferred(wish, order)
	return solverResult{assignment: l.completeAssignment(ctx)}
}

// repartitionPair shares out the tasks on k and l between those two at the least cost, and reports whether that gained.
func (m *model) repartitionPair(ctx context.Context, at []int, k, l int) bool {
	var tasks []int
	vertex := make([]int, len(at))
	for task, here := range at {
		if here == k || here == l {
			vertex[task], tasks = len(tasks), append(tasks, task)
		}
	}
	// The edge that ties a task to one processor is cut if it goes to the other, so it carries the other's cost.
	source, sink := len(tasks), len(tasks)+1
	edges := make([]Link, 0, 2*len(tasks))
	for v, task := range tasks {
		onK, onL := m.Exec[task][k], m.Exec[task][l]
		for _, p := range m.neighbors[task] {
			if there := at[p.task]; there != k && there != l {
				onK, onL = onK+m.computeLinkCost(p.volume, k, there), onL+m.computeLinkCost(p.volume, l, there)
			} else if task < p.task {
				edges = append(edges, Link{v, vertex[p.task], m.computeLinkCost(p.volume, k, l)})
			}
		}
		if onK < onL {
			edges = append(edges, Link{source, v, onL - onK})
		} else if onL < onK {
			edges = append(edges, Link{v, sink, onK - onL})
		}
	}
	onK := make([]bool, len(tasks), len(tasks)+2)
	for v, task := range tasks {
		onK[v] = at[task] == k
	}
	onK, gained := findSmallerCut(ctx, edges, append(onK, true, false), source, sink)
	for v, task := range tasks {
		at[task] = l
		if onK[v] {
			at[task] = k
		}
	}
	return gained
}

// findSmallerCut returns the source's side of a minimum cut, if that is lighter than the given cut and is found in time.
func findSmallerCut(ctx context.Context, edges []Link, given []bool, source, sink int) (side []bool, lighter bool) {
	var total, present float64
	for _, e := range edges {
		if given[e.A] != given[e.B] {
			present += e.Volume
		}
	}
	// An edge that outweighs the given cut is as good as unbounded, and must not cost the others their precision.
	for i, e := range edges {
		if e.Volume > present {
			edges[i].Volume = infinity
		} else if e.Volume != infinity {
			total += e.Volume
		}
	}
	// Scaling by a power of two keeps whole numbers exact, and fractions to 58 bits of the total.
	_, exponent := math.Frexp(total)
	network := flow.New(len(given))
	for _, e := range edges {
		network.AddLink(e.A, e.B, int64(min(math.Ldexp(e.Volume, 58-exponent), flow.Unbounded/2)))
	}
	network.ShouldStop = func() bool { return ctx.Err() != nil }
	weight := network.ComputeMaxFlow(source, sink)
	if ctx.Err() != nil || weight >= flow.Unbounded/2 || !(math.Ldexp(float64(weight), exponent-58) < present*(1-1e-14)) {
		return given, false
	}
	side = network.FindSourceSide(source)
	return side, !slices.Equal(side, given)
}
