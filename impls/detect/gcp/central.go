// Package gcp detects a generalised conjunctive predicate while a program runs:
// possibly(all(x > 0) && empty(n0, n1) && transit(n1, n0) >= 1).
//
// It assumes FIFO links and no crashes. Each detector finds the least witness,
// or answers no. A node's candidates are its first state with x > 0 after each
// send or receipt, with what it has sent and received since the one before. The
// central detector sends each to a checker. The token detector keeps them at
// home: a sender judges its own channels, and is told of receipts as the token moves.
package gcp

import (
	"math"

	"example.com/squall/harness"
	"example.com/squall/impls/detect/monitor"
	"example.com/squall/node"
	"example.com/squall/node/clock"
)

const predicateText = "possibly(all(x > 0) && empty(n0, n1) && transit(n1, n0) >= 1)"

// A bound is a channel predicate. Too many messages in transit stay too many
// until the receiver moves, and too few stay too few until the sender does.
type bound struct {
	from, to           node.ID
	minCount, maxCount int
}

var bounds = []bound{{from: 0, to: 1, maxCount: 0}, {from: 1, to: 0, minCount: 1, maxCount: math.MaxInt}}

type candidate struct {
	_              struct{} `cbor:",toarray"`
	Clock          clock.Vector
	Sent, Received []int // by peer, since the last candidate
}

// A reporter picks the candidates of its node.
type reporter struct {
	monitor.Vectors
	next     candidate
	reported bool // since the last send or receipt
	report   func(node.Message)
}

func newReporter(m *monitor.Monitor, report func(node.Message)) reporter {
	return reporter{Vectors: monitor.NewVectors(m), next: newEmptyCandidate(m.Size()), report: report}
}

func newEmptyCandidate(nodes int) candidate {
	return candidate{Sent: make([]int, nodes), Received: make([]int, nodes)}
}

func (r *reporter) Sent(to node.ID) []int {
	r.next.Sent[to]++
	r.reported = false
	return r.Vectors.Sent(to)
}

func (r *reporter) Received(from node.ID, tag []int) {
	r.next.Received[from]++
	r.reported = false
	r.Vectors.Received(from, tag)
}

func (r *reporter) Entered() {
	if r.X > 0 && !r.reported {
		c := r.next
		c.Clock, r.next, r.reported = r.Clock.Now(), newEmptyCandidate(r.Size()), true
		r.report(c)
	}
}

func (r *reporter) Ended() { r.report(monitor.End{}) }

type channel struct{ from, to node.ID }

type central struct {
	reporter
	rules
	// On the checker:
	queues  []monitor.Queue[candidate]
	cut     monitor.Cut
	transit map[channel]int
}

func (c *central) Receive(from node.ID, m node.Message) {
	c.queues[from].HandleMessage(m)
	for monitor.AdvanceCut(c.Monitor, c.cut, c.queues, c.offerCandidate) {
		for _, b := range bounds {
			if count := c.transit[channel{b.from, b.to}]; count > b.maxCount {
				c.cut.Red[b.to] = true
			} else if count < b.minCount {
				c.cut.Red[c.selectNodeBelowMin(b)] = true
			}
		}
		if _, anyRed := c.cut.FindFirstRed(); !anyRed {
			c.ReportAnswer(true, c.cut.ListStates())
			return
		}
	}
}

func (c *central) offerCandidate(i node.ID, next candidate) {
	c.cut.OfferCandidate(i, next.Clock)
	for j := range node.ID(c.Size()) {
		c.transit[channel{i, j}] += next.Sent[j]
		c.transit[c.incoming(i, j)] -= next.Received[j]
	}
}

// rules are what a flaw may replace.
type rules struct {
	incoming           func(receiver, sender node.ID) channel
	selectNodeBelowMin func(bound) node.ID
}

var correct = rules{
	incoming:           func(receiver, sender node.ID) channel { return channel{sender, receiver} },
	selectNodeBelowMin: func(b bound) node.ID { return b.from },
}

func (r rules) newCentral(m *monitor.Monitor) monitor.Detector {
	return &central{
		reporter: newReporter(m, func(c node.Message) { m.Send(monitor.Checker, c) }), rules: r,
		queues: make([]monitor.Queue[candidate], m.Size()), cut: monitor.NewCut(m.Size()), transit: map[channel]int{},
	}
}

func newCentralDesign() monitor.Design {
	return monitor.Design{
		Name: "detect/gcp-central", Summary: "Whether local and channel predicates could hold at once: a checker follows every channel.",
		Question: predicateText, Messages: []node.Message{candidate{}}, New: correct.newCentral,
	}
}

// Central describes detect/gcp-central.
func Central() harness.Algorithm { return newCentralDesign().Algorithm() }
