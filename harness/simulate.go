package harness

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/squall/checkers"
	"example.com/squall/cluster"
	"example.com/squall/cluster/sim"
	"example.com/squall/node"
	"example.com/squall/workloads"
)

// A simulationRequest asks a worker for one simulated run.
type simulationRequest struct {
	Scenario Scenario
	Detail   cluster.Detail
	// StopAtScheduleEnd ends the run at the end of the scenario's schedule.
	StopAtScheduleEnd bool
	// RunChecks asks for the checks, Keep for the record, and Features for the states reached.
	RunChecks, ReturnRecord, ReturnFeatures bool
	// ReturnRecordOnFailure asks for the record, without its trace, if a check fails.
	ReturnRecordOnFailure bool
	// Measure asks for a benchmark's figures. Detail must have Sizes.
	Measure bool
	// CheckDeterminism also runs the scenario with messages as values and as bytes, and compares.
	CheckDeterminism bool

	// ShortHangTimeout has the watchdog take a step for hung far sooner than would be fair.
	ShortHangTimeout bool

	// When a run kills its worker, it is tried again with Tally, which tells the
	// parent of each step. A third try then stops before the step that is Fatal.
	CountSteps bool
	// AttributeMemory, with Tally, finds out whose memory exhausted the worker.
	AttributeMemory       bool
	reportStep, reportEnd func() // set in the worker, for Tally
	FatalStep             *fatalStep
}

type fatalStep struct {
	Step int // counted from 1
	Kind cluster.FailureKind
	Text string
	// Node is the node to name, if HasNode. Otherwise that is the node of the step.
	Node    node.ID
	HasNode bool
}

func (f *fatalStep) isOutOfMemory() bool { return strings.HasPrefix(f.Text, cluster.OutOfMemoryText) }

// newFinding returns the finding that replaces the fatal step.
func (f *fatalStep) newFinding(step cluster.Step) *cluster.NodeFailure {
	finding := &cluster.NodeFailure{Node: step.Node, Time: step.Time, Kind: f.Kind, Text: f.Text}
	if f.HasNode {
		finding.Node = f.Node
	} else if f.Text == stepOutOfMemoryText && step.Node.IsClient() {
		finding.Kind = cluster.LimitExceeded // clients belong to the harness
	}
	return finding
}

// A simulationResult is a worker's answer to a simulationRequest.
type simulationResult struct {
	Record           *cluster.Record
	AppliedStepCount int // steps of the schedule that applied
	Checks           []checkers.Result
	OutsideModel     string
	Features         []uint64
	Measurement      *Measurement
	Ending           cluster.ExitReason
	Work             int
	Err              string
	// Fatal is the step before which the run was, or must be, stopped.
	Fatal *fatalStep
}

// hasFailedCheck reports whether the named check failed.
func (o *simulationResult) hasFailedCheck(name string) bool {
	return slices.ContainsFunc(o.Checks, func(c checkers.Result) bool { return c.Name == name && c.Verdict == checkers.Fail })
}

func (o *simulationResult) hasAnyFailure() bool {
	return checkers.Worst(o.Checks).Verdict == checkers.Fail
}

// executeSimulation carries out a simulationRequest in this process.
func (t *Testbed) executeSimulation(ctx context.Context, tr *simulationRequest, watchdog *cluster.Watchdog) (o simulationResult, err error) {
	tr.Scenario.On = Sim
	r, err := t.compile(tr.Scenario)
	if err != nil {
		return o, err
	}
	r.spec.Watchdog = watchdog
	for id := node.ID(0); r.spec.Prepare != nil && int(id) < r.Nodes; id++ {
		if err := r.spec.Prepare(cluster.NodeConfig{Node: id}); err != nil {
			return o, fmt.Errorf("the process of %v: %w", r.algorithm.Names.Of(id), err)
		}
	}
	detail := tr.Detail
	if tr.CheckDeterminism {
		detail = cluster.Detail{Full: true, Encode: true}
	}
	detail.Messages = detail.Messages || r.spec.Model.MaxDelay > 0 ||
		slices.ContainsFunc(r.algorithm.listChecks(), func(c workloads.Check) bool { return c.ReadsMessages })
	if r.spec.PrepareClients != nil {
		r.spec.PrepareClients() // outside any step, where the watchdog would take a long load for a hang
	}
	if tr.AttributeMemory {
		o.Fatal, err = r.attributeMemory(ctx, detail, tr)
		if o.Fatal != nil || err != nil {
			return o, err
		}
	}
	record, taken := r.simulate(ctx, detail, tr.StopAtScheduleEnd, tr.newStepHook())
	if tr.CountSteps {
		tr.reportEnd()
	}
	o = simulationResult{AppliedStepCount: taken, OutsideModel: r.explainOutsideModel(record), Ending: record.ExitReason, Work: record.StepCount, Fatal: tr.FatalStep}
	if tr.RunChecks {
		if o.Checks, err = r.runChecks(ctx, record); err != nil {
			return o, err
		}
		o.Checks = append(o.Checks, r.checkEvidence(record, taken))
	}
	if tr.CheckDeterminism && tr.FatalStep == nil && !tr.CountSteps {
		if again, _ := r.simulate(ctx, cluster.Detail{Full: true}, tr.StopAtScheduleEnd, nil); ctx.Err() == nil {
			// It comes first, as the other verdicts mean little without it.
			o.Checks = append([]checkers.Result{checkSameSteps(record.Steps, again.Steps)}, o.Checks...)
		}
	}
	if tr.Measure {
		o.Measurement = r.measureRecord(record)
		if o.Measurement.CustomMetrics, err = r.computeCustomMetrics(record); err != nil {
			return o, err
		}
	}
	if tr.ReturnFeatures {
		o.Features = extractFeatures(record, r.Nodes)
	}
	if tr.ReturnRecord {
		o.Record = record
	} else if tr.ReturnRecordOnFailure && o.hasAnyFailure() {
		o.Record, record.Trace = record, nil
	}
	return o, nil
}

// A stepHook is asked before each step. If it returns a finding, the run ends with that in the step's place.
type stepHook func(cluster.Step) *cluster.NodeFailure

func (tr *simulationRequest) newStepHook() stepHook {
	switch {
	case tr.CountSteps && !tr.AttributeMemory:
		return func(cluster.Step) *cluster.NodeFailure {
			tr.reportStep()
			return nil
		}
	case tr.FatalStep != nil:
		steps := 0
		return func(step cluster.Step) *cluster.NodeFailure {
			steps++
			if steps < tr.FatalStep.Step {
				return nil
			}
			return tr.FatalStep.newFinding(step)
		}
	default:
		return nil
	}
}

// simulate follows the scenario's schedule, if it has one, and unless cut lets the run finish.
func (r *run) simulate(ctx context.Context, detail cluster.Detail, cut bool, g stepHook) (record *cluster.Record, taken int) {
	spec := r.spec
	spec.Detail = detail
	c := sim.New(&spec)
	var fatalStep cluster.Step
	var finding *cluster.NodeFailure
	if g != nil {
		c.AllowStep = func(step cluster.Step) bool {
			fatalStep, finding = step, g(step)
			return finding == nil
		}
	}
	record, taken = r.drive(ctx, c, cut)
	if finding != nil {
		record.Steps, record.NodeFailures = append(record.Steps, fatalStep), append(record.NodeFailures, *finding)
		record.ExitReason, record.Elapsed = cluster.Aborted, fatalStep.Time
	}
	workloads.ReconcileCalls(record.History)
	return record, taken
}

// drive has c follow the scenario's schedule and, unless cut, finish the run.
func (r *run) drive(ctx context.Context, c *sim.Cluster, cut bool) (record *cluster.Record, taken int) {
	taken = c.FollowSchedule(r.Schedule)
	if cut {
		return c.Stop(), taken
	}
	return c.Finish(ctx), taken
}

const (
	determinismCheck = "deterministic"
	determinismRule  = "A node must not depend on the order of a map, a global, the wall clock or " +
		"randomness other than Env.Rand, nor change a message once it is sent."
)

// checkSameSteps checks that two runs of one seed or schedule did the same.
func checkSameSteps(first, second []cluster.Step) checkers.Result {
	difference := describeFirstDifference(first, second)
	if difference == "" {
		return checkers.Passed(determinismCheck)
	}
	witness := checkers.NewWitness("divergent-runs")
	for i := range min(len(first), len(second)) {
		if first[i] != second[i] {
			witness = witness.WithNodes(first[i].Node, second[i].Node).WithTimes(first[i].Time)
			break
		}
	}
	return checkers.Failed(determinismCheck, "%s\n%s", difference, determinismRule).WithWitness(witness)
}

// describeFirstDifference words the first step in which two runs differ, or returns "".
func describeFirstDifference(first, second []cluster.Step) string {
	for i := range min(len(first), len(second)) {
		a, b := first[i], second[i]
		switch {
		case a == b:
		case a.String() == b.String():
			return fmt.Sprintf("two runs first differ at event %d (%v): %v was given or did something else", i+1, a, a.Node)
		default:
			return fmt.Sprintf("two runs first differ at event %d: it was (%v), then (%v)", i+1, a, b)
		}
	}
	if len(first) != len(second) {
		return fmt.Sprintf("two runs first differ at event %d, which only one of them has", min(len(first), len(second))+1)
	}
	return ""
}
