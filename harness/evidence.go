package harness

import (
	"fmt"
	"slices"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/cluster"
	"example.com/squall/history"
	"example.com/squall/nemesis"
	"example.com/squall/workloads"
)

const (
	// minSentFraction is the fraction of a server's operations that its clients must send before the run heals.
	// Timeouts under the default faults can hold a correct server to a fifth.
	minSentFraction = 0.1
	// maxIneffectiveFraction is the fraction of the scripted faults that may have no effect.
	maxIneffectiveFraction = 0.1
)

// checkEvidence checks that the run tested something. It never fails, but without it nothing passes.
// Taken is how many steps of the scenario's schedule applied.
func (r *run) checkEvidence(record *cluster.Record, taken int) checkers.Result {
	const name = "evidence"
	faults := r.listFaultOutcomes(record)
	if r.algorithm.AllowsIneffectiveFaults {
		faults = nil
	}
	ineffectiveFaults := r.explainIneffectiveFaults(faults)
	sentCount, dueCount := r.countServerOperations(record)
	switch {
	case len(r.algorithm.listChecks()) == 0:
		return checkers.Undecided(name, "the algorithm has no checks")
	case 4*taken < len(r.Schedule): // a repair rightly changes all that follows it, so much may not apply
		return checkers.Undecided(name, "only %d of the schedule's %d steps still apply; hunt and save it again", taken, len(r.Schedule))
	case ineffectiveFaults != "":
		return checkers.Undecided(name, "%s", ineffectiveFaults)
	case r.spec.Clients == 0:
	case !slices.ContainsFunc(record.History, func(e history.Event) bool { return e.Type == history.OK }):
		return checkers.Undecided(name, "no operation succeeded")
	case float64(sentCount) < minSentFraction*float64(dueCount):
		return checkers.Undecided(name, "the clients sent only %d of %d operations, as each waits for a reply before its next; "+
			"raise clients, or lower rate or program.timeout", sentCount, dueCount)
	case r.Program != nil && hasSuccessAroundOutage(record, r.Nodes):
	case len(faults) > 0 && len(r.Operations) > 0 && !slices.ContainsFunc(r.Operations, r.isDueAfterHealing):
		return checkers.Undecided(name, "no operation tests progress after the faults; add one that is due at %v, when the run heals", r.Duration)
	case len(faults) > 0 && len(r.Operations) == 0 && !hasSuccessUnderFault(record, r.algorithm.WaitsOutFaults || r.algorithm.Workload.Clients.Blocking):
		return checkers.Undecided(name, "no operation succeeded while a fault was in force")
	}
	return checkers.Passed(name)
}

// explainIneffectiveFaults returns why too few of the faults had an effect for the run to pass, or "".
func (r *run) explainIneffectiveFaults(faults []FaultOutcome) string {
	var scriptedCount int
	var ineffectiveScripted []int // indices into faults
	effectiveKinds := map[nemesis.Kind]bool{}
	for index, fault := range faults {
		if fault.TookEffect {
			effectiveKinds[fault.Kind] = true
		}
		if !fault.isGenerated {
			scriptedCount++
		}
		if !fault.isGenerated && !fault.TookEffect {
			ineffectiveScripted = append(ineffectiveScripted, index)
		}
	}
	tooManyIneffective := float64(len(ineffectiveScripted)) > maxIneffectiveFraction*float64(scriptedCount)
	for _, index := range ineffectiveScripted {
		if tooManyIneffective || !effectiveKinds[faults[index].Kind] {
			return fmt.Sprintf("fault %d of the plan (%s) did not fire: %s", index+1, r.Plan[index].Name(), faults[index].Note)
		}
	}
	if len(faults) > 0 && len(effectiveKinds) == 0 {
		return fmt.Sprintf("none of the %d faults took effect", len(faults))
	}
	if r.Program == nil {
		return ""
	}
	// A server's traffic can bypass the nemesis, and its crashes and pauses would then hide that no link was tested.
	for _, kinds := range [][]nemesis.Kind{{nemesis.Partition}, {nemesis.Partition, nemesis.Loss, nemesis.Latency}} {
		started := slices.DeleteFunc(slices.Clone(faults), func(f FaultOutcome) bool { return f.Start == nil || !slices.Contains(kinds, f.Kind) })
		if len(started) > 0 && !slices.ContainsFunc(started, func(f FaultOutcome) bool { return f.TookEffect }) {
			return fmt.Sprintf("no %s fault affected any traffic; nodes must reach their peers at .Address, not at .Listen", started[0].Kind)
		}
	}
	return ""
}

// countServerOperations returns how many operations a server's clients sent before the run healed, and how many were due by then.
// It returns zeros for other kinds of node, whose load is bounded by their clients on purpose when a benchmark saturates them.
func (r *run) countServerOperations(record *cluster.Record) (sentCount, dueCount int) {
	if r.Program == nil || r.spec.Clients == 0 {
		return 0, 0
	}
	end := min(r.Duration, record.Elapsed)
	for _, operation := range r.operations() {
		if operation.At < end {
			dueCount++
		}
	}
	for _, event := range record.History {
		if event.Type == history.Invoke && event.Time < end {
			sentCount++
		}
	}
	return sentCount, dueCount
}

func (s *Scenario) isDueAfterHealing(op workloads.Operation) bool { return op.At >= s.Duration }

// hasSuccessUnderFault reports whether an operation succeeded from start to end
// under faults or, if operations are blocking, whether one overlapped a fault and then succeeded.
// A blocking operation that times out in a long fault is still pending in the cluster, so any later success counts for it.
func hasSuccessUnderFault(record *cluster.Record, blocking bool) bool {
	type span struct{ start, end time.Duration }
	var spans []span
	for _, s := range record.InjectedFaults {
		switch last := len(spans) - 1; {
		case !slices.Contains(record.EffectiveFaults, s.Index):
		case last >= 0 && s.Start <= spans[last].end:
			spans[last].end = max(spans[last].end, s.End)
		default:
			spans = append(spans, span{s.Start, s.End})
		}
	}
	called := map[int]time.Duration{}
	timedOutUnderFault := false
	for _, e := range record.History {
		if e.Type == history.Invoke {
			called[e.Process] = e.Time
			continue
		}
		callTime := called[e.Process]
		isWithinFault := slices.ContainsFunc(spans, func(s span) bool { return s.start <= callTime && e.Time < s.end })
		waitedOnFault := blocking && slices.ContainsFunc(spans, func(s span) bool { return callTime < s.end && s.start <= e.Time })
		if e.Type == history.OK && (isWithinFault || waitedOnFault || timedOutUnderFault) {
			return true
		}
		timedOutUnderFault = timedOutUnderFault || e.Type == history.Info && waitedOnFault
	}
	return false
}
