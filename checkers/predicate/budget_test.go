package predicate_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/checkers/predicate"
	"example.com/squall/internal/testutil/synthetic"
)

// A cancelOnceContext has ended at one look only, so no later look covers for a method that goes on regardless.
type cancelOnceContext struct {
	context.Context
	left int
}

func (c *cancelOnceContext) Err() error {
	c.left--
	if c.left == -1 {
		return context.Canceled
	}
	return nil
}

func TestNoMethodExceedsItsBudget(t *testing.T) {
	c := readComputation(t, synthetic.GenerateProgram(rand.New(rand.NewPCG(1, 1)), synthetic.ProgramOptions{Nodes: 6, Events: 60, Low: 1, High: 9}).FormatJSONL())
	for _, question := range []string{
		"possibly(all(x > 8))", "definitely(all(x > 8))", "possibly(count(x > 8) >= 3)", "definitely(count(x > 8) >= 3)",
		"possibly(p0.x + p1.x > 17)", "definitely(p0.x + p1.x > 18 || p2.x + p3.x > 18)", "possibly(sum(x) * p0.x == 0)", "definitely(sum(x) * p0.x == 0)",
	} {
		for looks := 0; ; looks++ {
			ctx := &cancelOnceContext{t.Context(), looks}
			got, err := predicate.Detect(ctx, c, question, checkers.Budget{})
			if blinked := ctx.left < 0; err != nil || blinked != (got.UnknownReason != "") || looks == 0 && !blinked {
				t.Fatalf("%s, ended at look %d: got %+v, %v", question, looks, got, err)
			} else if !blinked {
				break
			}
		}
	}
}

func TestCausalChecksItsBudget(t *testing.T) {
	c := readComputation(t, `{"node":"a","kind":"send","msg":1,"peer":"b"}
{"node":"a","kind":"send","msg":2,"peer":"b"}
{"node":"b","kind":"recv","msg":2,"peer":"a"}
{"node":"b","kind":"recv","msg":1,"peer":"a"}`)
	for _, question := range []string{"causal", "!causal"} {
		got, err := predicate.Detect(t.Context(), c, question, checkers.Budget{Time: time.Nanosecond})
		if err != nil || got.Holds || !strings.Contains(got.UnknownReason, "time budget") {
			t.Errorf("%s: got %+v, %v", question, got, err)
		}
	}
}

// Nodes that send nothing have every combination of their states for a cut.
func TestLatticeSearchChecksItsBudget(t *testing.T) {
	var text strings.Builder
	for i := range 3 * 20 {
		fmt.Fprintf(&text, `{"node":"p%d","kind":"internal","vars":{"x":%d}}`+"\n", i%3, i+1)
	}
	c := readComputation(t, text.String())
	stopped := false
	for looks := range 10 {
		got, _ := predicate.Detect(&countdownContext{t.Context(), looks}, c, "possibly(sum(x) * p0.x < 0)", checkers.Budget{})
		stopped = stopped || strings.Contains(got.UnknownReason, "after 4096 cuts of the lattice")
	}
	if !stopped {
		t.Error("the walk never stopped")
	}
}

func TestTooManyConjunctionsGoToTheLattice(t *testing.T) {
	c := readComputation(t, smallTrace)
	all := "true"
	for i := range 14 {
		all += fmt.Sprintf(` && (a.x != 1 || node("b-2").x != %d)`, 5*(i%2))
	}
	for _, question := range []string{"possibly(%s)", "possibly(a.x == 9 || %s)", "definitely(a.x == 2 && a.role == 'boss' && %s)"} {
		if a := mustDetect(t, c, fmt.Sprintf(question, all)); !a.Holds || a.Method != "lattice" {
			t.Errorf("%s: %+v", question, a)
		}
	}
}
