package stepper

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"example.com/squall/harness/explore"
	"example.com/squall/nemesis"
	"example.com/squall/node"
)

// The name of an event is one of these actions, joined to the name of its message or timer.
const (
	actionBoot      uint64 = iota << 60
	actionDeliver          // a message
	actionFireTimer        // a timer
	actionTimeout          // fire a client's timer while its answer could still come
	actionCrash
	actionDrop                  // a message, on the network
	actionDuplicate             // deliver a message, and keep it on its way
	actionDropAtDownNode        // a message, as its receiver is down
	actionDropFromCrashedSender // a message, as its sender has crashed and will not send it again

	actionMask uint64 = 15 << 60
)

// makeEventName names the nth message or timer of an actor's step.
func makeEventName(actor int, step, nth uint32) uint64 {
	return uint64(actor)<<52 | uint64(step)<<32 | uint64(nth)
}

// MaxDepth is the most steps of one actor that can be named.
const MaxDepth = 100_000

// Enabled implements [explore.System].
func (c *Cluster) Enabled(events []explore.Event) []explore.Event {
	c.truncatedByDepth, c.truncatedByHorizon = false, false
	if len(c.record.NodeFailures) > 0 {
		return events
	}
	first, deadline := len(events), c.computeTimerDeadline()
	for i := range c.actors {
		events = c.appendEvents(events, i, deadline)
	}
	// Waiting timeouts fire only if nothing else could happen, with or without the bound.
	if c.truncatedByDepth || slices.ContainsFunc(events[first:], func(e explore.Event) bool { return !e.Optional && !e.Last }) {
		events = slices.DeleteFunc(events, func(e explore.Event) bool { return e.Last })
	}
	if c.Lockstep && len(events) > first {
		return append(events[:first], slices.MinFunc(events[first:], c.compareInLockstep))
	}
	return events
}

func (c *Cluster) compareInLockstep(a, b explore.Event) int {
	action := a.Name & actionMask
	if order := cmp.Compare(action, b.Name&actionMask); order != 0 || action != actionFireTimer {
		return cmp.Or(order, cmp.Compare(a.Cause, b.Cause))
	}
	return cmp.Compare(c.findNextTimer(&c.actors[a.Actor]).Due, c.findNextTimer(&c.actors[b.Actor]).Due)
}

func (c *Cluster) appendEvents(events []explore.Event, index int, deadline time.Duration) []explore.Event {
	a := &c.actors[index]
	if a.isPermanentlyDown {
		return events
	}
	fault := func(name uint64, cause int, allowed bool) {
		if allowed {
			events = append(events, explore.Event{Actor: index, Name: name, Cause: cause, Optional: true})
		}
	}
	step := func(e explore.Event) {
		e.Actor = index
		if a.steps < c.Depth {
			events = append(events, e)
		} else {
			c.truncatedByDepth = true
		}
	}
	if a.host == nil {
		step(explore.Event{Name: actionBoot})
	}
	for w := range c.iterateDeliverable(a) {
		if a.host == nil {
			// One order of missing them is enough.
			fault(actionDropAtDownNode|w.name, w.cause, a.started > 0 && w.name >= a.lastMissedName)
			continue
		}
		step(explore.Event{Name: actionDeliver | w.name, Cause: w.cause})
		exposed := c.Channel == node.Unreliable && w.isBetweenNodes() && !w.wasDelivered
		fault(actionDrop|w.name, w.cause, exposed && c.usedFaults.Losses < c.MaxFaults.Losses)
		fault(actionDuplicate|w.name, w.cause, exposed && c.usedFaults.Duplicates < c.MaxFaults.Duplicates && a.steps < c.Depth)
		fault(actionDropFromCrashedSender|w.name, w.senderCrashEvent, w.senderCrashEvent > 0)
	}
	if t := c.findNextTimer(a); t != nil && t.Due <= deadline {
		step(explore.Event{Name: actionFireTimer | t.name, Last: t.isClientTimeout})
		fault(actionTimeout|t.name, 0, t.isClientTimeout && c.usedFaults.Timeouts < c.MaxFaults.Timeouts && a.steps < c.Depth)
	} else if t != nil && t.Due >= c.spec.FaultPhaseEnd {
		c.truncatedByHorizon, c.Gaps.Horizon = true, true
	}
	fault(actionCrash, 0, c.usedFaults.Crashes < c.MaxFaults.Crashes && c.canCrash(a))
	return events
}

func (c *Cluster) canCrash(a *actor) bool {
	id, model := a.incarnationState.Node, c.spec.Model
	room := len(c.byzantineFaults) == 0 || len(c.byzantineFaults)+c.usedFaults.Crashes < model.MaxFaulty(c.spec.NodeCount())
	return room && a.host != nil && !a.isByzantine && !id.IsClient() && !slices.Contains(model.Exempt, id)
}

// isOnChannel reports whether a message passes through link layers, as neither a client's nor a loose disk does.
func (w *pendingInput) isOnChannel() bool {
	return min(w.From, w.To) >= 0 && !w.ToStep().DeliversDisk()
}

func (w *pendingInput) isBetweenNodes() bool { return w.From != w.To && w.isOnChannel() }

// requiresFIFO reports whether a message must wait for those that its sender sent before.
func (c *Cluster) requiresFIFO(w *pendingInput) bool {
	return c.Channel == node.FIFO && w.isOnChannel()
}

// iterateDeliverable yields the messages that the channel lets come to an actor next.
func (c *Cluster) iterateDeliverable(a *actor) iter.Seq[*pendingInput] {
	return func(yield func(*pendingInput) bool) {
		if c.ignoresMessages(a) {
			return
		}
		var blocked explore.Actors
		for i := range a.inbox {
			w := &a.inbox[i]
			from := c.toActorIndex(w.From)
			if (!blocked.Has(from) || !c.requiresFIFO(w)) && !yield(w) {
				return
			}
			if c.requiresFIFO(w) {
				blocked.Add(from)
			}
		}
	}
}

// ignoresMessages reports whether no message can matter to an actor again. The layers of
// a halted node still work, but an ideal channel has nothing to do without a restart.
func (c *Cluster) ignoresMessages(a *actor) bool {
	bare := len(c.spec.Layers) == 0 || len(c.spec.Layers) == 1 && c.Channel != node.Unreliable
	return a.isPermanentlyDown || a.halted && (a.incarnationState.Node.IsClient() || bare && (c.MaxFaults.Crashes == 0 || !c.restarts))
}

// findNextTimer returns the actor's timer that is due first. No runtime fires another before it.
func (c *Cluster) findNextTimer(a *actor) (next *pendingInput) {
	for i := range a.timers {
		if t := &a.timers[i]; next == nil || t.Due < next.Due {
			next = t
		}
	}
	for i := range a.timers {
		// A timer is sure to come before another only if it is no younger and no longer.
		if t := &a.timers[i]; t.since < next.since || t.Due-t.since < next.Due-next.since {
			c.Gaps.TimerOrder = true
		}
	}
	return next
}

// computeTimerDeadline returns how far a timer may move the time: not to the end of the run,
// and not so far that a start, a message or a timer is later than the model allows.
func (c *Cluster) computeTimerDeadline() time.Duration {
	deadline, bound := c.spec.FaultPhaseEnd-1, c.spec.Model.MaxDelay
	if bound == 0 || c.Lockstep {
		return deadline
	}
	oldest := nemesis.Forever - bound
	for i := range c.actors {
		a := &c.actors[i]
		if a.host == nil && !a.isPermanentlyDown {
			oldest = min(oldest, c.now)
		}
		if len(a.inbox) > 0 && !c.ignoresMessages(a) {
			oldest = min(oldest, a.inbox[0].since)
		}
		for j := range a.timers {
			c.Gaps.Timed = true
			if !a.incarnationState.Node.IsClient() {
				oldest = min(oldest, a.timers[j].Due)
			}
		}
	}
	// The margin leaves time for the steps that then cannot wait.
	return min(deadline, oldest+bound-bound/16)
}
