package predicate_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/checkers/predicate"
	"example.com/squall/internal/testutil/synthetic"
)

func TestWorkedExamples(t *testing.T) {
	var file struct {
		Cases []struct {
			Name                                            string
			Processes                                       synthetic.Program
			Clocks                                          [][][]int32 `json:"vector_clocks"`
			Cuts                                            int         `json:"consistent_cuts"`
			MinSum                                          int         `json:"min_sum"`
			MaxSum                                          int         `json:"max_sum"`
			MinCut                                          []int       `json:"min_sum_cut"`
			MaxCut                                          []int       `json:"max_sum_cut"`
			Least                                           []int       `json:"least_cut"`
			Positive                                        int         `json:"max_positive"`
			Possibly, Definitely, FIFO, Causal, Synchronous bool
		}
	}
	data, err := os.ReadFile("testdata/predicates.json")
	if err := errors.Join(err, json.Unmarshal(data, &file)); err != nil || len(file.Cases) == 0 {
		t.Fatal(len(file.Cases), err)
	}
	for _, want := range file.Cases {
		c := readComputation(t, want.Processes.FormatJSONL())
		for question, holds := range map[string]bool{
			"possibly(all(x > 0))": want.Possibly, "definitely(all(x > 0))": want.Definitely,
			"fifo": want.FIFO, "causal": want.Causal, "synchronous": want.Synchronous,
			fmt.Sprintf("possibly(count(x > 0) >= %d) && !possibly(count(x > 0) > %[1]d)", want.Positive): true,
			fmt.Sprintf("always(%d <= sum(x) <= %d)", want.MinSum, want.MaxSum):                           true,
		} {
			if answer := mustDetect(t, c, question); answer.Holds != holds || strings.Contains(answer.Method, "lattice") {
				t.Errorf("%s: %s: %+v", want.Name, question, answer)
			}
		}
		for question, cut := range map[string][]int{
			"possibly(all(x > 0))": want.Least, fmt.Sprintf("possibly(sum(x) <= %d)", want.MinSum): want.MinCut, fmt.Sprintf("never(sum(x) >= %d)", want.MaxSum): want.MaxCut,
		} {
			if got := mustDetect(t, c, question).Cut; !slices.Equal(got, cut) {
				t.Errorf("%s: %s has the witness %v, want %v", want.Name, question, got, cut)
			}
		}
		if got := len(want.Processes.BuildLattice().Cuts); got != want.Cuts {
			t.Errorf("%s: the oracle has %d cuts, want %d", want.Name, got, want.Cuts)
		}
		for q := range c.Nodes {
			known := c.ComputeClockComponent(q, nil)
			for p, state := range c.InOrder() {
				if known[p][state] != want.Clocks[p][state-1][q] {
					t.Errorf("%s: event %d of p%d has %d for p%d, want %v", want.Name, state, p, known[p][state], q, want.Clocks[p][state-1])
				}
			}
		}
	}
}

const smallTrace = `{"node":"a","kind":"init","vars":{"x":1,"role":"boss","log":[1],"odd":1}}
{"node":"a","kind":"send","msg":1,"peer":"b-2","vars":{"x":2},"text":"hello"}
{"node":"b-2","kind":"internal","vars":{"x":5,"role":"hand","load":0.1}}
{"node":"b-2","kind":"recv","msg":1,"peer":"a","vars":{"role":"boss","odd":"one"}}
{"node":"a","kind":"internal","vars":{"load":0.2,"role":null}}`

func TestLanguage(t *testing.T) {
	c := readComputation(t, smallTrace)
	for question, want := range map[string]string{
		`possibly(true)`:  "true weak conjunctive [0 0]",
		`possibly(false)`: "false weak conjunctive []",
		`possibly(a.event == "hello" and node("b-2").x in [4, 5])`: "true weak conjunctive [1 1]",
		`never(count(role == "boss") >= 2)`:                        "false semi-linear [1 2]",
		`possibly(all(role == a.role))`:                            "true weak conjunctive, lattice [1 2]",
		`possibly(sum(load) == 0.3)`:                               "true minimum cut [2 1]",
		`possibly(any(len(log) > 0 && log[0] == 1 && send))`:       "true split into 2 conjunctions, weak conjunctive [1 0]",
		`possibly(a.x == 2 && empty(a, "b-2"))`:                    "true generalised conjunctive [1 2]",
		`possibly(all(self == "a" || receive))`:                    "true weak conjunctive [1 2]",
		`possibly(any(sender(previous(x == 1))))`:                  "true control-flow equations, split into 2 conjunctions, weak conjunctive [1 2]",
		`definitely(transit() == 1) && fifo`:                       "true linear, lattice, order on each channel []",
		"\uFEFF possibly(\r\n a.x > 1) \r\n":                       "true weak conjunctive [1 0]",
	} {
		a := mustDetect(t, c, question)
		if got := fmt.Sprint(a.Holds, " ", a.Method, " ", a.Cut); got != want {
			t.Errorf("%s: got %s, want %s", question, got, want)
		}
	}
}

func TestErrorsShowTheirPosition(t *testing.T) {
	c := readComputation(t, smallTrace)
	// A ¦ stands before the place that must be marked.
	for question, want := range map[string]string{
		`possibly(a.x > ¦)`:                                  "unexpected token",
		`possibly(¦c.x > 0)`:                                 `unknown node "c"; the nodes are a, b-2; write node("b-2")`,
		`possibly(true) || possibly(a.¦y > 0)`:               `unknown variable "y"; the variables are load, log, odd, role, x, event`,
		`possibly(empty(a, ¦"c"))`:                           `unknown node "c"`,
		`possibly(¦x > 0)`:                                   "each node has its own x",
		`¦Possibly(true)`:                                    `did you mean "possibly"`,
		`¦all(x > 0)`:                                        "this is no question",
		`possibly(¦all(x > 0, 1))`:                           "all takes one argument",
		`possibly(all(¦x))`:                                  "this is a number",
		`possibly(a.x ¦== "1")`:                              "mismatched types",
		`possibly(sum(¦role) > 1)`:                           "sum needs a number",
		`possibly(a.log¦[3] > 1)`:                            "out of range",
		`possibly(any(¦odd == 1))`:                           `"odd" is a number on line 1, and a string on line 4`,
		`possibly(¦definitely(true))`:                        "cannot stand inside",
		`possibly(¦once(true))`:                              "belongs in E(...)",
		`let y = ¦!y; possibly(a.y)`:                         "defined by its own value",
		`let y = ¦a.x > 0; possibly(a.y)`:                    "one state of one node",
		`let y = x > 0; possibly(any(path(¦"y ( y")))`:       "path takes a pattern",
		`let y = x > 0; possibly(any(path(¦"y 1")))`:         "path takes a pattern",
		`let y = x > 0; possibly(any(path(¦"y z")))`:         `unknown variable "z"`,
		`let y = x > 0; possibly(any(path(¦"(y{10}){10}")))`: "may have 63 labels",
	} {
		before, after, _ := strings.Cut(question, "¦")
		_, err := predicate.Detect(t.Context(), c, before+after, checkers.Budget{})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasSuffix(err.Error(), "| "+strings.Repeat(".", len(before))+"^") {
			t.Errorf("%s: got %v, want %s", question, err, want)
		}
	}
}

func TestLongLineIsTruncatedInError(t *testing.T) {
	padding := strings.Repeat(" && true", 100)
	_, err := predicate.Detect(t.Context(), readComputation(t, smallTrace), "possibly(true"+padding+" && c.x > 0"+padding+")", checkers.Budget{})
	lines := strings.Split(fmt.Sprint(err), "\n")
	if len(lines) != 3 || len(lines[1]) > 130 || strings.Index(lines[1], "c.x") != strings.Index(lines[2], "^") {
		t.Error(err)
	}
}

func TestAnErrorDoesNotRepeatALongName(t *testing.T) {
	_, err := predicate.Detect(t.Context(), readComputation(t, smallTrace), "possibly(a."+strings.Repeat("y", 2000)+" > 0)", checkers.Budget{})
	if text := fmt.Sprint(err); len(text) > 600 || !strings.Contains(text, "the variables are") {
		t.Error(err)
	}
}

func TestSimplePredicatesNeedNoLattice(t *testing.T) {
	c := readComputation(t, smallTrace)
	for question, want := range map[string]bool{
		`possibly(a.x == 9 && a.x * node("b-2").x == 5)`:         false,
		`possibly(all(x > 0) && a.x * node("b-2").x == 5)`:       true,
		`definitely(a.x == 9 || node("b-2").x == 9)`:             false,
		`definitely(a.x == 9 || a.x == 1 && node("b-2").x == 5)`: false,
	} {
		if a := mustDetect(t, c, question); a.Holds != want || strings.Contains(a.Method, "lattice") {
			t.Errorf("%s: %+v", question, a)
		}
	}
}

func TestTheLatticeKeepsToItsBudget(t *testing.T) {
	c := readComputation(t, synthetic.GenerateProgram(rand.New(rand.NewPCG(1, 1)), synthetic.ProgramOptions{Nodes: 20, Events: 2000, Low: 1, High: 9}).FormatJSONL())
	for question, budget := range map[string]checkers.Budget{
		"never(sum(x) * p0.x == 0)":         {Time: time.Nanosecond},
		"!E(once(once(sum(x) * p0.x < 0)))": {Memory: 1e6},
	} {
		if a, err := predicate.Detect(t.Context(), c, question, budget); err != nil || a.Holds || !strings.Contains(a.UnknownReason, "budget") {
			t.Errorf("%s: %+v, %v", question, a, err)
		}
	}
}

func TestParityIsNotExpanded(t *testing.T) {
	c := readComputation(t, smallTrace)
	if a := mustDetect(t, c, "possibly(a.send"+strings.Repeat(` != node("b-2").receive != a.initial`, 40)+")"); !a.Holds {
		t.Errorf("%+v", a)
	}
}

func TestOnlyResultWithWitnessIsFinal(t *testing.T) {
	c := readComputation(t, smallTrace)
	for question, want := range map[string]bool{
		"never(a.x == 2)": true, "never(a.x == 3)": false, "!definitely(a.x == 2)": false,
		"possibly(a.x == 3) && never(a.x == 2)": true, "possibly(a.x == 3) || never(a.x == 2)": false,
	} {
		if a := mustDetect(t, c, question); a.IsFinal != want {
			t.Errorf("%s: %+v", question, a)
		}
	}
}

// FuzzDetect demands an answer or a marked error, and no panic.
func FuzzDetect(f *testing.F) {
	f.Add(`let y = x > 0 || sender(y); possibly(any(path("y+ .")) && 2 * sum(x) - transit() < 3.5)`)
	f.Add(`A(sofar(count(role != "") == 1 || once(empty(a, node("b-2"))))) && !causal`)
	c := readComputation(f, smallTrace)
	f.Fuzz(func(t *testing.T, question string) {
		_, err := predicate.Detect(t.Context(), c, question, checkers.Budget{})
		if _, marked := errors.AsType[*predicate.Error](err); err != nil && !marked {
			t.Fatal(err)
		}
	})
}

// BenchmarkDetect times reading a trace of 20 nodes, and questions whose answers take a search of all of it.
func BenchmarkDetect(b *testing.B) {
	for _, size := range []struct {
		events    int
		questions []string
	}{
		{1_000_000, []string{"possibly(all(x > 990))", "possibly(all(x > 900) && empty())", "definitely(all(x > 900))"}},
		{100_000, []string{"possibly(sum(x) < -19900)", "possibly(sum(x) < -18000)", "possibly(count(x > 990) >= 12)", "possibly(p0.x + p1.x < -2000)"}},
	} {
		b.Run(fmt.Sprint(size.events), func(b *testing.B) {
			text := synthetic.GenerateProgram(rand.New(rand.NewPCG(1, 1)), synthetic.ProgramOptions{Nodes: 20, Events: size.events, Low: -1000, High: 1000}).FormatJSONL()
			c := readComputation(b, text)
			b.Run("read", func(b *testing.B) {
				for b.Loop() {
					readComputation(b, text)
				}
			})
			for _, question := range size.questions {
				b.Run(question, func(b *testing.B) {
					for b.Loop() {
						mustDetect(b, c, question)
					}
				})
			}
		})
	}
}

// A countdownContext ends once it has been asked a number of times.
type countdownContext struct {
	context.Context
	left int
}

func (c *countdownContext) Err() error {
	c.left--
	if c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestInterruptedMaxFlowIsUnknown(t *testing.T) {
	for seed := range uint64(20) {
		c := readComputation(t, synthetic.GenerateProgram(rand.New(rand.NewPCG(seed, 1)), synthetic.ProgramOptions{Nodes: 5, Events: 60, Low: -3, High: 3}).FormatJSONL())
		const question = "possibly(sum(x) < -5)"
		want := mustDetect(t, c, question)
		for looks := 0; ; looks++ {
			got, err := predicate.Detect(&countdownContext{t.Context(), looks}, c, question, checkers.Budget{})
			if got.UnknownReason != "" {
				continue
			}
			if err != nil || got.Holds != want.Holds || !slices.Equal(got.Cut, want.Cut) {
				t.Errorf("seed %d, interrupted after %d looks at the budget: got %+v (%v), want %+v", seed, looks, got, err, want)
			}
			break
		}
	}
}
