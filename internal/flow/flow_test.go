package flow_test

import (
	"math/rand/v2"
	"testing"

	"example.com/squall/internal/flow"
)

type edge struct {
	from, to int
	capacity int64
	link     bool
}

func computeCutWeight(edges []edge, inside func(v int) bool) (weight int64) {
	for _, e := range edges {
		if inside(e.from) != inside(e.to) && (e.link || inside(e.from)) {
			weight += e.capacity
		}
	}
	return weight
}

func TestMaxFlowEqualsMinimumCut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for trial := range 2000 {
		vertices := 2 + random.IntN(7)
		sink := vertices - 1
		network := flow.New(vertices)
		edges := make([]edge, random.IntN(25))
		for i := range edges {
			e := edge{from: random.IntN(vertices), to: random.IntN(vertices), capacity: random.Int64N(9), link: i%3 == 0}
			add := network.AddEdge
			if e.link {
				add = network.AddLink
			}
			add(e.from, e.to, e.capacity)
			edges[i] = e
		}
		want := int64(flow.Unbounded)
		for set := 1; set < 1<<sink; set += 2 {
			want = min(want, computeCutWeight(edges, func(v int) bool { return set>>v&1 == 1 }))
		}
		got := network.ComputeMaxFlow(0, sink)
		side := network.FindSourceSide(0)
		if weight := computeCutWeight(edges, func(v int) bool { return side[v] }); got != want || weight != want {
			t.Fatalf("trial %d: flow %d and cut %d, want %d", trial, got, weight, want)
		}
	}
}

func TestUnboundedPathsDoNotOverflow(t *testing.T) {
	network := flow.New(2)
	for range 9 {
		network.AddLink(0, 1, flow.Unbounded)
	}
	if got := network.ComputeMaxFlow(0, 1); got != flow.Unbounded {
		t.Errorf("got %d", got)
	}
}

func TestMaxFlowStopsBetweenPhases(t *testing.T) {
	network := flow.New(3)
	network.AddEdge(0, 2, 1)
	network.AddEdge(0, 1, 1)
	network.AddEdge(1, 2, 1)
	asked := 0
	network.ShouldStop = func() bool { asked++; return asked > 1 }
	if got := network.ComputeMaxFlow(0, 2); got != 1 {
		t.Errorf("pushed %d, want only the 1 of the shortest path", got)
	}
}
