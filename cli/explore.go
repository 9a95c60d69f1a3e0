package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"example.com/squall/harness"
	"example.com/squall/reports"
)

func (a *app) newExploreCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "explore IMPL|FILE.yaml", Short: "Run every schedule of a small cluster, up to a bound", Args: requireArgumentCount(1, 1),
		Long: "Run every schedule of a small cluster, with link layers swapped for the ideal channels that they give.\n" +
			"The result is \"complete\" if nothing was left out, and otherwise \"bounded\", with the reasons.\n" +
			"By default there are 3 nodes and 2 clients, or 2 nodes where each has its own client.",
		Example: "  chaos explore mutex/ricart-agrawala\n  chaos explore mutex/ricart-agrawala --nodes 3 --operations 1 --budget 1m\n  chaos explore agree/eig --budget 5m",
	}
	var options harness.ExploreOptions
	own := command.Flags()
	own.DurationVar(&options.Budget, "budget", 0, "how long to search (default 10s, unless --runs is given)")
	own.IntVar(&options.Runs, "runs", 0, "how many schedules to run at most; the same ones on every machine")
	own.IntVar(&options.Depth, "depth", harness.DefaultDepth, "how many steps each node and each client may take")
	own.IntVar(&options.Operations, "operations", 0, "how many operations each client does (default 1, or 2 where each node has its own client)")
	const allowed = " in a schedule (default 1, where the algorithm's model and channels allow it)"
	crashes := own.Int("crashes", 0, "the most crashes"+allowed)
	losses := own.Int("losses", 0, "the most lost messages"+allowed)
	duplicates := own.Int("duplicates", 0, "the most repeated messages"+allowed)
	traitors := own.Int("traitors", 0, "the most traitors in a schedule (default as many as may be faulty, where the algorithm declares its lies)")
	lockstep := own.Bool("lockstep", false, "deliver every message at once, in the order sent (the default with traitors, where delay is bounded)")
	own.IntVar(&options.Timeouts, "timeouts", 0, "how often clients may stop waiting while an answer could still come")
	own.BoolVar(&options.NoShrink, "no-shrink", false, "store a failure as it was found")
	flags := addScenarioFlags(own)
	flags.hideRuntimeFlags()
	flags.hideFlags("latency", "network", "disk", "cpu", "duration", "rate") // these choose among schedules
	own.Lookup("seed").Usage = "what the inputs and the nodes' random numbers are drawn from (default 0)"
	own.Lookup("clients").Usage = "how many clients (default 2)"
	own.Lookup("keys").Usage = "how many keys the operations use (default 1)"

	command.RunE = func(command *cobra.Command, args []string) error {
		s, err := flags.buildScenario(args[0])
		if err != nil {
			return err
		}
		for name, value := range map[string]int{"budget": int(options.Budget), "runs": options.Runs, "depth": options.Depth, "operations": options.Operations} {
			if own.Changed(name) && value <= 0 {
				return fmt.Errorf("--%s: must be more than 0", name)
			}
		}
		given := func(name string, count *int) *int {
			if own.Changed(name) {
				return count
			}
			return nil
		}
		options.Crashes, options.Losses, options.Duplicates = given("crashes", crashes), given("losses", losses), given("duplicates", duplicates)
		options.Traitors = given("traitors", traitors)
		if own.Changed("lockstep") {
			options.Lockstep = lockstep
		}
		if !own.Changed("seed") && s.File() == "" {
			s.Seed = 0 // so that the same command covers the same schedules
		}
		if !own.Changed("on") {
			s.On = harness.Sim // whatever the file says
		}
		tick := a.newProgressPrinter()
		options.Dir, options.Progress = a.outputDirectory, func(e harness.ExplorationStats) {
			tick("%d runs, no failure; %d distinct schedules are covered", e.Runs, e.Schedules)
		}
		result, err := a.testbed.Explore(command.Context(), s, options)
		if err != nil || a.json || result.InvalidInvariantError() != nil {
			return a.showResult(result, err)
		}
		a.applyResult(result)
		table := func(w io.Writer) error { return reports.WriteExploration(w, result, a.program) }
		a.printReport(withFooter(reports.Report{reports.FormatTable: table}, a.writeRunPage(result)))
		return nil
	}
	return command
}
