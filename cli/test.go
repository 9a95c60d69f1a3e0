package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"example.com/squall/checkers"
	"example.com/squall/cluster/stdio"
	"example.com/squall/harness"
	"example.com/squall/impls/programs"
	"example.com/squall/internal/store"
	"example.com/squall/node"
	"example.com/squall/node/wire"
	"example.com/squall/reports"
	"example.com/squall/trace"
	"example.com/squall/workloads"
	"example.com/squall/workloads/maelstrom"
)

// maelstromVerdictLines are those that scripts look for in Maelstrom's output.
var maelstromVerdictLines = map[checkers.Verdict]string{
	checkers.Pass:    "Everything looks good!",
	checkers.Fail:    "Analysis invalid!",
	checkers.Unknown: "Errors occurred during analysis, but no anomalies found.",
}

func (a *app) newTestCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "test --bin PROGRAM [ARGUMENT...]", Short: "Test a program that speaks Maelstrom's protocol, with Maelstrom's flags",
		Long: "Test a program that speaks Maelstrom's protocol, with Maelstrom's flags. Arguments go to each node.\n" +
			"The run is stored under store/, or in --out, and store/latest leads to it.\n" +
			"A node's own timers keep a run from exact replay: --seed repeats the faults and the operations.",
		Example: "  chaos test -w echo --bin ./node --node-count 1 --time-limit 10\n" +
			"  chaos test -w lin-kv --bin ./node --node-count 3 --rate 100 --nemesis partition,kill,pause",
	}
	flags := addTestFlags(command.Flags())
	command.RunE = func(command *cobra.Command, args []string) error {
		s, err := flags.buildScenario(args)
		if err != nil {
			return err
		}
		if err := harness.CheckOutputDirectory(a.outputDirectory); err != nil {
			return err
		}
		for i := 0; i < flags.testCount && a.verdict == checkers.Pass; i, s.Seed = i+1, s.Seed+1 {
			dir := a.outputDirectory
			if dir != "" && flags.testCount > 1 {
				dir = filepath.Join(dir, strconv.Itoa(i+1))
			}
			if err := a.runTest(command.Context(), flags, s, dir); err != nil {
				return flags.attributeErrorToFlag(err)
			}
		}
		return nil
	}
	return a.addReportFlag(command, reports.Formats...)
}

// runTest makes one run, in dir or else in the store.
func (a *app) runTest(ctx context.Context, flags *testFlags, s harness.Scenario, dir string) (err error) {
	if err := flags.generatePlan(&s); err != nil {
		return err
	}
	if err := a.testbed.Validate(s); err != nil {
		return err
	}
	test, err := programs.NewTest(flags.workload, &s)
	if err != nil {
		return err
	}
	if dir == "" {
		if dir, err = store.CreateRunDirectory(store.DefaultRoot, flags.workload); err != nil {
			return err
		}
		if err := store.MarkLatest(dir); err != nil {
			a.printWarnings(err.Error())
		}
	}
	fmt.Fprintf(a.stderr, "Testing %s for %v with seed %d, in %s\n", reports.Sanitize(s.Impl), s.Duration, s.Seed, reports.Sanitize(dir))
	result, run, err := a.testbed.Observe(ctx, s, dir)
	if err != nil {
		return err
	}
	a.printLogs(flags, result.Names, dir, run)
	result.Warnings = slices.Concat(result.Warnings, flags.listIgnoredFlags(), listTestWarnings(result, s.Clients))

	var writing sync.WaitGroup
	var historyErr error
	writing.Go(func() {
		historyErr = reports.SaveFile(filepath.Join(dir, "history.edn"), recoverPanics(func(w io.Writer) error { return maelstrom.WriteHistory(w, run.History) }))
	})
	results := test.Results(context.WithoutCancel(ctx), run, result.Checks).EDN()
	a.saveFile(filepath.Join(dir, "results.edn"), func(w io.Writer) error { _, err := io.WriteString(w, results); return err })
	writing.Wait()
	a.warnOnWriteError(historyErr)

	a.applyResult(result)
	report := reports.OfRun(result, a.program)
	table := report[reports.FormatTable]
	report[reports.FormatTable] = func(w io.Writer) error {
		_, before := fmt.Fprintf(w, "%s\n\n", reports.Sanitize(strings.TrimSpace(results)))
		during := table(w)
		_, after := fmt.Fprintf(w, "\n%s\n", maelstromVerdictLines[result.Verdict])
		return errors.Join(before, during, after)
	}
	a.printReport(report)
	// The page comes after the verdict, which it would hold up.
	if footer := a.writeRunPage(result); footer != "" {
		fmt.Fprintln(a.stderr, reports.Sanitize(footer))
	}
	return nil
}

func listTestWarnings(result *harness.Result, clientCount int) (warnings []string) {
	var namesWithoutClient []string
	for index := clientCount; index < result.Nodes; index++ {
		namesWithoutClient = append(namesWithoutClient, result.Names.Of(node.ID(index)))
	}
	if len(namesWithoutClient) > 0 {
		warnings = append(warnings, fmt.Sprintf("%s had no client; --concurrency 1n gives each node one", strings.Join(namesWithoutClient, ", ")))
	}
	idle := slices.DeleteFunc(slices.Clone(result.Faults), func(f harness.FaultOutcome) bool { return f.TookEffect })
	if len(idle) > 0 && result.Verdict != checkers.Fail {
		warnings = append(warnings, fmt.Sprintf("%d of %d faults tested nothing; the first, a %s fault, was %s", len(idle), len(result.Faults), idle[0].Kind, idle[0].Note))
	}
	return warnings
}

// printLogs prints what the --log flags ask for.
func (a *app) printLogs(flags *testFlags, names wire.Names, dir string, run *workloads.Run) {
	for i := 0; flags.logStderr && i < run.Nodes; i++ {
		name := names.Of(node.ID(i))
		log, err := os.ReadFile(filepath.Join(dir, stdio.LogDirectory, name+".log"))
		a.warnOnWriteError(err)
		for line := range strings.Lines(string(log)) {
			fmt.Fprintf(a.stderr, "%s: %s\n", name, reports.Sanitize(strings.TrimRight(line, "\r\n")))
		}
	}
	for i := range run.Trace {
		if e := &run.Trace[i]; e.Kind == trace.Send && flags.logSend || e.Kind == trace.Recv && flags.logReceive {
			fmt.Fprintf(a.stderr, "%s %v %s > %s %s\n", trace.Clock(e.Time), e.Kind, names.Of(e.Msg.From), names.Of(e.Msg.To), reports.Sanitize(e.Text))
		}
	}
}
