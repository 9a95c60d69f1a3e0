// Package snapshots checks snapshots of a running program: that each is a consistent
// cut, that it holds exactly the messages in transit, and that its money adds up.
//
// The nodes say what they saved through the variables below, and the trace says
// what the program did. Snapshots are numbered 1, 2, 3 and so on, and may
// overlap. Each check takes time near linear in the trace, and is unknown if no
// snapshot got far enough to be judged.
package snapshots

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"example.com/squall/node"
	"example.com/squall/trace"
)

// The variables that a node exposes.
const (
	// Saved becomes a snapshot's number at the moment that the node saves its state.
	Saved = "saved"
	// SavedEarly takes its place if that state is from before the program message that the node has just received.
	SavedEarly = "saved_before_receipt"
	// Recorded becomes the number when the node's part is complete. InTransit and Money describe that part.
	Recorded = "recorded"
	// InTransit lists two integers for each message recorded in a channel to
	// this node: its sender, and how many program messages that channel had before it.
	InTransit = "in_transit"
	// Money is the saved balance plus the payments in transit.
	Money = "recorded_money"
	// Balance is the node's money. Only its first value is read.
	Balance = "balance"
)

// A programMessage is a program message. Its ends are placed by how many snapshots their nodes had saved.
type programMessage struct {
	send                    *trace.Event
	ordinal                 int64 // on its channel
	sendEpoch, receiveEpoch int
}

const neverReceived = math.MaxInt

func (m *programMessage) String() string {
	return fmt.Sprintf("%s from %v to %v (sent at %s)", cmp.Or(m.send.Text, m.send.Type), m.send.Msg.From, m.send.Msg.To, trace.Clock(m.send.Time))
}

// A localSnapshot is one node's share of one snapshot.
type localSnapshot struct {
	inTransit []int64
	money     int64
	hasMoney  bool
}

// A nodeState is what one node has said.
type nodeState struct {
	savedCount     int
	snapshots      map[int]localSnapshot
	initialBalance *int64

	pendingSnapshot localSnapshot
	lastReceived    *programMessage
}

// A traceSummary is all that the checks read from a trace.
type traceSummary struct {
	nodes    []nodeState
	messages []*programMessage
}

// summarizeTrace takes the messages of the named types as the program's.
func summarizeTrace(t trace.Trace, nodes int, program []string) (*traceSummary, error) {
	l := &traceSummary{nodes: make([]nodeState, nodes)}
	ordinals, inFlight := map[[2]node.ID]int64{}, map[trace.MessageID]*programMessage{}
	for i := range t {
		e := &t[i]
		if e.Layer != trace.Algorithm || e.Node.IsClient() {
			continue
		}
		if int(max(e.Node, e.Msg.To)) >= nodes {
			return nil, fmt.Errorf("the trace has more than %d nodes", nodes)
		}
		a := &l.nodes[e.Node]
		switch ours := slices.Contains(program, e.Type); {
		case ours && e.Kind == trace.Send:
			channel := [2]node.ID{e.Msg.From, e.Msg.To}
			m := &programMessage{e, ordinals[channel], a.savedCount, neverReceived}
			ordinals[channel]++
			l.messages, inFlight[e.Msg], a.lastReceived = append(l.messages, m), m, nil
		case e.Kind == trace.Recv:
			a.lastReceived = inFlight[e.Msg]
			if a.lastReceived != nil {
				a.lastReceived.receiveEpoch = a.savedCount
				delete(inFlight, e.Msg)
			}
		}
		if err := a.recordEvent(e); err != nil {
			return nil, fmt.Errorf("at %s, %v %w", trace.Clock(e.Time), e.Node, err)
		}
	}
	return l, nil
}

func (a *nodeState) recordEvent(e *trace.Event) error {
	if balance, set := trace.Get[int64](e, Balance); set && a.initialBalance == nil {
		a.initialBalance = new(balance)
	}
	for _, name := range []string{SavedEarly, Saved} {
		number, _ := trace.Get[int64](e, name)
		if number == 0 {
			continue
		}
		a.savedCount++
		if int(number) != a.savedCount {
			return fmt.Errorf("saved snapshot %d when %d was next", number, a.savedCount)
		}
		if name == SavedEarly && a.lastReceived != nil {
			a.lastReceived.receiveEpoch = a.savedCount
		}
	}
	if list, set := trace.Get[[]int64](e, InTransit); set {
		a.pendingSnapshot.inTransit = list
		if len(list)%2 != 0 {
			return fmt.Errorf("exposed %q with an odd length", InTransit)
		}
	}
	if money, set := trace.Get[int64](e, Money); set {
		a.pendingSnapshot.money, a.pendingSnapshot.hasMoney = money, true
	}
	if number, _ := trace.Get[int64](e, Recorded); number > 0 {
		if a.snapshots == nil {
			a.snapshots = map[int]localSnapshot{}
		}
		a.snapshots[int(number)] = a.pendingSnapshot
	}
	return nil
}

// countSavedByAll returns how many snapshots every node has saved its state for.
func (l *traceSummary) countSavedByAll() int {
	if len(l.nodes) == 0 {
		return 0
	}
	return slices.MinFunc(l.nodes, func(a, b nodeState) int { return a.savedCount - b.savedCount }).savedCount
}
