package harness

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/cluster"
	"example.com/squall/harness/explore"
	"example.com/squall/harness/stepper"
	"example.com/squall/internal/child"
	"example.com/squall/nemesis"
	"example.com/squall/workloads"
)

// An exploration runs in a process of its own, for the same reasons as a simulation.
const explorerRole = "explorer"

// A searchRequest is an explorer's job.
type searchRequest struct {
	Scenario       Scenario             // complete, with no plan
	FinalOperation *workloads.Operation // added to a run that is left to go on by itself
	MaxFaults      stepper.FaultCounts
	Lockstep       bool
	Depth, Runs    int
	// TraceFromRun, if set, counts the run from which each step is reported before it is taken.
	TraceFromRun int
}

// A searchReport says how far a search has come.
type searchReport struct {
	ExplorationStats
	Gaps                  stepper.Gaps
	Exhausted             bool              // a round was finished, and the depth cut none of its schedules
	HasAbandonedOperation bool              // a client did, on some operation
	Checks                []checkers.Result // each passes if it has in some run
	InconclusiveCheck     checkers.Result   // a check that gave no verdict on a finished run, if it has a name

	Done                   bool
	Failure                checkers.Result
	Scenario               Scenario // of the failure, or of the step about to be taken
	ContinuesAfterSchedule bool     // the failure needs the run to go on after its schedule
	RequiresEncoding       bool     // it shows only when messages are encoded, and so cannot be shrunk
	Err                    string
}

const (
	// explorationHorizon is when an explored run heals: so late that no client sees it coming.
	explorationHorizon = time.Hour
	// Probes take one step for this many of the search proper, and so do runs that go on by themselves.
	searchStepsPerProbeStep = 8
	reportInterval          = 50 * time.Millisecond
	// Past the first few, the runs that are also checked for determinism are far apart, as each costs dozens.
	exploredDeterminismInterval = 4096
)

func (t *Testbed) serveAsExplorer() {
	if !child.HasRole(explorerRole) {
		return
	}
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(400)
	parent := child.Connect[searchRequest, searchReport](nil)
	watchdog := cluster.StartWatchdog()
	for s := range parent.Incoming {
		x := &explorer{Testbed: t, searchRequest: s, watchdog: watchdog, send: parent.Send}
		if err := x.runIterativeDeepening(); err != nil && !errors.Is(err, errSearchFinished) {
			x.report.Err = err.Error()
		}
		x.report.Done = true
		x.sendReport()
	}
}

// errSearchFinished ends a search that has found a failure or made all its runs.
var errSearchFinished = errors.New("the search is over")

type explorer struct {
	*Testbed
	searchRequest
	watchdog *cluster.Watchdog
	send     func(searchReport)

	run               *run
	checks            []workloads.Check
	inputs            []Option // whose values are enumerated
	configureErr      error    // by the algorithm, of some inputs
	cluster           *stepper.Cluster
	random            *rand.Rand
	probeSteps        int
	continuationSteps int
	report            searchReport
	lastReportTime    time.Time
}

func (x *explorer) prepareSearch() (err error) {
	s := x.Scenario
	s.Duration = max(s.Duration, explorationHorizon)
	if x.run, err = x.compile(s); err != nil {
		return err
	}
	x.checks, x.random = x.run.algorithm.listChecks(), nemesis.NewKeyedRand(s.Seed).Rand()
	spec := x.run.spec
	spec.Watchdog = x.watchdog
	spec.Detail.Messages = spec.Model.MaxDelay > 0 || slices.ContainsFunc(x.checks, func(c workloads.Check) bool { return c.ReadsMessages })
	rules := stepper.Rules{Channel: x.run.idealChannel, MaxFaults: x.MaxFaults, Checks: x.checks, Lockstep: x.Lockstep}
	x.inputs = x.run.listExploredOptions()
	if len(x.inputs) > 0 {
		rules.Inputs = x.chooseInputs
	}
	x.cluster = stepper.New(spec, rules)
	if x.TraceFromRun > 0 {
		x.cluster.BeforeStep = func(step cluster.Step) {
			if x.report.Runs+1 >= x.TraceFromRun {
				x.reportPendingRun(x.buildScenario(step), false)
			}
		}
	}
	return nil
}

// runIterativeDeepening searches in rounds, each half as deep again as the last. So what it has
// covered can be stated at any time, and no endless corner holds it up.
func (x *explorer) runIterativeDeepening() error {
	if err := x.prepareSearch(); err != nil {
		return err
	}
	if x.Lockstep {
		return x.searchToDepth(x.Depth) // its runs are many, but not because they are long
	}
	for depth := min(2, x.Depth); !x.report.Exhausted && x.report.Depth < x.Depth; depth = min(depth+depth/2, x.Depth) {
		if err := x.searchToDepth(depth); err != nil {
			return err
		}
	}
	return nil
}

// A roundStats counts the schedules of a round.
type roundStats struct {
	schedules, deepest, chain int
	cut                       bool
}

// searchToDepth searches the schedules under each choice of traitors, inputs and moves.
func (x *explorer) searchToDepth(depth int) error {
	var t roundStats
	for choices, more := new(explore.Choices), true; more; more = choices.Next() {
		if err := x.searchWithChoices(choices, depth, &t); err != nil {
			return err
		}
		if x.Lockstep {
			x.report.Schedules = t.schedules
		}
	}
	x.report.Schedules, x.report.Depth, x.report.LongestChain, x.report.Exhausted = t.schedules, t.deepest, t.chain, !t.cut
	return nil
}

func (x *explorer) searchWithChoices(choices *explore.Choices, depth int, t *roundStats) error {
	for search := explore.New(x.cluster, x.cluster.ActorCount()); search.HasNext(); {
		if err := x.runRandomProbe(); err != nil {
			return err
		}
		if x.isBudgetExhausted() {
			return errSearchFinished
		}
		x.cluster.Depth, x.cluster.Choices = depth, choices
		whole, err := search.Run()
		if err != nil {
			x.report.Runs++
			witness := checkers.NewWitness("divergent-runs")
			return x.recordFailure(checkers.Failed(determinismCheck, "%v\n%s", err, determinismRule).WithWitness(witness), false)
		}
		whole = whole && !choices.IsDuplicateRun()
		if whole {
			t.schedules, t.cut = t.schedules+1, t.cut || x.cluster.IsTruncated()
			t.deepest, t.chain = max(t.deepest, x.cluster.MaxStepCount()), max(t.chain, x.cluster.LongestChain())
		}
		if err := x.finishRun(whole); err != nil {
			return err
		}
	}
	return nil
}

// runRandomProbe runs a random schedule to the full depth, if probes have had less than their share.
func (x *explorer) runRandomProbe() error {
	before := x.report.Steps
	if x.probeSteps*searchStepsPerProbeStep >= before-x.probeSteps || x.isBudgetExhausted() {
		return nil
	}
	x.cluster.Depth, x.cluster.Choices = x.Depth, explore.NewRandomChoices(x.random)
	explore.RunRandomSchedule(x.cluster, x.random)
	x.report.Probes++
	err := x.finishRun(true)
	x.probeSteps += x.report.Steps - before
	return err
}

func (x *explorer) isBudgetExhausted() bool { return x.Runs > 0 && x.report.Runs >= x.Runs }

// finishRun counts the run that was just made, and judges it if it is whole.
func (x *explorer) finishRun(whole bool) error {
	if x.configureErr != nil {
		return x.configureErr
	}
	record := x.cluster.Record()
	x.report.Runs, x.report.Steps = x.report.Runs+1, x.report.Steps+record.StepCount
	if whole {
		if err := x.checkSchedule(record); err != nil {
			return err
		}
		if err := x.continueAfterSchedule(record); err != nil {
			return err
		}
	}
	if x.report.Runs <= initialDeterminismRuns || x.report.Runs%exploredDeterminismInterval == 0 {
		if err := x.checkDeterminism(); err != nil {
			return err
		}
	}
	if time.Since(x.lastReportTime) >= reportInterval {
		x.sendReport()
	}
	return nil
}

func (x *explorer) recordFailure(check checkers.Result, onward bool) error {
	x.report.Failure, x.report.Scenario, x.report.ContinuesAfterSchedule = check, x.buildScenario(), onward
	return errSearchFinished
}

// buildScenario returns the scenario in which the simulator does what the current run has done, and then the next steps.
func (x *explorer) buildScenario(next ...cluster.Step) Scenario {
	s := x.Scenario
	plan, steps := x.cluster.GetPlanAndSchedule()
	s.Set = x.run.Set
	s.setPlan(plan)
	s.Schedule = append(steps, next...)
	if len(s.Schedule) > 0 {
		s.Duration = max(s.Duration, s.Schedule[len(s.Schedule)-1].Time.Truncate(time.Second)+time.Second)
	}
	return s
}

// reportPendingRun tells the parent of a run that may be this process's last.
func (x *explorer) reportPendingRun(s Scenario, onward bool) {
	x.report.Scenario, x.report.ContinuesAfterSchedule = s, onward
	x.sendReport()
}

func (x *explorer) sendReport() {
	x.lastReportTime = time.Now()
	if x.cluster != nil {
		x.report.Gaps = x.cluster.Gaps
	}
	x.send(x.report)
}
