// Package ordering checks the order in which a trace's messages were received:
// FIFO, causal or synchronous, each of which implies the one before it.
//
// Only the algorithm's own messages are judged, and only they are links in a
// chain of causes. A message that was never received, and every receipt after a
// message's first, are left to [CheckDelivered]. A trace in which nothing was
// received is unknown.
package ordering

import (
	"cmp"
	"fmt"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/node"
	"example.com/squall/topology"
	"example.com/squall/trace"
)

// messageIndex is the part of a trace that its order is judged on.
type messageIndex struct {
	nameOf    NodeNamer
	trace     trace.Trace
	nodeCount int
	messages  []message  // in the order sent
	endpoints []endpoint // in the order of the trace
}

// A message is one that was received. Its nodes are numbered as they first appear.
type message struct {
	from, to       int32
	sent, received int32 // indices in ends
}

// An endpoint is a send or a first receipt.
type endpoint struct {
	message int32
	event   int32 // its index in the trace
}

func newMessageIndex(t trace.Trace, nameOf NodeNamer) *messageIndex {
	f := &messageIndex{nameOf: nameOf, trace: t}
	// The send of each first receipt, counted from 1, and the same for that send itself.
	sends, inFlight := make([]int32, len(t)), map[trace.MessageID]int32{}
	count := 0
	for i := range t {
		switch e := &t[i]; {
		case e.Layer != trace.Algorithm:
		case e.Kind == trace.Send:
			inFlight[e.Msg] = int32(i + 1)
		case e.Kind == trace.Recv && inFlight[e.Msg] > 0:
			send := inFlight[e.Msg]
			sends[i], sends[send-1] = send, send
			delete(inFlight, e.Msg)
			count++
		}
	}
	numbers := map[node.ID]int32{}
	number := func(id node.ID) int32 {
		if _, known := numbers[id]; !known {
			numbers[id] = int32(len(numbers))
		}
		return numbers[id]
	}
	f.messages, f.endpoints = make([]message, 0, count), make([]endpoint, 0, 2*count)
	sentAs := make([]int32, len(t))
	for i, send := range sends {
		at := int32(len(f.endpoints))
		switch int(send) {
		case 0:
			continue
		case i + 1:
			sentAs[i] = int32(len(f.messages))
			f.messages = append(f.messages, message{from: number(t[i].Msg.From), to: number(t[i].Msg.To), sent: at})
		default:
			f.messages[sentAs[send-1]].received = at
		}
		f.endpoints = append(f.endpoints, endpoint{sentAs[send-1], int32(i)})
	}
	f.nodeCount = len(numbers)
	return f
}

func (f *messageIndex) eventAt(at int32) *trace.Event { return &f.trace[f.endpoints[at].event] }

func (f *messageIndex) messageAt(at int32) *message { return &f.messages[f.endpoints[at].message] }

// nodeAt returns the node at which an end took place.
func (f *messageIndex) nodeAt(at int32) int32 {
	if m := f.messageAt(at); at == m.sent {
		return m.from
	}
	return f.messageAt(at).to
}

// describeMessage names a message.
func (f *messageIndex) describeMessage(m *message) string {
	return f.nameOf.describe(f.eventAt(m.sent))
}

// newWitness returns a witness of the given kind with the endpoints and send times of messages.
func (f *messageIndex) newWitness(kind string, messages ...*message) checkers.Witness {
	var sends []*trace.Event
	for _, m := range messages {
		sends = append(sends, f.eventAt(m.sent))
	}
	return newSendWitness(kind, sends...)
}

func newSendWitness(kind string, sends ...*trace.Event) checkers.Witness {
	var nodes []topology.ID
	var times []time.Duration
	for _, send := range sends {
		nodes = append(nodes, send.Msg.From, send.Msg.To)
		if send.Time > 0 { // 0 in a trace without times
			times = append(times, send.Time)
		}
	}
	return checkers.NewWitness(kind, nodes...).WithTimes(times...)
}

// A NodeNamer returns the name that explanations use for a node. Its methods
// are the checks of this package, for nodes that have names other than their IDs.
type NodeNamer func(topology.ID) string

var nameByID NodeNamer = topology.ID.String

func (nameOf NodeNamer) describe(send *trace.Event) string {
	text := fmt.Sprintf("%s from %v to %v", cmp.Or(send.Text, send.Type, fmt.Sprint("message ", send.Msg.Step)), nameOf(send.Msg.From), nameOf(send.Msg.To))
	if send.Time > 0 {
		text += " (sent at " + trace.Clock(send.Time) + ")"
	}
	return text
}

// buildPassResult is the result of a check that found nothing wrong.
func (f *messageIndex) buildPassResult(name string) checkers.Result {
	if len(f.messages) == 0 {
		return checkers.Undecided(name, "no message was received")
	}
	return checkers.Passed(name)
}
