package complexes

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/squall/topology"
)

func buildGraph(t testing.TB, n int, arcs [][2]int) topology.Graph {
	links := []string{"n0>n0"} // so that a graph with no arcs is a list too
	for _, arc := range arcs {
		links = append(links, fmt.Sprintf("n%d>n%d", arc[0], arc[1]))
	}
	g, err := topology.New(topology.Shape(strings.Join(links[min(len(arcs), 1):], " ")), n)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func generateArcs(random *rand.Rand, n int, density func(u, v int) float64) (arcs [][2]int) {
	for u := range n {
		for v := range n {
			if u != v && random.Float64() < density(u, v) {
				arcs = append(arcs, [2]int{u, v})
			}
		}
	}
	return arcs
}

func generateGraph(t testing.TB, seed uint64, n int, density float64) topology.Graph {
	return buildGraph(t, n, generateArcs(rand.New(rand.NewPCG(seed, 1)), n, func(int, int) float64 { return density }))
}

// mustSolve returns a decided result and its tolerances, which are nil if there is no placement.
func mustSolve(t testing.TB, p Problem, o Options) (Result, []int) {
	t.Helper()
	result, err := Solve(t.Context(), p, o)
	if err != nil || result.UndecidedReason != "" {
		t.Fatal(err, result.UndecidedReason)
	}
	if result.Placement == nil {
		if len(result.InfeasibilityReasons) == 0 {
			t.Fatal("it does not say what is lacking")
		}
		return result, nil
	}
	return result, result.Placement.listTolerances()
}

func loadVectors(t *testing.T) (problems map[string]Problem, answers map[string][]int) {
	var file struct {
		Cases []struct {
			Name          string
			N             int
			Arcs, Request [][2]int
			Strict        struct{ Tolerances []int }
		}
	}
	data, err := os.ReadFile("testdata/complexes.json")
	if err != nil || json.Unmarshal(data, &file) != nil || len(file.Cases) == 0 {
		t.Fatal("the vectors do not load", err)
	}
	problems, answers = map[string]Problem{}, map[string][]int{}
	for _, c := range file.Cases {
		p := Problem{Graph: buildGraph(t, c.N, c.Arcs)}
		for _, r := range c.Request {
			p.Want = append(p.Want, Range{r[0], r[1]})
		}
		problems[c.Name], answers[c.Name] = p, c.Strict.Tolerances
	}
	return problems, answers
}

func TestVectors(t *testing.T) {
	problems, answers := loadVectors(t)
	for name, p := range problems {
		for _, method := range []Method{Search, Algebra} {
			if _, got := mustSolve(t, p, Options{Method: method}); !slices.Equal(got, answers[name]) {
				t.Errorf("%s by %s: %v, want %v", name, method, got, answers[name])
			}
		}
	}
}

func TestInfeasibilityReasons(t *testing.T) {
	problems, _ := loadVectors(t)
	for name, words := range map[string][]string{
		"k7-two":         {"too few vertices: it takes 8", "has 7"},
		"bare-relay":     {"too few arcs", "such as n4", "to only 1", "(C2)", "with the arc n0 -> n1"},
		"relay-fails-c3": {"such as n4", "from only 2", "(C3)"},
		"k33":            {"no 4 vertices", "share a relay (C1)"},
		"shared-vertex":  {"would have to share vertices"},
	} {
		result, _ := mustSolve(t, problems[name], Options{})
		for _, word := range words {
			if text := strings.Join(result.InfeasibilityReasons, "\n"); !strings.Contains(text, word) {
				t.Errorf("%s: no %q in:\n%s", name, word, text)
			}
		}
	}
}

var threeOfTwo = []Range{{1, 2}, {1, 2}, {1, 2}}

func TestDenseGraphsTakeFewSteps(t *testing.T) {
	for _, density := range []float64{0.5, 0.7, 0.9} {
		for seed := range uint64(5) {
			p := Problem{Graph: generateGraph(t, seed, 60, density), Want: threeOfTwo}
			if _, got := mustSolve(t, p, Options{Steps: 1_000_000}); !slices.Equal(got, []int{2, 2, 2}) {
				t.Errorf("density %v, seed %d: %v", density, seed, got)
			}
		}
	}
}

func BenchmarkDense(b *testing.B) {
	for _, density := range []float64{0.5, 0.7, 0.9} {
		for _, between := range []*Range{nil, {1, 1}} {
			b.Run(fmt.Sprintf("density=%v/between=%v", density, between != nil), func(b *testing.B) {
				var seed uint64
				steps, open := 0, 0
				for ; b.Loop(); seed++ {
					p := Problem{Graph: generateGraph(b, seed, 60, density), Want: threeOfTwo, Between: between}
					result, _ := Solve(b.Context(), p, Options{Steps: 2_000_000})
					steps += result.StepCount
					if result.UndecidedReason != "" {
						open++
					}
				}
				b.ReportMetric(float64(steps)/float64(seed), "steps/op")
				b.ReportMetric(float64(open)/float64(seed), "unknown/op")
			})
		}
	}
}

func TestHardCaseStaysUndecided(t *testing.T) {
	p := Problem{Graph: generateGraph(t, 1, 60, 0.3), Want: threeOfTwo}
	const budget = 200_000
	result, err := Solve(t.Context(), p, Options{Steps: budget})
	if err != nil || result.UndecidedReason == "" || result.InfeasibilityReasons != nil || result.StepCount > budget*11/10 {
		t.Errorf("after %d steps: %q, %v, %v", result.StepCount, result.UndecidedReason, result.InfeasibilityReasons, err)
	}
	if result.Placement == nil {
		t.Error("the best placement so far is not returned")
	}
	over, cancel := context.WithCancel(t.Context())
	cancel()
	if result, _ := Solve(over, p, Options{}); result.UndecidedReason == "" || result.StepCount > 0 {
		t.Errorf("with no time, it took %d steps and left open %q", result.StepCount, result.UndecidedReason)
	}
	if result, _ := Solve(t.Context(), p, Options{Method: Algebra}); !strings.Contains(result.UndecidedReason, "terms") {
		t.Errorf("the algebra left open %q", result.UndecidedReason)
	}
}

func TestBadRanges(t *testing.T) {
	for text, word := range map[string]string{"2..1": "empty", "-1..1": "impossible", "1-2": "MIN..MAX", "": "MIN..MAX", "1..9999999": "limit"} {
		if _, err := ParseRange(text); err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("%q: %v", text, err)
		}
	}
}
