package schedule

import (
	"cmp"
	"slices"

	"example.com/squall/placement/internal/ranked"
)

// maxClusterSize keeps the time for each task bounded.
const maxClusterSize = 64

// A clustering gives each task the ancestors that are worth running again on its processor.
type clustering struct {
	// start is a time before which each task starts in no schedule, on any number of processors.
	start []float64
	// members lists each task's cluster in the order to run it, which ends with the task.
	members [][]int
}

// buildClusters grows a cluster for each task, by the outside task whose message would come last.
// That goes on while the cluster's own work ends before that message, and the best cluster seen is kept.
func (p *indexedGraph) buildClusters() clustering {
	c := clustering{make([]float64, len(p.Time)), make([][]int, len(p.Time))}
	position, joined := make([]int, len(p.Time)), slices.Repeat([]int{-1}, len(p.Time))
	byStart := func(u, w int) int { return cmp.Or(cmp.Compare(c.start[u], c.start[w]), position[u]-position[w]) }
	for i, v := range p.order {
		var entering ranked.Queue[int]
		var cluster, best []int
		// admit returns when the last message from outside the cluster arrives.
		admit := func(w int) float64 {
			joined[w] = v
			for _, u := range p.predecessors[w] {
				entering.Push(c.start[u.task]+p.Time[u.task]+u.delay, u.task)
			}
			for entering.Len() > 0 && joined[entering.Peek()] == v {
				entering.Pop()
			}
			if entering.Len() == 0 {
				return 0
			}
			return entering.PeekRank()
		}
		arrival, finish := admit(v), 0.0
		for c.start[v] = arrival; finish < arrival && finish < c.start[v] && len(cluster) < maxClusterSize; {
			u := entering.Pop()
			at, _ := slices.BinarySearchFunc(cluster, u, byStart)
			cluster, arrival, finish = slices.Insert(cluster, at, u), admit(u), 0
			for _, w := range cluster {
				finish = max(finish, c.start[w]) + p.Time[w]
			}
			if start := max(finish, arrival); start < c.start[v] {
				c.start[v], best = start, append(best[:0], cluster...)
			}
		}
		// If the cluster was cut short, a larger one could do better, but not better than this one's work.
		c.start[v] = min(c.start[v], finish)
		for _, u := range p.predecessors[v] {
			c.start[v] = max(c.start[v], c.start[u.task]+p.Time[u.task])
		}
		position[v], c.members[v] = i, append(best, v)
	}
	return c
}

// listRequiredClusters lists the tasks whose clusters must run, the most urgent first: the last tasks, and those that send into a needed cluster.
func (p *indexedGraph) listRequiredClusters(c clustering) (heads []int) {
	sends := make([]bool, len(p.Time))
	for _, v := range slices.Backward(p.order) {
		if !sends[v] && len(p.successors[v]) > 0 {
			continue
		}
		heads = append(heads, v)
		for _, w := range c.members[v] {
			for _, u := range p.predecessors[w] {
				sends[u.task] = sends[u.task] || !slices.Contains(c.members[v], u.task)
			}
		}
	}
	slices.Reverse(heads)
	return sortDescending(heads, p.computeLevels(1))
}

// sortDescending sorts tasks by a falling key. Those with equal keys stay in their order.
func sortDescending(tasks []int, key []float64) []int {
	return slices.SortedStableFunc(slices.Values(tasks), func(a, b int) int { return cmp.Compare(key[b], key[a]) })
}
