// Package lrdag solves control-flow equations while a program runs: whether some node has x < 0 after x > 2 in its causal past.
//
// It assumes FIFO links and no crashes. A node works out each equation from its
// own state, the one before, and the one that a message came from. So a message
// carries a bit for each equation, and a node answers yes by itself, with no
// delay. Only the answer no takes messages: one from each node, when it ends.
package lrdag

import (
	"example.com/squall/harness"
	"example.com/squall/impls/detect/monitor"
	"example.com/squall/node"
)

const predicateText = "let peaked = x > 2 || previous(peaked) || sender(peaked); let fell = peaked && x < 0; possibly(any(fell))"

// An equationSet has a bit for each equation that holds in a state.
type equationSet int

const (
	peaked equationSet = 1 << iota
	fell
)

func evaluateEquations(x int, previous, sender equationSet) (now equationSet) {
	if x > 2 || (previous|sender)&peaked != 0 {
		now |= peaked
	}
	if now&peaked != 0 && x < 0 {
		now |= fell
	}
	return now
}

type detector struct {
	*monitor.Monitor
	now, sender equationSet
	endedCount  int // on the checker
}

func (d *detector) Sent(node.ID) []int { return []int{int(evaluateEquations(d.X, d.now, 0))} }

func (d *detector) Received(_ node.ID, tag []int) { d.sender = equationSet(tag[0]) }

func (d *detector) Changed() {}

func (d *detector) Entered() {
	d.now, d.sender = evaluateEquations(d.X, d.now, d.sender), 0
	if d.now&fell != 0 {
		d.ReportAnswer(true, nil)
	}
}

func (d *detector) Ended() { d.Send(monitor.Checker, monitor.End{}) }

func (d *detector) Receive(_ node.ID, m node.Message) {
	if _, ok := m.(monitor.End); !ok {
		return
	}
	d.endedCount++
	if d.endedCount == d.Size() {
		d.ReportAnswer(false, nil)
	}
}

// Algorithm describes detect/lrdag.
func Algorithm() harness.Algorithm {
	return monitor.Design{
		Name: "detect/lrdag", Summary: "Whether x fell after a peak in its causal past: messages carry the values of control-flow equations.",
		Question: predicateText, New: func(m *monitor.Monitor) monitor.Detector { return &detector{Monitor: m} },
	}.Algorithm()
}
