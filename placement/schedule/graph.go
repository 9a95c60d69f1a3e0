// Package schedule orders the tasks of an acyclic graph on identical processors, so that the last ends
// soonest. A task is never interrupted, and communication goes on while processors compute.
package schedule

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"example.com/squall/placement/internal/dag"
	"example.com/squall/placement/internal/input"
)

// Limits of a problem.
const (
	MaxTasks      = 200_000
	MaxEdges      = 2_000_000
	MaxProcessors = 1024
)

// A Graph is tasks, numbered from 0, and what each waits for.
type Graph struct {
	Name  string
	Names []string // of the tasks, or nil if they go by their numbers
	Time  []float64
	Edges []Edge
}

// An Edge makes To wait until From has ended, and for the Delay too if they are on different processors.
type Edge struct {
	From, To int
	Delay    float64
}

// TaskName is what the user calls a task.
func (g *Graph) TaskName(task int) string {
	if g.Names != nil {
		return g.Names[task]
	}
	return strconv.Itoa(task)
}

// TotalWork is the time of all tasks together.
func (g *Graph) TotalWork() (work float64) {
	for _, time := range g.Time {
		work += time
	}
	return work
}

func checkSize(tasks, edges int) error {
	if tasks < 1 || tasks > MaxTasks {
		return fmt.Errorf("there must be from 1 to %d tasks, not %d", MaxTasks, tasks)
	} else if edges > MaxEdges {
		return fmt.Errorf("%d edges are over the limit of %d", edges, MaxEdges)
	}
	return nil
}

// Validate returns the first mistake, with its place.
func (g *Graph) Validate() error {
	_, err := newIndexedGraph(g)
	return err
}

// An indexedGraph is a valid graph, with the edges at each task.
type indexedGraph struct {
	*Graph
	predecessors, successors [][]arc
	order                    []int // topological
}

type arc struct {
	task  int
	delay float64
}

func newIndexedGraph(g *Graph) (*indexedGraph, error) {
	tasks := len(g.Time)
	if err := checkSize(tasks, len(g.Edges)); err != nil {
		return nil, err
	} else if g.Names != nil && len(g.Names) != tasks {
		return nil, errors.New("each task needs one name")
	}
	for task, time := range g.Time {
		if err := input.CheckAmount(time); err != nil {
			return nil, fmt.Errorf("the time of task %s: %w", g.TaskName(task), err)
		}
	}
	p, sources := &indexedGraph{Graph: g, predecessors: make([][]arc, tasks), successors: make([][]arc, tasks)}, make([][]int, tasks)
	for i, e := range g.Edges {
		if min(e.From, e.To) < 0 || max(e.From, e.To) >= tasks {
			return nil, fmt.Errorf("edge %d must join tasks from 0 to %d", i, tasks-1)
		} else if err := input.CheckAmount(e.Delay); err != nil {
			return nil, fmt.Errorf("the delay of %s -> %s: %w", g.TaskName(e.From), g.TaskName(e.To), err)
		}
		p.predecessors[e.To], p.successors[e.From] = append(p.predecessors[e.To], arc{e.From, e.Delay}), append(p.successors[e.From], arc{e.To, e.Delay})
		sources[e.To] = append(sources[e.To], e.From)
	}
	var err error
	p.order, err = dag.SortTopologically(sources, g.TaskName)
	return p, err
}

// reversed is the plan with every edge turned round.
func (p *indexedGraph) reversed() *indexedGraph {
	order := slices.Clone(p.order)
	slices.Reverse(order)
	return &indexedGraph{p.Graph, p.successors, p.predecessors, order}
}

// computeLevels gives each task the longest path from its start to the end, with that share of the delays.
func (p *indexedGraph) computeLevels(delays float64) []float64 {
	level := make([]float64, len(p.Time))
	for _, task := range slices.Backward(p.order) {
		for _, next := range p.successors[task] {
			level[task] = max(level[task], level[next.task]+float64(delays*next.delay))
		}
		level[task] += p.Time[task]
	}
	return level
}

// Generate draws a graph with times from 1 to 20 and delays from 0 to maxDelay. Each task
// waits for up to three of those shortly before it, so that it is both wide and deep.
func Generate(tasks, maxDelay int, seed uint64) (*Graph, error) {
	if err := checkSize(tasks, 0); err != nil {
		return nil, err
	} else if err := input.CheckAmount(float64(maxDelay)); err != nil {
		return nil, fmt.Errorf("the longest delay: %w", err)
	}
	random, g, reach := rand.New(rand.NewPCG(seed, 0)), &Graph{Name: fmt.Sprintf("generated from seed %d", seed)}, 1
	for reach*reach < 16*tasks {
		reach++
	}
	for task := range tasks {
		g.Time = append(g.Time, float64(1+random.IntN(20)))
		var sources []int
		for range 1 + random.IntN(3) {
			if from := task - 1 - random.IntN(reach); from >= 0 && !slices.Contains(sources, from) {
				sources, g.Edges = append(sources, from), append(g.Edges, Edge{from, task, float64(random.IntN(maxDelay + 1))})
			}
		}
	}
	return g, nil
}
