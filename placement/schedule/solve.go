package schedule

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"example.com/squall/internal/suggest"
)

// A problem is what the algorithms are given.
type problem struct {
	*indexedGraph
	clustering
	processors int
	bound      float64
	seed       uint64
}

var algorithms = map[string]func(context.Context, problem) []Slot{"cluster": clusterAndDuplicate, "list": listAndSearch}

// ListAlgorithms returns the names of the schedulers.
func ListAlgorithms() []string { return []string{"cluster", "list"} }

// Options say how to schedule a graph.
type Options struct {
	Processors int
	// Algorithms are the schedulers to run. None stands for all.
	Algorithms []string
	Seed       uint64
}

// A Result is the schedules of one graph.
type Result struct {
	Graph      *Graph
	Processors int
	Answers    []Solution
	// Bound is a makespan that no schedule is below, even with duplication.
	Bound float64
}

// A Solution is one scheduler's schedule. It has passed [Graph.Check].
type Solution struct {
	Algorithm string
	Slots     []Slot // by task, then by processor
	Makespan  float64
	Elapsed   time.Duration
}

// Best returns the shortest schedule, and of equal ones that with the fewest runs.
func (r *Result) Best() Solution {
	return slices.MinFunc(r.Answers, func(a, b Solution) int { return cmp.Or(cmp.Compare(a.Makespan, b.Makespan), len(a.Slots)-len(b.Slots)) })
}

// IsOptimal reports whether a schedule meets the bound, apart from rounding.
func (r *Result) IsOptimal(a Solution) bool { return a.Makespan <= r.Bound*(1+1e-13) }

// Solve runs the schedulers in turn, and checks each schedule. It panics if one is not valid.
func Solve(ctx context.Context, g *Graph, o Options) (*Result, error) {
	if o.Processors < 1 || o.Processors > MaxProcessors {
		return nil, fmt.Errorf("there must be from 1 to %d processors, not %d", MaxProcessors, o.Processors)
	}
	for _, name := range o.Algorithms {
		if algorithms[name] == nil {
			return nil, suggest.NewUnknownNameError("algorithm", name, ListAlgorithms())
		}
	}
	p, err := newIndexedGraph(g)
	if err != nil {
		return nil, err
	}
	// Both schedulers need the clusters, one for its bound, so both are charged for them.
	begin := time.Now()
	q := problem{indexedGraph: p, clustering: p.buildClusters(), processors: o.Processors, seed: o.Seed}
	q.bound = q.computeLowerBound()
	r, shared := &Result{Graph: g, Processors: o.Processors, Bound: q.bound}, time.Since(begin)
	for _, name := range ListAlgorithms() {
		if len(o.Algorithms) > 0 && !slices.Contains(o.Algorithms, name) {
			continue
		}
		begin = time.Now()
		a := Solution{Algorithm: name, Slots: algorithms[name](ctx, q)}
		a.Elapsed = shared + time.Since(begin)
		if a.Makespan, err = g.Check(a.Slots, o.Processors); err != nil {
			panic(fmt.Sprintf("the schedule of %s is not valid: %v", name, err))
		}
		slices.SortFunc(a.Slots, func(a, b Slot) int { return cmp.Or(a.Task-b.Task, a.Processor-b.Processor) })
		r.Answers = append(r.Answers, a)
	}
	return r, ctx.Err()
}

// computeLowerBound is the greatest of three: the longest path, the work that cannot start before
// some time shared evenly after it, and the same with time running backwards.
func (q *problem) computeLowerBound() (bound float64) {
	level := q.computeLevels(0)
	tail := make([]float64, len(level))
	for task := range level {
		bound, tail[task] = max(bound, q.start[task]+level[task]), level[task]-q.Time[task]
	}
	for _, lead := range [][]float64{q.start, tail} {
		work := 0.0
		for _, task := range sortDescending(q.order, lead) {
			work += q.Time[task]
			bound = max(bound, lead[task]+work/float64(q.processors))
		}
	}
	fraction := func(value float64) bool { return value != math.Floor(value) }
	if slices.ContainsFunc(q.Time, fraction) || slices.ContainsFunc(q.Edges, func(e Edge) bool { return fraction(e.Delay) }) {
		return bound
	}
	return math.Ceil(bound)
}
