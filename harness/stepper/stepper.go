// Package stepper hosts a cluster as an [explore.System]: nothing happens in it
// until it is told which message arrives, which timer fires or which fault strikes.
//
// It keeps the simulator's rules, so what it has done can be handed to the
// simulator as a plan and a schedule.
package stepper

import (
	"slices"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/harness/explore"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/topology"
	"example.com/squall/workloads"
)

// FaultCounts counts the faults of one schedule.
type FaultCounts struct {
	Crashes    int `json:"crashes"`
	Losses     int `json:"losses"`
	Duplicates int `json:"duplicates"`
	// Timeouts are those of clients that stop waiting while an answer could still come.
	Timeouts       int `json:"timeouts"`
	ByzantineNodes int `json:"traitors"`
}

// Rules say which schedules there are.
type Rules struct {
	// Channel is the guarantee of the spec's lowest layer, if that is an ideal channel.
	Channel   node.Channel
	MaxFaults FaultCounts
	// Depth bounds the steps of each node and each client.
	Depth int
	// Checks say which orders of steps must be told apart.
	Checks []workloads.Check
	// Lockstep leaves one schedule: all nodes start, messages arrive in the order
	// sent, and the next timer fires only when none is on its way.
	Lockstep bool
	// Inputs, if set, makes the nodes of each run, once its traitors are chosen.
	Inputs func() node.Factory
}

// A Cluster is one run at a time of a spec, which must have no plan.
type Cluster struct {
	Rules
	// BeforeStep, if set, is called before each step of a node or a client.
	BeforeStep func(cluster.Step)
	// Gaps gathers, over all runs, what was not enumerated.
	Gaps Gaps
	// Choices say who is a traitor, and what it does.
	Choices *explore.Choices

	spec               cluster.Spec
	node               node.Factory // before it is watched
	conflictingEffects []explore.Footprint
	restarts           bool

	actors             []actor // clients first
	record             cluster.Record
	faults             nemesis.Plan
	byzantineFaults    []nemesis.InjectedFault // the first of the faults
	usedFaults         FaultCounts
	now                time.Duration
	eventCount         int  // events, of which some are not steps
	truncatedByDepth   bool // something is enabled but for the depth
	truncatedByHorizon bool // or but for the end of the run
	currentEvent       eventEffects
}

// An actor is a node or a client, through all its incarnations.
type actor struct {
	host              *cluster.Host            // nil while down
	incarnationState  cluster.IncarnationState // of the next incarnation
	steps             int
	chain             int // the most messages between nodes that lead, one after another, to its last step
	halted            bool
	isByzantine       bool
	isPermanentlyDown bool // down for good

	inbox  []pendingInput // in the order sent
	timers []pendingInput // in the order set
	// These count events: its first start, and by sender, the last that took a message out of its inbox.
	started int
	emptied []int

	crash int // while down, the index of its crash in the faults
	// lastMissedName names the last message that it missed while down, and missed is when the latest of those was due.
	lastMissedName uint64
	lastMissedTime time.Duration
}

// A pendingInput input is a message on its way, or a timer that is set.
type pendingInput struct {
	cluster.Input
	name  uint64
	cause int // the event that sent or set it
	since time.Duration
	chain int

	hasSiblings      bool // its step sent the receiver others too
	wasDelivered     bool // it has arrived once
	senderCrashEvent int  // the event in which its sender crashed, if that can lose it
	isClientTimeout  bool // a client set this timer as it sent a request
}

// An eventEffects is what the current event has done so far.
type eventEffects struct {
	explore.Effect
	sent, timers int
	readClock    bool
	waited       bool // it is a timer that was not set to fire at once
}

// New returns a cluster that waits for Reset.
func New(spec cluster.Spec, rules Rules) *Cluster {
	c := &Cluster{Rules: rules, Choices: new(explore.Choices), spec: spec, node: spec.Node, conflictingEffects: listConflictingEffects(rules.Checks), actors: make([]actor, spec.Clients+spec.NodeCount())}
	c.restarts = spec.Model.ComputeFaultEnd(&nemesis.Fault{Kind: nemesis.Crash}, spec.FaultPhaseEnd) != nemesis.Forever
	for i := range c.actors {
		c.actors[i].emptied = make([]int, len(c.actors))
	}
	c.spec.Detail.Steps = true
	c.instrumentEnvs()
	c.installByzantineModel()
	return c
}

// ActorCount returns the number of nodes and clients.
func (c *Cluster) ActorCount() int { return len(c.actors) }

// Reset implements [explore.System].
func (c *Cluster) Reset() {
	for i := range c.actors {
		a := &c.actors[i]
		*a = actor{incarnationState: cluster.IncarnationState{Node: topology.ID(i - c.spec.Clients)}, inbox: a.inbox[:0], timers: a.timers[:0], emptied: a.emptied}
		clear(a.emptied)
	}
	c.record.Reset()
	c.faults, c.usedFaults, c.now, c.eventCount = nil, FaultCounts{}, 0, 0
	c.Choices.Rewind()
	c.chooseByzantineNodes()
	if c.Inputs != nil {
		c.node = c.Inputs()
	}
}

func (c *Cluster) toActorIndex(id topology.ID) int { return int(id) + c.spec.Clients }

// IsTruncated reports whether the run, which has ended, could have gone on but for the depth.
func (c *Cluster) IsTruncated() bool { return c.truncatedByDepth }

// MaxStepCount returns the most steps that a node or a client has taken.
func (c *Cluster) MaxStepCount() int {
	return slices.MaxFunc(c.actors, func(a, b actor) int { return a.steps - b.steps }).steps
}

// LongestChain returns the run's asynchronous time: the most messages between nodes of which each led to the next.
func (c *Cluster) LongestChain() int {
	return slices.MaxFunc(c.actors, func(a, b actor) int { return a.chain - b.chain }).chain
}

// GetPlanAndSchedule returns the faults and the steps so far, with which the simulator does the same.
func (c *Cluster) GetPlanAndSchedule() (nemesis.Plan, []cluster.Step) {
	plan := slices.Clone(c.faults)
	slices.SortStableFunc(plan, func(a, b nemesis.Fault) int { return int(a.Start - b.Start) })
	return plan, slices.Clone(c.record.Steps)
}

// Record returns what a run that has ended leaves behind. It is valid until Reset.
func (c *Cluster) Record() *cluster.Record {
	r := &c.record
	for i, f := range c.faults {
		r.InjectedFaults = append(r.InjectedFaults, nemesis.InjectedFault{Index: i, PlanIndex: i, Fault: f, End: c.spec.Model.ComputeFaultEnd(&f, c.spec.FaultPhaseEnd)})
	}
	for i := range c.actors {
		if a := &c.actors[i]; !a.halted && !a.isPermanentlyDown && !a.isByzantine && (c.spec.UntilHalted || a.incarnationState.Node.IsClient()) {
			r.UnfinishedNodes = append(r.UnfinishedNodes, a.incarnationState.Node)
		}
	}
	saysWhenDone, more := c.spec.UntilHalted || c.spec.Clients > 0, c.truncatedByDepth || c.truncatedByHorizon
	r.Elapsed, r.StepCount = c.now, len(r.Steps)
	switch {
	case len(r.NodeFailures) > 0:
		r.ExitReason = cluster.Aborted
	case len(r.UnfinishedNodes) == 0 && (saysWhenDone || !more):
		r.ExitReason = cluster.Finished
	case more:
		r.ExitReason = cluster.Truncated
	default:
		r.ExitReason = cluster.TimedOut // nothing is left to happen, so it would
	}
	workloads.ReconcileCalls(r.History)
	return r
}

// transport is the cluster as its hosts see it.
type transport Cluster

func (o *transport) Post(in *cluster.Input) {
	c := (*Cluster)(o)
	to := c.toActorIndex(in.To)
	a, w := &c.actors[to], pendingInput{Input: *in, cause: c.eventCount, since: c.now}
	if in.Cause == cluster.Timer {
		w.name = makeEventName(to, a.host.StepCount(), uint32(c.currentEvent.timers))
		a.timers = append(a.timers, w)
		c.currentEvent.timers++
		return
	}
	w.name = makeEventName(c.toActorIndex(in.From), in.Parcel.Label.Step, in.Parcel.Label.Nth)
	w.chain = c.actors[c.toActorIndex(in.From)].chain
	if w.isBetweenNodes() {
		w.chain++
	}
	if n := len(a.inbox); n > 0 && a.inbox[n-1].cause == w.cause {
		a.inbox[n-1].hasSiblings, w.hasSiblings = true, true
	}
	c.recordOffer(to, &w)
	a.inbox = append(a.inbox, w)
	c.currentEvent.sent++
}

// recordOffer tells the search how early a message could have arrived, had it been sent sooner.
func (c *Cluster) recordOffer(to int, w *pendingInput) {
	a := &c.actors[to]
	after := a.started
	if c.requiresFIFO(w) {
		if slices.ContainsFunc(a.inbox, func(ahead pendingInput) bool { return ahead.From == w.From }) {
			return
		}
		after = max(after, a.emptied[c.toActorIndex(w.From)])
	}
	c.currentEvent.Offers = append(c.currentEvent.Offers, explore.Offer{Actor: to, After: after})
}

func (o *transport) Signal(s cluster.Signal) {
	if s.Kind == cluster.RoleChanged && s.Role == node.Halted && s.On {
		o.actors[(*Cluster)(o).toActorIndex(s.Node)].halted = true
	}
}
