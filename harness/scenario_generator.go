package harness

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"example.com/squall/nemesis"
)

// A Strategy says how a hunt goes beyond random faults at random times.
type Strategy struct {
	nemesis.Tactics
	// Plain draws every run as "chaos run" would: the baseline that the rest is measured against.
	Plain bool
	// Guided spends half of the runs on variations of those that reached new states.
	Guided bool
}

// DefaultStrategy is the strategy that finds the catalogue's flaws soonest.
var DefaultStrategy = Strategy{Aimed: true, Late: true, Priority: true}

// A scenarioGenerator draws the scenarios of a hunt.
type scenarioGenerator struct {
	Strategy
	baseScenario Scenario // what the user fixed
	defaultRun   *run     // the same, with defaults for the rest
	guide        coverageGuide
}

var latencyChoices = []nemesis.Delay{
	defaultLatency, defaultLatency,
	{Shape: nemesis.Constant, Mean: 500 * time.Microsecond},
	{Shape: nemesis.Uniform, Mean: 5 * time.Millisecond},
	{Shape: nemesis.Exponential, Mean: time.Millisecond},
	{Shape: nemesis.Exponential, Mean: 4 * time.Millisecond},
	{Shape: nemesis.Pareto, Mean: 2 * time.Millisecond},
}

// generateScenario returns the scenario of the run with that number.
func (w *scenarioGenerator) generateScenario(number uint64) Scenario {
	dice := nemesis.NewKeyedRand(w.baseScenario.Seed).Derive(number)
	s := w.baseScenario
	s.Network, s.Disk, s.Topology = w.defaultRun.Network, w.defaultRun.Disk, w.defaultRun.Topology // loaded once, and not by each worker
	s.Seed = dice.Uint64() >> 11                                                                   // JSON readers keep 53 bits
	if w.Plain {
		return s
	}
	random := dice.Rand()
	if old, ok := w.guide.pickScenario(random); ok && len(s.Plan) == 0 && random.IntN(2) == 0 {
		return w.mutateScenario(old, s.Seed, random)
	}
	w.generateCluster(&s, random)
	if len(s.Plan) == 0 {
		s.setPlan(w.generatePlan(&s, s.Seed))
	}
	return s
}

func (w *scenarioGenerator) generatePlan(s *Scenario, seed uint64) nemesis.Plan {
	r := *w.defaultRun
	r.Nodes, r.Duration, r.Faults = s.Nodes, s.Duration, w.baseScenario.Faults
	return nemesis.GenerateSwarmPlan(seed, r.buildPlanOptions(), w.Tactics)
}

func (w *scenarioGenerator) mutateScenario(s Scenario, seed uint64, random *rand.Rand) Scenario {
	plan := slices.Clone(s.Plan)
	if len(plan) > 0 && (len(plan) > 12 || random.IntN(3) == 0) {
		i := random.IntN(len(plan))
		plan = slices.Delete(plan, i, i+1)
	}
	fresh := w.generatePlan(&s, seed)
	random.Shuffle(len(fresh), func(i, j int) { fresh[i], fresh[j] = fresh[j], fresh[i] })
	s.setPlan(append(plan, takeFirst(fresh, 2)...))
	return s
}

// generateCluster fills in what the user left open, leaning to small runs: they are quick, and most bugs fit in them.
func (w *scenarioGenerator) generateCluster(s *Scenario, random *rand.Rand) {
	a, usual := w.defaultRun.algorithm, w.defaultRun
	pick := func(choices ...int) int { return choices[random.IntN(len(choices))] }
	// What a script names must exist, and be in time.
	scripted := len(s.Plan) > 0 || len(s.Operations) > 0
	if fixed, _ := a.inferNodeCount(s.Set); fixed > 0 || scripted || len(s.Invariants) > 0 || s.Topology.Size() > 0 || s.Faulty > 0 || s.Clients > 0 && a.Workload.Clients.OnePerNode {
		s.Nodes = usual.Nodes
	} else if s.Nodes == 0 {
		least := max(a.Sizes.Min, 1)
		small := max(least, min(3, usual.Nodes))
		s.Nodes = FindNearestSize(pick(max(least, 2), small, small, small, small, small+1, usual.Nodes, usual.Nodes+2), a.Sizes)
	}
	if s.Topology == "" && len(a.Hunted) > 0 && !scripted {
		s.Topology = a.Hunted[random.IntN(len(a.Hunted))]
	}
	if scripted || s.Duration > 0 {
		s.Duration = usual.Duration
	} else {
		s.Duration = max(usual.Duration/time.Duration(pick(1, 2, 2, 4)), minDuration)
	}
	if latency, bound := latencyChoices[random.IntN(len(latencyChoices))], a.Tolerates.MaxDelay; s.Latency.IsZero() && s.Network == nil && (bound == 0 || latency.UpperBound() < bound/4) {
		s.Latency = latency
	}
	if clients := a.Workload.Clients; clients != nil && len(s.Operations) == 0 {
		s.Rate, s.Keys = cmp.Or(s.Rate, float64(pick(20, 50, 100, 200))), cmp.Or(s.Keys, pick(1, 1, 2, 3))
		if !clients.OnePerNode {
			s.Clients = cmp.Or(s.Clients, pick(2, 3, 3, 5))
		}
	}
}
