package harness

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/squall/harness/explore"
	"example.com/squall/harness/stepper"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/workloads"
)

// A searchSpace is the schedules that an exploration sets out to cover.
type searchSpace struct {
	*run
	search              searchRequest
	requestedFaultKinds []nemesis.Kind // the kinds of fault that are wanted
	warnings            []string
}

func (t *Testbed) newSearchSpace(s Scenario, options ExploreOptions) (*searchSpace, error) {
	if err := options.validateRanges(); err != nil {
		return nil, err
	}
	switch {
	case s.On != "" && s.On != Sim:
		return nil, s.newKeyError("on", errors.New("exploration runs in the simulator"))
	case s.Channels != "" && s.Channels != IdealChannels:
		return nil, s.newKeyError("channels", errors.New("exploration needs ideal channels, as a layer that resends has no end of schedules"))
	case options.Operations > 0 && len(s.Operations) > 0:
		return nil, s.newKeyError("operations", errors.New("the scenario lists its operations, so their number cannot be given too"))
	}
	a, err := t.findAlgorithm(&s)
	if err != nil {
		return nil, s.newKeyError("impl", err)
	}
	sp := &searchSpace{requestedFaultKinds: s.Faults}
	if len(s.Plan) > 0 || len(s.Schedule) > 0 || s.Network != nil || s.Disk != nil {
		sp.warnings = []string{"exploration chooses the faults and the order of steps itself, so a plan, a schedule, a network and a disk model are left aside"}
		sp.requestedFaultKinds = nil
	}
	s.On, s.Channels, s.Schedule, s.Network, s.Disk, s.Expect = Sim, IdealChannels, nil, nil, nil, nil
	s.Plan = nil
	if len(sp.requestedFaultKinds) == 0 {
		sp.requestedFaultKinds = a.Tolerates.Kinds
	}
	s.applyExplorationDefaults(a)
	if sp.run, err = t.compile(s); err != nil {
		return nil, err
	}
	if actors := sp.Nodes + sp.spec.Clients; actors > explore.MaxActors {
		return nil, s.newKeyError("nodes", fmt.Errorf("exploration takes at most %d nodes and clients, not %d; a handful is what it can finish", explore.MaxActors, actors))
	}
	if a.Workload.Clients == nil && options.Operations > 0 {
		return nil, &KeyError{Key: "operations", Err: fmt.Errorf("%s has no clients; its nodes act by themselves", a.Name)}
	}
	closing := sp.getFinalOperation()
	sp.Operations, sp.Rate = sp.pickOperations(cmp.Or(options.Operations, a.ExploredOperations)), 0
	sp.setPlan(nil)
	if sp.idealChannel == node.Unreliable {
		sp.Channels = ""
	}
	sp.search = searchRequest{Scenario: sp.Scenario, FinalOperation: closing, Runs: options.Runs, Depth: cmp.Or(options.Depth, DefaultDepth)}
	return sp, sp.resolveFaultLimits(&options)
}

// maxExploredOperations is far more than any exploration can finish.
const maxExploredOperations = 100

func (o *ExploreOptions) validateRanges() error {
	for _, limit := range []struct {
		key   string
		value *int
		most  int
	}{
		{"depth", &o.Depth, stepper.MaxDepth},
		{"operations", &o.Operations, maxExploredOperations},
		{"crashes", o.Crashes, maxFaults / 4},
		{"losses", o.Losses, maxFaults / 4},
		{"duplicates", o.Duplicates, maxFaults / 4},
		{"traitors", o.Traitors, explore.MaxActors},
		{"timeouts", &o.Timeouts, maxFaults},
	} {
		if limit.value != nil && (*limit.value < 0 || *limit.value > limit.most) {
			return &KeyError{Key: limit.key, Err: fmt.Errorf("must not be negative, nor over %d", limit.most)}
		}
	}
	if o.Runs < 0 || o.Budget < 0 {
		return errors.New("an exploration needs limits that are not negative")
	}
	return nil
}

// applyExplorationDefaults fills in sizes that an exploration can finish.
func (s *Scenario) applyExplorationDefaults(a *Algorithm) {
	if len(s.Operations) > 0 {
		return // they name their nodes and clients
	}
	nodes := 3
	if clients := a.Workload.Clients; clients != nil && clients.OnePerNode {
		nodes = 2
	} else if clients != nil {
		s.Clients, s.Keys = cmp.Or(s.Clients, 2), cmp.Or(s.Keys, 1)
	}
	if given, _ := a.inferNodeCount(s.Set); given == 0 && s.Topology.Size() == 0 && !s.Topology.IsFile() {
		s.Nodes = cmp.Or(s.Nodes, FindNearestSize(nodes, a.Sizes))
	}
}

// pickOperations returns the scenario's operations, or else that many for each
// client from those that the seed draws. All are due at once, as any may be delayed.
func (r *run) pickOperations(each int) []workloads.Operation {
	ops, clients := slices.Clone(r.operations()), r.algorithm.Workload.Clients
	if clients != nil && len(r.Operations) == 0 {
		drawn := ops
		ops = nil
		if clients.OnePerNode {
			each = cmp.Or(each, 2)
		}
		for slot := range cmp.Or(each, 1) * r.spec.Clients {
			// The functions take turns, so that a few operations are not all reads.
			client, f := slot%r.spec.Clients, clients.Functions[slot%len(clients.Functions)]
			i := slices.IndexFunc(drawn, func(op workloads.Operation) bool { return op.Client == client && op.F == f })
			if i < 0 {
				i = slices.IndexFunc(drawn, func(op workloads.Operation) bool { return op.Client == client })
			}
			if i >= 0 {
				ops = append(ops, drawn[i])
				drawn = slices.Delete(drawn, i, i+1)
			}
		}
	}
	begun := map[int]time.Duration{}
	for i := range ops {
		// Schedules tell a client's operations apart by their times.
		ops[i].At = begun[ops[i].Client]
		begun[ops[i].Client] += time.Microsecond
	}
	return ops
}

// getFinalOperation returns one of the operations that must succeed after a run heals, if clients can give up on others.
func (r *run) getFinalOperation() *workloads.Operation {
	ops, clients := r.operations(), r.algorithm.Workload.Clients
	if len(ops) == 0 || len(r.Operations) > 0 || clients.Blocking || ops[len(ops)-1].At < r.Duration {
		return nil
	}
	return &ops[len(ops)-1]
}

// resolveFaultLimits settles how many faults of each kind a schedule may have, and whether it is in lockstep.
func (sp *searchSpace) resolveFaultLimits(options *ExploreOptions) (err error) {
	model, most := sp.spec.Model, &sp.search.MaxFaults
	count := func(key string, given *int, limit int, why string, kind nemesis.Kind) int {
		wanted := slices.Contains(sp.requestedFaultKinds, kind)
		switch {
		case given == nil:
			return min(boolToInt(wanted), limit)
		case *given > limit:
			err = cmp.Or(err, error(&KeyError{Key: key, Err: errors.New(why)}))
		case *given > 0 && !wanted:
			err = cmp.Or(err, error(&KeyError{Key: key, Err: fmt.Errorf("%[1]s is not among this run's kinds of fault; ask for it with --faults %[1]s", kind)}))
		}
		return *given
	}
	faulty := model.MaxFaulty(sp.Nodes)
	tooMany := fmt.Sprintf("%s survives %d faulty nodes of %d; --faulty raises that", sp.Impl, faulty, sp.Nodes)
	if model.Lies != nil {
		all := faulty * boolToInt(slices.Contains(sp.requestedFaultKinds, nemesis.Byzantine))
		most.ByzantineNodes = count("traitors", cmp.Or(options.Traitors, &all), faulty, tooMany, nemesis.Byzantine)
	} else {
		count("traitors", options.Traitors, 0, sp.Impl+" declares no Lies for a traitor to choose from; a hunt tries traitors without them", nemesis.Byzantine)
	}
	mishaps, ideal := maxFaults, sp.Impl+" stands on channels that lose and repeat nothing"
	if sp.idealChannel != node.Unreliable {
		mishaps = 0
	}
	sp.search.Lockstep = *cmp.Or(options.Lockstep, new(most.ByzantineNodes > 0 && model.MaxDelay > 0))
	if sp.search.Lockstep {
		const why = "in lockstep the only faults are traitors; add --lockstep=false"
		faulty, mishaps, tooMany, ideal = 0, 0, why, why
		if options.Timeouts > 0 {
			return &KeyError{Key: "timeouts", Err: errors.New(why)}
		}
	}
	most.Crashes = count("crashes", options.Crashes, faulty, tooMany, nemesis.Crash)
	most.Losses = count("losses", options.Losses, mishaps, ideal, nemesis.Loss)
	most.Duplicates = count("duplicates", options.Duplicates, mishaps, ideal, nemesis.Duplicate)
	most.Timeouts = options.Timeouts
	return err
}
