package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.com/squall/harness/compare"
	"example.com/squall/reports"
)

func (a *app) newDiffCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "diff OLD NEW", Short: "Fail if benchmarks got worse", Args: requireArgumentCount(2, 2),
		Example: "  bench diff out/before out/after\n  bench diff old.txt new.txt --threshold 10%",
		Long: "Fail if a benchmark got worse by more than the threshold, and beyond noise.\n" +
			"The verdict is unknown if the samples cannot decide, or if NEW lacks a benchmark or reports a failure.\n" +
			"OLD and NEW are files of Go benchmark text, or folders that \"compare\" or \"suite\" wrote.",
	}
	options := compare.DiffOptions{Threshold: 0.05}
	command.Flags().Func("threshold", "how much worse a median may get, in `percent` (default 5%)", func(text string) (err error) {
		options.Threshold, err = parseThreshold(text)
		return err
	})
	command.Flags().BoolVar(&options.AllowRemoved, "allow-removed", false, "let NEW lack benchmarks or units that OLD has")
	ignoredKeys := command.Flags().StringSlice("ignore", nil, "configuration `keys`, such as cpu,commit, that may differ between results that are compared")
	command.RunE = func(_ *cobra.Command, args []string) (err error) {
		var files [2]*compare.Benchmarks
		for i, path := range args {
			if info, err := os.Stat(path); err == nil && info.IsDir() {
				path = filepath.Join(path, reports.FormatBenchmark.FileName())
			}
			if files[i], err = compare.ReadBenchmarks(path, *ignoredKeys...); err != nil {
				return err
			}
		}
		diff, err := compare.NewDiff(files[0], files[1], options)
		if err != nil {
			return err
		}
		report := reports.NewDiffReport(diff)
		if a.outputDirectory != "" {
			a.writeReports(a.outputDirectory, report)
		}
		a.verdict = diff.Verdict
		a.printWarnings(diff.Warnings...)
		a.printReport(report)
		return nil
	}
	return a.addReportFlag(command, reports.FormatTable, reports.FormatJSON, reports.FormatCSV, reports.FormatJUnit, reports.FormatMarkdown)
}

func parseThreshold(text string) (float64, error) {
	digits, marked := strings.CutSuffix(strings.TrimSpace(text), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	switch {
	case err != nil || !(percent >= 0 && percent <= 1e6):
		return 0, fmt.Errorf("%q is not a percentage, such as 5%%", text)
	case !marked && percent > 0 && percent < 1:
		return 0, fmt.Errorf("%s could be a share or a percentage; write %.10g%% or %s%%", digits, 100*percent, digits)
	default:
		return percent / 100, nil
	}
}
