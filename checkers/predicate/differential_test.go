package predicate_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/squall/checkers"
	"example.com/squall/checkers/predicate"
	"example.com/squall/internal/testutil/synthetic"
	"example.com/squall/trace/computation"
)

// A condition is written twice: in the language, and in Go.
type condition struct {
	text  string
	holds func(cut []int) bool
}

type number struct {
	text string
	of   func(cut []int) int
}

// A conditionGenerator draws conditions on one computation.
type conditionGenerator struct {
	*rand.Rand
	c synthetic.Program
}

func (d conditionGenerator) pickNode() int { return d.IntN(len(d.c)) }

func (d conditionGenerator) sumOverNodes(text string, of func(p int, cut []int) int) number {
	return number{text, func(cut []int) (sum int) {
		for p := range cut {
			sum += of(p, cut)
		}
		return sum
	}}
}

func (d conditionGenerator) generateVariable(p int) number {
	return number{fmt.Sprintf("p%d.x", p), func(cut []int) int { return d.c.X(p, cut[p]) }}
}

func (d conditionGenerator) generateSum() number {
	return d.sumOverNodes("sum(x)", func(p int, cut []int) int { return d.c.X(p, cut[p]) })
}

func (d conditionGenerator) generateCount() number {
	k := d.IntN(4) - 1
	return d.sumOverNodes(fmt.Sprintf("count(x > %d)", k), func(p int, cut []int) int { return min(max(d.c.X(p, cut[p])-k, 0), 1) })
}

func (d conditionGenerator) generateTransit() number {
	p, q := d.pickNode(), d.pickNode()
	return number{fmt.Sprintf("transit(p%d, p%d)", p, q), func(cut []int) int { return d.c.CountInTransit(cut, p, q) }}
}

func (d conditionGenerator) generateTotalTransit() number {
	return d.sumOverNodes("transit()", func(p int, cut []int) (count int) {
		for q := range cut {
			count += d.c.CountInTransit(cut, p, q)
		}
		return count
	})
}

// generateMonotonicCount counts the nodes on which x has ever been high, which never falls.
func (d conditionGenerator) generateMonotonicCount() number {
	return d.sumOverNodes("count(high)", func(p int, cut []int) int {
		for state := range cut[p] + 1 {
			if d.c.X(p, state) > 1 {
				return 1
			}
		}
		return 0
	})
}

func (d conditionGenerator) generatePair() number {
	x, y, k := d.generateVariable(d.pickNode()), d.generateVariable(d.pickNode()), d.IntN(5)-2
	return number{fmt.Sprintf("%s - %d * %s", x.text, k, y.text), func(cut []int) int { return x.of(cut) - k*y.of(cut) }}
}

func (d conditionGenerator) generateProduct() number {
	x, y := d.generateVariable(d.pickNode()), d.generateVariable(d.pickNode())
	return number{x.text + " * " + y.text, func(cut []int) int { return x.of(cut) * y.of(cut) }}
}

func (d conditionGenerator) generateComparison(n number, low, high int) condition {
	k, i := low+d.IntN(high-low+1), d.IntN(10)%6
	signs := [][]int{{-1}, {-1, 0}, {1}, {0, 1}, {0}, {-1, 1}}[i]
	return condition{
		fmt.Sprintf("%s %s %d", n.text, []string{"<", "<=", ">", ">=", "==", "!="}[i], k),
		func(cut []int) bool { return slices.Contains(signs, cmp.Compare(n.of(cut), k)) },
	}
}

func (d conditionGenerator) generateAtom() condition {
	switch n := len(d.c); d.IntN(14) {
	case 0, 1:
		return d.generateComparison(d.generateVariable(d.pickNode()), -2, 2)
	case 2:
		count := d.generateCount()
		return condition{strings.Replace(count.text, "count", "all", 1), func(cut []int) bool { return count.of(cut) == n }}
	case 3:
		count := d.generateCount()
		return condition{strings.Replace(count.text, "count", "any", 1), func(cut []int) bool { return count.of(cut) > 0 }}
	case 4, 5:
		return d.generateComparison(d.generateCount(), 0, n)
	case 6:
		return d.generateComparison(d.generateSum(), -2*n, 2*n)
	case 7:
		return d.generateComparison(d.generateTransit(), 0, 2)
	case 8:
		transit := []number{d.generateTransit(), d.generateTotalTransit()}[d.IntN(2)]
		return condition{strings.Replace(transit.text, "transit", "empty", 1), func(cut []int) bool { return transit.of(cut) == 0 }}
	case 9:
		return d.generateComparison(d.generatePair(), -6, 6)
	case 10:
		return d.generateComparison(d.generateMonotonicCount(), 0, n)
	case 11:
		return d.generateComparison(d.generateTotalTransit(), 0, 3)
	case 12:
		sum, k := d.generateSum(), d.IntN(4*n)-2*n
		return condition{fmt.Sprintf("sum(x / 4) < %v", float64(k)/4), func(cut []int) bool { return sum.of(cut) < k }}
	default:
		return d.generateComparison(d.generateProduct(), -4, 4)
	}
}

func (d conditionGenerator) generateCondition(depth int) condition {
	if depth == 0 {
		return d.generateAtom()
	}
	a, b := d.generateCondition(depth-1), d.generateCondition(d.IntN(depth))
	switch d.IntN(8) {
	case 0:
		return condition{"!(" + a.text + ")", func(cut []int) bool { return !a.holds(cut) }}
	case 1:
		return condition{"(" + a.text + ") || (" + b.text + ")", func(cut []int) bool { return a.holds(cut) || b.holds(cut) }}
	case 2:
		return condition{"(" + a.text + ") != (" + b.text + ")", func(cut []int) bool { return a.holds(cut) != b.holds(cut) }}
	default:
		return condition{"(" + a.text + ") && (" + b.text + ")", func(cut []int) bool { return a.holds(cut) && b.holds(cut) }}
	}
}

// listPathLabels returns the labels along every path from an initial state to a state: a for x > 0, b for an even x.
func (d conditionGenerator) listPathLabels(p, state int, known map[[2]int][]string) (words []string) {
	if words, ok := known[[2]int{p, state}]; ok {
		return words
	}
	before := []string{""}
	if state > 0 {
		before = d.listPathLabels(p, state-1, known)
		if e := d.c[p].Events[state-1]; e.Kind == "recv" {
			before = slices.Concat(before, d.listPathLabels(e.Peer, d.c.FindEvent(e.Peer, "send", e.Msg), known))
		}
	}
	x := d.c.X(p, state)
	for _, word := range before {
		for label, applies := range map[string]bool{"a": x > 0, "b": x%2 == 0, "": x <= 0 && x%2 != 0} {
			if applies {
				words = append(words, word+label)
			}
		}
	}
	slices.Sort(words)
	known[[2]int{p, state}] = slices.Compact(words)
	return known[[2]int{p, state}]
}

var patterns = map[string]*regexp.Regexp{}

// generatePastCondition draws a condition on a state's past, as a pattern and as the equation that says the same.
func (d conditionGenerator) generatePastCondition() (pattern, equation condition) {
	text := []string{"a* b", "(a b)+", ".* a b{2} .*", "a? (b | a a)* b", "b* a b*"}[d.IntN(5)]
	p, known := d.pickNode(), map[[2]int][]string{}
	spells := func(text string) func([]int) bool {
		if patterns[text] == nil {
			patterns[text] = regexp.MustCompile("^(?:" + strings.ReplaceAll(text, " ", "") + ")$")
		}
		return func(cut []int) bool {
			return slices.ContainsFunc(d.listPathLabels(p, cut[p], known), patterns[text].MatchString)
		}
	}
	return condition{fmt.Sprintf(`let a = x > 0; let b = x %% 2 == 0; let m = path(%q); possibly(p%d.m)`, text, p), spells(text)},
		condition{fmt.Sprintf(`let m = x %% 2 == 0 && (previous(a) || sender(a)) || previous(m) || sender(m); let a = x > 0 || previous(a) || sender(a); possibly(p%d.m)`, p), spells(".*a.*b.*")}
}

// getComputationCount returns how many computations to try: SQUALL_COMPUTATIONS, or a slice of that.
func getComputationCount() int {
	count, _ := strconv.Atoi(os.Getenv("SQUALL_COMPUTATIONS"))
	return cmp.Or(count, 800)
}

func TestEveryMethodAgreesWithTheLattice(t *testing.T) {
	const block = 25_000
	for first := 0; first < getComputationCount(); first += block {
		t.Run(fmt.Sprint("from ", first), func(t *testing.T) { checkAgreesWithLattice(t, first, min(first+block, getComputationCount())) })
	}
}

func checkAgreesWithLattice(t *testing.T, first, end int) {
	tally := map[string]int{}
	for seed := first; seed < end; seed++ {
		random := rand.New(rand.NewPCG(uint64(seed), 9))
		d := conditionGenerator{random, synthetic.GenerateProgram(random, synthetic.ProgramOptions{Nodes: 2 + random.IntN(4), Events: 4 + random.IntN(14), Low: -3, High: 3, AllowSelfAndDuplicates: seed%4 == 0})}
		c, lattice := readComputation(t, d.c.FormatJSONL()), d.c.BuildLattice()
		ask := func(question string, want bool) predicate.Result {
			if strings.Contains(question, "high") {
				question = "let high = x > 1 || previous(high); " + question
			}
			answer := mustDetect(t, c, question)
			if answer.Holds != want || answer.UnknownReason != "" {
				t.Fatalf("seed %d: %s is %v, and the answer %+v\n%s", seed, question, want, answer, d.c.FormatJSONL())
			}
			for method := range strings.SplitSeq(answer.Method, ", ") {
				tally[fmt.Sprint(method, " ", want)]++
			}
			return answer
		}
		possibly := func(question string, holds func([]int) bool) {
			cuts, least := lattice.Possibly(holds)
			cut := ask(question, cuts != nil).Cut
			if cuts != nil && !slices.ContainsFunc(cuts, func(c []int) bool { return slices.Equal(c, cut) }) || least != nil && !slices.Equal(least, cut) {
				t.Fatalf("seed %d: %s has the witness %v, of %v\n%s", seed, question, cut, cuts, d.c.FormatJSONL())
			}
		}
		for _, depth := range []int{0, 0, 1, 2} {
			c := d.generateCondition(depth)
			possibly("possibly("+c.text+")", c.holds)
			ask("definitely("+c.text+")", lattice.Definitely(c.holds))
		}
		pattern, equation := d.generatePastCondition()
		possibly(pattern.text, pattern.holds)
		possibly(equation.text, equation.holds)

		// State 1 is that a has held, and 2 that b held then or later.
		a, b := d.generateAtom(), d.generateAtom()
		endings := lattice.ComputeFinalStates(func(state int, cut []int) int {
			if state == 0 && a.holds(cut) {
				state = 1
			}
			if state == 1 && b.holds(cut) {
				state = 2
			}
			return state
		})
		ask(fmt.Sprintf("E(once(%s && once(%s)))", b.text, a.text), endings&(1<<2) != 0)
		ask(fmt.Sprintf("A(sofar(!(%s) || !once(%s)) && once(%[2]s))", b.text, a.text), endings == 1<<1)
	}
	for _, method := range []string{
		"weak conjunctive", "generalised conjunctive", "linear", "post-linear", "semi-linear", "antichain", "two-variable relational",
		"minimum cut", "strong conjunctive", "control-flow equations", "regular patterns", "lattice",
	} {
		yes, no := tally[method+" true"], tally[method+" false"]
		t.Logf("%s: %d true, %d false", method, yes, no)
		if yes == 0 || no == 0 {
			t.Errorf("%s did not give both answers", method)
		}
	}
}

// TestLongComputationsAgreeWithTheLattice has windows that are long enough to be searched in parts.
func TestLongComputationsAgreeWithTheLattice(t *testing.T) {
	for seed := range getComputationCount() / 200 {
		random := rand.New(rand.NewPCG(uint64(seed), 12))
		d := conditionGenerator{random, synthetic.GenerateProgram(random, synthetic.ProgramOptions{Nodes: 3, Events: 700, Low: -100, High: 100, MaxPending: 1})}
		cuts, sum := d.c.BuildLattice().Cuts, d.generateSum().of
		least := slices.MinFunc(cuts, func(a, b []int) int { return cmp.Or(sum(a)-sum(b), slices.Compare(a, b)) })
		c := readComputation(t, d.c.FormatJSONL())
		at, below := mustDetect(t, c, fmt.Sprintf("possibly(sum(x) <= %d)", sum(least))), mustDetect(t, c, fmt.Sprintf("possibly(sum(x) < %d)", sum(least)))
		if !slices.Equal(at.Cut, least) || below.Holds {
			t.Fatalf("seed %d: the least sum is at %v, but %+v and %+v", seed, least, at, below)
		}
	}
}

// TestCountsAgreeWithSums tries antichains on computations that are too large for the lattice.
func TestCountsAgreeWithSums(t *testing.T) {
	for seed := range getComputationCount() / 50 {
		random := rand.New(rand.NewPCG(uint64(seed), 10))
		c := readComputation(t, synthetic.GenerateProgram(random, synthetic.ProgramOptions{Nodes: 8, Events: 1200, Low: -40, High: 1, MaxPending: 1}).FormatJSONL())
		for k := 2; k <= 8; k++ {
			count, sum := mustDetect(t, c, fmt.Sprintf("possibly(count(x > 0) >= %d)", k)), mustDetect(t, c, fmt.Sprintf("possibly(sum(x > 0 ? 1 : 0) >= %d)", k))
			if count.Method == sum.Method || !slices.Equal(count.Cut, sum.Cut) {
				t.Fatalf("seed %d, %d nodes: %+v, but %+v", seed, k, count, sum)
			}
		}
	}
}

func readComputation(t testing.TB, text string) *computation.Computation {
	t.Helper()
	c, err := computation.ReadJSONL(strings.NewReader(text), computation.View{})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func mustDetect(t testing.TB, c *computation.Computation, question string) predicate.Result {
	t.Helper()
	answer, err := predicate.Detect(t.Context(), c, question, checkers.Budget{})
	if err != nil {
		t.Fatal(err)
	}
	return answer
}
