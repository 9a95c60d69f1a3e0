// Package scp detects a strong conjunctive predicate, definitely(all(x > 0)), while a program runs.
//
// It assumes FIFO links and no crashes. The predicate holds exactly when each
// node has an interval with x > 0 that begins before each of the others ends. A
// node sends a checker one message of n counters for each interval, when it ends.
package scp

import (
	"slices"

	"example.com/squall/harness"
	"example.com/squall/impls/detect/monitor"
	"example.com/squall/node"
	"example.com/squall/node/clock"
)

type interval struct {
	_     struct{}     `cbor:",toarray"`
	Begin int          // the number of its first state
	End   clock.Vector // of the state after its last, or none if it lasts to the end
}

type detector struct {
	monitor.Vectors
	open *interval
	// On the checker:
	queues []monitor.Queue[interval]
}

func (d *detector) Entered() {
	switch {
	case d.X > 0 && d.open == nil:
		d.open = &interval{Begin: d.State}
	case d.X <= 0 && d.open != nil:
		d.Send(monitor.Checker, interval{Begin: d.open.Begin, End: d.Clock.Now()})
		d.open = nil
	}
}

func (d *detector) Ended() {
	if d.open != nil {
		d.Send(monitor.Checker, *d.open)
	}
	d.Send(monitor.Checker, monitor.End{})
}

func (d *detector) Receive(from node.ID, m node.Message) {
	d.queues[from].HandleMessage(m)
	for j := d.findNonOverlapping(); j >= 0; j = d.findNonOverlapping() {
		d.queues[j].Pop()
	}
	if slices.ContainsFunc(d.queues, func(q monitor.Queue[interval]) bool { return q.IsExhausted() }) {
		d.ReportAnswer(false, nil)
	} else if !slices.ContainsFunc(d.queues, func(q monitor.Queue[interval]) bool { return len(q.Items) == 0 }) {
		d.ReportAnswer(true, nil)
	}
}

// findNonOverlapping returns a node whose first interval can end before another's has begun, or -1.
func (d *detector) findNonOverlapping() int {
	return slices.IndexFunc(d.queues, func(q monitor.Queue[interval]) bool {
		for i, other := range d.queues {
			if len(q.Items) > 0 && len(other.Items) > 0 && len(q.Items[0].End) > 0 && q.Items[0].End[i] < other.Items[0].Begin {
				return true
			}
		}
		return false
	})
}

// Algorithm describes detect/scp.
func Algorithm() harness.Algorithm {
	return monitor.Design{
		Name: "detect/scp", Summary: "Whether x > 0 must hold everywhere at once, in every interleaving: a checker looks for intervals that overlap.",
		Question: "definitely(all(x > 0))", Messages: []node.Message{interval{}},
		New: func(m *monitor.Monitor) monitor.Detector {
			return &detector{Vectors: monitor.NewVectors(m), queues: make([]monitor.Queue[interval], m.Size())}
		},
	}.Algorithm()
}
