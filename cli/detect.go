package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"example.com/squall/checkers"
	"example.com/squall/checkers/predicate"
	"example.com/squall/harness"
	"example.com/squall/reports"
)

// maxAutoRenderedEvents is the most events whose witness is drawn unasked, as that then takes longer than finding it.
const maxAutoRenderedEvents = 100_000

func (a *app) newDetectCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "detect TRACE PREDICATE", Short: "Ask whether something could have happened in a run, or must have", Args: requireArgumentCount(2, 2),
		Long: "Ask a question of every interleaving that fits a run's causality. " + traceHelp + "\n\n" +
			"Questions: possibly, definitely, always and never of a condition; E and A of a formula; fifo, causal, synchronous.\n" +
			"Conditions: NODE.VARIABLE, all, any, count, sum, empty(FROM, TO), transit(FROM, TO), and the operators of Go.\n" +
			"The exit code is 0 for either answer, 1 if it is not the one expected, and 2 if the budget ran out\n" +
			"or the input could not have shown another answer than the one expected.",
		Example: "  chaos detect out/20270102-150405-mutex-lamport 'possibly(count(critical) >= 2)' --expect false\n" +
			"  chaos detect trace.jsonl 'possibly(p0.x > 0 && p1.x == 2 && empty(p0, p1))'\n" +
			`  chaos detect server.log 'possibly(all(event contains "timeout"))'`,
	}
	var expect *bool
	var budget checkers.Budget
	flags := command.Flags()
	flags.SortFlags = false
	flags.Func("expect", "exit with 1 unless this is the `answer`: true or false", func(text string) error {
		answer, err := strconv.ParseBool(text)
		expect = &answer
		if err != nil {
			return fmt.Errorf("%q is neither true nor false", text)
		}
		return nil
	})
	input := addTraceFlags(flags)
	addBudgetFlags(flags, &budget, "how long the search may take before the answer is unknown", "the `size` that it may grow to, beside the trace, such as 200MB (default 1GB)")
	command.RunE = func(command *cobra.Command, args []string) error {
		if budget.Time <= 0 {
			return errors.New("--timeout: must be more than 0")
		}
		if err := predicate.Check(args[1]); err != nil {
			return err
		}
		if err := a.superviseInputMemory(command, args[:1]); err != nil {
			return err
		}
		found, err := a.detectPredicate(command.Context(), input, args[0], args[1], budget)
		if err != nil {
			return err
		}
		a.printReport(reports.Report{reports.FormatTable: found.WriteText, reports.FormatJSON: found.WriteJSON})
		switch answer := found.Answer; {
		case answer.UnknownReason != "":
			a.verdict = checkers.Unknown
		case expect == nil:
		case *expect != answer.Holds:
			a.verdict = checkers.Fail
		case answer.VacuousReason != "":
			a.printWarnings("the answer is as expected, but the verdict is unknown: " + answer.VacuousReason)
			a.verdict = checkers.Unknown
		}
		return nil
	}
	return command
}

func (a *app) detectPredicate(ctx context.Context, input *traceInput, path, question string, budget checkers.Budget) (*reports.Detection, error) {
	start := time.Now()
	c, run, err := a.readTrace(input, path)
	if err != nil {
		return nil, err
	}
	found := &reports.Detection{Input: path, Predicate: question, Computation: c, ReadTime: time.Since(start)}
	if found.Answer, err = predicate.Detect(ctx, c, question, budget); err != nil {
		return nil, err
	}
	found.DetectTime = time.Since(start) - found.ReadTime
	if found.Answer.Cut != nil && (a.outputDirectory != "" || !a.json && c.Len() <= maxAutoRenderedEvents) {
		a.warnOnWriteError(recoverPanics(func(io.Writer) error { return a.writeWitnessPage(found, run) })(nil))
	}
	return found, nil
}

func (a *app) writeWitnessPage(found *reports.Detection, run *harness.Recording) error {
	drawing, err := reports.NewWitnessVisualization(found, run)
	if err != nil {
		return err
	}
	dir, err := harness.CreateOutputDirectory(a.outputDirectory, "detect")
	if err != nil {
		return err
	}
	page := filepath.Join(dir, "witness.html")
	if err := reports.SaveFile(page, drawing.WriteWitnessPage); err != nil {
		return err
	}
	found.DiagramPath = page
	_, err = reports.ExportCharts(dir, []reports.Chart{drawing.RenderWitnessChart()})
	return err
}
