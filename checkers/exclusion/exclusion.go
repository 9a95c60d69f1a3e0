// Package exclusion checks mutual exclusion over happened-before.
//
// Two critical sections that did not overlap in time are still a violation if
// no chain of messages leads from the end of one to the start of the other:
// the same steps, a little faster or slower, would have overlapped. Only the
// algorithm's own messages count as links of such a chain. A link layer's
// acknowledgements and the clients' requests do not.
package exclusion

import (
	"time"

	"example.com/squall/checkers"
	"example.com/squall/node"
	"example.com/squall/trace"
)

// Critical is the variable that a node exposes as true while it is in its critical section.
const Critical = "critical"

const name = "mutual-exclusion"

type criticalSection struct {
	node                node.ID
	enteredAt, exitedAt time.Duration
	hasExited           bool
	crashed             bool // which frees the lock, though it sends no message
}

// Check judges a trace in linear time. The sections are totally ordered exactly
// when each follows the one before it in the trace, so a message need only
// carry the number of the last section that is known to have ended.
func Check(t trace.Trace) checkers.Result {
	var last criticalSection
	sections := 0
	known := map[node.ID]int{}
	carried := map[trace.MessageID]int{}
	for i := range t {
		e := &t[i]
		if e.Layer != trace.Algorithm {
			continue
		}
		critical, changed := trace.Get[bool](e, Critical)
		crashed, _ := trace.Get[bool](e, node.Crashed)
		inside := sections > 0 && !last.hasExited
		switch {
		case e.Kind == trace.Send:
			carried[e.Msg] = known[e.Node]
		case e.Kind == trace.Recv:
			known[e.Node] = max(known[e.Node], carried[e.Msg])
		case critical && inside:
			witness := checkers.NewWitness("overlapping-sections", e.Node, last.node).WithTimes(e.Time, last.enteredAt)
			return checkers.Failed(name, "%v entered its critical section at %s, while %v had been in its own since %s",
				e.Node, trace.Clock(e.Time), last.node, trace.Clock(last.enteredAt)).WithWitness(witness)
		case critical && known[e.Node] < sections && !last.crashed:
			witness := checkers.NewWitness("concurrent-sections", e.Node, last.node).WithTimes(e.Time, last.exitedAt)
			return checkers.Failed(name, "%v entered its critical section at %s, and no chain of messages leads there from %v leaving its own at %s: the two could have overlapped",
				e.Node, trace.Clock(e.Time), last.node, trace.Clock(last.exitedAt)).WithWitness(witness)
		case critical:
			last = criticalSection{node: e.Node, enteredAt: e.Time}
			sections++
		case (changed || crashed) && inside && e.Node == last.node:
			last.hasExited, last.exitedAt, last.crashed = true, e.Time, crashed
			known[e.Node] = sections
		}
	}
	if sections == 0 {
		return checkers.Undecided(name, "no node exposed %q as true", Critical)
	}
	return checkers.Passed(name)
}
