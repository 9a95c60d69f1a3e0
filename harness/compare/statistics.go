package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"golang.org/x/perf/benchmath"
)

// Alpha bounds the chance that a comparison or a diff finds any difference where there is none.
const Alpha = 0.05

const confidence = 0.95

func newSample(values []float64) *benchmath.Sample {
	return benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds) // it sorts its argument
}

func summarizeSamples(values []float64) Summary {
	s := benchmath.AssumeNothing.Summary(newSample(values), confidence)
	if math.IsInf(s.Lo, 0) || math.IsInf(s.Hi, 0) {
		return Summary{s.Center, slices.Min(values), slices.Max(values), 1 - math.Pow(0.5, float64(len(values)-1))}
	}
	return Summary{s.Center, s.Lo, s.Hi, s.Confidence}
}

// A differenceTest asks whether some samples tend to be higher or lower than those of a base.
type differenceTest struct {
	base, other []float64
	// exact says that the values have no noise, so any difference is real.
	exact bool

	sign   int // +1 if the other is clearly higher, -1 if clearly lower
	p      float64
	tooFew bool
}

// runCorrectedTests makes the tests, and corrects them together by Holm's method.
// It returns how many it corrected for: a test of values that are all equal cannot find anything,
// and nor can one of runs that repeat each other exactly, as most do in a diff of simulations.
func runCorrectedTests(tests []*differenceTest) int {
	var family []*differenceTest
	for _, t := range tests {
		switch all := slices.Concat(t.base, t.other); {
		case slices.Min(all) == slices.Max(all) || slices.Equal(t.base, t.other):
			t.p, t.tooFew = 1, !t.exact && computeMinP(len(t.base), len(t.other)) > Alpha
		case t.exact:
			t.sign = cmp.Compare(summarizeSamples(t.other).Median, summarizeSamples(t.base).Median)
			if t.sign == 0 {
				t.p = 1
			}
		default:
			t.sign, t.p = runRankTest(t.base, t.other)
			if t.isPairable() {
				if sign, p := runPairedTest(t.base, t.other); p < t.p {
					t.sign, t.p = sign, p
				}
				t.p *= 2 // for taking the better of two
			}
			family = append(family, t)
		}
	}
	slices.SortStableFunc(family, func(a, b *differenceTest) int { return cmp.Compare(a.p, b.p) })
	floor := 0.0
	for i, t := range family {
		floor = max(floor, min(1, t.p*float64(len(family)-i)))
		t.p = floor
		if t.p > Alpha {
			t.sign, t.tooFew = 0, t.isDisjoint() || !t.isPairable() && computeMinP(len(t.base), len(t.other))*float64(len(family)) > Alpha
		}
	}
	return len(family)
}

// isDisjoint reports whether the samples do not overlap. If that is not clear enough, only more of them can be.
func (t *differenceTest) isDisjoint() bool {
	return slices.Max(t.base) < slices.Min(t.other) || slices.Max(t.other) < slices.Min(t.base)
}

// runRankTest is the Mann-Whitney U test. It returns which way the other samples lean, and the two-sided p of that.
func runRankTest(base, other []float64) (sign int, p float64) {
	lower, higher := newSample(base), newSample(other)
	lean := countRankExcess(base, other)
	// With ties the distribution of U is lopsided, and the library reads the right tail only if the lower samples come first.
	if lean < 0 {
		lower, higher = higher, lower
	}
	return cmp.Compare(lean, 0), min(benchmath.AssumeNothing.Compare(lower, higher).P, 1)
}

// countRankExcess returns the number of pairs in which other is higher, minus the number in which it is lower.
func countRankExcess(base, other []float64) (excess int) {
	sorted := slices.Sorted(slices.Values(base))
	for _, value := range other {
		below, _ := slices.BinarySearch(sorted, value)
		upTo, _ := slices.BinarySearch(sorted, math.Nextafter(value, math.Inf(1)))
		excess += below - (len(base) - upTo)
	}
	return excess
}

// minPairs is the least for which a t-test is trusted with samples that are not quite normal.
const minPairs = 10

func (t *differenceTest) isPairable() bool {
	return len(t.base) == len(t.other) && len(t.base) >= minPairs && min(slices.Min(t.base), slices.Min(t.other)) > 0
}

// runPairedTest is a t-test of the logarithms of the ratios, sample by sample. Runs with one seed share
// their load and their faults, so it sees a change that is small beside the spread between seeds.
// Samples that have nothing in common leave it valid, if of no more use than the rank test.
func runPairedTest(base, other []float64) (sign int, p float64) {
	ratios, total := make([]float64, len(base)), 0.0
	for i := range base {
		ratios[i] = math.Log(other[i] / base[i])
		total += ratios[i]
	}
	sign = cmp.Compare(total, 0)
	switch {
	case sign == 0 || sign != cmp.Compare(summarizeSamples(other).Median, summarizeSamples(base).Median):
		return 0, 1 // it must bear out the medians that are shown
	case slices.Min(ratios) == slices.Max(ratios):
		return sign, computeMinP(len(base), len(other))
	default:
		// Against samples that are all 0, Welch's test is that of one sample.
		return sign, benchmath.AssumeNormal.Compare(newSample(ratios), newSample(make([]float64, len(ratios)))).P
	}
}

// computeMinP is the rank test's p for samples of these sizes that do not overlap at all.
func computeMinP(n, m int) float64 {
	p := 2.0
	for i := 1; i <= n; i++ {
		p *= float64(i) / float64(m+i)
	}
	return p
}

// formatSampleCountWarning returns what to tell the user if some tests could not have found a difference, or "".
func formatSampleCountWarning(tests []*differenceTest, remedy string) string {
	count := 0
	for _, t := range tests {
		if t.tooFew {
			count++
		}
	}
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("too few samples: %d of the %d tests could not show a difference of any size; "+remedy, count, len(tests), getMinSampleCount(len(tests)))
}

// buildChange words a test's result for a metric whose better direction is +1, -1 or 0.
func (t *differenceTest) buildChange(against string, better int) *Change {
	c := &Change{Against: against, P: t.p, Outcome: Unclear}
	if base, other := summarizeSamples(t.base).Median, summarizeSamples(t.other).Median; base == other {
		c.Relative = new(0.0)
	} else if relative := (other - base) / math.Abs(base); !math.IsInf(relative, 0) {
		c.Relative = &relative
	}
	switch {
	case t.tooFew:
		c.Outcome = TooFewSamples
	case t.sign == 0:
	case better == 0:
		c.Outcome = Differs
	case t.sign == better:
		c.Outcome = Better
	default:
		c.Outcome = Worse
	}
	return c
}
