package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// formatConclusion says in one sentence who wins at what, what is too close to call, and who is left out.
func (c *Comparison) formatConclusion(races []*metricRanking) string {
	var clauses []string
	if axis := c.findUnrankedAxis(); axis != "" && len(races) > 0 {
		clauses = c.describeChanges(axis, races)
	} else {
		clauses = c.describeWinners(races)
	}
	sentence := strings.Join(slices.Concat(clauses, c.describePeaks(), c.describeExclusions()), "; ") + "."
	if slices.ContainsFunc(races, func(r *metricRanking) bool { return r.findBestIndex() >= 0 }) {
		return sentence // it starts with a name
	}
	return strings.ToUpper(sentence[:1]) + sentence[1:]
}

// describeChanges says which figures differ along an axis that has no winner.
func (c *Comparison) describeChanges(axis string, races []*metricRanking) []string {
	var changed []string
	for _, metric := range c.ListMetrics() {
		if hasMatchingTest(filterRankings(metric, races), (*differenceTest).isMaterial) {
			changed = append(changed, metric.Title)
		}
	}
	switch {
	case len(changed) > 0:
		return []string{"the setting of " + axis + " clearly changes " + formatList(changed)}
	case hasMatchingTest(races, func(t *differenceTest) bool { return t.tooFew }):
		return []string{"there are too few samples to say what the setting of " + axis + " changes"}
	default:
		return []string{"the setting of " + axis + " makes no clear difference of over " + FormatPercent(minWinMargin)}
	}
}

func filterRankings(metric Metric, races []*metricRanking) []*metricRanking {
	return slices.DeleteFunc(slices.Clone(races), func(r *metricRanking) bool { return r.metric.Name != metric.Name })
}

// describeWinners has a clause for each winner, and then for the figures that have none.
func (c *Comparison) describeWinners(races []*metricRanking) (clauses []string) {
	var winners, shared, slight, unclear, untested []string
	wins := map[string][]string{}
	for _, metric := range c.ListMetrics() {
		all := filterRankings(metric, races)
		if len(all) == 0 || metric.Better == 0 {
			continue
		}
		won := map[string][]*metricRanking{}
		for _, r := range all {
			if best := r.findBestIndex(); best >= 0 {
				name := r.names[best]
				won[name] = append(won[name], r)
				if !slices.Contains(winners, name) {
					winners = append(winners, name)
				}
			}
		}
		for name, own := range won {
			wins[name] = append(wins[name], fmt.Sprintf("%s (%s%s)", metric.Title, formatMargins(own), formatPoints(own, len(c.ListGroups()))))
		}
		switch {
		case len(won) > 0:
		case hasMatchingTest(all, (*differenceTest).isMaterial):
			shared = append(shared, metric.Title)
		case hasMatchingTest(all, func(t *differenceTest) bool { return t.sign != 0 }):
			slight = append(slight, metric.Title)
		case hasMatchingTest(all, func(t *differenceTest) bool { return !t.tooFew }):
			unclear = append(unclear, metric.Title)
		default:
			untested = append(untested, metric.Title)
		}
	}

	for _, name := range winners {
		clauses = append(clauses, name+" wins at "+formatList(wins[name]))
	}
	if len(shared) > 0 {
		clauses = append(clauses, "none beats all the others at "+formatList(shared))
	}
	if len(slight) > 0 {
		clauses = append(clauses, "the clear differences in "+formatList(slight)+" are under "+FormatPercent(minWinMargin))
	}
	switch {
	case len(races) == 0:
		clauses = append(clauses, "there is nothing to rank")
	case len(clauses) == 0 && hasMatchingTest(races, func(t *differenceTest) bool { return t.tooFew }):
		clauses = append(clauses, "there are too few samples to say which is better")
	case len(clauses) == 0:
		clauses = append(clauses, "there is no clear difference in any ranked figure")
	default:
		if len(unclear) > 0 {
			clauses = append(clauses, "there is no clear difference in "+formatList(unclear))
		}
		if len(untested) > 0 {
			clauses = append(clauses, "there are too few samples for "+formatList(untested))
		}
	}
	return clauses
}

func (r *metricRanking) findBestIndex() int {
	return slices.IndexFunc(r.summaries, func(f *MetricSummary) bool { return f.Best })
}

func hasMatchingTest(races []*metricRanking, holds func(*differenceTest) bool) bool {
	for _, r := range races {
		for _, t := range r.tests {
			if holds(t) {
				return true
			}
		}
	}
	return false
}

// formatMargins words how far the winner of some races was ahead of the runner-up.
func formatMargins(races []*metricRanking) string {
	least, most := math.Inf(1), 0.0
	for _, r := range races {
		winner, gap := r.summaries[r.findBestIndex()], math.Inf(1)
		for _, f := range r.summaries {
			if f != winner && f.Median != 0 {
				gap = min(gap, math.Abs((winner.Median-f.Median)/f.Median))
			}
		}
		least, most = min(least, gap), max(most, gap)
	}
	direction := map[int]string{+1: "higher", -1: "lower"}[races[0].metric.Better]
	switch {
	case math.IsInf(most, 1):
		return direction
	case FormatPercent(least) == FormatPercent(most):
		return FormatPercent(most) + " " + direction
	default:
		return FormatPercent(least) + " to " + FormatPercent(most) + " " + direction
	}
}

// FormatPercent words a share, with a decimal only where that matters.
func FormatPercent(share float64) string {
	switch size := math.Abs(share); {
	case size > 0 && size < 0.001:
		return strconv.FormatFloat(100*share, 'g', 1, 64) + "%"
	case size < 0.0995:
		return strings.TrimSuffix(fmt.Sprintf("%.1f", 100*share), ".0") + "%"
	case size > 0.99 && size < 1:
		return fmt.Sprintf("%.1f%%", math.Trunc(1000*share)/10) // 100% would mean that nothing is left
	default:
		return fmt.Sprintf("%.0f%%", 100*share)
	}
}

func formatPoints(races []*metricRanking, contests int) string {
	switch {
	case len(races) == contests:
		return ""
	case len(races) > 2:
		return fmt.Sprintf(", at %d of %d points", len(races), contests)
	}
	var points []string
	for _, r := range races {
		points = append(points, r.point.String())
	}
	return ", at " + formatList(points)
}

// describePeaks has a clause for each variant that a sweep of the load alone has driven past what it can serve.
// Faults also leave operations unserved, at any rate, so under them nothing shows a peak.
func (c *Comparison) describePeaks() (clauses []string) {
	if !slices.Equal(c.Axes, []string{"rate"}) {
		return nil
	}
	for _, variant := range c.Variants {
		cells := slices.DeleteFunc(slices.Clone(c.Cells), func(cell Cell) bool { return cell.Variant != variant })
		highest := slices.MaxFunc(cells, func(a, b Cell) int { return cmp.Compare(*a.Point[0].Number, *b.Point[0].Number) })
		if !highest.Overloaded || slices.ContainsFunc(cells, func(cell Cell) bool { return cell.UnderFaults }) {
			continue
		}
		peak, overloaded := 0.0, false
		for i := range cells {
			if cell := &cells[i]; cell.Mark == "" && cell.FindSummary(Throughput) != nil {
				peak, overloaded = max(peak, cell.FindSummary(Throughput).Median), overloaded || cell.Overloaded
			}
		}
		if overloaded {
			clauses = append(clauses, fmt.Sprintf("%s peaks at %.0f operations a second", variant, peak))
		}
	}
	return clauses
}

// describeExclusions has a clause for each mark. It names a variant whole if all its cells have that mark.
func (c *Comparison) describeExclusions() (clauses []string) {
	for _, mark := range []ExclusionReason{Unsafe, Stuck, Unchecked, Flawed, Saturated} {
		var names []string
		for _, variant := range c.Variants {
			var marked []string
			for i := range c.Cells {
				if cell := &c.Cells[i]; cell.Variant == variant && cell.Mark == mark {
					marked = append(marked, cell.Name())
				}
			}
			if len(marked) == len(c.Cells)/len(c.Variants) {
				marked = []string{variant}
			}
			names = append(names, marked...)
		}
		if len(names) == 1 {
			clauses = append(clauses, fmt.Sprintf("%s is marked %s and not ranked", names[0], mark))
		} else if len(names) > 1 {
			clauses = append(clauses, fmt.Sprintf("%s are marked %s and not ranked", formatList(names), mark))
		}
	}
	return clauses
}

func formatList(items []string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}
