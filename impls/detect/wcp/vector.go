// Package wcp detects a weak conjunctive predicate, possibly(all(x > 0)), while a program runs.
//
// It assumes FIFO links and no crashes. Each detector finds the least witness,
// or answers no. A node's candidates are its first state with x > 0 after each
// send. With n nodes that each send m messages, there are at most n(m+1).
// The vector detector sends each to a checker, with n counters. The direct one
// tags a message with one counter, and sends the checker a candidate's new direct
// dependences. The token detector keeps candidates at home, and passes a token of
// n counters at most once for each.
package wcp

import (
	"example.com/squall/harness"
	"example.com/squall/impls/detect/monitor"
	"example.com/squall/node"
	"example.com/squall/node/clock"
)

const predicateText = "possibly(all(x > 0))"

type candidate struct {
	_     struct{} `cbor:",toarray"`
	Clock clock.Vector
}

// A reporter picks the candidates of its node.
type reporter struct {
	monitor.Vectors
	reported bool // since the last send
	report   func(node.Message)
}

func (r *reporter) Sent(to node.ID) []int {
	r.reported = false
	return r.Vectors.Sent(to)
}

func (r *reporter) Entered() {
	if r.X > 0 && !r.reported {
		r.reported = true
		r.report(candidate{Clock: r.Clock.Now()})
	}
}

func (r *reporter) Ended() { r.report(monitor.End{}) }

type vector struct {
	reporter
	// On the checker:
	queues []monitor.Queue[candidate]
	cut    monitor.Cut
}

func newVector(m *monitor.Monitor) monitor.Detector {
	report := func(c node.Message) { m.Send(monitor.Checker, c) }
	return &vector{reporter{Vectors: monitor.NewVectors(m), report: report}, make([]monitor.Queue[candidate], m.Size()), monitor.NewCut(m.Size())}
}

func (v *vector) Receive(from node.ID, m node.Message) {
	v.queues[from].HandleMessage(m)
	if monitor.AdvanceCut(v.Monitor, v.cut, v.queues, func(i node.ID, c candidate) { v.cut.OfferCandidate(i, c.Clock) }) {
		v.ReportAnswer(true, v.cut.ListStates())
	}
}

// Vector describes detect/wcp-vector.
func Vector() harness.Algorithm {
	return monitor.Design{
		Name: "detect/wcp-vector", Summary: "Whether x > 0 could hold everywhere at once: a checker compares vector clocks.",
		Question: predicateText, Messages: []node.Message{candidate{}}, New: newVector,
	}.Algorithm()
}
