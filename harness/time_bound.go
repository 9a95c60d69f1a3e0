package harness

import (
	"slices"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/cluster"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/trace"
)

const timeBoundCheck = "time-bound"

// checkTimeBound checks that no honest node's timer was late, and that none went on
// without an honest node's message after that was overdue. A node that crashes
// is held to the bound until then, but its last messages may never arrive.
func checkTimeBound(record *cluster.Record, bound time.Duration) checkers.Result {
	const assumed = ", and the algorithm assumes at most %v"
	if record.ExitReason == cluster.Interrupted {
		return checkers.Undecided(timeBoundCheck, "the run was interrupted, so a node may have been overdue")
	}
	treason := slices.DeleteFunc(slices.Clone(record.InjectedFaults), func(s nemesis.InjectedFault) bool { return s.Kind != nemesis.Byzantine })
	traitors := nemesis.FindFaultyNodes(treason, nemesis.Forever)
	if i := slices.IndexFunc(record.LateEvents, func(l cluster.LateEvent) bool { return !traitors[l.Node] }); i >= 0 {
		late := record.LateEvents[i]
		return checkers.Undecided(timeBoundCheck, "%v handled an event %s late"+assumed, late.Node, trace.Clock(late.Delay), bound)
	}
	settled := findMessagesOfCrashedSenders(record.Trace, bound) // and then those that have been received
	awaited := map[node.ID][]*trace.Event{}                      // by receiver, oldest first
	for i := range record.Trace {
		e := &record.Trace[i]
		// To crash is not to go on, and a real crash is recorded some time after the kill.
		if crashed, _ := trace.Get[bool](e, node.Crashed); e.Layer != trace.Algorithm || traitors[e.Node] || crashed {
			continue
		}
		queue := awaited[e.Node]
		for len(queue) > 0 && settled[queue[0].Msg] {
			queue = queue[1:]
		}
		awaited[e.Node] = queue
		if len(queue) > 0 && e.Time-queue[0].Time > bound {
			return checkers.Undecided(timeBoundCheck, "a message from %v had not reached %v after %s"+assumed,
				queue[0].Node, e.Node, trace.Clock(e.Time-queue[0].Time), bound)
		}
		switch e.Kind {
		case trace.Send:
			awaited[e.Msg.To] = append(awaited[e.Msg.To], e)
		case trace.Recv:
			settled[e.Msg] = true
		}
	}
	return checkers.Passed(timeBoundCheck)
}

// findMessagesOfCrashedSenders returns the messages whose senders crashed before they were overdue, unless they arrived after that.
func findMessagesOfCrashedSenders(events trace.Trace, bound time.Duration) map[trace.MessageID]bool {
	lost := map[trace.MessageID]bool{}
	for i := range events {
		e := &events[i]
		if e.Kind == trace.Recv && e.Layer == trace.Algorithm {
			delete(lost, e.Msg)
		}
		if crashed, _ := trace.Get[bool](e, node.Crashed); !crashed {
			continue
		}
		for j := i; j >= 0 && events[j].Time >= e.Time-bound; j-- {
			if old := &events[j]; old.Layer == trace.Algorithm && old.Kind == trace.Send && old.Node == e.Node {
				lost[old.Msg] = true
			}
		}
	}
	return lost
}
