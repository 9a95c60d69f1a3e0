package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"example.com/squall/harness"
	"example.com/squall/placement/processors"
	"example.com/squall/reports"
)

// configureModelCommand completes the command of a model with what all of them have.
func (a *app) configureModelCommand(command *cobra.Command, requests int, study func(processors.Simulation) (*reports.Analysis, error)) *cobra.Command {
	var run processors.Simulation
	flags := command.Flags()
	flags.IntVar(&run.Jobs, "requests", requests, "how many a simulation measures")
	flags.Uint64Var(&run.Seed, "seed", 1, "what the simulation's random choices are drawn from")
	flags.SortFlags, command.Args = false, requireArgumentCount(0, 0)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if err := harness.CheckOutputDirectory(a.outputDirectory); err != nil {
			return err
		}
		s, err := runInterruptibly(command.Context(), func() (*reports.Analysis, error) { return study(run) })
		if wrong, ok := errors.AsType[*processors.SettingError](err); ok {
			return fmt.Errorf("--%w", wrong)
		} else if err != nil {
			return a.handleInterruptError(err)
		}
		return a.outputAnalysis(command.Name(), s, nil)
	}
	return a.addReportFlag(command, reports.AnalysisFormats...)
}

func (a *app) newPoolCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "pool", Short: "Compare separate queues, one fast server and a shared queue",
		Example: "  bench pool --processors 10 --rate 40 --service-rate 50",
	}
	var p processors.Pool
	flags := command.Flags()
	flags.IntVar(&p.Processors, "processors", 10, "how many there are")
	flags.Float64Var(&p.Rate, "rate", 40, "the `jobs` that arrive in a second, for each processor")
	flags.Float64Var(&p.ServiceRate, "service-rate", 50, "the `jobs` that one processor can serve in a second")
	return a.configureModelCommand(command, 1_000_000, func(run processors.Simulation) (*reports.Analysis, error) {
		answers, err := p.Compare(run)
		if err != nil {
			return nil, err
		}
		return reports.NewPoolAnalysis(p, answers), nil
	})
}

func (a *app) newThreadsCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "threads", Short: "Compare dispatcher, team, pipeline and pop-up threads, scheduled by the kernel or in user space",
		Example: "  bench threads --rate 1500 --processors 4 --threads 16 --compute 1ms --wait 5ms",
	}
	var s processors.Server
	flags := command.Flags()
	flags.Float64Var(&s.Rate, "rate", 600, "the `requests` that arrive in a second")
	flags.IntVar(&s.Processors, "processors", 2, "how many there are")
	flags.IntVar(&s.Threads, "threads", 8, "how many workers there are; pop-up threads have no limit")
	flags.IntVar(&s.Stages, "stages", 4, "how many the pipeline has")
	flags.BoolVar(&s.BlockingCalls, "blocking-calls", false, "a user-level thread that waits stops its whole process")
	compute := flags.Duration("compute", time.Millisecond, "the mean processor time of a request")
	wait := flags.Duration("wait", 4*time.Millisecond, "the mean time that a request blocks, as for a disk")
	dispatch := flags.Duration("dispatch", 50*time.Microsecond, "the dispatcher's work for each request")
	kernelSwitch := flags.Duration("kernel-switch", 20*time.Microsecond, "the time to switch to a kernel thread")
	kernelCreate := flags.Duration("kernel-create", 100*time.Microsecond, "the time to make and start one")
	userSwitch := flags.Duration("user-switch", time.Microsecond, "the time to switch to a user-level thread")
	userCreate := flags.Duration("user-create", 5*time.Microsecond, "the time to make and start one")
	return a.configureModelCommand(command, 200_000, func(run processors.Simulation) (*reports.Analysis, error) {
		s.Compute, s.Wait, s.Dispatch = compute.Seconds(), wait.Seconds(), dispatch.Seconds()
		s.Kernel = processors.Overheads{Switch: kernelSwitch.Seconds(), Create: kernelCreate.Seconds()}
		s.User = processors.Overheads{Switch: userSwitch.Seconds(), Create: userCreate.Seconds()}
		answers, err := s.Compare(run)
		if err != nil {
			return nil, err
		}
		return reports.NewThreadsAnalysis(s, answers), nil
	})
}

func (a *app) newCoschedCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "cosched", Short: "Compare remote calls under independent slices, co-scheduling and pre-emption",
		Example: "  bench cosched --slice 10ms --processes 4 --stray 0.1",
	}
	var c processors.Calls
	flags := command.Flags()
	flags.DurationVar(&c.Slice, "slice", 100*time.Millisecond, "how long a process runs in its turn")
	flags.IntVar(&c.Processes, "processes", 2, "how many take turns on each processor")
	flags.Float64Var(&c.Lag, "lag", 1, "how many `slices` after the caller's the callee's begins, unless they are co-scheduled")
	flags.Float64Var(&c.OutOfGroupFraction, "stray", 0, "the `share` of calls that go outside the co-scheduled group")
	flags.DurationVar(&c.Compute, "compute", 5*time.Millisecond, "the caller's mean work between calls")
	flags.DurationVar(&c.Message, "message", time.Millisecond, "how long a call or a reply is on its way")
	flags.DurationVar(&c.Service, "service", time.Millisecond, "the callee's work for a call")
	flags.DurationVar(&c.Switch, "switch", 100*time.Microsecond, "the time to suspend a process for a call, and again to resume it")
	return a.configureModelCommand(command, 200_000, func(run processors.Simulation) (*reports.Analysis, error) {
		answers, err := c.Compare(run)
		if err != nil {
			return nil, err
		}
		return reports.NewCoschedAnalysis(c, answers), nil
	})
}
