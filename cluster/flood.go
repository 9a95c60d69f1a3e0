package cluster

import (
	"fmt"
	"slices"
	"time"

	"example.com/squall/nemesis"
)

const (
	floodWindow = time.Second
	// backlogGracePeriod is how long after a fault ends its backlog may begin to arrive, as senders back off.
	backlogGracePeriod = 10 * time.Second
	// heldBackFanOut is the credit that one step may use for each message that the node has received before.
	heldBackFanOut = 4
	// maxFloodCredit keeps the allowance from overflowing.
	maxFloodCredit = 1 << 30
)

// A floodCounter limits a node's work, which is its steps and outputs, to Spec.FloodLimit in each window.
//
// A fault defers work, which is then done at once. So the allowance that a node leaves unused around
// a fault becomes credit for later windows. A backlog consists of messages, so only steps that receive
// one may use credit: a loop of timers, or one inside a step, is stopped as early after a fault as before it.
type floodCounter struct {
	start, end time.Duration // of the window
	count      int           // in the window
	maxWork    int           // the value of work that the current step must not exceed

	credit       int
	receiveCount int // in this incarnation
	// While there is credit:
	timerWork     int  // the part of work that steps without a message did
	stepStartWork int  // work at the start of the current step
	inTimerStep   bool // the current step has no message

	stepDeliveryCount int // deliveries by link layers in the current step
}

// beginFloodStep sets the allowance of a step with that cause.
func (h *Host) beginFloodStep(cause Cause, strikes []nemesis.InjectedFault) {
	g := &h.flood
	if h.now >= g.end {
		g.startWindow(h.now, h.spec.FloodLimit, strikes)
	}
	g.stepDeliveryCount = 0
	if cause == Receive {
		g.receiveCount++
	}
	if g.credit > 0 {
		g.grantCredit(cause, h.spec.FloodLimit)
	}
}

func (g *floodCounter) startWindow(now time.Duration, limit int, strikes []nemesis.InjectedFault) {
	// Time past the end of the window always counts, as a busy machine stalls a node without any fault.
	unused := float64(limit) * (now - g.end).Seconds()
	hadFault := slices.ContainsFunc(strikes, func(s nemesis.InjectedFault) bool { return s.End > g.start-backlogGracePeriod })
	if hadFault || g.count > limit {
		unused += float64(g.credit) + float64(limit)*(g.end-g.start).Seconds() - float64(g.count)
	}
	credit := int(min(unused, maxFloodCredit))
	*g = floodCounter{start: now, end: now + floodWindow, maxWork: limit, credit: credit, receiveCount: g.receiveCount}
}

func (g *floodCounter) grantCredit(cause Cause, limit int) {
	if g.inTimerStep {
		g.timerWork += g.count - g.stepStartWork
	}
	g.stepStartWork, g.inTimerStep = g.count, cause != Receive
	stepCredit := -g.timerWork
	if cause == Receive {
		// One message may release all that the node or its layers have held back.
		stepCredit = heldBackFanOut * g.receiveCount
	}
	g.maxWork = limit + min(g.credit, g.count+stepCredit)
}

// countOutput counts a step or an output, and stops a node that floods.
func (h *Host) countOutput() {
	h.flood.count++
	if h.flood.count > h.flood.maxWork {
		h.reportFlood()
	}
}

// beginDelivery restarts the watchdog for a message that a link layer delivers, since one step may
// deliver a whole backlog. The count of deliveries is bounded instead.
func (h *Host) beginDelivery() {
	h.spec.Watchdog.beginStep()
	h.flood.stepDeliveryCount++
	if h.flood.stepDeliveryCount-h.flood.receiveCount > h.spec.FloodLimit {
		h.reportFlood()
	}
}

func (h *Host) reportFlood() {
	panic(contractViolation{Flooded, fmt.Sprintf("flooded: more than %d steps, messages, timers, writes and log lines within a second "+
		"(a scenario's flood_limit raises that)", h.spec.FloodLimit)})
}
