package schedule

import (
	"encoding/csv"
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

func mustSolve(t testing.TB, g *Graph, processors int) *Result {
	t.Helper()
	r, err := Solve(t.Context(), g, Options{Processors: processors, Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestVectors(t *testing.T) {
	var vectors struct{ Cases []json.RawMessage }
	text, err := os.ReadFile("testdata/dag.json")
	if err != nil || json.Unmarshal(text, &vectors) != nil || len(vectors.Cases) == 0 {
		t.Fatal("no vectors", err)
	}
	for _, text := range vectors.Cases {
		var want struct {
			Start      []float64 `json:"start_bound"`
			Bound      float64   `json:"makespan_bound"`
			Optimal    []float64 `json:"optimal_makespan"`
			Duplicated []float64 `json:"optimal_makespan_duplication"`
			Schedules  []struct {
				Processors [][]int
				Makespan   float64
			}
		}
		g, err := parseJSON(text)
		if err != nil || json.Unmarshal(text, &want) != nil {
			t.Fatal(err)
		}
		p, _ := newIndexedGraph(g)
		if got := p.buildClusters().start; !slices.Equal(got, want.Start) {
			t.Errorf("%s: the earliest starts are %v, want %v", g.Name, got, want.Start)
		}
		if got := mustSolve(t, g, MaxProcessors).Bound; got != want.Bound {
			t.Errorf("%s: the bound is %v, want %v", g.Name, got, want.Bound)
		}
		for i, optimum := range want.Optimal {
			r := mustSolve(t, g, i+1)
			if got := r.Answers[1].Makespan; got != optimum {
				t.Errorf("%s on %d: list gives %v, want %v", g.Name, i+1, got, optimum)
			}
			if i < len(want.Duplicated) && (r.Best().Makespan != want.Duplicated[i] || r.Bound > want.Duplicated[i]) {
				t.Errorf("%s on %d: the best is %v above %v, want %v", g.Name, i+1, r.Best().Makespan, r.Bound, want.Duplicated[i])
			}
		}
		for _, known := range want.Schedules {
			b := newPartialSchedule(p, len(known.Processors))
			for _, task := range p.order {
				for k, tasks := range known.Processors {
					if slices.Contains(tasks, task) {
						b.addSlot(task, k)
					}
				}
			}
			if got, err := g.Check(b.slots, len(known.Processors)); err != nil || got != known.Makespan {
				t.Errorf("%s: %v takes %v (%v), want %v", g.Name, known.Processors, got, err, known.Makespan)
			}
		}
	}
}

func TestValidatorRejectsInvalidSchedules(t *testing.T) {
	g := &Graph{Time: []float64{3, 7, 2}, Edges: []Edge{{0, 1, 7}, {0, 2, 6}}}
	for want, slots := range map[string][]Slot{
		"task 2 never runs":           {{0, 0, 0}, {1, 0, 3}},
		"tasks 1 and 2 overlap":       {{0, 0, 0}, {1, 0, 3}, {2, 0, 9}},
		"input from 0 comes at 9":     {{0, 0, 0}, {1, 0, 3}, {2, 1, 8}},
		"input from 0 comes at 5":     {{0, 0, 2}, {1, 0, 5}, {2, 0, 0}},
		"cannot run on processor 2":   {{0, 0, 0}, {1, 0, 3}, {2, 2, 9}},
		"task 1 starts at 4 on proce": {{0, 0, 0}, {1, 0, 3}, {2, 0, 10}, {1, 1, 4}},
	} {
		if _, err := g.Check(slots, 2); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// Solve panics on a schedule that is not valid, so this tests that too.
func TestNoScheduleBeatsTheBound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for trial := range 400 {
		tasks, unit := 1+random.IntN(8+trial%8*20), []float64{1, 0.1}[trial%2]
		g, name := &Graph{}, random.Perm(tasks)
		for range tasks {
			g.Time = append(g.Time, unit*float64(random.IntN(6)))
		}
		for range random.IntN(4 * tasks) {
			if to := random.IntN(tasks); to > 0 {
				g.Edges = append(g.Edges, Edge{name[max(0, to-1-random.IntN(6))], name[to], unit * float64(random.IntN(1+trial%5*trial))})
			}
		}
		p, _ := newIndexedGraph(g)
		q := problem{indexedGraph: p, clustering: p.buildClusters(), processors: 1 + random.IntN(6)}
		bound := q.computeLowerBound()
		q.bound = g.TotalWork() * 1.1 // no search, which takes long
		if trial%40 == 0 {
			q.bound = 0
		}
		for algorithm, run := range algorithms {
			if makespan, err := g.Check(run(t.Context(), q), q.processors); err != nil || makespan < bound*(1-1e-12) {
				t.Fatalf("trial %d: %s takes %v (%v), and the bound is %v", trial, algorithm, makespan, err, bound)
			}
		}
	}
}

func TestPublishedOptima(t *testing.T) {
	corpus := os.Getenv("SQUALL_CORPUS")
	if corpus == "" {
		t.Skip("SQUALL_CORPUS is not set")
	}
	text, err := os.ReadFile(filepath.Join(corpus, "taskgraphs", "optima.csv"))
	if err != nil {
		t.Fatal(err)
	}
	reader := csv.NewReader(strings.NewReader(string(text)))
	reader.FieldsPerRecord = -1
	rows, err := reader.ReadAll()
	if err != nil || len(rows) == 0 {
		t.Fatal("no optima", err)
	}
	gap, met, slowest := 0.0, 0, time.Duration(0)
	for _, row := range rows {
		processors, _ := strconv.Atoi(row[1])
		// Some rows give a range that holds the optimum. The gap is then to its low end.
		optimum, _ := strconv.ParseFloat(row[2], 64)
		highest, _ := strconv.ParseFloat(row[len(row)-1], 64)
		g, err := ReadFile(filepath.Join(corpus, "taskgraphs", row[0]))
		if err != nil {
			t.Fatal(err)
		}
		r := mustSolve(t, g, processors)
		best := r.Best().Makespan
		if best < optimum || r.Bound > highest {
			t.Errorf("%v: got %v, with the bound %v", row, best, r.Bound)
		} else if best == optimum {
			met++
		} else {
			t.Logf("%v: got %v, with the bound %v", row, best, r.Bound)
		}
		gap, slowest = gap+(best/optimum-1)/float64(len(rows)), max(slowest, r.Answers[1].Elapsed)
	}
	t.Logf("%d of %d are optimal, the mean gap is %.3f%%, and the slowest took %v", met, len(rows), 100*gap, slowest)
	if gap > 0.005 {
		t.Error("the mean gap is over 0.5%")
	}
}

func readGraph(t *testing.T, name, text string) (*Graph, error) {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	g, err := ReadFile(path)
	return g, err
}

func TestFormatsAgree(t *testing.T) {
	want := Graph{Time: []float64{0, 2.5, 0}, Edges: []Edge{{0, 1, 4}, {1, 2, 0}}}
	for name, text := range map[string]string{
		"a.json": `{"Time": [0, 2.5, 0], "edges": [[0, 1, 4], [1, 2]]}`,
		"a.STG":  "\ufeff1\r\n0 0 0\r\n\r\n1\t2.5 1\r\n 0 4\r\n2 0 1 1 # the exit",
		"a.dot":  `digraph { node [time=0]; a; b [Time="2.5"]; a -> b [Weight=4]; b -> c }`,
	} {
		if g, err := readGraph(t, name, text); err != nil || !reflect.DeepEqual(Graph{Time: g.Time, Edges: g.Edges}, want) {
			t.Errorf("%s: got %+v, %v", name, g, err)
		}
	}
}

func TestValidationErrorsNameTheirField(t *testing.T) {
	for _, c := range [][3]string{
		{"a.dot", `digraph { node [time=1]; s -> a -> b -> c -> a }`, "there is a cycle: a -> b -> c -> a"},
		{"a.dot", `digraph { a [time=1]; a -> b }`, "task b has no time"},
		{"a.dot", `digraph { a [time="1,5"] }`, `task a: time="1,5" is not a number`},
		{"a.dot", `graph { node [time=1]; a -- b }`, "a -> b goes both ways"},
		{"a.dot", `digraph { a [time=nan] }`, "the time of task a: NaN is not from 0"},
		{"a.json", `{"time": [1], "edges": [[0, 0, 1]]}`, "there is a cycle: 0 -> 0"},
		{"a.json", `{"time": [1], "edges": [[0, 1, 1]]}`, "edges[0]: 1 is not one of the tasks"},
		{"a.json", `{"time": [1, 1], "edges": [[0, 1, -1]]}`, "the delay of 0 -> 1"},
		{"a.stg", "1\n0 0 0\n1 2 2 0\n2 0 1 1", "line 3: task 1 waits for 2 tasks, but lists 1"},
		{"a.stg", "1\n0 0 0\n1 2 1 7\n2 0 1 1", "line 3: 7 is not one of the tasks"},
		{"a.stg", "1\n0 0 0\n1 2 1 0", "the file ends after 2"},
		{"a.stg", "1\n0 0 0\n2 0 1 0", "line 3: must start with the number 1"},
		{"a.txt", "1", "must end in .stg"},
	} {
		if _, err := readGraph(t, c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v, want %s", c[1], err, c[2])
		}
	}
}

func FuzzSTG(f *testing.F) {
	f.Add("2\n0 0 0\n1 3 1 0\n2 4 1\n0 5\n3 0 2 1 2\n# done\n")
	f.Fuzz(func(t *testing.T, text string) {
		if g, err := parseSTG(text); err == nil && g.Validate() == nil {
			if r := mustSolve(t, g, 2); r.Best().Makespan > g.TotalWork()*(1+1e-9) {
				t.Errorf("%v is slower than one processor", r.Best().Makespan)
			}
		}
	})
}
