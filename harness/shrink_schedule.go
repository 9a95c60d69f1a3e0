package harness

import (
	"slices"
	"sort"

	"example.com/squall/cluster"
	"example.com/squall/nemesis"
	"example.com/squall/workloads"
)

// simplifySchedule pins the best run to its steps, and deletes those that the
// failure does not need. A deleted delivery is a message that has yet to arrive.
// Needed says that the run was shown to need its faults when it runs by itself.
func (k *shrinker) simplifySchedule(needed bool) {
	k.stopAtScheduleEnd, k.stepBudget = k.canStopAtFailure, stageStepBudget
	if pinned := k.best.withSchedule(k.record.InjectedFaults, k.record.Steps); !k.tryCandidate(pinned) {
		k.stopAtScheduleEnd = false
		return
	}
	k.truncateSchedule()
	// Once a schedule says what arrives, a partition or a pause changes nothing. But it is the reason, so it stays.
	explains := func(f *nemesis.Fault) bool {
		reason := f.Kind == nemesis.Partition || f.Kind == nemesis.Pause || f.Kind == nemesis.Custom || f.Mode == nemesis.Stall
		return needed && reason && len(k.best.Plan) <= targetFaultCount && f.Start <= k.record.Elapsed
	}
	for shrank := true; shrank && !k.isBudgetExhausted(); {
		shrank = k.deleteOperations(1)
		shrank = k.deleteFaults(1, explains) || shrank
		shrank = k.deleteSteps() || shrank
	}
}

func (k *shrinker) truncateSchedule() {
	full := k.best
	sort.Search(len(full.Schedule), func(n int) bool {
		s := full
		s.Schedule = full.Schedule[:n]
		return k.tryCandidate(s)
	})
}

func (k *shrinker) deleteSteps() bool {
	return deleteChunks(k, func() []cluster.Step { return k.best.Schedule }, func(steps []cluster.Step) bool {
		s := k.best
		s.Schedule = steps
		return k.tryCandidate(s)
	})
}

// makeRegression turns the best run into a scenario that also tests a repaired
// algorithm: its faults are fixed and must fire, and it asks for progress after healing.
func (k *shrinker) makeRegression(r *run) {
	cut := k.stopAtScheduleEnd
	k.stopAtScheduleEnd = false
	defer func() { k.stopAtScheduleEnd = cut }()
	s := k.best
	if len(s.Operations) > 0 && !slices.ContainsFunc(s.Operations, s.isDueAfterHealing) {
		last := r.operations()[len(r.operations())-1]
		last.At = s.Duration
		last.Client, last.Node = s.Operations[0].Client, s.Operations[0].Node
		s.Operations = append(slices.Clone(s.Operations), last)
	}
	s.Operations = appendReadIfMissing(s, r.algorithm.Workload.Clients)
	if !k.tryCandidate(s) && !k.tryCandidate(k.best) {
		return
	}
	s = k.best
	var plan nemesis.Plan
	for _, strike := range k.record.InjectedFaults {
		strike.Generated = false
		if slices.Contains(k.record.EffectiveFaults, strike.Index) {
			plan = append(plan, strike.Fault)
		}
	}
	s.setPlan(plan)
	k.tryCandidate(s)
}

// appendReadIfMissing returns the operations of s, with a read after healing if
// they are a service's and include none. A history without a read is unknown.
func appendReadIfMissing(s Scenario, clients *workloads.Clients) []workloads.Operation {
	isRead := func(op workloads.Operation) bool { return op.F == workloads.Read }
	if len(s.Operations) == 0 || clients.Service == nil || !slices.Contains(clients.Functions, workloads.Read) || slices.ContainsFunc(s.Operations, isRead) {
		return s.Operations
	}
	last := s.Operations[len(s.Operations)-1]
	read := workloads.Operation{Client: last.Client, Node: last.Node, At: max(last.At, s.Duration), F: workloads.Read, Key: last.Key}
	return append(slices.Clone(s.Operations), read)
}

// getRegressionScenario returns the scenario to keep. A failure that needs no fault and comes
// on seed after seed is kept without its schedule, which any repair would outdate.
func (k *shrinker) getRegressionScenario() *Scenario {
	const seeds = 8
	if len(k.best.Plan) > 0 {
		return &k.best
	}
	free, s := *k, k.best
	free.stopAtScheduleEnd, s.Schedule = false, nil
	for i := range uint64(seeds) {
		s.Seed = k.best.Seed + seeds - 1 - i
		if !free.tryCandidate(s) {
			return &k.best
		}
	}
	return &s
}
