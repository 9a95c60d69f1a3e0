package compare

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// countRankExcessByBruteForce counts the pairs in which the other is higher, less those in which it is lower.
func countRankExcessByBruteForce(base, other []float64) (sum int) {
	for _, b := range base {
		for _, o := range other {
			sum += int(math.Copysign(min(math.Abs(o-b), 1), o-b))
		}
	}
	return sum
}

// Counts tie often, so the p must be right with ties: twice the share of all ways to split the values that lean as far.
func TestRankTestAgreesWithEveryPermutation(t *testing.T) {
	values := rapid.SliceOfN(rapid.Map(rapid.IntRange(0, 4), func(n int) float64 { return float64(n) }), 1, 6)
	rapid.Check(t, func(t *rapid.T) {
		base, other := values.Draw(t, "base"), values.Draw(t, "other")
		all, observed := slices.Concat(base, other), countRankExcessByBruteForce(base, other)
		splits, asFar := 0, 0
		for mask := range uint(1) << len(all) {
			if bits.OnesCount(mask) != len(base) {
				continue
			}
			var sides [2][]float64
			for i, v := range all {
				sides[mask>>i&1] = append(sides[mask>>i&1], v)
			}
			splits++
			if countRankExcessByBruteForce(sides[1], sides[0])*observed >= observed*observed {
				asFar++
			}
		}
		want := min(1, 2*float64(asFar)/float64(splits))
		if sign, p := runRankTest(base, other); sign*observed < 0 || math.Abs(p-want) > 1e-9 {
			t.Fatalf("sign %d and p %v, want the sign of %d and p %v", sign, p, observed, want)
		}
	})
}

// newNoisyComparison returns a comparison of ten runs in which every figure has the given relative noise, and the last variant's latency is scaled.
func newNoisyComparison(random *rand.Rand, variants, points int, noise, slowdown float64) *Comparison {
	c := &Comparison{}
	for v := range variants {
		c.Variants = append(c.Variants, fmt.Sprint("v", v))
	}
	for point := range points {
		for v, label := range c.Variants {
			cell := Cell{Variant: label, Point: Point{{Axis: "nodes", Value: fmt.Sprint(point)}}}
			for _, metric := range builtInMetrics {
				f := MetricSummary{Metric: metric.Name}
				for range 10 {
					value := math.Exp(noise * random.NormFloat64())
					if v == variants-1 && metric.Name == LatencyP50 {
						value *= slowdown
					}
					f.Samples = append(f.Samples, value)
				}
				f.Summary = summarizeSamples(f.Samples)
				cell.Summaries = append(cell.Summaries, f)
			}
			c.Cells = append(c.Cells, cell)
		}
	}
	c.rankCells()
	return c
}

// hasAnyDifference reports whether any figure at all is said to differ.
func hasAnyDifference(c *Comparison) bool {
	return slices.ContainsFunc(c.Cells, func(cell Cell) bool {
		return slices.ContainsFunc(cell.Summaries, func(f MetricSummary) bool { return f.Best || f.Change != nil && f.Change.Outcome != Unclear })
	})
}

func TestAlarmsAreRareAndASlowdownIsCaught(t *testing.T) {
	const trials = 300
	random := rand.New(rand.NewPCG(1, 2))
	alarms, caught := 0, 0
	for range trials {
		if hasAnyDifference(newNoisyComparison(random, 2, 2, 0.05, 1)) {
			alarms++
		}
		if newNoisyComparison(random, 2, 1, 0.05, 1.2).Cells[1].FindSummary(LatencyP50).Change.Outcome == Worse {
			caught++
		}
	}
	if alarms > trials*5/100 || caught < trials*95/100 {
		t.Errorf("of %d comparisons, %d raised a false alarm and %d caught the slowdown", trials, alarms, caught)
	}
}

// The paired test assumes more than the rank test does, so it is tried on samples that are far from normal.
func TestAlarmsAreRareWhateverTheNoise(t *testing.T) {
	const trials, figures = 400, 20
	random := rand.New(rand.NewPCG(1, 2))
	for name, draw := range map[string]func() float64{
		"uniform":      func() float64 { return 1 + random.Float64() },
		"heavy-tailed": func() float64 { return 1 / (1 - random.Float64()) },
		"two peaks":    func() float64 { return float64(1+99*random.IntN(2)) + random.Float64()/10 },
		"small counts": func() float64 { return float64(8 + random.IntN(2)) },
	} {
		alarms := 0
		for range trials {
			tests := make([]*differenceTest, figures)
			for i := range tests {
				tests[i] = new(differenceTest)
				for range minPairs {
					tests[i].base, tests[i].other = append(tests[i].base, draw()), append(tests[i].other, draw())
				}
			}
			runCorrectedTests(tests)
			if slices.ContainsFunc(tests, func(t *differenceTest) bool { return t.sign != 0 }) {
				alarms++
			}
		}
		t.Logf("%s: %d alarms in %d", name, alarms, trials)
		if alarms > trials*5/100 {
			t.Fail()
		}
	}
}

func TestASlowdownIsCaughtThoughSeedsDifferFarMore(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	slowed := new(differenceTest)
	for range minPairs {
		seed := math.Exp(random.NormFloat64())
		slowed.base, slowed.other = append(slowed.base, seed), append(slowed.other, seed*(1.2+0.03*random.NormFloat64()))
	}
	runCorrectedTests([]*differenceTest{slowed})
	if slowed.sign != +1 {
		t.Errorf("p is %v", slowed.p)
	}
}

func TestWinnerMustBeatEveryVariantAndNotBeExcluded(t *testing.T) {
	c := newNoisyComparison(rand.New(rand.NewPCG(1, 2)), 3, 1, 0.01, 2)
	if want := "None beats all the others at median latency;"; !strings.HasPrefix(c.Conclusion, want) {
		t.Errorf("with two in the lead: %s", c.Conclusion)
	}
	c = newNoisyComparison(rand.New(rand.NewPCG(1, 2)), 3, 1, 0.001, 0.5)
	if want := "v2 wins at median latency (50% lower);"; !strings.HasPrefix(c.Conclusion, want) {
		t.Errorf("with one in the lead: %s", c.Conclusion)
	}
	*c.Cells[2].FindSummary(LatencyP50) = MetricSummary{Metric: LatencyP50, Samples: c.Cells[2].FindSummary(LatencyP50).Samples}
	c.Cells[2].Mark = Unsafe
	c.rankCells()
	f := c.Cells[2].FindSummary(LatencyP50)
	if want := "There is no clear difference in any ranked figure; v2 is marked unsafe and not ranked."; c.Conclusion != want || f.Best || f.Change != nil {
		t.Errorf("with the leader unsafe: %s, %+v", c.Conclusion, f)
	}
}

func TestManyMetricsDoNotHideTenfoldIncrease(t *testing.T) {
	for _, reshuffled := range []bool{false, true} {
		grown := &differenceTest{base: slices.Repeat([]float64{40}, 10), other: slices.Repeat([]float64{400}, 10)}
		tests := []*differenceTest{grown}
		for range 2400 {
			base := []float64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}
			other := slices.Clone(base)
			if reshuffled {
				slices.Reverse(other)
			}
			tests = append(tests, &differenceTest{base: base, other: other})
		}
		runCorrectedTests(tests)
		got, advice := grown.buildChange("old", -1).Outcome, formatSampleCountWarning(tests, "take %d")
		if !reshuffled && got != Worse || reshuffled && (got != TooFewSamples || !strings.HasSuffix(advice, "take 11")) {
			t.Errorf("reshuffled %v: %s; %s", reshuffled, got, advice)
		}
	}
}
