package harness

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/internal/suggest"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/workloads"
)

// Limits of a scenario.
const (
	maxSimNodes   = 4096
	maxClients    = 1000
	maxKeys       = 1_000_000
	maxOperations = 2_000_000
	maxPayload    = 1 << 20
	maxFaults     = 1000
	minDuration   = 10 * time.Millisecond
	maxDuration   = 24 * time.Hour
)

// Defaults of a scenario.
const (
	defaultNodes    = 3
	defaultClients  = 3
	defaultKeys     = 2
	defaultRate     = 200
	defaultDuration = time.Second
)

var defaultLatency = nemesis.Delay{Shape: nemesis.Uniform, Mean: time.Millisecond}

// A run is a scenario that is checked, complete, and ready for a runtime.
type run struct {
	Scenario     // with every default filled in, and its plan drawn
	algorithm    *Algorithm
	runtime      cluster.Runtime // nil for the simulator
	spec         cluster.Spec
	idealChannel node.Channel // what stands in for its link layers, if anything does
	inLockStep   bool
	storeFailed  bool // storing it has failed
	// scenarioChecksum covers the scenario file that begin wrote.
	scenarioChecksum fileChecksum
	// operations returns the scripted operations, or draws them.
	operations func() []workloads.Operation

	syncDuration      time.Duration // about what a sync takes on the modelled disk, if there is one
	faultFreeDuration time.Duration // what the algorithm takes without faults, if it says: by its [Placement], or its rounds
}

// Validate returns the error that running the scenario would give before anything starts.
func (t *Testbed) Validate(s Scenario) error {
	_, err := t.compile(s)
	return err
}

func (t *Testbed) compile(s Scenario) (*run, error) {
	a, err := t.findAlgorithm(&s)
	if err != nil {
		return nil, s.attributeErrorToKey("impl", err)
	}
	r := &run{Scenario: s, algorithm: a}
	r.Impl, r.On = a.Name, strings.ToLower(s.On)
	if err := r.resolveProgram(); err != nil {
		return nil, err
	}
	a = r.algorithm
	if r.On == "" {
		r.On = Sim
		if len(t.Runtimes) > 0 && len(s.Schedule) == 0 {
			r.On = t.Runtimes[0].Name()
		}
	}
	if r.runtime, err = t.findRuntime(r.On); err != nil {
		return nil, s.newKeyError("on", err)
	}
	if r.spec.Codec, err = t.getCodec(a); err != nil {
		return nil, err
	}
	for _, step := range []func() error{r.resolveChannels, r.resolveInvariants, r.resolveDisk, r.resolveNetwork, r.loadTopology, r.validateRanges, r.resolveNodeCount, r.resolveGraph, r.resolveLimits, r.resolveSynchronizer, r.configureNodes, r.planFaults, r.configureClients, r.configureProgram} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	spec := &r.spec
	spec.Seed, spec.Layers, spec.Messages, spec.UntilHalted = r.Seed, r.algorithm.Layers, a.Messages, a.Workload.UntilHalted
	spec.Plan, spec.Latency, spec.FaultPhaseEnd, spec.FloodLimit = r.Plan, r.Latency, r.Duration, cmp.Or(r.FloodLimit, r.computeFloodLimit())
	spec.Network, spec.CPU, spec.SwitchedDisks = r.Network, r.CPU, a.SwitchedDisks
	spec.ConvergenceTimeout = cmp.Or(r.Settle, r.computeConvergenceTimeout())
	return r, nil
}

// attributeErrorToKey places an algorithm's error at the key that it names, or else at the given one.
func (s *Scenario) attributeErrorToKey(key string, err error) error {
	if wrong, ok := errors.AsType[*KeyError](err); ok {
		key, err = wrong.Key, wrong.Err
	}
	return s.newKeyError(key, err)
}

// validateRanges also fills in the defaults that depend on nothing else.
func (r *run) validateRanges() error {
	r.Latency = cmp.Or(r.Latency, defaultLatency)
	r.Duration = cmp.Or(r.Duration, r.algorithm.DurationFor(r.computeMeanDelay()))
	for _, limit := range []struct {
		key  string
		fits bool
		must string
	}{
		{"duration", r.Duration >= minDuration && r.Duration <= maxDuration, "be from 10ms to 24h"},
		{"settle", r.Settle >= 0 && r.Settle <= maxDuration, "be positive, and at most 24h"},
		{"latency", r.Latency.Mean >= 0 && r.Latency.Mean <= nemesis.MaxDelay, "be from 0 to 1h"},
		{"clients", r.Clients >= 0 && r.Clients <= maxClients, "be from 1 to 1000"},
		{"keys", r.Keys >= 0 && r.Keys <= maxKeys, "be from 1 to 1000000"},
		{"rate", r.Rate == 0 || r.Rate >= 0.001 && r.Rate <= 1e6, "be from 0.001 to 1000000 operations a second"},
		{"payload", r.Payload >= 0 && r.Payload <= maxPayload, "be at most 1MiB"},
		{"payload", r.Payload == 0 || r.algorithm.Workload.Clients != nil && r.algorithm.Workload.Clients.HasPayloads, "be left out, as this workload has no requests to carry it"},
		{"cpu", r.CPU.IsZero() || r.CPU.IsValid(), "be positive, and at most 1s"},
		{"faulty", r.Faulty >= 0, "not be negative"},
		{"flood_limit", r.FloodLimit >= 0, "be positive"},
		{"plan", len(r.Plan) <= maxFaults, "have at most 1000 faults"},
		{"faults", len(r.Plan) == 0 || len(r.Faults) == 0, "be left out when there is a plan"},
		{"on", len(r.Schedule) == 0 || r.runtime == nil, "be sim for a scenario with a schedule, which only the simulator can follow"},
	} {
		if !limit.fits {
			return r.newKeyError(limit.key, errors.New("must "+limit.must))
		}
	}
	return nil
}

func (r *run) configureNodes() (err error) {
	a := r.algorithm
	config := Config{Nodes: r.Nodes, Graph: r.spec.Graph, Seed: r.Seed, Latency: r.computeMeanDelay(), Options: map[string]string{}}
	for _, o := range a.Options {
		config.Options[o.Name] = o.Default
	}
	for _, name := range slices.Sorted(maps.Keys(r.Set)) {
		if _, known := config.Options[name]; !known {
			return r.newKeyError("set."+name, suggest.NewUnknownNameError(a.Name+" option", name, slices.Sorted(maps.Keys(config.Options))))
		}
		config.Options[name] = r.Set[name]
	}
	if err := r.resolvePlacement(config); err != nil {
		return err
	}
	if a.Prepare != nil {
		r.spec.Prepare = func(site cluster.NodeConfig) error { return a.Prepare(config, site) }
		r.spec.Names = a.Names
	}
	r.spec.Node = a.Node
	if a.Node == nil && !a.isProgram() {
		if r.spec.Node, err = a.Configure(config); err != nil {
			return r.attributeErrorToKey("set", err)
		}
	}
	return nil
}

// buildPlanOptions says what plans to draw for the run.
func (r *run) buildPlanOptions() nemesis.PlanOptions {
	kinds := r.Faults
	if len(kinds) == 0 {
		kinds = r.algorithm.Tolerates.Kinds
	}
	kinds = slices.DeleteFunc(slices.Clone(kinds), func(k nemesis.Kind) bool {
		// One node has no links to break, so these could only make its run inconclusive.
		return k == nemesis.None || len(r.Faults) == 0 && r.Nodes == 1 && k != nemesis.Pause && slices.Contains(nemesis.Net(), k)
	})
	return nemesis.PlanOptions{
		Kinds: kinds, Model: r.spec.Model, NodeCount: r.Nodes, FaultPhaseEnd: r.Duration, MayFinishEarly: r.algorithm.Workload.UntilHalted,
		HasReliableLinks: slices.ContainsFunc(r.algorithm.Layers, func(l node.Layer) bool { return l.Gives >= node.Reliable }),
	}
}

func (r *run) planFaults() error {
	model := r.algorithm.Tolerates
	r.spec.Model = &model
	if r.Faulty > 0 {
		model.Faulty, model.Groups = nemesis.AtMost(r.Faulty), nil
	}
	for _, kind := range r.Faults {
		if kind == nemesis.None && len(r.Faults) > 1 {
			return r.newKeyError("faults", errors.New("none cannot be combined with a fault"))
		}
		if err := model.CanInject(kind); err != nil && kind != nemesis.None {
			return r.newKeyError("faults", err)
		}
	}
	for i := range r.Plan {
		if wrong, ok := errors.AsType[*nemesis.FieldError](r.Plan[i].Validate(&model, r.Nodes, r.Duration)); ok {
			return r.newKeyError(fmt.Sprintf("plan[%d].%s", i, wrong.Key), wrong.Err)
		}
	}
	if len(r.Plan) == 0 {
		r.setPlan(nemesis.GeneratePlan(r.Seed, r.buildPlanOptions()))
	}
	return nil
}

// setPlan gives the scenario exactly these faults, even if there are none.
func (s *Scenario) setPlan(plan nemesis.Plan) {
	s.Plan, s.Faults = plan, nil
	if len(plan) == 0 {
		s.Faults = []nemesis.Kind{nemesis.None}
	}
}

// computeFloodLimit leaves room for what the load itself asks of a node that talks to all others.
func (r *run) computeFloodLimit() int { return max(100_000, 20*int(r.Rate)*(r.Nodes+1)) }

// findLongestFault returns the duration of the longest fault that heals. A backlog, and a timeout
// that doubles, both grow with it, and so does the time that a correct algorithm needs to recover.
func (r *run) findLongestFault() (longest time.Duration) {
	for i := range r.Plan {
		if end := r.spec.Model.ComputeFaultEnd(&r.Plan[i], r.Duration); end != nemesis.Forever {
			longest = max(longest, end-r.Plan[i].Start)
		}
	}
	return longest
}

// computeConvergenceTimeout is generous, since a run that is merely slow must not pass for stuck.
func (r *run) computeConvergenceTimeout() time.Duration {
	// A real run waits for a fifth of this before the simulator takes over, and must see its timetable out.
	settle := max(10*time.Second, 2*r.findLongestFault()) + 5*max(r.faultFreeDuration, r.algorithm.MaxCompletionTime) + 100*time.Duration(r.Nodes+r.spec.Clients)*r.computeMeanDelay()
	var longest time.Duration
	for i := range r.Plan {
		if f := &r.Plan[i]; f.Kind == nemesis.Byzantine {
			longest = max(longest, 100*f.Delay) // a slow traitor stays slow
		} else {
			longest += nemesis.Delay{Shape: f.Mode, Mean: f.Delay}.UpperBound()
		}
	}
	return min(settle+longest, maxDuration).Round(time.Second)
}
