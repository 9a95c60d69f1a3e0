package sim

import (
	"slices"

	"example.com/squall/cluster"
	"example.com/squall/topology"
	"example.com/squall/trace"
)

// FollowSchedule takes the steps of a schedule in order, skipping those that do not
// apply, and returns how many it took. It must come before Finish.
func (c *Cluster) FollowSchedule(schedule []cluster.Step) (taken int) {
	for i := range schedule {
		if c.TakeStep(&schedule[i]) {
			taken++
		}
	}
	return taken
}

// TakeStep takes one step if it applies: its message is in flight, its timer is
// due, its node is down and may start, or the plan has a crash for its node.
func (c *Cluster) TakeStep(step *cluster.Step) bool {
	if c.stepRejected || int(step.Node) >= c.spec.NodeCount() || int(step.Node) < -c.spec.Clients {
		return false
	}
	for c.faultController.NextDeadline() <= step.Time {
		c.stepContext.Now = max(c.stepContext.Now, c.faultController.NextDeadline())
		c.faultController.Advance(c.stepContext.Now)
	}
	c.stepContext = cluster.StepContext{Now: max(c.stepContext.Now, step.Time), Seq: step.Seq, Lag: step.Lag}
	m := c.getMachine(step.Node)
	var in cluster.Input
	var ok bool
	switch {
	case m.host == nil:
		if ok = step.Cause == cluster.Boot; ok {
			c.createHost(m)
			m.pendingCrashesAtBoot = len(m.pendingCrashes)
			in = cluster.Input{Due: m.bootDue, To: step.Node, Cause: cluster.Boot}
		}
	case step.Cause == cluster.Crash:
		if len(m.pendingCrashes) == 0 {
			return false
		}
		// A crash from before this incarnation found nothing to kill, unless a real one was slow to land.
		i := min(m.pendingCrashesAtBoot, len(m.pendingCrashes)-1)
		c.killMachine(m, m.pendingCrashes[i])
		m.pendingCrashes = slices.Delete(m.pendingCrashes, i, i+1)
		return true
	case step.DeliversDisk():
		in, ok = c.findDetachedDiskInput(step)
	case step.Cause == cluster.Receive:
		in, ok = c.inFlight.take(step.MessageID())
	case step.Cause == cluster.Timer:
		in, ok = m.host.FindTimer(step.Timer)
		ok = ok && in.Due <= c.stepContext.Now
	}
	if ok {
		c.stepMachine(m, &in)
	}
	return ok
}

// ListPending returns what could happen next while a schedule is followed: the
// starts of nodes that are down, the messages in flight in the order sent, and
// the timers. Its inputs are for reading; Take takes a step.
func (c *Cluster) ListPending() []cluster.Input {
	var boots, timers []cluster.Input
	for i := range c.machines {
		if m := &c.machines[i]; m.host == nil {
			boots = append(boots, cluster.Input{Due: m.bootDue, To: m.incarnation.Node, Cause: cluster.Boot})
		} else {
			timers = append(timers, m.host.ListTimers()...)
		}
	}
	return slices.Concat(boots, c.inFlight.listRemaining(), timers)
}

// Stop ends the run at the end of its schedule. A start or a timer that the
// schedule has left out counts as late, for an algorithm that assumes a bound.
func (c *Cluster) Stop() *cluster.Record {
	if bound := c.spec.Model.MaxDelay; bound > 0 {
		for _, in := range c.ListPending() {
			if late := c.stepContext.Now - in.Due; late > bound && in.Cause != cluster.Receive && !in.To.IsClient() {
				c.record.LateEvents = append(c.record.LateEvents, cluster.LateEvent{Node: in.To, Due: in.Due, Delay: late})
			}
		}
	}
	return c.finishRecord(cluster.Truncated)
}

// stopFollowing ends the following: what is in flight goes on its way, and each node
// is put in the state that the plan wants.
func (c *Cluster) stopFollowing() {
	remaining := c.inFlight.listRemaining()
	c.inFlight, c.stepContext.Seq, c.stepContext.Lag = nil, 0, 0
	for i := range remaining {
		// What came for a node while it was down is gone.
		if m := c.getMachine(remaining[i].To); m.incarnation.Incarnation <= 1 || remaining[i].Due >= m.incarnation.LastBoot {
			c.eventQueue.Push(&remaining[i])
		}
	}
	for _, id := range topology.Nodes(c.spec.NodeCount()) {
		m, strike := c.getMachine(id), 0
		if n := len(m.pendingCrashes); n > 0 {
			strike = m.pendingCrashes[n-1]
		}
		c.setMachineState(m, c.faultController.GetDesiredState(id), strike)
	}
	for k := range c.spec.Clients {
		c.setMachineState(c.getMachine(topology.Client(k)), cluster.Up, 0)
	}
}

// inFlightMessages holds messages until a schedule calls for them.
type inFlightMessages struct {
	inputs     []cluster.Input
	taken      []bool
	firstIndex map[trace.MessageID]int // a message's copies stand together in inputs
}

func newInFlightMessages() *inFlightMessages {
	return &inFlightMessages{firstIndex: map[trace.MessageID]int{}}
}

func (f *inFlightMessages) add(in *cluster.Input) {
	if n := len(f.inputs); n == 0 || f.inputs[n-1].MessageID() != in.MessageID() {
		f.firstIndex[in.MessageID()] = n
	}
	f.inputs, f.taken = append(f.inputs, *in), append(f.taken, false)
}

func (f *inFlightMessages) take(id trace.MessageID) (cluster.Input, bool) {
	i, ok := f.firstIndex[id]
	for ; ok && i < len(f.inputs) && f.inputs[i].MessageID() == id; i++ {
		if !f.taken[i] {
			f.taken[i] = true
			return f.inputs[i], true
		}
	}
	return cluster.Input{}, false
}

func (f *inFlightMessages) listRemaining() []cluster.Input {
	var inputs []cluster.Input
	for i, in := range f.inputs {
		if !f.taken[i] {
			inputs = append(inputs, in)
		}
	}
	return inputs
}
