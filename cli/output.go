package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"example.com/squall/internal/suggest"
	"example.com/squall/reports"
)

// stdoutWriter is standard output. It remembers a write that failed, unless its reader had only stopped early.
type stdoutWriter struct {
	io.Writer
	writeErr error
}

func (r *stdoutWriter) Write(data []byte) (int, error) {
	n, err := r.Writer.Write(data)
	if err != nil && !errors.Is(err, syscall.EPIPE) {
		r.writeErr = err
	}
	return n, err
}

// reportOptions is what the --report flags ask for.
type reportOptions struct {
	stdoutFormat reports.Format // "" unless one was named
	files        []reportFile
}

type reportFile struct {
	format reports.Format
	path   string
}

// addReportFlag gives a command the --report flag, for the formats that it passes to [app.printReport].
func (a *app) addReportFlag(command *cobra.Command, formats ...reports.Format) *cobra.Command {
	var names []string
	for _, format := range formats {
		names = append(names, string(format))
	}
	help := "print the report as `FORMAT`, or with FORMAT=FILE write it there too; may be repeated: " + strings.Join(names, ", ")
	command.Flags().Func("report", help, func(text string) error {
		name, path, toFile := strings.Cut(text, "=")
		format := reports.Format(strings.ToLower(name))
		switch {
		case !slices.Contains(formats, format):
			return suggest.NewUnknownNameError("format", name, names)
		case toFile && path == "":
			return fmt.Errorf("%q names no file after the =", text)
		case toFile:
			a.reports.files = append(a.reports.files, reportFile{format, filepath.Clean(path)})
		case a.reports.stdoutFormat != "" && a.reports.stdoutFormat != format:
			return fmt.Errorf("only one report can be printed; send the other to a file, as in %s=%s", format, format.FileName())
		default:
			a.reports.stdoutFormat = format
		}
		return nil
	})
	command.PreRunE = func(*cobra.Command, []string) error {
		if printed := a.reports.stdoutFormat; a.json && printed != "" && printed != reports.FormatJSON {
			return fmt.Errorf("--json prints nothing else; send the report to a file, as in --report %s=%s", printed, printed.FileName())
		}
		return nil
	}
	return command
}

// printReport prints a report, and writes the files that were asked for.
func (a *app) printReport(report reports.Report) {
	for _, file := range a.reports.files {
		// The command has read more inputs since the paths were first checked.
		if err := a.checkReportPath(file); err != nil {
			a.reportRefused = true
			a.warnOnWriteError(err)
			continue
		}
		a.saveFile(file.path, report[file.format])
	}
	format := reports.FormatTable
	if a.json {
		format = reports.FormatJSON
	} else if a.reports.stdoutFormat != "" {
		format = a.reports.stdoutFormat
	}
	// Otherwise a reader that stops early, such as head, would kill the program and its exit code.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if err := recoverPanics(report[format])(a.stdout); !errors.Is(err, syscall.EPIPE) && a.stdout.writeErr == nil {
		a.warnOnWriteError(err)
	}
}

// writeReports writes a report into a folder of output, in each format that it has.
// Two of them are the stored result, which other commands read.
func (a *app) writeReports(dir string, report reports.Report) {
	for _, format := range reports.Formats {
		if write := report[format]; write != nil && !a.saveFile(filepath.Join(dir, format.FileName()), write) {
			a.storeFailed = a.storeFailed || format == reports.FormatJSON || format == reports.FormatBenchmark
		}
	}
}

// exportCharts writes figures and their samples into a folder of output.
func (a *app) exportCharts(dir string, figures func() []reports.Chart) {
	a.warnOnWriteError(recoverPanics(func(io.Writer) error {
		_, err := reports.ExportCharts(dir, figures())
		return err
	})(nil))
}

// saveFile writes a file, and reports whether it could.
func (a *app) saveFile(path string, write func(io.Writer) error) bool {
	err := reports.SaveFile(path, recoverPanics(write))
	a.warnOnWriteError(err)
	return err == nil
}

// recoverPanics turns a writer's panic into an error, as that too must leave the verdict alone.
func recoverPanics(write func(io.Writer) error) func(io.Writer) error {
	return func(w io.Writer) (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("this is a fault in Squall; please report it: %v", cause)
			}
		}()
		return write(w)
	}
}

// warnOnWriteError turns the error of writing a report into a warning: the verdict stands.
func (a *app) warnOnWriteError(err error) {
	if err != nil {
		a.printWarnings("the report could not be written: " + err.Error())
	}
}
