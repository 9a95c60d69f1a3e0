package cluster

import (
	"maps"
	"slices"
	"time"

	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/topology"
)

// A Signal is news from a host to the director.
type Signal struct {
	Kind      SignalKind
	Node      topology.ID
	Role      string // for RoleChanged: a role, or [node.Halted]
	On        bool
	PlanIndex int // for TriggerFired: the index in the plan
}

// SignalKind says what a signal is about.
type SignalKind uint8

// The kinds of signal.
const (
	RoleChanged  SignalKind = iota
	TriggerFired            // the node must take no step until the director has answered
	NodeFailed
)

// A NodeState is what the plan wants of a node's process.
type NodeState uint8

// The states.
const (
	Up NodeState = iota
	Paused
	Down
)

// A NodeController is the runtime's process control.
type NodeController interface {
	// SetNodeState changes a node's state. For Down, strike is the index of the
	// strike that takes effect if the node was running, or NoEffect.
	SetNodeState(id topology.ID, state NodeState, strike int)
}

// NoEffect stands for a strike to which killing a node is only the means.
const NoEffect = -1

// A FaultController carries out a plan: it starts each fault at its time or on its
// trigger, picks the nodes, and says when the run has finished.
type FaultController struct {
	spec           *Spec
	nodeController NodeController
	random         nemesis.KeyedRand

	now            time.Duration
	nextDeadline   time.Duration
	started        []bool // by index in the plan
	injectedFaults []nemesis.InjectedFault
	states         []NodeState

	roleHolders    map[string][]topology.ID // the holders, latest last
	unfinished     map[topology.ID]bool
	hasNodeFailure bool
}

// NewFaultController returns a director at the start of a run, with every node up.
func NewFaultController(spec *Spec, stage NodeController) *FaultController {
	const aimDice = 0x61696d
	d := &FaultController{
		spec: spec, nodeController: stage, random: nemesis.NewKeyedRand(spec.Seed).Derive(aimDice),
		started: make([]bool, len(spec.Plan)),
		// Hosts point into this slice, so it must never move.
		injectedFaults: make([]nemesis.InjectedFault, 0, len(spec.Plan)),
		states:         make([]NodeState, spec.NodeCount()),
		roleHolders:    map[string][]topology.ID{},
		unfinished:     map[topology.ID]bool{},
	}
	for k := range spec.Clients {
		d.unfinished[topology.Client(k)] = true
	}
	for _, id := range topology.Nodes(spec.NodeCount()) {
		d.setUnfinished(id, true)
	}
	return d
}

// InjectedFaults returns the faults that have started, in that order.
func (d *FaultController) InjectedFaults() []nemesis.InjectedFault { return d.injectedFaults }

// GetDesiredState returns what the plan wants of a node now.
func (d *FaultController) GetDesiredState(id topology.ID) NodeState { return d.states[id] }

// NextDeadline returns when Advance next has something to do, or [nemesis.Forever].
func (d *FaultController) NextDeadline() time.Duration { return d.nextDeadline }

// Advance ends and starts the faults that are due.
func (d *FaultController) Advance(now time.Duration) {
	d.now = max(d.now, now)
	d.reconcileNodeStates()
	for i := range d.spec.Plan {
		f := &d.spec.Plan[i]
		if d.started[i] || f.HasTrigger() || f.Start > d.now {
			continue
		}
		if role := f.Role(); role == "" {
			d.injectFault(i, nil)
		} else if len(d.roleHolders[role]) > 0 {
			d.injectFault(i, d.getLatestRoleHolder(role))
		} // else it waits until a node takes the role
	}
	d.updateNextDeadline()
}

// HandleSignal takes a host's news.
func (d *FaultController) HandleSignal(now time.Duration, s Signal) {
	switch {
	case s.Kind == NodeFailed:
		d.hasNodeFailure = true
	case s.Kind == RoleChanged && s.Role == node.Halted:
		if s.On {
			delete(d.unfinished, s.Node)
		}
	case s.Kind == RoleChanged:
		d.removeRoleHolder(s.Role, s.Node)
		if s.On && d.states[s.Node] != Down {
			d.roleHolders[s.Role] = append(d.roleHolders[s.Role], s.Node)
			d.Advance(now + 1)
		}
	case !d.started[s.PlanIndex]:
		// The fault starts just after the step that gave its trigger.
		d.Advance(now + 1)
		if role := d.spec.Plan[s.PlanIndex].Role(); role != "" {
			d.injectFault(s.PlanIndex, d.getLatestRoleHolder(role))
		} else if d.spec.Plan[s.PlanIndex].Target == nemesis.One {
			d.injectFault(s.PlanIndex, nil)
		} else {
			d.injectFault(s.PlanIndex, []topology.ID{s.Node})
		}
		d.updateNextDeadline()
	}
}

// IsFinished reports whether the run has finished or broken.
func (d *FaultController) IsFinished() bool {
	if d.spec.Clients == 0 && !d.spec.UntilHalted {
		return d.hasNodeFailure || d.now > d.spec.FaultPhaseEnd && d.now >= d.computeIdleEnd()
	}
	// Clients may be done early, but the faults are still to be met.
	return d.hasNodeFailure || len(d.unfinished) == 0 && (d.spec.Clients == 0 || len(d.spec.Plan) == 0 || d.now >= d.spec.FaultPhaseEnd)
}

// computeIdleEnd ends a run in which nobody says that it is done.
func (d *FaultController) computeIdleEnd() time.Duration {
	return d.spec.FaultPhaseEnd + min(d.spec.FaultPhaseEnd/2, d.spec.ConvergenceTimeout/2)
}

// FinishRecord writes the director's part of the record. Otherwise is the ending of a run that is not over.
func (d *FaultController) FinishRecord(r *Record, now time.Duration, otherwise ExitReason) {
	r.InjectedFaults, r.Elapsed, r.UnfinishedNodes = d.injectedFaults, now, slices.Sorted(maps.Keys(d.unfinished))
	for _, s := range d.injectedFaults {
		if s.Start == 0 && s.CrashesNodes() && s.Mode != nemesis.Corrupt {
			r.EffectiveFaults = append(r.EffectiveFaults, s.Index) // it kept its nodes from starting
		}
	}
	switch {
	case d.hasNodeFailure:
		r.ExitReason = Aborted
	case d.IsFinished():
		r.ExitReason = Finished
	default:
		r.ExitReason = otherwise
	}
}

func (d *FaultController) injectFault(index int, chosen []topology.ID) {
	d.started[index] = true
	f := d.spec.Plan[index]
	if d.now >= d.spec.FaultPhaseEnd || f.Role() != "" && len(chosen) == 0 {
		return
	}
	dice := d.random.Derive(uint64(f.Start)).Derive(uint64(f.Steps)<<16 | uint64(f.Kind[0])<<8 | uint64(f.Kind[1]))
	f.Mode, f.Start = f.EffectiveMode(), d.now
	f.Nodes = d.spec.Model.SelectTargets(&f, d.spec.NodeCount(), chosen, d.injectedFaults, dice)
	if len(f.Nodes) == 0 && !f.AffectsLinks() {
		return
	}
	f.Target, f.When, f.Steps = "", "", 0
	s := nemesis.InjectedFault{Index: len(d.injectedFaults), PlanIndex: index, Fault: f, End: d.spec.Model.ComputeFaultEnd(&f, d.spec.FaultPhaseEnd)}
	d.injectedFaults = append(d.injectedFaults, s)
	if f.Kind == nemesis.Byzantine || f.CrashesNodes() {
		for _, id := range f.Nodes {
			// A node that comes back must halt again; nobody waits for a traitor or the dead.
			d.setUnfinished(id, !nemesis.FindFaultyNodes(d.injectedFaults, nemesis.Forever)[id])
		}
	}
	d.reconcileNodeStates()
}

// reconcileNodeStates puts each node in the state that the strikes in force call for.
func (d *FaultController) reconcileNodeStates() {
	wanted := make([]NodeState, len(d.states))
	causes := map[topology.ID]int{}
	for i := range d.injectedFaults {
		s := &d.injectedFaults[i]
		for _, id := range s.Nodes {
			switch {
			case s.End <= d.now || wanted[id] == Down:
			case s.CrashesNodes() && s.Mode == nemesis.Corrupt:
				wanted[id], causes[id] = Down, NoEffect
			case s.CrashesNodes():
				wanted[id], causes[id] = Down, s.Index
			case s.Kind == nemesis.Pause:
				wanted[id] = Paused
			}
		}
	}
	for i, state := range wanted {
		id := topology.ID(i)
		if state == d.states[id] {
			continue
		}
		d.states[id] = state
		if state == Down {
			for role := range d.roleHolders {
				d.removeRoleHolder(role, id)
			}
		}
		d.nodeController.SetNodeState(id, state, causes[id])
	}
}

// updateNextDeadline finds the next time at which a fault starts or ends.
func (d *FaultController) updateNextDeadline() {
	d.nextDeadline = nemesis.Forever
	consider := func(t time.Duration) {
		if t > d.now {
			d.nextDeadline = min(d.nextDeadline, t)
		}
	}
	for i := range d.spec.Plan {
		if !d.started[i] && !d.spec.Plan[i].HasTrigger() {
			consider(d.spec.Plan[i].Start)
		}
	}
	for i := range d.injectedFaults {
		consider(d.injectedFaults[i].End)
	}
	consider(d.spec.FaultPhaseEnd)
	consider(d.computeIdleEnd())
}

func (d *FaultController) setUnfinished(id topology.ID, wait bool) {
	if wait && d.spec.UntilHalted {
		d.unfinished[id] = true
	} else {
		delete(d.unfinished, id)
	}
}

func (d *FaultController) getLatestRoleHolder(role string) []topology.ID {
	holders := d.roleHolders[role]
	return slices.Clone(holders[max(0, len(holders)-1):])
}

func (d *FaultController) removeRoleHolder(role string, id topology.ID) {
	d.roleHolders[role] = slices.DeleteFunc(d.roleHolders[role], func(holder topology.ID) bool { return holder == id })
}
