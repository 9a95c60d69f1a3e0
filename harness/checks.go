package harness

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/checkers/progress"
	"example.com/squall/cluster"
	"example.com/squall/nemesis"
	"example.com/squall/trace"
	"example.com/squall/workloads"
)

// runChecks applies every check but that of evidence. The algorithm's own come first, in order.
func (r *run) runChecks(ctx context.Context, record *cluster.Record) (results []checkers.Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a check of %s panicked: %v", r.Impl, cause)
		}
	}()
	evidence := r.buildCheckInput(record)
	for _, check := range r.algorithm.listChecks() {
		results = append(results, check.Judge(ctx, evidence))
	}
	switch record.ExitReason {
	case cluster.Finished, cluster.TimedOut:
		results = append(results, progress.Check(record.History, record.UnfinishedNodes, r.spec.ConvergenceTimeout))
	case cluster.Interrupted:
		results = append(results, checkers.Undecided(progress.Name, "the run was interrupted at %v", record.Elapsed.Round(time.Millisecond)))
	case cluster.Truncated:
		results = append(results, checkers.Undecided(progress.Name, "the run stops at the end of its schedule"))
	case cluster.Aborted:
	}
	if r.inLockStep {
		results = downgradeFailures(results, checkLockStep(record.Trace, r.Nodes))
	} else if bound := r.spec.Model.MaxDelay; bound > 0 && r.explainOutsideModel(record) == "" {
		results = downgradeFailures(results, checkTimeBound(record, bound))
	}
	if record.KernelDrops > 0 && r.spec.Prepare != nil && len(r.algorithm.Layers) == 0 && !slices.ContainsFunc(record.InjectedFaults, losesMessages) {
		results = downgradeFailures(results, checkers.Undecided("lossless", "the machine lost %d datagrams, and the nodes were promised that none is lost", record.KernelDrops))
	}
	var exceededLimit string
	for _, f := range record.NodeFailures {
		explanation := fmt.Sprintf("at %s, %v %s", trace.Clock(f.Time), r.algorithm.Names.Of(f.Node), f.Text)
		if f.Kind == cluster.LimitExceeded {
			exceededLimit = cmp.Or(exceededLimit, explanation)
		} else {
			// The node's own message distinguishes one panic or exit from another.
			witness := checkers.NewWitness(checkers.InferWitness(f.Text).Kind, f.Node).WithTimes(f.Time)
			results = append(results, checkers.Failed(string(f.Kind), "%s", explanation).WithWitness(witness))
		}
	}
	if lack := r.findExhaustedResource(record); lack != "" {
		exceededLimit = cmp.Or(exceededLimit, "the machine failed the nodes: "+lack)
	}
	if exceededLimit != "" {
		results = downgradeFailures(results, checkers.Undecided(string(cluster.LimitExceeded), "%s", exceededLimit))
	}
	return results, nil
}

// runsPrograms reports whether the nodes are programs, which have real files and descriptors.
func (r *run) runsPrograms() bool { return r.spec.Prepare != nil || r.Program != nil }

// resourceExhaustionPattern matches the system's messages for exhausted resources, which programs in any language pass on, and
// the exit status of a process that received SIGKILL from outside, as from the kernel when memory runs out.
var resourceExhaustionPattern = regexp.MustCompile(`(?i)no space left on device|disk quota exceeded|too many open files|` +
	`cannot allocate memory|out of memory|signal: killed`)

// findExhaustedResource returns what the machine ran out of, if a program said so as it ended, or its run could not be stored.
func (r *run) findExhaustedResource(record *cluster.Record) string {
	if !r.runsPrograms() {
		return ""
	}
	said := slices.Clone(record.Warnings)
	for _, f := range record.NodeFailures {
		said = append(said, f.Text)
	}
	return strings.ToLower(resourceExhaustionPattern.FindString(strings.Join(said, "\n")))
}

func losesMessages(s nemesis.InjectedFault) bool {
	return s.Kind == nemesis.Loss || s.Kind == nemesis.Partition || s.Kind == nemesis.Byzantine || s.CrashesNodes()
}

func (r *run) buildCheckInput(record *cluster.Record) *workloads.Run {
	run := newCheckInput(record, r.Nodes)
	run.Healed, run.Ended = r.Duration, record.Elapsed
	return run
}

func newCheckInput(record *cluster.Record, nodes int) *workloads.Run {
	faulty := nemesis.FindFaultyNodes(record.InjectedFaults, nemesis.Forever)
	return &workloads.Run{Nodes: nodes, History: record.History, Trace: record.Trace, Faulty: faulty, Stalls: record.Stalls, Finished: record.ExitReason == cluster.Finished}
}

// explainOutsideModel says how the run went beyond what the algorithm claims to survive, or returns "".
func (r *run) explainOutsideModel(record *cluster.Record) string {
	model := &r.algorithm.Tolerates
	if bound := model.MaxDelay; bound > 0 {
		// The faults on a link add up, and so does a distribution's tail.
		worst := r.computeMaxDelay()
		for _, s := range record.InjectedFaults {
			if s.Kind == nemesis.Latency && !s.Generated {
				worst += nemesis.Delay{Shape: s.Mode, Mean: s.Delay}.UpperBound()
			}
		}
		if worst > bound {
			return fmt.Sprintf("it assumes delays of at most %v", bound)
		}
	}
	return r.findModelViolation(record.InjectedFaults)
}

// downgradeFailures turns failures into unknowns if the run broke what the algorithm assumes, such as a time bound.
func downgradeFailures(results []checkers.Result, timely checkers.Result) []checkers.Result {
	for i, result := range results {
		if result.Verdict == checkers.Fail && timely.Verdict != checkers.Pass {
			results[i] = checkers.Undecided(result.Name, "%s; but %s", result.Explanation, timely.Explanation)
		}
	}
	return append(results, timely)
}
