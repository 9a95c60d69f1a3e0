package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/squall/checkers"
	"example.com/squall/disk/measure"
	"example.com/squall/disk/storage"
	"example.com/squall/harness"
	"example.com/squall/internal/strictyaml"
	"example.com/squall/internal/suggest"
	"example.com/squall/reports"
)

const maxDiskRequests = 10_000_000_000

func (a *app) newDiskCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "disk", Short: "Predict, measure and fit the latency of storage", Args: rejectUnknownCommand,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(a.newDiskModelCommand(), a.newDiskMeasureCommand(), a.newDiskFitCommand())
	return command
}

func addWorkloadFlags(flags *pflag.FlagSet, w *storage.Workload) {
	flags.SortFlags, w.Size = false, 4<<10
	flags.Func("size", "the `size` of each request (default 4KiB)", func(text string) error { return w.Size.UnmarshalText([]byte(text)) })
	flags.Float64Var(&w.ReadShare, "read-share", 1, "the `share` of requests that are reads, from 0 to 1")
	flags.BoolVar(&w.Sequential, "sequential", false, "each request goes on where the last one ended")
}

func (a *app) newDiskModelCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "model MODEL", Short: "Predict the latency of hdd, sata-ssd, nvme or a YAML model under a load", Args: requireArgumentCount(1, 1),
		Example: "  bench disk model nvme --rate 200000 --read-share 0.7\n  bench disk model hdd --depth 8\n  bench disk model mine.yaml --trace day.trace",
	}
	var q storage.Question
	flags := command.Flags()
	flags.Float64Var(&q.Load.Rate, "rate", 0, "an open load of so many `requests` a second")
	flags.IntVar(&q.Load.Depth, "depth", 0, "a closed load of so many `requests` always under way (default 1)")
	trace := flags.String("trace", "", "replay a `file` of DiskSim text or fio's log; --rate or --depth replaces its timing")
	unit := flags.Duration("trace-unit", 0, "the `unit` of a DiskSim trace's times (default 1ms if they have decimals, or else 1ns)")
	addWorkloadFlags(flags, &q.Workload)
	flags.IntVar(&q.Workload.FlushEvery, "flush-every", 0, "flush the cache after so many `writes`")
	flags.Func("method", "only one `method`: analytic or simulate", func(name string) error {
		q.Method = storage.Method(strings.ToLower(name))
		if q.Method != storage.Analytic && q.Method != storage.Simulate {
			return suggest.NewUnknownNameError("method", name, []string{string(storage.Analytic), string(storage.Simulate)})
		}
		return nil
	})
	flags.IntVar(&q.Requests, "requests", 0, "how many requests a simulation measures (default 200000, fewer of large ones, or a whole trace)")
	flags.Uint64Var(&q.Seed, "seed", 1, "what the simulation's random choices are drawn from")
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		if q.Model, err = harness.LoadDisk(args[0], ""); err != nil {
			return err
		}
		if err := errors.Join(harness.CheckOutputDirectory(a.outputDirectory), resolveLoad(flags, &q, *trace, *unit)); err != nil {
			return err
		}
		p, err := runInterruptibly(command.Context(), func() (*storage.Prediction, error) { return storage.Predict(q) })
		if err != nil {
			return a.handleInterruptError(err)
		}
		dir, err := harness.CreateOutputDirectory(a.outputDirectory, "disk")
		if err != nil {
			return err
		}
		report := reports.NewDiskPredictionReport(p)
		a.writeReports(dir, report)
		a.saveFile(filepath.Join(dir, "model.yaml"), func(w io.Writer) error { return reports.WriteDiskModel(w, q.Model) })
		a.exportCharts(dir, func() []reports.Chart { return reports.PlotDiskPrediction(p) })
		a.printWarnings(p.Warnings...)
		fmt.Fprintln(a.stderr, "The reports, the plot and the model are in", reports.Sanitize(dir))
		a.printReport(report)
		return nil
	}
	return a.addReportFlag(command, reports.DiskFormats...)
}

// resolveLoad opens the trace, fills in the defaults and checks the flags against each other.
func resolveLoad(flags *pflag.FlagSet, q *storage.Question, trace string, unit time.Duration) (err error) {
	for name, value := range map[string]float64{"rate": q.Load.Rate, "depth": float64(q.Load.Depth), "trace-unit": float64(unit)} {
		if flags.Changed(name) && !(value > 0) {
			return fmt.Errorf("--%s: must be more than 0", name)
		}
	}
	if !flags.Changed("requests") {
		q.Requests = q.DefaultRequestCount()
	}
	if q.Requests < 1 || int64(q.Requests) > maxDiskRequests {
		return fmt.Errorf("--requests: must be from 1 to %d", int64(maxDiskRequests))
	}
	if flags.Changed("trace") {
		for _, name := range []string{"size", "read-share", "sequential", "flush-every"} {
			if flags.Changed(name) {
				return fmt.Errorf("--%s: must be left out beside --trace, which has its own requests", name)
			}
		}
		if q.Workload.Trace, err = storage.OpenTrace(trace, unit); err != nil {
			return err
		}
		if !flags.Changed("requests") {
			q.Requests = math.MaxInt
		}
	} else if unit != 0 {
		return errors.New("--trace-unit: needs --trace")
	}
	if t := q.Workload.Trace; q.Load == (storage.Load{}) && t != nil && t.Span > 0 {
		q.Load.Rate = t.Rate()
	} else if q.Load == (storage.Load{}) {
		q.Load.Depth = 1
	}
	if wrong, ok := errors.AsType[*strictyaml.Error](errors.Join(q.Load.Validate(), q.Workload.Validate())); ok {
		return fmt.Errorf("--%w", wrong)
	}
	return nil
}

// runInterruptibly returns as soon as the context ends. The work goes on until the program exits.
func runInterruptibly[T any](ctx context.Context, work func() (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
		cause any // of a panic
	}
	done := make(chan outcome, 1)
	go func() {
		var o outcome
		defer func() { o.cause = recover(); done <- o }()
		o.value, o.err = work()
	}()
	select {
	case o := <-done:
		if o.cause != nil {
			panic(o.cause)
		}
		return o.value, o.err
	case <-ctx.Done():
		return *new(T), ctx.Err()
	}
}

func (a *app) handleInterruptError(err error) error {
	if !errors.Is(err, context.Canceled) {
		return err
	}
	a.verdict = checkers.Unknown
	fmt.Fprintln(a.stderr, "Interrupted.")
	return nil
}

func (a *app) newDiskMeasureCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "measure DIR", Short: "Measure the disk that holds a folder, with direct I/O in a temporary file", Args: requireArgumentCount(1, 1),
		Example: "  bench disk measure /var/lib --json > disk.jsonl\n  bench disk fit disk.jsonl > mine.yaml",
	}
	o, flags := measure.Options{FileSize: 256 << 20}, command.Flags()
	flags.IntSliceVar(&o.Depths, "depth", []int{1, 4, 16, 64}, "the `numbers` of requests to keep under way")
	addWorkloadFlags(flags, &o.Workload)
	flags.DurationVar(&o.Duration, "duration", 2*time.Second, "how long each depth is measured")
	flags.Func("file-size", "the `size` of the temporary file (default 256MiB)", func(text string) error { return o.FileSize.UnmarshalText([]byte(text)) })
	flags.Uint64Var(&o.Seed, "seed", 1, "what the offsets are drawn from")
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := harness.CheckOutputDirectory(a.outputDirectory); err != nil {
			return err
		}
		all, err := measure.Run(command.Context(), args[0], o, func(depth int) {
			if depth == 0 {
				fmt.Fprintf(a.stderr, "Filling a file of %v\n", o.FileSize)
			} else {
				fmt.Fprintf(a.stderr, "Measuring depth %d\n", depth)
			}
		})
		if err != nil {
			return a.handleInterruptError(err)
		}
		return a.printAndWriteReport(reports.NewDiskMeasurementReport(all))
	}
	return command
}

func (a *app) newDiskFitCommand() *cobra.Command {
	return &cobra.Command{
		Use: "fit FILE.json...", Short: "Print a model fitted to the JSON of fio or of bench disk measure, with its error", Args: requireArgumentCount(1, 10_000),
		Example: "  bench disk fit qd1.json qd4.json qd16.json > mine.yaml",
		RunE: func(_ *cobra.Command, args []string) error {
			var all []measure.Measurement
			for _, path := range args {
				measurements, err := measure.Read(path)
				if err != nil {
					return err
				}
				all = append(all, measurements...)
			}
			fit, err := measure.NewFit(all)
			if err != nil {
				return err
			}
			a.printWarnings(fit.Warnings...)
			return a.printAndWriteReport(reports.NewDiskFitReport(fit))
		},
	}
}

// printAndWriteReport prints a report. It writes files only if --out asks, as the working folder may be what was measured.
func (a *app) printAndWriteReport(report reports.Report) error {
	a.printReport(report)
	if a.outputDirectory == "" {
		return nil
	}
	dir, err := harness.CreateOutputDirectory(a.outputDirectory, "disk")
	if err == nil {
		a.writeReports(dir, report)
	}
	return err
}
