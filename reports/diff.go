package reports

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/perf/benchunit"

	"github.com/dustin/go-humanize/english"

	"example.com/squall/checkers"
	"example.com/squall/harness/compare"
)

// NewDiffReport returns the report of a diff.
func NewDiffReport(d *compare.Diff) Report {
	prose := func(style documentStyle) func(io.Writer) error {
		return func(w io.Writer) error {
			document := &textDocument{documentStyle: style}
			document.writeDiff(d)
			return document.writeTo(w)
		}
	}
	return Report{
		FormatTable:    prose(terminalStyle),
		FormatMarkdown: prose(markdownStyle),
		FormatJSON:     func(w io.Writer) error { return WriteJSONLines(w, d) },
		FormatCSV:      func(w io.Writer) error { return writeDiffCSV(w, d) },
		FormatJUnit: func(w io.Writer) error {
			return writeJUnit(w, "bench diff", listDiffCases(d))
		},
	}
}

// A diff of more figures than this shows only those that changed, and no more than maxDiffRows of them.
const maxUnfilteredDiffRows, maxDiffRows = 30, 300

func (d *textDocument) writeDiff(diff *compare.Diff) {
	d.writeHeading("%s against %s", diff.New, diff.Old)
	rows := slices.Clone(diff.Rows)
	if len(rows) > maxUnfilteredDiffRows {
		rows = slices.DeleteFunc(rows, func(r compare.Row) bool {
			return r.Verdict == checkers.Pass && (r.Change.Outcome == compare.Unclear || r.Change.Outcome == compare.TooFewSamples)
		})
	}
	slices.SortStableFunc(rows, func(a, b compare.Row) int { return cmp.Compare(b.Verdict, a.Verdict) })
	rows = rows[:min(len(rows), maxDiffRows)]
	if len(rows) > 0 {
		d.writeRows([]string{"Benchmark", "Unit", "Old", "New", "Change", "Detects", "Verdict"}, mapSlice(rows, formatDiffCells))
	}
	if hidden := len(diff.Rows) - len(rows); hidden > 0 {
		d.writeParagraph("%s not shown; the CSV and the JSON have them all.", english.Plural(hidden, "figure is", "figures are"))
	}
	// A missing benchmark is listed among those that only the old file has.
	otherGaps := slices.DeleteFunc(slices.Clone(diff.Gaps), func(g compare.Gap) bool { return g.Reason == compare.GapMissing && g.Unit == "" })
	for _, only := range []struct {
		title string
		names []string
	}{{"Only in " + diff.Old, diff.Removed}, {"Only in " + diff.New, diff.Added}, {"In " + diff.New, mapSlice(otherGaps, compare.Gap.String)}} {
		const most = 10
		if more := len(only.names) - most; more > 0 {
			d.writeParagraph("%s: %s and %d more.", only.title, strings.Join(only.names[:most], ", "), more)
		} else if len(only.names) > 0 {
			d.writeParagraph("%s: %s.", only.title, strings.Join(only.names, ", "))
		}
	}
	d.writeParagraph("%s", diff.Conclusion)
}

func formatDiffCells(r compare.Row) []string {
	scaled := func(value float64) string { return benchunit.Scale(value, benchunit.ClassOf(r.Unit)) }
	side := func(s compare.Side) string { return scaled(s.Median) + formatInterval(s.Summary, scaled) }
	change := string(r.Change.Outcome)
	if r.Verdict == checkers.Unknown {
		change = fmt.Sprintf("%s needs %d samples", strings.TrimSuffix(formatRelativeChange(&r.Change), ",")+",", r.RequiredSamples)
	} else if r.Change.Outcome != compare.Unclear {
		change = formatRelativeChange(&r.Change) + " " + change
	}
	detectable := ""
	if r.DetectableRegression != nil {
		detectable = compare.FormatPercent(*r.DetectableRegression)
	} else if !r.Gated {
		detectable = "not gated"
	}
	return []string{r.Benchmark, r.Unit, side(r.Old), side(r.New), change, detectable, r.Verdict.String()}
}

// listDiffCases returns JUnit cases whose worst verdict is that of the diff.
func listDiffCases(d *compare.Diff) []testCase {
	cases := append(mapSlice(d.Rows, newDiffCase), mapSlice(d.Gaps, newGapCase)...)
	if !slices.ContainsFunc(cases, func(c testCase) bool { return c.Verdict == d.Verdict }) {
		cases = append(cases, testCase{Class: d.New, Name: "all figures", Verdict: d.Verdict, Message: d.Conclusion})
	}
	return cases
}

func newDiffCase(r compare.Row) testCase {
	cells := formatDiffCells(r)
	text := fmt.Sprintf("from %s to %s %s: %s", cells[2], cells[3], r.Unit, cells[4])
	return testCase{Class: r.Benchmark, Name: r.Unit, Verdict: r.Verdict, Message: text, Output: text}
}

func newGapCase(g compare.Gap) testCase {
	return testCase{Class: g.Benchmark, Name: cmp.Or(g.Unit, "run"), Verdict: checkers.Unknown, Message: g.String()}
}

func writeDiffCSV(w io.Writer, d *compare.Diff) error {
	header := []string{
		"benchmark", "unit", "old_samples", "old_median", "old_low", "old_high", "new_samples", "new_median", "new_low", "new_high",
		"change", "p", "outcome", "verdict", "detectable_regression", "required_samples",
	}
	rows := mapSlice(d.Rows, func(r compare.Row) []string {
		detectable, required := "", ""
		if r.DetectableRegression != nil {
			detectable = strconv.FormatFloat(*r.DetectableRegression, 'g', 3, 64)
		}
		if r.RequiredSamples > 0 {
			required = strconv.Itoa(r.RequiredSamples)
		}
		return slices.Concat([]string{r.Benchmark, r.Unit, strconv.Itoa(r.Old.Samples)}, formatSummaryFields(r.Old.Summary),
			[]string{strconv.Itoa(r.New.Samples)}, formatSummaryFields(r.New.Summary), formatChangeFields(&r.Change)[1:], []string{r.Verdict.String(), detectable, required})
	})
	for _, g := range d.Gaps {
		rows = append(rows, slices.Concat([]string{g.Benchmark, g.Unit}, make([]string, len(header)-6), []string{"not measured", checkers.Unknown.String(), "", ""}))
	}
	return writeCSV(w, header, rows)
}

// NewCalibrationReport returns the report of a calibration.
func NewCalibrationReport(c *compare.Calibration) Report {
	return Report{
		FormatJSON: func(w io.Writer) error { return WriteJSONLines(w, c) },
		FormatTable: func(w io.Writer) error {
			d := &textDocument{documentStyle: terminalStyle}
			row := func(title string, s compare.Summary) []string {
				return []string{title, formatQuantity(s.Median, compare.Seconds), formatQuantity(s.Low, compare.Seconds), formatQuantity(s.High, compare.Seconds)}
			}
			d.writeRows([]string{c.Impl + " on " + c.On, "Median", "Low", "High"}, [][]string{row("a step", c.Step), row("a kilobyte", c.Kilobyte)})
			d.writeParagraph("Simulate this machine with --cpu %v", c.CPU)
			return d.writeTo(w)
		},
	}
}
