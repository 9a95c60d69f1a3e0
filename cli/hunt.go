package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"example.com/squall/harness"
	"example.com/squall/harness/campaign"
	"example.com/squall/reports"
)

func (a *app) newHuntCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "hunt IMPL|FILE.yaml", Short: "Make simulated runs until one fails, and shrink it", Args: requireArgumentCount(1, 1),
		Long: "Make simulated runs on all cores until one fails, and shrink it.\n" +
			"Each run draws its own size, latency, load and faults, except for those that a flag or the file fixes.",
		Example: "  chaos hunt kv/raft+local-reads\n  chaos hunt kv/raft --runs 10000 --seed 1 --shard 0/4",
	}
	var options harness.HuntOptions
	command.Flags().DurationVar(&options.Budget, "budget", 0, "how long to search (default 10s, unless --runs is given)")
	command.Flags().IntVar(&options.Runs, "runs", 0, "how many runs to make; the same ones on every machine, for the same seed")
	command.Flags().BoolVar(&options.NoShrink, "no-shrink", false, "store a failure as it was found")
	flags := addScenarioFlags(command.Flags())
	flags.hideRuntimeFlags()
	command.RunE = func(command *cobra.Command, args []string) error {
		s, err := flags.buildScenario(args[0])
		if err != nil {
			return err
		}
		given := command.Flags().Changed
		if given("runs") && options.Runs <= 0 || given("budget") && options.Budget <= 0 {
			return errors.New("--runs and --budget must be more than 0")
		}
		if !given("seed") && s.File() == "" && (given("runs") || a.isSharded()) {
			s.Seed = 0 // these flags are for getting the same runs again
		}
		if !given("on") {
			s.On = harness.Sim // whatever the file says
		}
		tick := a.newProgressPrinter()
		options.Shard, options.Dir, options.Progress = a.shard, a.outputDirectory, func(runs int) { tick("%d runs, no failure", runs) }
		result, err := a.testbed.Hunt(command.Context(), s, options)
		if err == nil && a.isSharded() {
			err = a.storeHuntShard(s, result)
		}
		return a.showResult(result, err)
	}
	return a.addReportFlag(a.addShardFlag(command), reports.Formats...)
}

// storeHuntShard stores a shard's result beside its failure, or by itself if it found none.
func (a *app) storeHuntShard(asked harness.Scenario, result *harness.Result) error {
	if result.Dir != "" {
		a.outputDirectory = result.Dir
	} else if err := a.createOutputDirectory(result.Impl); err != nil {
		return err
	}
	a.storeShardResult(campaign.NewHuntResult(a.shard, asked, result))
	return nil
}

func (a *app) newShrinkCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "shrink DIR", Short: "Reduce a stored failure to a short story and a regression test", Args: requireArgumentCount(1, 1),
		Example: "  chaos shrink out/failed --out out/small",
		RunE: func(command *cobra.Command, args []string) error {
			return a.showResult(a.testbed.Shrink(command.Context(), args[0], a.outputDirectory))
		},
	}
	return a.addReportFlag(command, reports.Formats...)
}

// newProgressPrinter returns a function that prints a line of progress: at most one a
// second at first, and fewer as time goes on, to keep a long log short.
func (a *app) newProgressPrinter() func(format string, args ...any) {
	start := time.Now()
	next := time.Second
	return func(format string, args ...any) {
		if elapsed := time.Since(start); elapsed >= next {
			next = elapsed + max(time.Second, elapsed/5)
			fmt.Fprintf(a.stderr, "%v: %s\n", elapsed.Round(time.Second), fmt.Sprintf(format, args...))
		}
	}
}
