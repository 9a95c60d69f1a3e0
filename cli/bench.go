package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/harness/campaign"
	"example.com/squall/harness/compare"
	"example.com/squall/reports"
)

// Bench runs the bench command over the given algorithms, and exits. Like
// [Chaos], it must be the first thing that main does.
func Bench(algorithms ...harness.Algorithm) { runMain((*app).newBenchCommand, algorithms) }

func (a *app) newBenchCommand() *cobra.Command {
	root := a.newRootCommand("bench", "Measure and compare distributed algorithms")
	root.AddCommand(a.newCompareCommand(), a.newBenchSuiteCommand(), a.newDiffCommand(), a.newCalibrateCommand(), a.newDiskCommand(), a.newListCommand(), a.newReplayCommand(), a.newMergeCommand())
	root.AddCommand(a.newAssignCommand(), a.newScheduleCommand(), a.newPoolCommand(), a.newThreadsCommand(), a.newCoschedCommand())
	root.AddCommand(a.newComplexesCommand())
	return root
}

func (a *app) newCompareCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "compare IMPL...|FILE.yaml", Short: "Measure variants of one workload side by side", Args: requireArgumentCount(1, 1000),
		Long: "Measure variants of one workload side by side, with the same seeds and faults, and check every run.\n" +
			"A flag that is given a list, such as --nodes 3,5,9, sweeps it.",
		Example: "  bench compare kv/raft --nodes 3,5,9\n  bench compare kv/raft --faults partition --set prevote=0,1\n" +
			"  bench compare kv/raft --cpu 20us --rate 1000,4000,16000",
	}
	flags := addExperimentFlags(command.Flags(), runFlags, sweepFlags)
	command.Flags().Func("set", "one of an algorithm's own options, as `KEY=VALUES`; may be repeated", flags.addOption)
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		e := &compare.Experiment{Impl: args}
		for _, arg := range args {
			if !harness.IsScenarioFile(arg) {
				continue
			} else if len(args) > 1 {
				return fmt.Errorf("%s holds a whole experiment, so it must be the only argument", arg)
			} else if e, err = compare.Load(arg); err != nil {
				return err
			}
		}
		return a.runExperiments(command.Context(), flags, "compare", e)
	}
	return a.addReportFlag(command, reports.Formats...)
}

func (a *app) newBenchSuiteCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "suite [DIR]", Short: "Make the standard comparisons, or those of the experiment files in a folder", Args: requireArgumentCount(0, 1),
		Example: "  bench suite --out out/before\n  bench suite experiments --report markdown",
	}
	flags := addExperimentFlags(command.Flags(), runFlags)
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		suite := compare.BuildStandardSuite(a.testbed.Algorithms)
		if len(args) > 0 {
			if suite, err = compare.LoadDirectory(args[0]); err != nil {
				return err
			}
		}
		if len(suite) == 0 {
			return errors.New("this program has no correct algorithm to measure")
		}
		for _, e := range suite {
			e.ExpectFlaws = true
		}
		return a.runExperiments(command.Context(), flags, "bench", suite...)
	}
	return a.addReportFlag(a.addShardFlag(command), reports.Formats...)
}

// runExperiments checks them all before it runs any, and keeps the reports in a folder of output.
func (a *app) runExperiments(ctx context.Context, flags *experimentFlags, label string, experiments ...*compare.Experiment) error {
	for _, e := range experiments {
		if err := flags.applyTo(e); err != nil {
			return err
		}
		if err := e.Validate(a.testbed); err != nil {
			return err
		}
	}
	if err := a.createOutputDirectory(label); err != nil {
		return err
	}
	var comparisons []*compare.Comparison
	tick := a.newProgressPrinter()
	for i, e := range experiments {
		if !a.shard.ContainsIndex(i) {
			continue
		}
		options := compare.Options{Dir: a.outputDirectory, Progress: func(done, total int) { tick("%d of %d runs", done, total) }}
		if len(experiments) > 1 {
			fmt.Fprintf(a.stderr, "[%d/%d] %s\n", i+1, len(experiments), reports.Sanitize(e.Name))
			options.Dir = filepath.Join(a.outputDirectory, fmt.Sprintf("comparison-%d", i+1))
		}
		c, err := e.Run(ctx, a.testbed, options)
		if err != nil {
			return err
		}
		a.printWarnings(c.Warnings...)
		comparisons = append(comparisons, c)
		if ctx.Err() != nil {
			a.verdict = checkers.Unknown
			break
		}
	}
	a.showComparisons(comparisons)
	if a.isSharded() {
		a.storeShardResult(campaign.NewBenchResult(a.shard, experiments, comparisons))
	}
	return nil
}

func (a *app) newCalibrateCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "calibrate IMPL|FILE.yaml", Short: "Measure what a step and a byte cost real nodes, for --cpu", Args: requireArgumentCount(1, 1),
		Example: "  bench calibrate kv/raft",
		Long: "Measure what a step and a byte cost real nodes, for --cpu. It makes real runs without faults: at a twentieth\n" +
			"of --rate (here 2000 by default), at that rate, and at that rate with --payload (here 8kB by default).",
	}
	rounds := command.Flags().Int("count", 3, "how many rounds of runs")
	flags := addScenarioFlags(command.Flags())
	command.Flag("on").Usage = "the `runtime`: udp (the default) or docker"
	command.RunE = func(command *cobra.Command, args []string) error {
		s, err := flags.buildScenario(args[0])
		if err != nil {
			return err
		}
		if *rounds < 1 {
			return errors.New("--count: must be more than 0")
		}
		tick := a.newProgressPrinter()
		c, err := compare.Calibrate(command.Context(), a.testbed, s, *rounds, func(done, total int) { tick("%d of %d runs", done, total) })
		if err != nil {
			return err
		}
		a.verdict = c.Verdict
		a.printWarnings(c.Warnings...)
		return a.printAndWriteReport(reports.NewCalibrationReport(c))
	}
	return command
}
