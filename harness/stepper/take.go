package stepper

import (
	"slices"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/disk"
	"example.com/squall/harness/explore"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/topology"
)

// eventInterval is the time from one event to the next, unless that waits for a timer.
const eventInterval = time.Microsecond

// Take implements [explore.System].
func (c *Cluster) Take(e explore.Event) (explore.Effect, bool) {
	a, action := &c.actors[e.Actor], e.Name&actionMask
	c.eventCount, c.now, c.currentEvent = c.eventCount+1, c.now+eventInterval, eventEffects{Offers: c.currentEvent.Offers[:0]}
	calls, events := len(c.record.History), len(c.record.Trace)
	switch action {
	case actionBoot:
		c.bootActor(a)
	case actionCrash:
		c.crashActor(a)
	case actionFireTimer, actionTimeout:
		i := findPendingInput(a.timers, e)
		if i < 0 {
			return explore.Effect{}, false
		}
		c.fireTimer(a, a.timers[i], action)
	default:
		i := findPendingInput(a.inbox, e)
		if i < 0 {
			return explore.Effect{}, false
		}
		c.applyMessageAction(a, i, action)
	}
	c.currentEvent.Footprint = c.computeFootprint(action, c.record.History[calls:], c.record.Trace[events:])
	c.recordClockRead(a, action, len(c.record.History) > calls)
	return c.currentEvent.Effect, true
}

func findPendingInput(list []pendingInput, e explore.Event) int {
	for i := range list {
		if list[i].name == e.Name&^actionMask {
			return i
		}
	}
	return -1
}

func (c *Cluster) bootActor(a *actor) {
	if a.incarnationState.Incarnation == 0 {
		a.incarnationState.Disk, a.started = new(disk.Image), c.eventCount
	} else {
		// The simulator drops a message only if it was due before the restart.
		c.now = max(c.now, a.lastMissedTime+eventInterval)
		c.faults[a.crash].Duration = c.now - c.faults[a.crash].Start
	}
	a.host = cluster.NewHost(&c.spec, a.incarnationState, (*transport)(c), &c.record)
	a.incarnationState.Incarnation++
	c.stepActor(a, &cluster.Input{Due: c.now, To: a.incarnationState.Node, Cause: cluster.Boot})
}

func (c *Cluster) crashActor(a *actor) {
	id := a.incarnationState.Node
	c.usedFaults.Crashes++
	c.record.AppendCrash(id, c.now, len(c.faults), c.spec.Detail)
	a.host.Kill()
	a.incarnationState.StepCount, a.host, a.timers, a.halted, a.isPermanentlyDown = a.host.StepCount(), nil, a.timers[:0], false, !c.restarts
	a.crash, a.lastMissedName = len(c.faults), 0
	c.faults = append(c.faults, nemesis.Fault{Kind: nemesis.Crash, Nodes: []topology.ID{id}, Start: c.now})
	for to := c.toActorIndex(0); to < len(c.actors) && c.spec.SwitchedDisks; to++ {
		if other := c.actors[to].incarnationState.Node; other != id {
			(*transport)(c).Post(a.incarnationState.DetachDisk().ToInput(other, c.now))
		}
	}
	if c.Channel == node.Unreliable {
		return
	}
	for to := c.toActorIndex(0); to < len(c.actors); to++ {
		for i := range c.actors[to].inbox {
			if w := &c.actors[to].inbox[i]; w.From == id && w.isBetweenNodes() && w.senderCrashEvent == 0 {
				w.senderCrashEvent = c.eventCount
			}
		}
		// In another order, a message that has arrived would still be on its way.
		c.currentEvent.Offers = append(c.currentEvent.Offers, explore.Offer{Actor: to, After: c.actors[to].started})
	}
}

func (c *Cluster) fireTimer(a *actor, t pendingInput, action uint64) {
	if action == actionTimeout {
		c.usedFaults.Timeouts++
	}
	c.now, c.currentEvent.waited = max(c.now, t.Due), t.Due > t.since
	c.stepActor(a, &t.Input)
	if c.Gaps.Rearmed == "" && !a.incarnationState.Node.IsClient() {
		fired := t.ToStep().Timer
		if _, again := a.host.FindTimer(fired); again {
			c.Gaps.Rearmed = fired
		}
	}
}

// applyMessageAction settles the fate of the message at an index of the inbox.
func (c *Cluster) applyMessageAction(a *actor, i int, action uint64) {
	w := a.inbox[i]
	a.inbox[i].wasDelivered = true
	if action != actionDuplicate {
		a.inbox, a.emptied[c.toActorIndex(w.From)] = slices.Delete(a.inbox, i, i+1), c.eventCount
	}
	switch action {
	case actionDropAtDownNode:
		a.lastMissedName, a.lastMissedTime = w.name, max(a.lastMissedTime, w.Due)
	case actionDrop:
		c.usedFaults.Losses++
		fallthrough
	case actionDropFromCrashedSender:
		c.faults = append(c.faults, w.toFault(nemesis.Loss))
	case actionDuplicate:
		c.usedFaults.Duplicates++
		c.faults = append(c.faults, w.toFault(nemesis.Duplicate))
		fallthrough
	default:
		a.chain = max(a.chain, w.chain)
		c.stepActor(a, &w.Input)
	}
}

// toFault returns the fault that hits this message alone.
func (w *pendingInput) toFault(kind nemesis.Kind) nemesis.Fault {
	f := nemesis.Fault{Kind: kind, Nodes: []topology.ID{w.From}, To: []topology.ID{w.To}, Start: w.since, Duration: eventInterval}
	if w.hasSiblings {
		f.Nth = int(w.Parcel.Label.Nth) + 1
	}
	return f
}

func (c *Cluster) stepActor(a *actor, in *cluster.Input) {
	if c.BeforeStep != nil {
		step := in.ToStep()
		step.Time, step.Seq = c.now, a.host.StepCount()+1
		c.BeforeStep(step)
	}
	a.steps++
	a.host.Step(in, &cluster.StepContext{Now: c.now, InjectedFaults: c.byzantineFaults})
	a.timers = slices.DeleteFunc(a.timers, func(t pendingInput) bool { return t.IsStale() })
	for i := range a.timers {
		if t := &a.timers[i]; t.cause == c.eventCount {
			t.isClientTimeout = a.incarnationState.Node.IsClient() && c.currentEvent.sent > 0 && t.Due > t.since
		}
	}
}
