package ordering

import (
	"fmt"
	"slices"
	"strings"

	"example.com/squall/checkers"
	"example.com/squall/trace"
)

// CheckSynchronous checks that the run could have taken place with every message
// received the instant that it was sent. It takes linear time.
//
// The witness is a crown: two or more messages in a circle, each sent before
// the next was received. It has at most as many as there are nodes, or two.
func CheckSynchronous(t trace.Trace) checkers.Result {
	return nameByID.Synchronous(t)
}

// Synchronous is the function [CheckSynchronous], with nodes named by nameOf.
func (nameOf NodeNamer) Synchronous(t trace.Trace) checkers.Result {
	const name = "synchronous"
	f := newMessageIndex(t, nameOf)
	crown := f.findCrown()
	if crown == nil {
		return f.buildPassResult(name)
	}
	var lines []string
	for i, m := range crown {
		lines = append(lines, fmt.Sprintf("%d. %s", i+1, f.describeMessage(m)))
	}
	witness := f.newWitness("crown", crown...)
	return checkers.Failed(name, "%d messages form a crown, as the send of each happened before the receipt of the next, and that of the last before the receipt of the first:\n%s",
		len(crown), strings.Join(lines, "\n")).WithWitness(witness)
}

// findCrown runs the trace again with each message as a rendezvous, which takes
// place when it is next at both of its nodes. If that deadlocks, the nodes that
// wait for each other in a circle give the crown.
func (f *messageIndex) findCrown() []*message {
	agendas := make([][]*message, f.nodeCount)
	for at := range int32(len(f.endpoints)) {
		owner := f.nodeAt(at)
		agendas[owner] = append(agendas[owner], f.messageAt(at))
	}
	// next returns the node that p must meet, and what that node has to do first or with p.
	next := func(p int32) (partner int32, theirs *message) {
		m := agendas[p][0]
		partner = m.from + m.to - p
		if partner == p {
			return p, agendas[p][1]
		}
		return partner, agendas[partner][0]
	}
	var moved []int32
	for p := range int32(f.nodeCount) {
		moved = append(moved, p)
	}
	for len(moved) > 0 {
		p := moved[len(moved)-1]
		moved = moved[:len(moved)-1]
		if len(agendas[p]) == 0 {
			continue
		}
		if partner, theirs := next(p); theirs == agendas[p][0] {
			agendas[p] = agendas[p][1:]
			agendas[partner] = agendas[partner][1:]
			moved = append(moved, p, partner)
		}
	}
	p := int32(slices.IndexFunc(agendas, func(agenda []*message) bool { return len(agenda) > 0 }))
	if p < 0 {
		return nil
	}
	var path []*message
	for visited := map[int32]int{}; ; {
		if start, again := visited[p]; again {
			slices.Reverse(path[start:])
			return path[start:]
		}
		visited[p], path = len(path), append(path, agendas[p][0])
		partner, theirs := next(p)
		if partner == p {
			return []*message{agendas[p][0], theirs}
		}
		p = partner
	}
}
