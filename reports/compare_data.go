package reports

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/perf/benchfmt"

	"example.com/squall/checkers"
	"example.com/squall/harness/compare"
)

// writeComparisonsCSV has a row for each figure, and a column for each axis that any comparison swept.
func writeComparisonsCSV(w io.Writer, comparisons []*compare.Comparison) error {
	var axes []string
	for _, c := range comparisons {
		for _, axis := range c.Axes {
			if axis != "nodes" && !slices.Contains(axes, axis) {
				axes = append(axes, axis)
			}
		}
	}
	var rows [][]string
	for _, c := range comparisons {
		for i := range c.Cells {
			cell := &c.Cells[i]
			settings := make([]string, len(axes))
			for _, s := range cell.Point {
				if column := slices.Index(axes, s.Axis); column >= 0 {
					settings[column] = s.Value
				}
			}
			for _, f := range cell.Summaries {
				textbook := make([]string, 3)
				if t := f.TheoreticalCost; t != nil {
					textbook = []string{t.Formula, formatExact(t.Min), formatExact(t.Max)}
				}
				rows = append(rows, slices.Concat(
					[]string{c.Name, c.On, cell.Variant, cell.Impl, strconv.Itoa(cell.Nodes)}, settings,
					[]string{cell.Verdict.String(), string(cell.Mark), f.Metric, strconv.Itoa(len(f.Samples))},
					formatSummaryFields(f.Summary), formatChangeFields(f.Change), []string{strconv.FormatBool(f.Best)}, textbook))
			}
		}
	}
	return writeCSV(w, slices.Concat([]string{"comparison", "on", "variant", "impl", "nodes"}, axes, []string{
		"verdict", "mark", "metric", "samples", "median", "low", "high", "against", "change", "p", "outcome", "best", "textbook", "textbook_least", "textbook_most",
	}), rows)
}

func formatSummaryFields(s compare.Summary) []string {
	return []string{formatExact(s.Median), formatExact(s.Low), formatExact(s.High)}
}

func formatChangeFields(c *compare.Change) []string {
	if c == nil {
		return make([]string, 4)
	}
	relative := ""
	if c.Relative != nil {
		relative = formatExact(*c.Relative)
	}
	return []string{c.Against, relative, strconv.FormatFloat(c.P, 'g', 3, 64), string(c.Outcome)}
}

// writeComparisonsBenchmark writes a line for each run. It leaves out marked cells, or benchstat and diffs would rank them.
func writeComparisonsBenchmark(w io.Writer, comparisons []*compare.Comparison) error {
	var records []benchfmt.Record
	var metrics []compare.Metric
	for _, c := range comparisons {
		for _, metric := range c.ListMetrics() {
			if !slices.Contains(metrics, metric) {
				metrics = append(metrics, metric)
			}
		}
	}
	for _, metric := range metrics {
		if direction := map[int]string{+1: "higher", -1: "lower"}[metric.Better]; direction != "" {
			key := benchfmt.UnitMetadataKey{Unit: metric.Benchmark, Key: "better"}
			records = append(records, &benchfmt.UnitMetadata{UnitMetadataKey: key, OrigUnit: metric.Benchmark, Value: direction})
		}
	}
	taken := map[string]int{}
	for _, c := range comparisons {
		for i := range c.Cells {
			if cell := &c.Cells[i]; cell.Mark == "" {
				name := formatBenchmarkName(c, cell)
				taken[name]++
				if taken[name] > 1 {
					name += fmt.Sprintf("/namesake=%d", taken[name])
				}
				records = append(records, buildBenchmarkRecords(c, name, cell)...)
			}
		}
	}
	writer := benchfmt.NewWriter(w)
	for _, record := range records {
		if err := writer.Write(record); err != nil {
			return err
		}
	}
	_, err := io.WriteString(w, formatBenchmarkFailures(comparisons))
	return err
}

// formatBenchmarkFailures returns a line, as "go test" writes it, for each cell or comparison that did not pass.
// Without it a diff would pass the cells that remain.
func formatBenchmarkFailures(comparisons []*compare.Comparison) string {
	var text strings.Builder
	for _, c := range comparisons {
		worstCell := checkers.Pass
		for i := range c.Cells {
			cell := &c.Cells[i]
			worstCell = max(worstCell, cell.Judgement())
			if cell.Judgement() != checkers.Pass {
				fmt.Fprintf(&text, "--- FAIL: %s (%s)\n", formatBenchmarkName(c, cell), cell.Mark)
			}
		}
		if c.Verdict > worstCell {
			fmt.Fprintf(&text, "--- FAIL: Compare/%s (incomplete)\n", sanitizeBenchmarkName(c.Name))
		}
	}
	return text.String()
}

var invalidBenchmarkCharacters = regexp.MustCompile(`[^\pL\pN+.,:_-]+`)

func sanitizeBenchmarkName(text string) string {
	return invalidBenchmarkCharacters.ReplaceAllString(text, "_")
}

// formatBenchmarkName ends with the runtime, since benchstat takes a final "-8" for a number of processors.
func formatBenchmarkName(c *compare.Comparison, cell *compare.Cell) string {
	parts := []string{"Compare", sanitizeBenchmarkName(c.Name), "variant=" + sanitizeBenchmarkName(cell.Variant)}
	for _, s := range cell.Point {
		parts = append(parts, sanitizeBenchmarkName(s.Axis)+"="+sanitizeBenchmarkName(s.Value))
	}
	return strings.Join(append(parts, "on="+sanitizeBenchmarkName(c.On)), "/")
}

func buildBenchmarkRecords(c *compare.Comparison, name string, cell *compare.Cell) (lines []benchfmt.Record) {
	for run := 0; ; run++ {
		line := &benchfmt.Result{Name: benchfmt.Name(name), Iters: 1}
		for _, f := range cell.Summaries {
			if run < len(f.Samples) {
				line.Values = append(line.Values, benchfmt.Value{Value: f.Samples[run], Unit: c.GetMetric(f.Metric).Benchmark})
			}
		}
		if len(line.Values) == 0 {
			return lines
		}
		lines = append(lines, line)
	}
}
