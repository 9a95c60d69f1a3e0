package compare

import (
	"slices"
	"strings"
)

// A ComparisonGroup is the cells that are set against each other: the variants at one
// point or, where there is only one variant, its points along the last axis.
type ComparisonGroup struct {
	// Point is what the cells have in common, and Names what tells them apart.
	Point Point
	Names []string
	Cells []*Cell
}

// ListGroups divides the cells, in order.
func (c *Comparison) ListGroups() (contests []ComparisonGroup) {
	for i := range c.Cells {
		cell := &c.Cells[i]
		point, name := cell.Point, cell.Variant
		if last := len(point) - 1; len(c.Variants) == 1 && last >= 0 {
			point, name = point[:last], point[last:].String()
		}
		if len(contests) == 0 || contests[len(contests)-1].Point.String() != point.String() {
			contests = append(contests, ComparisonGroup{Point: point})
		}
		contest := &contests[len(contests)-1]
		contest.Names, contest.Cells = append(contest.Names, name), append(contest.Cells, cell)
	}
	return contests
}

// findUnrankedAxis returns the axis that tells the rivals apart, if it sets what is asked of them, or else "".
// To be offered more load or spared a fault is no merit, so nothing wins along it.
func (c *Comparison) findUnrankedAxis() string {
	if last := len(c.Axes) - 1; len(c.Variants) == 1 && last >= 0 && slices.Contains([]string{"rate", "faults", "faulty"}, c.Axes[last]) {
		return c.Axes[last]
	}
	return ""
}

// maxPairwiseCells bounds the cells whose every pair is tested. In a longer sweep each is set only against the first.
const maxPairwiseCells = maxVariants

// A metricRanking is one metric in one contest, among the cells that are ranked and have it.
type metricRanking struct {
	metric    Metric
	point     Point
	names     []string
	summaries []*MetricSummary
	tests     map[[2]int]*differenceTest // by the indices of the base and the other
}

// rankCells tests every pair in every metricRanking, all corrected together, and concludes.
func (c *Comparison) rankCells() {
	var races []*metricRanking
	var tests []*differenceTest
	for _, contest := range c.ListGroups() {
		for _, metric := range c.ListMetrics() {
			if c.findUnrankedAxis() != "" {
				metric.Better = 0
			}
			r := &metricRanking{metric: metric, point: contest.Point, tests: map[[2]int]*differenceTest{}}
			for i, cell := range contest.Cells {
				if f := cell.FindSummary(metric.Name); f != nil && cell.Mark == "" {
					r.names, r.summaries = append(r.names, contest.Names[i]), append(r.summaries, f)
				}
			}
			for other := range r.summaries {
				for base := range other {
					if base == 0 || len(r.summaries) <= maxPairwiseCells {
						t := &differenceTest{base: r.summaries[base].Samples, other: r.summaries[other].Samples}
						r.tests[[2]int{base, other}], tests = t, append(tests, t)
					}
				}
			}
			if len(r.summaries) > 1 {
				races = append(races, r)
			}
		}
	}
	c.Tests = runCorrectedTests(tests)
	for _, r := range races {
		r.recordResults()
	}
	if warning := formatSampleCountWarning(tests, "give a count of at least %d"); warning != "" {
		c.Warnings = append(c.Warnings, warning)
	}
	var saturated []string
	for i := range c.Cells {
		if c.Cells[i].Mark == Saturated {
			saturated = append(saturated, c.Cells[i].Name())
		}
	}
	if len(saturated) > 0 {
		c.Warnings = append(c.Warnings, "the machine was saturated by "+strings.Join(saturated, ", ")+"; lower the load, stop other work, or simulate")
	}
	c.Conclusion = c.formatConclusion(races)
}

// minWinMargin is the least margin of a win. Without noise, a difference of one microsecond would be clear.
const minWinMargin = 0.01

// isMaterial reports whether the difference is clear, and large enough to win by.
func (t *differenceTest) isMaterial() bool {
	base, other := summarizeSamples(t.base).Median, summarizeSamples(t.other).Median
	return float64(t.sign)*(other-base) > minWinMargin*max(base, other)
}

func (r *metricRanking) recordResults() {
	wins := make([]int, len(r.summaries))
	for pair, t := range r.tests {
		if pair[0] == 0 {
			r.summaries[pair[1]].Change = t.buildChange(r.names[0], r.metric.Better)
		}
		switch {
		case !t.isMaterial():
		case t.sign == r.metric.Better:
			wins[pair[1]]++
		case t.sign == -r.metric.Better:
			wins[pair[0]]++
		}
	}
	if best := slices.Index(wins, len(r.summaries)-1); best >= 0 {
		r.summaries[best].Best = true
	}
}
