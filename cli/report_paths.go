package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"example.com/squall/harness"
	"example.com/squall/internal/atomicfile"
	"example.com/squall/internal/dirlock"
	"example.com/squall/internal/inputfiles"
	"example.com/squall/reports"
)

// recordArgumentsAsInputs records the inputs that are known before the command runs. Others are recorded as they are read.
func recordArgumentsAsInputs(command *cobra.Command, args []string) {
	inputfiles.Record(args...)
	if flag := command.Flags().Lookup("bin"); flag != nil {
		inputfiles.Record(flag.Value.String())
	}
}

// checkReportPaths returns an error if a --report file would replace an input, a stored result or another report.
func (a *app) checkReportPaths() error {
	for i, file := range a.reports.files {
		for _, earlier := range a.reports.files[:i] {
			if atomicfile.Resolve(file.path) == atomicfile.Resolve(earlier.path) {
				return fmt.Errorf("--report: %s is named twice, and a file holds one report", file.path)
			}
		}
		if err := a.checkReportPath(file); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) checkReportPath(file reportFile) error {
	if input, found := inputfiles.Find(file.path); found {
		return fmt.Errorf("--report %s=%s would overwrite the input %s; name another file", file.format, file.path, input)
	}
	if _, err := os.Stat(file.path); errors.Is(err, syscall.ENOTDIR) {
		return nil // A path below a file overwrites nothing. Writing it fails with a warning.
	}
	outputDirectory := ""
	if a.outputDirectory != "" {
		outputDirectory = atomicfile.Resolve(a.outputDirectory)
	}
	path := atomicfile.Resolve(file.path)
	if path == outputDirectory {
		return fmt.Errorf("--report %s=%s names the output directory; name a file", file.format, file.path)
	}
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		parent := filepath.Dir(path)
		isReserved := isReservedName(filepath.Base(path), file.format) && (parent == outputDirectory || hasStoredResult(parent))
		if isReserved || parent != outputDirectory && isStoredDataFile(path) {
			return fmt.Errorf("--report %s=%s would overwrite part of the result in %s; name another file", file.format, file.path, parent)
		}
	}
	return nil
}

// isReservedName reports whether commands use name, in an output directory, for anything but a report in format.
func isReservedName(name string, format reports.Format) bool {
	otherNames := []string{"shard.json", "history.edn", "results.edn", "node-logs", "model.yaml", "problem.json", dirlock.FileName}
	isOtherReport := slices.ContainsFunc(reports.Formats, func(other reports.Format) bool {
		return other != format && other.FileName() == name
	})
	return isOtherReport || harness.IsStoredRunEntry(name) || slices.Contains(otherNames, name)
}

// isStoredDataFile reports whether path holds the data of a stored suite or comparison, from which its other reports derive.
func isStoredDataFile(path string) bool {
	directory, name := filepath.Split(path)
	isDataFormat := name == reports.FormatJSON.FileName() || name == reports.FormatBenchmark.FileName()
	return isDataFormat && !harness.IsStoredRun(directory) && hasStoredResult(directory)
}

// hasStoredResult reports whether directory holds a run, a suite or a comparison.
func hasStoredResult(directory string) bool {
	for _, format := range reports.Formats {
		if _, err := os.Stat(filepath.Join(directory, format.FileName())); err != nil {
			return harness.IsStoredRun(directory)
		}
	}
	return true
}
