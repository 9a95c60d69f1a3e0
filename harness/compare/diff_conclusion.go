package compare

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"example.com/squall/checkers"
)

func (d *Diff) formatConclusion() string {
	sentences := []string{d.formatHeadline(), "Figures: " + cmp.Or(d.formatCounts(), "none")}
	if d.Verdict == checkers.Pass {
		sentences = append(sentences, d.formatSensitivity())
	}
	if d.Verdict != checkers.Fail && slices.ContainsFunc(d.Gaps, func(gap Gap) bool { return gap.Reason == GapMissing }) {
		sentences = append(sentences, "If what is missing was removed on purpose, pass --allow-removed")
	}
	if units := d.listUngatedUnits(); len(units) > 0 {
		sentences = append(sentences, "Not gated, for lack of a better direction: "+strings.Join(units, ", "))
	}
	return strings.Join(sentences, ". ") + "."
}

func (d *Diff) formatHeadline() string {
	const undecided = "A regression cannot be ruled out, as "
	switch {
	case d.Verdict == checkers.Pass:
		return "No regression"
	case d.Verdict == checkers.Fail:
		return "Regression"
	case len(d.Gaps) > 0:
		return undecided + d.Gaps[0].String()
	}
	unknownRows := d.selectRows(func(row Row) bool { return row.Verdict == checkers.Unknown })
	if len(unknownRows) == 0 {
		return undecided + fmt.Sprintf(`no unit has a better direction; add a line such as "Unit %s better=lower"`, d.Rows[0].Unit)
	}
	row := slices.MaxFunc(unknownRows, func(a, b Row) int { return cmp.Compare(a.getChangeSize(), b.getChangeSize()) })
	cause := fmt.Sprintf("is %s worse, which the test cannot confirm", FormatPercent(row.getChangeSize()))
	switch {
	case row.Old.Samples == 1 && row.New.Samples == 1:
		cause = "has one sample on each side, so its noise is unknown"
	case row.Change.Relative == nil:
		cause = "is no longer 0, which the test cannot confirm"
	}
	return undecided + fmt.Sprintf("%s (%s) %s; about %d samples on each side would decide", row.Benchmark, row.Unit, cause, row.RequiredSamples)
}

// formatCounts counts the rows by verdict and, among those that pass, by outcome.
func (d *Diff) formatCounts() string {
	verdictCounts, outcomeCounts := map[checkers.Verdict]int{}, map[Outcome]int{}
	for _, row := range d.Rows {
		verdictCounts[row.Verdict]++
		if row.Verdict == checkers.Pass {
			outcomeCounts[row.Change.Outcome]++
		}
	}
	var parts []string
	for _, part := range []struct {
		count int
		text  string
	}{
		{verdictCounts[checkers.Fail], "worse by more than " + FormatPercent(d.Threshold)},
		{verdictCounts[checkers.Unknown], "undecided"},
		{outcomeCounts[Worse], "worse by less than " + FormatPercent(d.Threshold)},
		{outcomeCounts[Better], "better"},
		{outcomeCounts[Differs], "changed, in a unit that has no better direction"},
		{outcomeCounts[Unclear], "with no clear difference"},
		{outcomeCounts[TooFewSamples], "with too few samples"},
	} {
		if part.count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", part.count, part.text))
		}
	}
	return formatList(parts)
}

// formatSensitivity is for a pass, which has at least one gated row.
func (d *Diff) formatSensitivity() string {
	rows := d.selectRows(func(row Row) bool { return row.Gated })
	slices.SortStableFunc(rows, func(a, b Row) int { return cmp.Compare(*a.DetectableRegression, *b.DetectableRegression) })
	noisiest := rows[len(rows)-1]
	typical, worst := FormatPercent(*rows[(len(rows)-1)/2].DetectableRegression), FormatPercent(*noisiest.DetectableRegression)
	text := "The smallest regression that it could have seen is " + typical
	if typical == worst {
		return text
	}
	return fmt.Sprintf("%s in the median figure, and %s in the noisiest, %s (%s)", text, worst, noisiest.Benchmark, noisiest.Unit)
}

func (d *Diff) listUngatedUnits() []string {
	units := map[string]bool{}
	for _, row := range d.selectRows(func(row Row) bool { return !row.Gated }) {
		units[row.Unit] = true
	}
	return slices.Sorted(maps.Keys(units))
}

func (d *Diff) selectRows(matches func(Row) bool) []Row {
	return slices.DeleteFunc(slices.Clone(d.Rows), func(row Row) bool { return !matches(row) })
}

// getChangeSize returns the absolute relative change of the median, which is infinite for a change from 0.
func (row Row) getChangeSize() float64 {
	if row.Change.Relative == nil {
		return math.Inf(1)
	}
	return math.Abs(*row.Change.Relative)
}
