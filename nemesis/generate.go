package nemesis

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"example.com/squall/topology"
)

// A PlanOptions says what kind of plan to draw.
type PlanOptions struct {
	Kinds         []Kind
	Model         *Model
	NodeCount     int
	FaultPhaseEnd time.Duration // every fault that ends at all is over by then
	// MayFinishEarly says that the algorithm finishes by itself, perhaps long before
	// Heal, so its faults start at once or after a few steps.
	MayFinishEarly bool
	// HasReliableLinks says that a link layer hides losses and copies from the algorithm.
	HasReliableLinks bool
}

// Tactics are the ways in which a hunt's plans go beyond random faults at random times.
type Tactics struct {
	Aimed    bool // aim at roles, and start on cues
	Late     bool // hold messages back, and repeat them much later, also across a partition
	Priority bool // order deliveries by the priorities of their links, which change a few times
}

// GeneratePlan returns a plan for one run: every kind in the brief at least once,
// spread over the run, with time between the faults for some progress.
func GeneratePlan(seed uint64, b PlanOptions) Plan {
	d := newPlanGenerator(seed, b)
	kinds := slices.DeleteFunc(slices.Clone(b.Kinds), func(k Kind) bool { return k == Byzantine })
	d.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
	var plan Plan
	if slices.Contains(b.Kinds, Byzantine) {
		plan = append(plan, d.generateByzantineFault(pickRandom(d, []Mode{Mutate, Mutate, Twins})))
	}
	count := len(kinds)
	if count > 0 {
		count = max(count, 3)
	}
	for i := range count {
		f := d.generateFault(kinds[i%len(kinds)])
		if f.Kind == Clock && i < len(kinds) {
			// Only a drift is felt by a node that sets timers and never reads its clock.
			f.Mode, f.Offset, f.Speed = Drift, 0, cmp.Or(f.Speed, 0.5)
		}
		slot := b.FaultPhaseEnd * 9 / 10 / time.Duration(count)
		f.Duration = d.sampleUniform(min(slot/2, b.FaultPhaseEnd/10), min(slot, b.FaultPhaseEnd/5))
		if b.MayFinishEarly {
			f.Steps = 2 * i
		} else {
			f.Start = b.FaultPhaseEnd/10 + time.Duration(i)*slot
		}
		plan = append(plan, d.clampToModel(f))
	}
	return plan
}

// GenerateSwarmPlan returns a plan for a hunt. Each seed draws its own few kinds, and
// lengths and rates over orders of magnitude: a bug that needs much of one
// fault and none of another hides from a plan that has a little of everything.
func GenerateSwarmPlan(seed uint64, b PlanOptions, tactics Tactics) Plan {
	d := newPlanGenerator(seed, b)
	d.tactics = tactics
	if len(b.Kinds) == 0 {
		return nil
	}
	var kinds []Kind
	for range 1 + d.IntN(4) {
		kinds = append(kinds, pickRandom(d, b.Kinds))
	}
	var plan Plan
	for range 1 + d.IntN(10) {
		plan = append(plan, d.generateSwarmFault(pickRandom(d, kinds)))
	}
	if tactics.Priority && slices.Contains(b.Kinds, Reorder) && d.IntN(3) == 0 {
		plan = append(plan, d.generatePriorityFaults()...)
	}
	if tactics.Late && !b.MayFinishEarly && !b.HasReliableLinks && d.IntN(8) == 0 {
		plan = append(plan, d.generateDelayedPartition()...)
	}
	slices.SortStableFunc(plan, func(a, b Fault) int { return cmp.Compare(a.Start, b.Start) })
	return plan
}

type planGenerator struct {
	*rand.Rand
	PlanOptions
	tactics Tactics
}

func newPlanGenerator(seed uint64, b PlanOptions) *planGenerator {
	const planDice = 0x706c616e
	return &planGenerator{Rand: NewKeyedRand(seed).Derive(planDice).Rand(), PlanOptions: b}
}

func pickRandom[T any](d *planGenerator, choices []T) T { return choices[d.IntN(len(choices))] }

// timeGranularity keeps drawn times short to read and to type.
const timeGranularity = 100 * time.Microsecond

func (d *planGenerator) sampleUniform(low, high time.Duration) time.Duration {
	return (low + time.Duration(d.Int64N(int64(high-low)+1))).Truncate(timeGranularity)
}

// sampleLogUniform draws about evenly on a logarithmic scale, from limit/2^halvings to limit.
func (d *planGenerator) sampleLogUniform(limit time.Duration, halvings int) time.Duration {
	high := limit >> d.IntN(halvings)
	return max(d.sampleUniform(high/2, high), timeGranularity)
}

// generateFault draws the mode, target and strength of a fault, but not its time.
func (d *planGenerator) generateFault(kind Kind) Fault {
	f := Fault{Kind: kind}
	switch kind {
	case Crash, Pause:
		f.Target = pickRandom(d, []string{One, One, Minority})
	case Partition:
		// A bridge needs three nodes, and a ring four.
		f.Mode = pickRandom(d, []Mode{Isolate, OneWay, Halves, Bridge, Ring}[:min(max(d.NodeCount+1, 3), 5)])
	case Loss:
		f.Rate = pickRandom(d, []float64{0.1, 0.2, 0.4})
	case Duplicate:
		f.Rate, f.Delay = pickRandom(d, []float64{0.2, 0.5}), d.sampleLogUniform(d.FaultPhaseEnd/50, 3)
	case Reorder:
		f.Rate, f.Delay = pickRandom(d, []float64{0.2, 0.5}), d.sampleLogUniform(d.FaultPhaseEnd/50, 3)
	case Latency:
		f.Mode, f.Delay = pickRandom(d, modesByKind[Latency][:4]), d.sampleLogUniform(d.FaultPhaseEnd/100, 3)
		f.Target = pickRandom(d, []string{"", One})
	case Clock:
		f.Mode = pickRandom(d, modesByKind[Clock])
		if f.Mode == Drift {
			f.Speed = pickRandom(d, []float64{0.25, 0.5, 0.9, 1.1, 2, 4})
		} else {
			f.Offset = d.sampleLogUniform(d.FaultPhaseEnd, 6) * pickRandom(d, []time.Duration{-1, 1})
		}
		f.Target = pickRandom(d, []string{One, Minority})
	case Disk:
		f.Mode, f.Target = pickRandom(d, append([]Mode{PowerLoss, PowerLoss, Corrupt}, modesByKind[Disk]...)), One
		if f.Mode == Slow {
			f.Delay = d.sampleLogUniform(d.FaultPhaseEnd/10, 6)
		}
	case Custom:
		f.Mode = pickRandom(d, d.Model.listModes(Custom))
	default:
	}
	return f
}

func (d *planGenerator) generateByzantineFault(mode Mode) Fault {
	f := Fault{Kind: Byzantine, Mode: mode, Target: One}
	if d.Model.HasKind(Byzantine) {
		f.Target = All // that is, as many as the model allows
	}
	if mode == Slow {
		f.Delay = cmp.Or(d.Model.MaxDelay*2, d.FaultPhaseEnd/5)
		f.Delay = d.sampleUniform(f.Delay/4, f.Delay*5/4)
	}
	return d.clampToModel(f)
}

// generateSwarmFault draws a whole fault for a hunt.
func (d *planGenerator) generateSwarmFault(kind Kind) Fault {
	if kind == Byzantine {
		f := d.generateByzantineFault(pickRandom(d, d.Model.listModes(Byzantine)))
		f.Rate = pickRandom(d, []float64{0, 0, 0.5, 0.1})
		f.Target = pickRandom(d, []string{f.Target, One})
		if !d.MayFinishEarly && d.IntN(2) == 0 {
			f.Start = d.sampleUniform(0, d.FaultPhaseEnd/2)
		}
		if roles := d.Model.Roles; d.tactics.Aimed && len(roles) > 0 && d.IntN(2) == 0 {
			f.Target = pickRandom(d, roles)
		}
		return f
	}
	f := d.generateFault(kind)
	f.Duration = d.sampleLogUniform(d.FaultPhaseEnd/2, pickRandom(d, []int{2, 4, 9}))
	if d.MayFinishEarly {
		f.Steps = d.IntN(2) * d.IntN(4*d.NodeCount)
	} else {
		f.Start = d.sampleUniform(0, d.FaultPhaseEnd*9/10) >> (d.IntN(4) / 3 * d.IntN(8)) // some hit the start-up
	}
	d.intensifyFault(&f)
	if d.tactics.Aimed && d.IntN(2) == 0 {
		d.targetRole(&f)
	}
	return d.clampToModel(f)
}

func (d *planGenerator) intensifyFault(f *Fault) {
	switch {
	case f.CrashesNodes() && !f.DamagesDisk():
		f.Target = pickRandom(d, []string{One, One, Minority, Majority, All})
	case f.Kind == Latency && d.IntN(8) == 0:
		f.Mode, f.Delay, f.BytesPerSecond = Bandwidth, 0, 1000<<d.IntN(8)
	case f.Kind == Latency:
		f.Delay = d.sampleLogUniform(d.FaultPhaseEnd/10, 6)
	case f.Kind == Reorder && d.tactics.Late && d.IntN(3) > 0:
		f.Mode, f.Delay, f.Rate = Stall, 0, pickRandom(d, []float64{0, 0, 0.3})
		d.narrowToLinks(f)
	case f.Kind == Duplicate && d.tactics.Late:
		f.Delay = d.sampleLogUniform(d.FaultPhaseEnd/2, 5)
	case f.Kind == Loss:
		f.Rate = pickRandom(d, []float64{0.05, 0.2, 0.5, 0.8})
		d.narrowToLinks(f)
	}
}

// narrowToLinks narrows a fault to the links of one node, in one direction or both, or leaves it on all.
func (d *planGenerator) narrowToLinks(f *Fault) {
	switch d.IntN(4) {
	case 0:
		f.Target = One
	case 1:
		f.To = []topology.ID{topology.ID(d.IntN(d.NodeCount))}
	case 2:
		f.Target, f.To = One, topology.Nodes(d.NodeCount)
	}
}

func (d *planGenerator) targetRole(f *Fault) {
	roles := d.Model.Roles
	cues := roles
	if d.Model.Restarts && f.CrashesNodes() {
		cues = append([]string{Unsynced}, roles...)
	}
	switch {
	case len(roles) > 0 && d.IntN(2) == 0:
		f.Target = pickRandom(d, roles)
	case len(cues) > 0:
		f.When, f.Steps = pickRandom(d, cues), 0
		f.Target = pickRandom(d, []string{"", "", f.Target})
	}
}

// generatePriorityFaults is probabilistic concurrency testing (Burckhardt et al., 2010) in
// a timed network: links are ranked at random, and ranked anew at a few random times.
func (d *planGenerator) generatePriorityFaults() Plan {
	delay := d.sampleLogUniform(d.FaultPhaseEnd/8, 4)
	changes := []time.Duration{0, d.FaultPhaseEnd}
	for range d.IntN(4) {
		changes = append(changes, d.sampleUniform(0, d.FaultPhaseEnd*9/10))
	}
	slices.Sort(changes)
	changes = slices.Compact(changes)
	var plan Plan
	for i, start := range changes[:len(changes)-1] {
		plan = append(plan, d.clampToModel(Fault{Kind: Reorder, Mode: Priority, Start: start, Duration: changes[i+1] - start, Delay: delay}))
	}
	return plan
}

// generateDelayedPartition cuts a node off while messages from before the cut, or copies of
// them, are still on their way in one direction. So one side goes on hearing the
// past while the other moves on, which two faults drawn apart seldom bring about.
func (d *planGenerator) generateDelayedPartition() Plan {
	kinds := slices.DeleteFunc([]Kind{Duplicate, Reorder}, func(k Kind) bool { return !slices.Contains(d.Kinds, k) })
	if len(kinds) == 0 || !slices.Contains(d.Kinds, Partition) {
		return nil
	}
	one := []topology.ID{topology.ID(d.IntN(d.NodeCount))}
	cut := Fault{Kind: Partition, Mode: Isolate, Nodes: one, Start: d.sampleUniform(d.FaultPhaseEnd/10, d.FaultPhaseEnd/2), Duration: d.sampleLogUniform(d.FaultPhaseEnd/2, 2)}
	late := Fault{Kind: pickRandom(d, kinds), To: one, Rate: pickRandom(d, []float64{0, 0.5}), Delay: cut.Duration}
	if d.IntN(2) == 0 {
		late.Nodes, late.To = one, topology.Nodes(d.NodeCount)
	}
	late.Start = max(cut.Start-d.sampleLogUniform(cut.Duration, 2), 0)
	late.Duration = cut.Start - late.Start
	return Plan{d.clampToModel(late), d.clampToModel(cut)}
}

// clampToModel holds a drawn fault to the algorithm's model.
func (d *planGenerator) clampToModel(f Fault) Fault {
	f.Generated, f.Delay = true, min(f.Delay, MaxDelay)
	if f.CrashesNodes() && d.Model.HasKind(Crash) && !d.Model.Restarts {
		f.Duration = 0
	}
	if limit := d.Model.MaxDelay / 8; limit > 0 && f.Kind != Byzantine {
		if f.Mode == Pareto || f.Mode == Exponential {
			f.Mode = Uniform // a long tail would break the bound
		}
		f.Delay = min(f.Delay, limit)
	}
	return f
}
