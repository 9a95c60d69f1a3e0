package compare

import (
	"fmt"
	"math"
	"slices"

	"example.com/squall/checkers"
)

// A Diff sets new benchmarks against old ones.
type Diff struct {
	Old       string  `json:"old"`
	New       string  `json:"new"`
	Threshold float64 `json:"threshold"`
	Rows      []Row   `json:"rows"`
	// Removed and Added name the benchmarks that only one of the files has.
	Removed []string `json:"removed,omitempty"`
	Added   []string `json:"added,omitempty"`
	// Gaps make the verdict unknown, at best.
	Gaps []Gap `json:"gaps,omitempty"`

	Tests      int              `json:"tests"`
	Conclusion string           `json:"conclusion"`
	Verdict    checkers.Verdict `json:"verdict"`
	Warnings   []string         `json:"warnings,omitempty"`
}

// A Row is one figure of one benchmark, before and after.
type Row struct {
	Benchmark string `json:"benchmark"`
	Unit      string `json:"unit"`
	Old       Side   `json:"old"`
	New       Side   `json:"new"`
	Change    Change `json:"change"`
	// Gated is false if the unit has no better direction. Such a row always passes.
	Gated bool `json:"gated"`
	// Verdict is fail if the figure is clearly worse, and by more than the threshold.
	// It is unknown if the samples can neither confirm nor dismiss such a regression.
	Verdict checkers.Verdict `json:"verdict"`
	// DetectableRegression, for a gated pass, is the smallest that would not have passed 95 times in 100: 0.2 is 20%.
	DetectableRegression *float64 `json:"detectable_regression,omitempty"`
	// RequiredSamples, for an unknown, estimates how many samples on each side would decide.
	RequiredSamples int `json:"required_samples,omitempty"`
}

// A Side is a figure in one of the files.
type Side struct {
	Summary
	Samples int `json:"samples"`
}

// DiffOptions configure [NewDiff].
type DiffOptions struct {
	// Threshold is how much worse a median may get: 0.05 is 5%.
	Threshold float64
	// AllowRemoved lets the new file lack benchmarks and units of the old one.
	AllowRemoved bool
}

// unconfirmedTolerance is how far past the threshold a median may be, unconfirmed by the test, and still pass.
// Without it, the worst of 30 unchanged benchmarks with 6% noise would be past a 5% threshold in most diffs.
const unconfirmedTolerance = 0.05

// NewDiff tests every figure that both files have.
func NewDiff(before, after *Benchmarks, options DiffOptions) (*Diff, error) {
	if len(before.order) == 0 {
		return nil, fmt.Errorf("%s has no benchmark, as %v", before.path, before.failures[0])
	}
	common := slices.DeleteFunc(slices.Clone(after.order), func(s series) bool { return before.samples[s] == nil })
	if len(common) == 0 && len(after.failures) == 0 {
		return nil, explainNoCommonBenchmark(before, after)
	}
	label := newLabeler(before, after)
	d := &Diff{
		Old: before.path, New: after.path, Threshold: options.Threshold, Rows: []Row{}, Verdict: checkers.Pass,
		Removed:  listUnmatched(before, after, label),
		Added:    listUnmatched(after, before, label),
		Gaps:     findGaps(before, after, label, options.AllowRemoved),
		Warnings: slices.Concat(before.warnings, after.warnings, describeReversedUnits(before, after)),
	}
	var tests []*differenceTest
	for _, s := range common {
		tests = append(tests, &differenceTest{base: before.samples[s], other: after.samples[s], exact: isExact(s.unit, before, after)})
	}
	d.Tests = runCorrectedTests(tests)
	for i, s := range common {
		row := d.evaluateTest(tests[i], getDirection(s.unit, before, after))
		row.Benchmark, row.Unit = label(s.benchmarkID), s.unit
		d.Rows = append(d.Rows, row)
		d.Verdict = max(d.Verdict, row.Verdict)
	}
	if len(d.Gaps) > 0 || !slices.ContainsFunc(d.Rows, func(row Row) bool { return row.Gated }) {
		d.Verdict = max(d.Verdict, checkers.Unknown)
	}
	if warning := formatSampleCountWarning(tests, "take at least %d of each benchmark"); warning != "" {
		d.Warnings = append(d.Warnings, warning)
	}
	d.Conclusion = d.formatConclusion()
	return d, nil
}

// evaluateTest returns the row, without its name, of a decided test whose better direction is +1, -1 or 0.
func (d *Diff) evaluateTest(t *differenceTest, direction int) Row {
	row := Row{
		Old: Side{summarizeSamples(t.base), len(t.base)}, New: Side{summarizeSamples(t.other), len(t.other)},
		Change: *t.buildChange(d.Old, direction), Gated: direction != 0, Verdict: checkers.Pass,
	}
	if !row.Gated {
		return row
	}
	loss := float64(direction) * (row.Old.Median - row.New.Median)
	// The epsilon keeps a rounding error from taking a loss of exactly the limit over it.
	exceeds := func(limit float64) bool { return loss > (limit+1e-12)*math.Abs(row.Old.Median) }
	detectable := t.estimateDetectableRegression(direction, d.Threshold, d.Tests)
	switch {
	case exceeds(d.Threshold) && row.Change.Outcome == Worse:
		row.Verdict = checkers.Fail
	case exceeds(d.Threshold) && row.Change.Outcome == TooFewSamples, exceeds(d.Threshold + unconfirmedTolerance), detectable == nil:
		row.Verdict = checkers.Unknown
		row.RequiredSamples = t.estimateRequiredSamples(d.Tests)
	default:
		row.DetectableRegression = detectable
	}
	return row
}
