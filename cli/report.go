package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/spf13/cobra"

	"example.com/squall/harness"
	"example.com/squall/internal/inputfiles"
	"example.com/squall/reports"
)

func (a *app) newReportCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "report DIR", Short: "Draw a stored run or suite as a page, and as SVG figures with their samples", Args: requireArgumentCount(1, 1),
		Long: "Draw a stored run or suite: report.html and, for a run, each figure as SVG with its samples as CSV.\n" +
			"They go into DIR, in place of any drawn before, or into --out. With --report, only that is written.\n" +
			"Nothing is run or judged, so the exit code is 0 whatever the stored verdict.",
		Example: "  chaos report out/20270102-150405-kv-raft\n  chaos report out/long --from 12s --to 12.5s --out figures\n  chaos report out/suite --report markdown",
	}
	var window reports.Window
	command.Flags().DurationVar(&window.From, "from", 0, "where the diagram of a run starts (default: near the violation)")
	command.Flags().DurationVar(&window.To, "to", 0, "where it ends")
	command.RunE = func(command *cobra.Command, args []string) error {
		if given := command.Flags().Changed; given("from") || given("to") {
			if window.From < 0 || window.To-window.From < time.Microsecond {
				return errors.New("--from and --to need a stretch of time, as in --from 1.2s --to 1.5s")
			}
		}
		dir := a.outputDirectory
		if dir == "" {
			dir = args[0]
		}
		report, figures, err := a.loadStoredReport(args[0], dir, window)
		if err != nil {
			return err
		}
		if a.reports.stdoutFormat != "" || len(a.reports.files) > 0 {
			return a.writeRequestedReports(report)
		}
		return a.writePageAndCharts(dir, report, figures())
	}
	return a.addReportFlag(command, reports.Formats...)
}

// loadStoredReport reads the run or the suite that is stored in dir, for a page that goes into out.
func (a *app) loadStoredReport(dir, out string, window reports.Window) (reports.Report, func() []reports.Chart, error) {
	if file, err := os.Open(filepath.Join(dir, reports.FormatJSON.FileName())); err == nil {
		defer file.Close()
		entries, err := reports.ReadSuite(file, dir)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", file.Name(), err)
		}
		if runs := countSuiteRuns(dir); runs > len(entries) {
			return nil, nil, fmt.Errorf("%s was cut off: it lists %d of the %d runs beside it", file.Name(), len(entries), runs)
		}
		if window != (reports.Window{}) {
			return nil, nil, fmt.Errorf("--from and --to are for one run, and %s is a suite; name a folder in it", dir)
		}
		return reports.NewSuiteReport(entries, a.program, out), func() []reports.Chart { return nil }, nil
	}
	recording, err := harness.Open(dir)
	if runs := countSuiteRuns(dir); err != nil && runs > 0 {
		return nil, nil, fmt.Errorf("the suite in %s was cut off before its report, with %d of its runs begun; name a folder in it", dir, runs)
	} else if err != nil {
		return nil, nil, err
	}
	a.printWarnings(recording.Result.Warnings...)
	drawing, err := reports.NewVisualization(recording, window)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", dir, err)
	}
	report := reports.OfRun(recording.Result, a.program)
	report[reports.FormatHTML] = func(w io.Writer) error { return drawing.WritePage(w, a.program) }
	return report, drawing.RenderCharts, nil
}

// countSuiteRuns counts the entries of a suite that have a folder in dir.
func countSuiteRuns(dir string) int {
	entries, _ := os.ReadDir(dir) // what cannot be read has none
	numbers := map[string]bool{}
	for _, entry := range entries {
		if match := entryDirectoryPattern.FindStringSubmatch(entry.Name()); match != nil && entry.IsDir() {
			numbers[match[1]] = true
		}
	}
	return len(numbers)
}

var entryDirectoryPattern = regexp.MustCompile(`^(\d{2,5})-`)

// writeRequestedReports writes what --report asks for. Here that is the whole job, so a failure is an error.
func (a *app) writeRequestedReports(report reports.Report) error {
	if err := a.checkReportPaths(); err != nil {
		return err
	}
	for _, file := range a.reports.files {
		if err := reports.SaveFile(file.path, report[file.format]); err != nil {
			return err
		}
	}
	if a.reports.stdoutFormat == "" {
		return nil
	}
	return report[a.reports.stdoutFormat](a.stdout)
}

// writePageAndCharts writes a page and its figures, and prints their paths.
func (a *app) writePageAndCharts(dir string, report reports.Report, figures []reports.Chart) error {
	page := filepath.Join(dir, reports.FormatHTML.FileName())
	if input, found := inputfiles.Find(page); found {
		return fmt.Errorf("%s is a link to the input %s, which is never overwritten; name a new directory with --out", page, input)
	}
	if err := reports.SaveFile(page, report[reports.FormatHTML]); err != nil {
		return err
	}
	paths, err := reports.ExportCharts(dir, figures)
	if err != nil {
		return err
	}
	if a.json {
		return reports.WriteJSONLines(a.stdout, struct {
			Page    string   `json:"page"`
			Figures []string `json:"figures"`
		}{page, paths})
	}
	for _, path := range append([]string{page}, paths...) {
		fmt.Fprintln(a.stdout, reports.Sanitize(path))
	}
	return nil
}
