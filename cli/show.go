package cli

import (
	"fmt"
	"io"
	"path/filepath"

	"example.com/squall/harness"
	"example.com/squall/harness/compare"
	"example.com/squall/reports"
)

// maxAutoRenderedTraceSize is the size of the largest trace whose page is written unasked:
// about 100,000 events, and a second's work.
const maxAutoRenderedTraceSize = 16 << 20

// showResult writes the page of a run that has just been stored, prints its result,
// and makes its verdict the exit code.
func (a *app) showResult(result *harness.Result, err error) error {
	if err == nil {
		err = result.InvalidInvariantError()
	}
	if err == nil {
		a.showStoredResult(result, a.writeRunPage(result))
	}
	return err
}

// showStoredResult is show without the page. Footer follows the report on a terminal.
func (a *app) showStoredResult(result *harness.Result, footer string) {
	a.applyResult(result)
	a.printReport(withFooter(reports.OfRun(result, a.program), footer))
}

// applyResult prints a result's warnings, and lets it set the exit code.
func (a *app) applyResult(result *harness.Result) {
	a.verdict, a.storeFailed = result.Verdict, a.storeFailed || result.Unstored
	a.printWarnings(result.Warnings...)
}

// writeRunPage writes a run's page beside it if that is cheap, and returns a line that says how to see it.
func (a *app) writeRunPage(result *harness.Result) (footer string) {
	if result == nil || result.Dir == "" || result.Unstored {
		return ""
	}
	if size, err := harness.TraceSize(result.Dir); err == nil && size > maxAutoRenderedTraceSize {
		return "Draw:    " + reports.FormatReportCommand(result, a.program)
	}
	path := filepath.Join(result.Dir, reports.FormatHTML.FileName())
	if !a.saveFile(path, reports.OfRun(result, a.program)[reports.FormatHTML]) {
		return ""
	}
	return "Page:    " + path
}

// showSuite writes a suite's reports into the folder of output, prints one, and makes its verdict the exit code.
func (a *app) showSuite(entries []harness.Entry) {
	a.verdict = reports.ComputeSuiteVerdict(entries)
	a.writeReports(a.outputDirectory, reports.NewSuiteReport(entries, a.program, a.outputDirectory))
	a.printReport(withFooter(reports.NewSuiteReport(entries, a.program, ""), a.formatReportsFooter()))
}

// showComparisons does the same for comparisons.
func (a *app) showComparisons(comparisons []*compare.Comparison) {
	for _, c := range comparisons {
		a.verdict = max(a.verdict, c.Verdict)
	}
	report := reports.NewComparisonReport(comparisons, a.program)
	a.writeReports(a.outputDirectory, report)
	a.exportCharts(a.outputDirectory, func() []reports.Chart { return reports.PlotComparisons(comparisons) })
	fmt.Fprintln(a.stderr, "The reports are in", reports.Sanitize(a.outputDirectory))
	a.printReport(report)
}

func (a *app) formatReportsFooter() string {
	return "Reports: " + filepath.Join(a.outputDirectory, reports.FormatHTML.FileName()) + ", and the other formats beside it"
}

func withFooter(report reports.Report, footer string) reports.Report {
	if table := report[reports.FormatTable]; footer != "" {
		report[reports.FormatTable] = func(w io.Writer) error {
			err := table(w)
			if err == nil {
				_, err = fmt.Fprintln(w, reports.Sanitize(footer))
			}
			return err
		}
	}
	return report
}
