package assign

import (
	"bytes"
	"context"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func mustSolve(t testing.TB, p *Problem, algorithms ...string) *Result {
	t.Helper()
	r, err := Solve(t.Context(), p, Options{Algorithms: algorithms, Timeout: time.Hour, Tolerance: 0.2, Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func mustGenerate(t testing.TB, r GeneratorOptions) *Problem {
	t.Helper()
	p, err := Generate(r)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// solveByBruteForce tries every assignment.
func solveByBruteForce(p *Problem) (least float64, valid int) {
	at, least := make([]int, p.TaskCount()), infinity
	for {
		if e, err := p.Check(at); err == nil {
			least, valid = min(least, e.Cost()), valid+1
		}
		i := 0
		for ; i < len(at) && at[i] == p.ProcessorCount()-1; i++ {
			at[i] = 0
		}
		if i == len(at) {
			return least, valid
		}
		at[i]++
	}
}

func TestVectors(t *testing.T) {
	var vectors struct {
		Cases     []json.RawMessage
		Crossover struct {
			Parent1, Parent2, Child []int
			Sections                []int `json:"sections_from_parent1"`
		}
	}
	text, err := os.ReadFile("testdata/assignment.json")
	if err != nil || json.Unmarshal(text, &vectors) != nil || len(vectors.Cases) == 0 {
		t.Fatal("no vectors", err)
	}
	for _, text := range vectors.Cases {
		var want struct {
			Valid       int     `json:"feasible_assignments"`
			Cost        float64 `json:"optimal_cost"`
			Evaluations []struct {
				Assignment []int
				Cost       float64
			}
		}
		p, err := Parse(text)
		if err != nil || json.Unmarshal(text, &want) != nil {
			t.Fatal(err)
		}
		if least, valid := solveByBruteForce(p); least != want.Cost || valid != want.Valid {
			t.Errorf("%s: the validator passes %d, the least at %v; want %d and %v", p.Name, valid, least, want.Valid, want.Cost)
		}
		for _, known := range want.Evaluations {
			if e, err := p.Check(known.Assignment); err != nil || e.Cost() != known.Cost {
				t.Errorf("%s: %v costs %v (%v), want %v", p.Name, known.Assignment, e.Cost(), err, known.Cost)
			}
		}
		r := mustSolve(t, p)
		for _, a := range r.Answers {
			optimal := a.Algorithm == "exact" || a.Algorithm == "genetic" || a.Algorithm == "min-cut" && p.ProcessorCount() == 2 && p.Memory == nil
			if a.Assignment == nil || optimal && a.Cost() != want.Cost || r.Bound != want.Cost {
				t.Errorf("%s: %s gives %v at %v with the bound %v; the optimum is %v", p.Name, a.Algorithm, a.Assignment, a.Cost(), r.Bound, want.Cost)
			}
		}
	}
	x := vectors.Crossover
	if child := crossover(x.Parent1, x.Parent2, func(task int) bool { return slices.Contains(x.Sections, task+1) }); !slices.Equal(child, x.Child) {
		t.Errorf("the child is %v, want %v", child, x.Child)
	}
}

// generateSmallProblem has a random choice of every kind of constraint.
func generateSmallProblem(random *rand.Rand) *Problem {
	tasks, processors, unit := 1+random.IntN(7), 1+random.IntN(4), []float64{1, 1, 0.1, 1e-7, 1e9}[random.IntN(5)]
	sometimes := func() bool { return random.IntN(3) == 0 }
	draw := func(n, most, oddsOfNever int, unit float64) []float64 {
		return mapSlice(newIndexSlice(n), func(int) float64 {
			if random.IntN(oddsOfNever) == 0 {
				return infinity
			}
			return unit * float64(random.IntN(most))
		})
	}
	p, alike := &Problem{}, sometimes()
	for range tasks {
		costs := draw(processors, 20, 12, unit)
		if alike {
			costs = slices.Repeat(draw(1, 20, math.MaxInt32, unit), processors)
		}
		p.Exec = append(p.Exec, costs)
	}
	for range random.IntN(3 * tasks) {
		if a, b := random.IntN(tasks), random.IntN(tasks); a != b && random.IntN(6) == 0 {
			p.Exclusive = append(p.Exclusive, [2]int{a, b})
		} else if a != b {
			p.Comm = append(p.Comm, Link{a, b, draw(1, 12, 15, unit)[0]})
		}
	}
	if !sometimes() {
		p.Memory, p.Capacity = draw(tasks, 6, math.MaxInt32, unit), draw(processors, 8*tasks/processors+2, 9, unit)
		if alike {
			p.Capacity = slices.Repeat(p.Capacity[:1], processors)
		}
	}
	if sometimes() {
		p.Deadline = draw(processors, 30*tasks/processors+1, 9, unit)
	}
	if sometimes() {
		p.Distance = newMatrix(processors, processors)
		for k := range processors {
			for l, distance := range draw(k, 4, 5, 1) {
				p.Distance[k][l], p.Distance[l][k] = distance, distance
			}
		}
	}
	return p
}

func TestAgainstBruteForce(t *testing.T) {
	random, infeasible := rand.New(rand.NewPCG(1, 2)), 0
	for trial := range 1000 {
		p := generateSmallProblem(random)
		want, _ := solveByBruteForce(p)
		near := func(cost float64) bool { return cost == want || math.Abs(cost-want) <= 1e-9*want && want != infinity }
		// With no first answer, the search has to find the optimum itself.
		s := newSearch(newModel(p), individual{cost: infinity})
		if open := s.branchAndBound(t.Context(), 0, 0, rootRounds); open != infinity || !near(s.best.cost) {
			t.Fatalf("trial %d: the search gives %v, want %v: %+v", trial, s.best.cost, want, p)
		}
		r := mustSolve(t, p, "min-cut", "exact", "merge-adjust", "improved")
		if want == infinity {
			infeasible++
			if r.Infeasible == "" || r.Best() != nil {
				t.Fatalf("trial %d: not found infeasible: %+v", trial, p)
			}
		} else if exact := &r.Answers[1]; r.Infeasible != "" || !r.IsOptimal(exact) || !near(exact.Cost()) {
			t.Fatalf("trial %d: exact gives %v above %v, want %v: %+v", trial, exact.Cost(), r.Bound, want, p)
		}
		for _, alone := range []string{"min-cut", "improved"} {
			if r := mustSolve(t, p, alone); r.Bound > want && !near(r.Bound) || (r.Infeasible != "") != (want == infinity) {
				t.Fatalf("trial %d: %s has the bound %v (%q), want %v: %+v", trial, alone, r.Bound, r.Infeasible, want, p)
			}
		}
	}
	if infeasible < 100 || infeasible > 700 {
		t.Errorf("%d problems were infeasible, which tests one side too little", infeasible)
	}
}

func TestMinimumCutIsOptimalOnTwoProcessors(t *testing.T) {
	for seed := range uint64(20) {
		p := mustGenerate(t, GeneratorOptions{Tasks: 40, Processors: 2, AverageDegree: 4, Unconstrained: true, Seed: seed})
		s := newSearch(newModel(p), individual{cost: infinity})
		s.branchAndBound(t.Context(), 0, 0, rootRounds)
		if r := mustSolve(t, p, "min-cut"); r.Best().Cost() != s.best.cost || !r.IsOptimal(r.Best()) {
			t.Errorf("seed %d: the cut costs %v, and the search finds %v", seed, r.Best().Cost(), s.best.cost)
		}
	}
}

func TestGeneticIsWithinTwoPercent(t *testing.T) {
	const problems = 11
	gap := 0.0
	for i := range problems {
		r := mustSolve(t, mustGenerate(t, GeneratorOptions{Tasks: 20 + i, Processors: 4, AverageDegree: 4, Seed: uint64(i)}), "exact", "genetic")
		if !r.IsOptimal(&r.Answers[0]) {
			t.Fatalf("%d tasks: no proof", 20+i)
		}
		gap += (r.Answers[1].Cost()/r.Bound - 1) / problems
	}
	if gap > 0.02 {
		t.Errorf("the mean gap is %.2f%%", 100*gap)
	}
}

// A countdownContext is a context that ends after it has been asked so many times.
type countdownContext struct {
	context.Context
	left int
}

func (c *countdownContext) Err() error {
	c.left--
	if c.left < 0 {
		return os.ErrDeadlineExceeded
	}
	return nil
}

func TestInterruptedSearchHasValidBound(t *testing.T) {
	p := mustGenerate(t, GeneratorOptions{Tasks: 20, Processors: 4, AverageDegree: 6, Seed: 3})
	optimum, short := mustSolve(t, p, "exact").Bound, 0
	for asked := 1; asked < 5000; asked += 1 + asked/4 {
		s := newSearch(newModel(p), individual{cost: infinity})
		open := s.branchAndBound(&countdownContext{t.Context(), asked}, 0, 0, rootRounds)
		if bound := min(s.roundUp(open), s.best.cost); bound > optimum || bound <= 0 {
			t.Errorf("after %d: the bound is %v, and the optimum %v", asked, bound, optimum)
		} else if s.best.cost > optimum {
			short++
		}
	}
	if short < 10 {
		t.Errorf("only %d searches were cut short", short)
	}
}

func mustParse(t *testing.T, text string) *Problem {
	t.Helper()
	p, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestInfeasibleNamesItsConstraints(t *testing.T) {
	const three = `{"exec": [[1, 1], [2, 2], [3, 3]], `
	for text, want := range map[string]string{
		`{"exec": [[1, null]], "pinned": [[0, 1]]}`:                                                    "task 0 is forbidden on every processor, or pinned to one where it is forbidden",
		three + `"memory": [1, 9, 1], "capacity": [8, 8]}`:                                             "task 1 needs memory of 9, over the capacity of every processor that it may go on",
		three + `"memory": [6, 6, 6], "capacity": [8, 8]}`:                                             "the tasks need memory of 18, and the capacity of all processors is 16",
		three + `"deadline": [2, 2]}`:                                                                  "task 2 alone misses the deadline of every processor that can hold it",
		three + `"memory": [5, 5, 5], "capacity": [8, 8]}`:                                             "the capacity of the processors holds at most 2 of the 3 tasks",
		three + `"memory": [4, 4, 8], "capacity": [6, 11], "exclusive": [[0, 1]]}`:                     "processor 0 has a memory capacity of 6; processor 1 has a memory capacity of 11",
		three + `"deadline": [9, 9], "exclusive": [[0, 1], [1, 2], [0, 2]]}`:                           "tasks 0 and 1 are exclusive; tasks 1 and 2 are exclusive; tasks 0 and 2 are exclusive",
		three + `"comm": [[0, 1, null], [1, 2, null]], "exclusive": [[0, 1]]}`:                         "tasks 0 and 1 are exclusive; tasks 0 and 1 must share a processor",
		three + `"comm": [[0, 1, 1]], "distance": [[0, null], [null, 0]], "pinned": [[0, 0], [1, 1]]}`: "task 0 is forbidden on all processors but [0]; task 1 is forbidden on all processors but [1]; tasks 0 and 1 need connected processors",
	} {
		if got := strings.TrimPrefix(mustSolve(t, mustParse(t, text)).Infeasible, "these cannot all hold: "); got != want {
			t.Errorf("%s:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestForbiddenProcessorIsAvoided(t *testing.T) {
	if got := mustSolve(t, mustParse(t, `{"exec": [[1, 9], [1, 9]], "forbidden": [[1, 0]]}`)).Best().Assignment; !reflect.DeepEqual(got, []int{0, 1}) {
		t.Errorf("got %v", got)
	}
}

func TestOrderRespectsPrecedence(t *testing.T) {
	p := mustParse(t, `{"exec": [[1, 9], [1, 9], [1, 9], [9, 1]], "precedence": [[2, 3], [3, 0], [0, 1]]}`)
	if got := mustSolve(t, p, "genetic").Best().Order; !reflect.DeepEqual(got, [][]int{{2, 0, 1}, {3}}) {
		t.Errorf("got %v", got)
	}
}

func TestWeightAndDistanceMultiply(t *testing.T) {
	const apart = `{"exec": [[1, 1], [2, 2]], "comm": [[0, 1, 3]], "pinned": [[0, 0], [1, 1]]`
	for more, want := range map[string]float64{`}`: 6, `, "weight": 0.5}`: 4.5, `, "weight": 2, "distance": [[0, 5], [5, 0]]}`: 33} {
		if r := mustSolve(t, mustParse(t, apart+more)); r.Best().Cost() != want || r.Bound != want {
			t.Errorf("%s: got %v above %v, want %v", more, r.Best().Cost(), r.Bound, want)
		}
	}
}

func TestValidationErrorsNameTheirField(t *testing.T) {
	const two = `{"exec": [[1, 1], [2, 2]], `
	for text, want := range map[string]string{
		`{"exec": [[1, 2], [3]]}`:             "exec[1] has a length of 1; it needs 2",
		"{\"exec\": [[1, 2],\n[3, \"x\"]]}":   "line 2: exec: found string where a number belongs",
		"{\"exec\": [[1, 2],\n\n[3, 4],]}":    "line 3: not valid JSON",
		`{"exec": [[1, -2]]}`:                 "exec[0][1]: -2 is not from 0",
		`{"exec": [[1]]} {}`:                  "not valid JSON",
		`{"exec": [[Infinity]]}`:              "it has no infinity; write null",
		`{"note": []}`:                        "exec is missing",
		two + `"Exec": []}`:                   "exec is given twice",
		two + `"comm": [[0, 2, 1]]}`:          "comm[0]: 2 is not one of the tasks, which are 0 to 1",
		two + `"comm": [[0, 1]]}`:             "write [task, task, volume]",
		two + `"comm": [[1, 1, 3]]}`:          "comm[0]: 1 and 1 must be two different tasks",
		two + `"capacity": [1, 1]}`:           "capacity needs memory",
		two + `"memory": [1]}`:                "memory has a length of 1; it needs 2",
		two + `"distance": [[0, 1], [2, 0]]}`: "distance[1][0] differs from distance[0][1]",
		two + `"precedence": [[0,1], [1,0]]}`: "precedence: there is a cycle: 0 -> 1 -> 0",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"exec": [[1, null], [2, 3]], "comm": [[0, 1, 2]], "memory": [1, 1], "capacity": [1, null], "pinned": [[1, 1]], "weight": 0.5}`))
	f.Add([]byte(`{"exec": [[1, 1], [2, 3]], "distance": [[0, 2], [2, 0]], "deadline": [3, 3], "exclusive": [[0, 1]], "precedence": [[1, 0]]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		p, err := Parse(text)
		if err != nil {
			return
		}
		var written bytes.Buffer
		if err := p.Write(&written); err != nil {
			t.Fatal(err)
		}
		if again := mustParse(t, written.String()); !reflect.DeepEqual(p, again) {
			t.Errorf("%+v is read back as %+v", p, again)
		}
		mustSolve(t, p, "min-cut", "merge-adjust", "improved")
	})
}

func BenchmarkMinimumCut(b *testing.B) {
	p := mustGenerate(b, GeneratorOptions{Tasks: 100_000, Processors: 2, AverageDegree: 6, Unconstrained: true})
	// Heavy links along a chain or a mesh make flow travel far.
	lattice := func(volume float64, steps ...int) (links []Link) {
		for _, step := range steps {
			for task := range p.TaskCount() - step {
				links = append(links, Link{task, task + step, volume})
			}
		}
		return links
	}
	for name, links := range map[string][]Link{"random": p.Comm, "chain": lattice(1000, 1), "rigid-chain": lattice(1e6, 1), "mesh": lattice(30, 1, 316)} {
		b.Run(name, func(b *testing.B) {
			for p.Comm = links; b.Loop(); {
				mustSolve(b, p, "min-cut")
			}
		})
	}
}
