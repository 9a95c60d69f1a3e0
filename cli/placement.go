package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/internal/suggest"
	"example.com/squall/placement/assign"
	"example.com/squall/placement/schedule"
	"example.com/squall/reports"
)

// outputAnalysis keeps a study in a folder, with the problem if there is one to write, and prints it.
func (a *app) outputAnalysis(label string, study *reports.Analysis, problem func(io.Writer) error) error {
	dir, err := harness.CreateOutputDirectory(a.outputDirectory, label)
	if err != nil {
		return err
	}
	report := study.BuildReport()
	a.writeReports(dir, report)
	a.exportCharts(dir, func() []reports.Chart { return study.Charts })
	if problem != nil {
		a.saveFile(filepath.Join(dir, "problem.json"), problem)
	}
	a.printWarnings(study.Warnings...)
	fmt.Fprintln(a.stderr, "The reports and the plots are in", reports.Sanitize(dir))
	a.printReport(report)
	return nil
}

func addAlgorithmFlag(flags *pflag.FlagSet, chosen *[]string, known []string) {
	flags.Func("algorithm", "only these `names`, of "+strings.Join(known, ", "), func(list string) error {
		for name := range strings.SplitSeq(strings.ToLower(list), ",") {
			name = strings.TrimSpace(name)
			if !slices.Contains(known, name) {
				return suggest.NewUnknownNameError("algorithm", name, known)
			}
			*chosen = append(*chosen, name)
		}
		return nil
	})
}

// rejectInapplicableFlags refuses flags that would have no effect.
func rejectInapplicableFlags(flags *pflag.FlagSet, given bool, needed string, names ...string) error {
	for _, name := range names {
		if flags.Changed(name) && !given {
			return fmt.Errorf("--%s: applies only to %s", name, needed)
		}
	}
	return nil
}

func (a *app) newAssignCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "assign [FILE.json]", Short: "Assign tasks to processors by five methods, and compare their costs", Args: requireArgumentCount(0, 1),
		Example: "  bench assign tasks.json\n  bench assign --generate 25 --processors 4\n  bench assign --run out/20270102-150405-kv-raft --processors 2",
	}
	var o assign.Options
	var recipe assign.GeneratorOptions
	flags := command.Flags()
	flags.SortFlags = false
	addAlgorithmFlag(flags, &o.Algorithms, assign.ListAlgorithms())
	flags.DurationVar(&o.Timeout, "timeout", 10*time.Second, "how long each method may take before it gives its best so far")
	flags.Float64Var(&o.Tolerance, "tolerance", 0.2, "the `share` by which merge-adjust and improved let a load differ from the mean")
	flags.Uint64Var(&o.Seed, "seed", 1, "what the methods' choices and a generated problem are drawn from")
	run := flags.String("run", "", "take the communication from the run stored in this `folder`, with a task for each node")
	flags.IntVar(&recipe.Tasks, "generate", 0, "draw a problem with so many `tasks`")
	flags.IntVar(&recipe.Processors, "processors", 4, "how many there are, if no file says so")
	flags.IntVar(&recipe.AverageDegree, "partners", 4, "how many tasks a generated task talks to, on average")
	flags.BoolVar(&recipe.Unconstrained, "unconstrained", false, "generate no limits, forbidden places or exclusions")
	command.RunE = func(command *cobra.Command, args []string) error {
		generate := flags.Changed("generate")
		switch {
		case generate == (len(args) > 0 || *run != ""):
			return errors.New("give a file, --run DIR or both, or else --generate TASKS")
		case o.Timeout <= 0:
			return errors.New("--timeout: must be more than 0")
		case !(o.Tolerance >= 0):
			return errors.New("--tolerance: must be a share of 0 or more, such as 0.2")
		}
		if err := cmp.Or(
			rejectInapplicableFlags(flags, generate, "--generate", "partners", "unconstrained"),
			rejectInapplicableFlags(flags, len(args) == 0, "a problem without a file; a file has a column of exec for each processor", "processors"),
			harness.CheckOutputDirectory(a.outputDirectory),
		); err != nil {
			return err
		}
		recipe.Seed = o.Seed
		p, err := a.loadAssignProblem(args, *run, recipe)
		if err != nil {
			return err
		}
		r, err := runInterruptibly(command.Context(), func() (*assign.Result, error) { return assign.Solve(command.Context(), p, o) })
		if err != nil {
			return a.handleInterruptError(err)
		} else if r.Best() == nil && r.Infeasible == "" {
			a.verdict = checkers.Unknown
		}
		if generate || *run != "" {
			return a.outputAnalysis("assign", reports.NewAssignmentAnalysis(r), p.Write)
		}
		return a.outputAnalysis("assign", reports.NewAssignmentAnalysis(r), nil)
	}
	return a.addReportFlag(command, reports.AnalysisFormats...)
}

// loadAssignProblem returns that of a file, of a run, of a file with a run's communication, or of the recipe.
func (a *app) loadAssignProblem(files []string, run string, recipe assign.GeneratorOptions) (p *assign.Problem, err error) {
	if len(files) > 0 {
		p, err = assign.ReadFile(files[0])
		if err != nil || run == "" {
			return p, err
		}
	} else if run == "" {
		return assign.Generate(recipe)
	}
	recording, err := harness.Open(run)
	if err != nil {
		return nil, err
	}
	observed, err := assign.FromTrace(recording.Record.Trace, recording.Result.Nodes, recipe.Processors)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", run, err)
	case p == nil:
		observed.Name = "a run of " + recording.Result.Impl
		return observed, nil
	case p.TaskCount() != observed.TaskCount():
		return nil, fmt.Errorf("%s has %d tasks, and the run has %d nodes; exec needs a row for each node", files[0], p.TaskCount(), observed.TaskCount())
	}
	p.Comm = append(p.Comm, observed.Comm...)
	return p, nil
}

func (a *app) newScheduleCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "schedule [FILE] --processors N", Short: "Schedule a task graph from STG, DOT or JSON, and draw Gantt charts", Args: requireArgumentCount(0, 1),
		Example: "  bench schedule build.dot --processors 4\n  bench schedule --generate 60 --processors 4 --max-delay 30",
	}
	var o schedule.Options
	flags := command.Flags()
	flags.SortFlags = false
	flags.IntVar(&o.Processors, "processors", 0, "how many there are")
	addAlgorithmFlag(flags, &o.Algorithms, schedule.ListAlgorithms())
	flags.Uint64Var(&o.Seed, "seed", 1, "what the search's choices and a generated graph are drawn from")
	tasks := flags.Int("generate", 0, "draw a graph with so many `tasks`, which take from 1 to 20")
	maxDelay := flags.Int("max-delay", 20, "the longest delay of a generated edge")
	command.RunE = func(command *cobra.Command, args []string) error {
		generate := flags.Changed("generate")
		if generate == (len(args) > 0) {
			return errors.New("give a file or --generate TASKS")
		} else if o.Processors < 1 || o.Processors > schedule.MaxProcessors {
			return fmt.Errorf("--processors: give a number from 1 to %d", schedule.MaxProcessors)
		}
		err := cmp.Or(rejectInapplicableFlags(flags, generate, "--generate", "max-delay"), harness.CheckOutputDirectory(a.outputDirectory))
		var g *schedule.Graph
		var write func(io.Writer) error
		if err == nil && generate {
			g, err = schedule.Generate(*tasks, *maxDelay, o.Seed)
			write = g.Write
		} else if err == nil {
			g, err = schedule.ReadFile(args[0])
		}
		if err != nil {
			return err
		}
		r, err := runInterruptibly(command.Context(), func() (*schedule.Result, error) { return schedule.Solve(command.Context(), g, o) })
		if err != nil {
			return a.handleInterruptError(err)
		}
		return a.outputAnalysis("schedule", reports.NewScheduleAnalysis(r), write)
	}
	return a.addReportFlag(command, reports.AnalysisFormats...)
}
