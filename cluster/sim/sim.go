// Package sim runs a cluster in one event loop, in virtual time. A seed gives
// the same run every time, and a schedule from any runtime can be followed step by step.
package sim

import (
	"cmp"
	"context"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/topology"
)

// A Cluster is one simulated run.
type Cluster struct {
	// AllowStep, if set, is asked before each step. Its first refusal ends the run.
	AllowStep func(cluster.Step) bool

	spec            *cluster.Spec
	faultController *cluster.FaultController
	record          cluster.Record
	eventQueue      cluster.EventQueue
	machines        []machine // clients first
	stepContext     cluster.StepContext
	signals         []cluster.Signal
	stepRejected    bool
	chargesCPU      bool // steps have a cost of their own, or are accounted for

	// While a schedule is followed, messages wait here and not in the agenda.
	inFlight *inFlightMessages
}

// A machine is where a node or a client lives, through all its incarnations.
type machine struct {
	host        *cluster.Host            // nil while down
	incarnation cluster.IncarnationState // of the next incarnation

	detachedDisk *cluster.DetachedDisk // as its last crash left it, where disks are switched

	paused          bool
	busyUntil       time.Duration
	inbox           []cluster.Input // what came while it was paused or busy
	wakeupScheduled bool            // the agenda holds a call to look at the inbox

	// For a followed schedule:
	pendingCrashes       []int         // the crashes that have started, and that the schedule has yet to place
	pendingCrashesAtBoot int           // how many of them there were when the node last started
	bootDue              time.Duration // when the plan let it start
}

// causeWakeup is the simulator's own cause: a machine is free to look at its inbox.
const causeWakeup = cluster.Crash + 1

// Run simulates the spec from start to end.
func Run(ctx context.Context, spec *cluster.Spec) *cluster.Record { return New(spec).Finish(ctx) }

// New returns a cluster in which nothing has started.
func New(spec *cluster.Spec) *Cluster {
	c := &Cluster{spec: spec, machines: make([]machine, spec.Clients+spec.NodeCount()), inFlight: newInFlightMessages()}
	for i := range c.machines {
		c.machines[i].incarnation = cluster.IncarnationState{Node: topology.ID(i - spec.Clients)}
	}
	c.chargesCPU = !spec.CPU.IsZero() || spec.Detail.Sizes
	if spec.Detail.Sizes {
		c.record.Usage = make([]cluster.Usage, spec.NodeCount())
	}
	c.faultController = cluster.NewFaultController(spec, (*nodeController)(c))
	c.faultController.Advance(0)
	return c
}

// Finish lets the run go on by itself until it is over, stuck, or ctx is done.
func (c *Cluster) Finish(ctx context.Context) *cluster.Record {
	if !c.stepRejected {
		c.stopFollowing()
	}
	deadline := max(c.spec.FaultPhaseEnd, c.stepContext.Now) + c.spec.ConvergenceTimeout
	var in cluster.Input
	for turn := 0; !c.faultController.IsFinished() && !c.stepRejected; turn++ {
		if turn%1024 == 1023 && ctx.Err() != nil {
			return c.finishRecord(cluster.Interrupted)
		}
		due, ok := c.eventQueue.PeekDue()
		if next := c.faultController.NextDeadline(); next <= deadline && (!ok || next <= due) {
			c.stepContext.Now = max(c.stepContext.Now, next)
			c.faultController.Advance(c.stepContext.Now)
			continue
		}
		if !ok || due > deadline {
			c.stepContext.Now = deadline
			break
		}
		c.eventQueue.Pop(&in)
		c.stepContext.Now = max(c.stepContext.Now, due)
		c.deliverInput(&in)
	}
	return c.finishRecord(cluster.TimedOut)
}

func (c *Cluster) finishRecord(otherwise cluster.ExitReason) *cluster.Record {
	c.faultController.FinishRecord(&c.record, c.stepContext.Now, otherwise)
	return &c.record
}

// DiscardNode frees the memory of one node of a run that has ended. See [cluster.Host.DiscardNode].
func (c *Cluster) DiscardNode(id topology.ID) {
	if host := c.getMachine(id).host; host != nil {
		host.DiscardNode()
	}
}

func (c *Cluster) getMachine(id topology.ID) *machine { return &c.machines[int(id)+c.spec.Clients] }

// deliverInput hands an input to its machine, which takes it at once or keeps it for later.
func (c *Cluster) deliverInput(in *cluster.Input) {
	m := c.getMachine(in.To)
	free := !m.paused && m.busyUntil <= c.stepContext.Now
	switch {
	case in.Cause == causeWakeup:
		m.wakeupScheduled = false
		if free && len(m.inbox) > 0 {
			*in, m.inbox = m.inbox[0], m.inbox[1:]
			c.stepMachine(m, in)
		}
	case m.host == nil || in.IsStale():
		return
	case free && len(m.inbox) == 0:
		c.stepMachine(m, in)
	default:
		m.inbox = append(m.inbox, *in)
	}
	if len(m.inbox) > 0 {
		c.scheduleWakeup(m)
	}
}

func (c *Cluster) scheduleWakeup(m *machine) {
	if !m.wakeupScheduled && !m.paused {
		m.wakeupScheduled = true
		c.eventQueue.Push(&cluster.Input{Due: max(m.busyUntil, c.stepContext.Now), To: m.incarnation.Node, Cause: causeWakeup})
	}
}

func (c *Cluster) stepMachine(m *machine, in *cluster.Input) {
	if in.IsStale() || c.stepRejected {
		return
	}
	if c.AllowStep != nil {
		step := in.ToStep()
		step.Time, step.Seq, step.Lag = c.stepContext.Now, max(m.host.StepCount()+1, c.stepContext.Seq), c.stepContext.Lag
		c.stepRejected = !c.AllowStep(step)
		if c.stepRejected {
			return
		}
	}
	if in.Cause == cluster.Boot {
		m.incarnation.Incarnation++
		m.incarnation.LastBoot = c.stepContext.Now
	}
	c.stepContext.InjectedFaults = c.faultController.InjectedFaults()
	m.host.Step(in, &c.stepContext)
	signing := m.host.TakeSigningCost()
	m.busyUntil = c.stepContext.Now + cluster.DefaultCPU.Step
	if (c.chargesCPU || signing > 0) && !m.incarnation.Node.IsClient() {
		c.chargeCPU(m, in, signing)
	}
	c.record.StepCount++
	if len(c.signals) > 0 {
		c.forwardSignals()
	}
}

// chargeCPU keeps a node busy for what its step cost, so that it can saturate.
func (c *Cluster) chargeCPU(m *machine, in *cluster.Input, signing time.Duration) {
	cost := cmp.Or(c.spec.CPU, cluster.DefaultCPU).ComputeCost(1, m.host.TakeTransferredBytes()) + signing
	m.busyUntil = c.stepContext.Now + cost
	if c.record.Usage != nil {
		usage := &c.record.Usage[m.incarnation.Node]
		usage.CPU, usage.Steps, usage.QueueingDelay = usage.CPU+cost, usage.Steps+1, usage.QueueingDelay+max(c.stepContext.Now-in.Due, 0)
		usage.SigningCost += signing
	}
}

func (c *Cluster) forwardSignals() {
	before := len(c.faultController.InjectedFaults())
	for _, s := range c.signals {
		c.faultController.HandleSignal(c.stepContext.Now, s)
	}
	c.signals = c.signals[:0]
	if strikes := c.faultController.InjectedFaults(); len(strikes) > before {
		c.stepContext.Now = max(c.stepContext.Now, strikes[len(strikes)-1].Start)
	}
}

// transport is the cluster as its hosts see it.
type transport Cluster

func (o *transport) Post(in *cluster.Input) {
	if o.inFlight != nil && in.Cause == cluster.Receive {
		o.inFlight.add(in)
	} else {
		o.eventQueue.Push(in)
	}
}

func (o *transport) Signal(s cluster.Signal) { o.signals = append(o.signals, s) }
