package txn

import (
	"math/rand/v2"
	"testing"

	"example.com/squall/checkers"
)

// findShortestCycleByBruteForce returns the length of the shortest forbidden cycle that starts with a path, or 99.
func findShortestCycleByBruteForce(edges, path []edge, level Level) int {
	if n := len(path); n > 0 && path[n-1].to == path[0].from {
		for i, e := range path {
			if level == SnapshotIsolation && e.kind == rw && path[(i+1)%n].kind == rw {
				return 99
			}
		}
		return n
	}
	best := 99
	for _, e := range edges {
		fits := len(path) == 0 || e.from == path[len(path)-1].to
		for _, taken := range path {
			fits = fits && taken.to != e.to
		}
		if fits {
			best = min(best, findShortestCycleByBruteForce(edges, append(path, e), level))
		}
	}
	return best
}

func TestTheCycleIsTheShortest(t *testing.T) {
	const nodes = 9
	random, long := rand.New(rand.NewPCG(3, 4)), 0
	for trial := range 4000 {
		level := SnapshotIsolation + Level(trial%2)
		c := &checker{level: level, tracker: checkers.Budget{}.StartTracker(t.Context()), txns: make([]transaction, nodes), nodeCount: nodes}
		for i := range int32(nodes) {
			c.steps = append(c.steps, step{txn: i})
		}
		var direct []edge
		for range 16 {
			from := random.Int32N(nodes)
			e := edge{from: from, to: (from + 1 + random.Int32N(5)) % nodes, kind: wr + kind(random.IntN(2))}
			direct = append(direct, e)
			if random.IntN(3) == 0 {
				hub := c.newAuxiliaryNode()
				c.addDependency(hub, e.to, fromAuxiliary, level)
				e.to = hub
			}
			c.addEdge(e)
		}
		s, got := c.newCycleSearch(), 99
		s.searchLevel = level
		if components := s.findCyclicComponents(); components != nil {
			cycle, sure := s.findShortestCycle(components)
			for i, h := range cycle {
				if !sure || h[len(h)-1].to != cycle[(i+1)%len(cycle)][0].from {
					t.Fatal(trial, sure, cycle)
				}
			}
			got = len(cycle)
			if got > 3 {
				long++
			}
		}
		if want := findShortestCycleByBruteForce(direct, nil, level); got != want {
			t.Fatalf("trial %d: the cycle has %d hops, want %d", trial, got, want)
		}
	}
	if long == 0 {
		t.Error("no cycle was long")
	}
}
