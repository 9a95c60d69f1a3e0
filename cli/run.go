package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/harness/campaign"
	"example.com/squall/reports"
)

func (a *app) newListCommand() *cobra.Command {
	type entry struct {
		Name      string           `json:"name"`
		Tolerates string           `json:"tolerates"`
		Expect    checkers.Verdict `json:"expect"`
		Workload  string           `json:"workload"`
		Summary   string           `json:"summary"`
	}
	return &cobra.Command{
		Use: "list", Short: "Show the algorithms and their flawed variants", Args: requireArgumentCount(0, 0),
		Example: "  chaos list\n  chaos list --json",
		RunE: func(*cobra.Command, []string) error {
			if !a.json {
				return reports.WriteCatalog(a.stdout, a.testbed.Algorithms)
			}
			var entries []entry
			for _, algorithm := range a.testbed.Algorithms {
				entries = append(entries, entry{algorithm.Name, algorithm.Tolerates.String(), algorithm.Expect(), algorithm.Workload.Name, algorithm.Summary})
			}
			return reports.WriteJSONLines(a.stdout, entries...)
		},
	}
}

func (a *app) newRunCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "run IMPL|FILE.yaml", Short: "Run an algorithm once under faults, and check the run", Args: requireArgumentCount(1, 1),
		Example: "  chaos run kv/raft --faults crash,partition\n  chaos run election/lea --on sim --faults none --set ring=1,8,3,6,4",
	}
	flags := addScenarioFlags(command.Flags())
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := a.superviseRunMemory(command, args); err != nil {
			return err
		}
		s, err := flags.buildScenario(args[0])
		if err != nil {
			return err
		}
		return a.showResult(a.testbed.Run(command.Context(), s, a.outputDirectory))
	}
	return a.addReportFlag(command, reports.Formats...)
}

func (a *app) newReplayCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "replay DIR", Short: "Take the steps of a stored run again, in the simulator", Args: requireArgumentCount(1, 1),
		Example: "  chaos replay out/first\n  chaos replay out/first --out out/again",
		Long: "Take the steps of a stored run again, in the simulator, whichever runtime made it.\n" +
			"With --out the replay is stored too, and its trace has the content of each message.",
		RunE: func(command *cobra.Command, args []string) error {
			result, err := a.testbed.Replay(command.Context(), args[0], a.outputDirectory)
			if err == nil && a.outputDirectory == "" {
				a.showStoredResult(result, "") // nothing new is stored, so nothing is added to it
				return nil
			}
			return a.showResult(result, err)
		},
	}
	return a.addReportFlag(command, reports.Formats...)
}

func (a *app) newSuiteCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "suite [DIR]", Short: "Run every algorithm, or every scenario in a folder, against its expectation", Args: requireArgumentCount(0, 1),
		Example: "  chaos suite\n  chaos suite regressions --report junit=junit.xml",
	}
	on := command.Flags().String("on", "", "the `runtime` for every run: udp, sim or docker")
	seed := command.Flags().Uint64("seed", 0, "the seed for every run")
	command.RunE = func(command *cobra.Command, args []string) error {
		options := harness.SuiteOptions{Dir: a.outputDirectory, Shard: a.shard}
		if len(args) > 0 {
			options.ScenarioDirectory = args[0]
		}
		options.Adjust = func(s *harness.Scenario) {
			if len(s.Schedule) > 0 || s.Channels != "" {
				return // it fits one seed and one runtime
			}
			if *on != "" {
				s.On = *on
			}
			if command.Flags().Changed("seed") {
				s.Seed = *seed
			}
		}
		options.Progress = func(e *harness.Entry, done, total int) {
			fmt.Fprintf(a.stderr, "[%d/%d] %s on %s: %s\n", done, total, reports.Sanitize(e.Name), e.On, reports.FormatOutcome(e))
			a.printWarnings(e.Warnings...)
			a.storeFailed = a.storeFailed || e.Unstored
		}
		suite, err := a.testbed.Suite(command.Context(), options)
		if err != nil {
			return err
		}
		a.outputDirectory = suite.Dir
		for _, e := range suite.Entries {
			a.writeRunPage(e.Result)
		}
		a.showSuite(selectShardItems(a.shard, suite.Entries))
		if a.isSharded() {
			a.storeShardResult(campaign.NewSuiteResult(a.shard, suite.Entries))
		}
		return nil
	}
	return a.addReportFlag(a.addShardFlag(command), reports.Formats...)
}
