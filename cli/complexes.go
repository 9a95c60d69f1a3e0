package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/internal/suggest"
	"example.com/squall/placement/complexes"
	"example.com/squall/reports"
	"example.com/squall/topology"
)

func (a *app) newComplexesCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "complexes GRAPH.dot --want MIN..MAX", Short: "Find disjoint groups of vertices that can each reach Byzantine agreement", Args: requireArgumentCount(1, 1),
		Long: "Find disjoint groups of vertices that can each reach Byzantine agreement, or say what is lacking.\n" +
			"The tolerances are the greatest possible, the first complex's before the second's. That there are\n" +
			"no such groups is an answer, and exits with 0; a search that runs out of its budget exits with 2.",
		Example: "  bench complexes net.dot --want 1..2\n  bench complexes net.dot --want 1..2 --want 1 --between 0..1",
	}
	var problem complexes.Problem
	options, flags := complexes.Options{Method: complexes.Search}, command.Flags()
	flags.Func("want", "the `range` of one complex's tolerance, such as 1..2; give one for each complex", func(list string) error {
		for text := range strings.SplitSeq(list, ",") {
			want, err := complexes.ParseRange(text)
			problem.Want = append(problem.Want, want)
			if err != nil {
				return err
			}
		}
		return nil
	})
	flags.Func("between", "find links between the complexes too, whose tolerance is in this `range`", func(text string) error {
		between, err := complexes.ParseRange(text)
		problem.Between = &between
		return err
	})
	flags.Func("method", "the `name` of the method: search (the default), or algebra for small graphs", func(name string) error {
		options.Method = complexes.Method(strings.ToLower(name))
		if options.Method != complexes.Search && options.Method != complexes.Algebra {
			return suggest.NewUnknownNameError("method", name, []string{string(complexes.Search), string(complexes.Algebra)})
		}
		return nil
	})
	budget := flags.Duration("budget", 10*time.Second, "how long to search before the answer is unknown")
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		switch {
		case len(problem.Want) == 0:
			return errors.New("--want: give the tolerance of each complex, as in --want 1..2")
		case len(problem.Want) == 1 && problem.Between != nil:
			return errors.New("--between: links need at least two complexes; give --want again")
		case *budget <= 0:
			return errors.New("--budget: must be more than 0")
		}
		if err := harness.CheckOutputDirectory(a.outputDirectory); err != nil {
			return err
		}
		if problem.Graph, problem.Names, err = topology.ReadFile(args[0]); err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(command.Context(), *budget)
		defer cancel()
		result, err := complexes.Solve(ctx, problem, options)
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		a.showComplexes(&reports.Complexes{File: args[0], Method: options.Method, Problem: problem, Result: result})
		return nil
	}
	return command
}

func (a *app) showComplexes(found *reports.Complexes) {
	if found.UndecidedReason != "" {
		a.verdict = checkers.Unknown
	}
	if found.Placement != nil {
		dir, err := harness.CreateOutputDirectory(a.outputDirectory, "complexes")
		a.warnOnWriteError(err)
		if path := filepath.Join(dir, "complexes.svg"); err == nil && a.saveFile(path, found.WriteSVG) {
			found.DiagramPath = path
		}
	}
	a.printReport(reports.Report{
		reports.FormatTable: func(w io.Writer) error { return found.WriteText(w, a.program) },
		reports.FormatJSON:  found.WriteJSON,
	})
}
