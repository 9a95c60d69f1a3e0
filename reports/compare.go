package reports

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/perf/benchunit"

	"github.com/dustin/go-humanize/english"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/harness/compare"
)

// NewComparisonReport returns the report of one comparison, or of a suite of them.
// Program is how the user starts the bench command.
func NewComparisonReport(comparisons []*compare.Comparison, program string) Report {
	prose := func(style documentStyle) func(io.Writer) error {
		return func(w io.Writer) error {
			d := &textDocument{documentStyle: style}
			for _, c := range comparisons {
				d.writeComparison(c, program)
			}
			return d.writeTo(w)
		}
	}
	return Report{
		FormatTable:     prose(terminalStyle),
		FormatMarkdown:  prose(markdownStyle),
		FormatJSON:      func(w io.Writer) error { return WriteJSONLines(w, comparisons...) },
		FormatCSV:       func(w io.Writer) error { return writeComparisonsCSV(w, comparisons) },
		FormatJUnit:     func(w io.Writer) error { return writeJUnit(w, "bench", listComparisonCases(comparisons)) },
		FormatBenchmark: func(w io.Writer) error { return writeComparisonsBenchmark(w, comparisons) },
		FormatHTML:      func(w io.Writer) error { return writeComparisonsPage(w, comparisons, program) },
	}
}

// A documentStyle is how headings, paragraphs and tables are written for people.
type documentStyle struct {
	heading, paragraph func(string) string
	table              func(io.Writer, []string, [][]string) error
	maxMetricColumns   int // of figures, in one table
}

var (
	terminalStyle = documentStyle{
		heading: func(text string) string { return Sanitize(text) + "\n" }, paragraph: func(text string) string { return Sanitize(text) + "\n" },
		table: func(w io.Writer, header []string, rows [][]string) error {
			return writeTable(w, mapSlice(header, Sanitize), rows)
		}, maxMetricColumns: 4,
	}
	markdownStyle = documentStyle{
		heading: func(text string) string { return "### " + escapeMarkdown(text) + "\n\n" }, paragraph: func(text string) string { return escapeMarkdown(text) + "\n\n" },
		table: func(w io.Writer, header []string, rows [][]string) error {
			err := renderMarkdownTable(w, header, rows)
			fmt.Fprintln(w)
			return err
		}, maxMetricColumns: 6,
	}
)

// A textDocument collects text in one style.
type textDocument struct {
	documentStyle
	text strings.Builder
	err  error
}

func (d *textDocument) writeHeading(format string, args ...any) {
	if d.text.Len() > 0 && !strings.HasSuffix(d.text.String(), "\n\n") {
		d.text.WriteString("\n")
	}
	d.text.WriteString(d.heading(fmt.Sprintf(format, args...)))
}

func (d *textDocument) writeParagraph(format string, args ...any) {
	d.text.WriteString(d.paragraph(fmt.Sprintf(format, args...)))
}

func (d *textDocument) writeRows(header []string, rows [][]string) {
	if d.err == nil {
		d.err = d.table(&d.text, header, rows)
	}
}

func (d *textDocument) writeTo(w io.Writer) error {
	if d.err != nil {
		return d.err
	}
	_, err := io.WriteString(w, d.text.String())
	return err
}

func (d *textDocument) writeComparison(c *compare.Comparison, program string) {
	if len(c.Cells) == 0 {
		d.writeHeading("%s", c.Name)
		d.writeParagraph("%s", c.Conclusion)
		return
	}
	subject := c.Name
	if len(c.Variants) == 1 && !strings.Contains(subject, c.Variants[0]) {
		subject += " (" + c.Variants[0] + ")"
	}
	if nodes := c.Cells[0].Nodes; !slices.ContainsFunc(c.Cells, func(cell compare.Cell) bool { return cell.Nodes != nodes }) {
		subject += ", " + english.Plural(nodes, "node", "")
	}
	d.writeHeading("%s, on %s: medians of %s from seed %d", subject, c.On, english.Plural(c.Count, "run", ""), c.Seed)
	for _, contest := range c.ListGroups() {
		tables := (len(contest.Cells) + d.maxMetricColumns - 1) / d.maxMetricColumns
		for i := range tables {
			start, end := i*len(contest.Cells)/tables, (i+1)*len(contest.Cells)/tables
			d.writeRows(append([]string{contest.Point.String()}, contest.Names[start:end]...), buildMetricRows(c.ListMetrics(), contest.Cells[start:end], c.On != harness.Sim))
		}
	}
	if c.Tests > 0 {
		d.writeParagraph("± spans the 95%% interval. Changes are against the first ranked column; ~ is no clear difference, corrected for %d tests.", c.Tests)
	}
	d.writeCellNotes(c, program)
	d.writeParagraph("%s", c.Conclusion)
}

// writeCellNotes gives a note once, however many cells have it.
func (d *textDocument) writeCellNotes(c *compare.Comparison, program string) {
	var notes []string
	noted := map[string][]string{}
	for i := range c.Cells {
		cell := &c.Cells[i]
		if cell.Mark != "" && cell.Mark != compare.Flawed {
			d.writeParagraph("%s is %s: %s", cell.Name(), cell.Mark, indentLines(cell.Explanation))
		}
		if cell.Dir != "" {
			d.writeParagraph("  Replay: %s", formatPathCommand(program, "replay", cell.Dir))
		}
		for _, note := range cell.Notes {
			noted[note] = append(noted[note], cell.Name())
			if len(noted[note]) == 1 {
				notes = append(notes, note)
			}
		}
	}
	for _, note := range notes {
		if len(noted[note]) == len(c.Cells) {
			d.writeParagraph("Note: %s.", note)
		} else {
			d.writeParagraph("Note on %s: %s.", strings.Join(noted[note], ", "), note)
		}
	}
}

func buildMetricRows(metrics []compare.Metric, cells []*compare.Cell, withNodes bool) [][]string {
	var rows [][]string
	add := func(title string, text func(*compare.Cell) string) {
		if texts := mapSlice(cells, text); strings.Join(texts, "") != "" {
			rows = append(rows, append([]string{title}, texts...))
		}
	}
	add("checks", func(c *compare.Cell) string {
		if c.Mark == "" {
			return c.Verdict.String()
		}
		return strings.ToUpper(string(c.Mark)) + ", not ranked"
	})
	for _, metric := range metrics {
		add(metric.Title, func(c *compare.Cell) string { return formatMetricCell(c.FindSummary(metric.Name), metric.Unit) })
		add("in the textbook", func(c *compare.Cell) string { return formatTheoreticalCost(c.FindSummary(metric.Name)) })
	}
	// A simulated node's CPU only restates its steps, so that is left to the JSON.
	const mostNodes = 9
	for i := 0; withNodes && i < mostNodes; i++ {
		add(fmt.Sprintf("n%d: CPU, memory", i), func(c *compare.Cell) string {
			if i >= len(c.Usage) {
				return ""
			}
			return formatQuantity(c.Usage[i].CPUSeconds, compare.Seconds) + ", " + formatQuantity(c.Usage[i].PeakBytes, compare.Bytes)
		})
	}
	return rows
}

func formatMetricCell(f *compare.MetricSummary, unit compare.Unit) string {
	if f == nil {
		return ""
	}
	text := formatQuantity(f.Median, unit) + formatInterval(f.Summary, func(v float64) string { return formatQuantity(v, unit) })
	if f.Change != nil {
		text += "  " + formatChangeCell(f.Change)
	}
	return text
}

// formatInterval words the interval by its farther end. One of less than 95% is not shown as if it were.
func formatInterval(s compare.Summary, word func(float64) string) string {
	switch reach := max(s.High-s.Median, s.Median-s.Low); {
	case s.Confidence < 0.95:
		return " ±?"
	case reach == 0:
		return ""
	case s.Median == 0:
		return " ±" + word(reach)
	default:
		return " ±" + compare.FormatPercent(reach/math.Abs(s.Median))
	}
}

func formatChangeCell(c *compare.Change) string {
	switch c.Outcome {
	case compare.Unclear:
		return "~"
	case compare.TooFewSamples:
		return "too few"
	default:
		return strings.TrimRight(formatRelativeChange(c)+" "+strings.TrimSuffix(string(c.Outcome), string(compare.Differs)), ", ")
	}
}

func formatRelativeChange(c *compare.Change) string {
	switch {
	case c.Relative == nil:
		return "from 0,"
	case *c.Relative >= 9:
		return fmt.Sprintf("×%.0f", 1+*c.Relative)
	case *c.Relative >= 0:
		return "+" + compare.FormatPercent(*c.Relative)
	default:
		return compare.FormatPercent(*c.Relative)
	}
}

func formatTheoreticalCost(f *compare.MetricSummary) string {
	if f == nil || f.TheoreticalCost == nil {
		return ""
	}
	t := f.TheoreticalCost
	if t.Min == t.Max {
		return fmt.Sprintf("%s = %s", t.Formula, formatExact(t.Min))
	}
	return fmt.Sprintf("%s = %s to %s", t.Formula, formatExact(t.Min), formatExact(t.Max))
}

func formatExact(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

// formatQuantity words a value to about four digits.
func formatQuantity(value float64, unit compare.Unit) string {
	switch {
	case unit == compare.Fraction:
		return strings.TrimSuffix(fmt.Sprintf("%.1f", 100*value), ".0") + "%"
	// Four digits are written out, whole or not, so that a row does not set 1169 beside 1.151k.
	case unit != compare.Seconds && (value == math.Round(value) || math.Abs(value) >= 1000) && math.Abs(value) < 10000, value == 0:
		return formatExact(math.Round(value)) + string(unit)
	case unit != compare.Seconds && math.Abs(value) < 1:
		return strconv.FormatFloat(value, 'g', 3, 64) + string(unit)
	case unit == compare.Bytes:
		return benchunit.Scale(value, benchunit.Binary) + string(unit)
	default:
		return benchunit.Scale(value, benchunit.Decimal) + string(unit)
	}
}

// listComparisonCases has a case for each cell. Being slower fails none of them.
func listComparisonCases(comparisons []*compare.Comparison) (cases []testCase) {
	for _, c := range comparisons {
		verdict := checkers.Pass
		for i := range c.Cells {
			cell := &c.Cells[i]
			var output strings.Builder
			for _, row := range buildMetricRows(c.ListMetrics(), []*compare.Cell{cell}, false) {
				fmt.Fprintln(&output, strings.Join(row, ": "))
			}
			verdict = max(verdict, cell.Judgement())
			cases = append(cases, testCase{Class: c.Name, Name: cell.Name(), Verdict: cell.Judgement(), Message: string(cell.Mark) + ": " + cell.Explanation, Output: output.String()})
		}
		if c.Verdict > verdict {
			cases = append(cases, testCase{Class: c.Name, Name: "all runs", Verdict: c.Verdict, Message: strings.Join(c.Warnings, "\n")})
		}
	}
	return cases
}
