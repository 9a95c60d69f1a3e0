// Package rounds has the layers that let a synchronous algorithm run on an
// asynchronous network: the synchronizers [Alpha] and [Beta] (Awerbuch), and
// [LockStep] to measure them against.
//
// The node above works in pulses 0, 1, 2 and so on. At pulse k it is handed all
// that was sent to it in pulse k-1, in order of sender and then of sending, and
// then the notice [Pulse]. So it also knows who sent nothing. What it sends
// meanwhile belongs to pulse k. What it sends at any other time, as in Start,
// waits for its next pulse.
package rounds

import (
	"cmp"
	"slices"
	"time"

	"example.com/squall/node"
	"example.com/squall/topology"
)

// Pulse is the notice that all messages of a round have been delivered. Round 0 has none.
type Pulse struct{ Round int }

// RoundVariable is the variable in which a layer exposes its latest pulse.
const RoundVariable = "round"

// A Plan says what a layer is to synchronize. The zero Plan pulses for ever, among each node's peers.
type Plan struct {
	// Last is the last pulse, or 0 for none. A layer pulses on for its neighbours after its own node has halted.
	Last int
	// Graph is needed if a link goes one way, since a node must hear from all that can send to it.
	Graph topology.Graph
	// Safe, if set, replaces the rule that a node is safe once none of its messages is unacknowledged.
	Safe func(unacknowledged int) bool
}

// newLayer returns a layer of this package. All declare the same messages, so that one can take another's place.
func (p Plan) newLayer(name string, link func(*pulser) node.Link) node.Layer {
	graph := p.Graph.ToUndirected()
	if p.Safe == nil {
		p.Safe = func(unacknowledged int) bool { return unacknowledged == 0 }
	}
	return node.Layer{
		Name:     name,
		Messages: []node.Message{carried{}, received{}, safe{}, probe{}, echo{}, begin{}, proceed{}},
		New: func(env node.Env, above node.Above) node.Link {
			neighbours := env.Peers()
			if graph.Size() > 0 {
				neighbours = graph.Peers(env.ID())
			}
			return link(&pulser{Env: env, Plan: p, above: above, neighbors: neighbours, round: -1})
		},
	}
}

type (
	// carried holds a message of the node above, the Nth that it sent in a pulse.
	carried struct {
		_          struct{} `cbor:",toarray"`
		Round, Nth int
		Parcel     node.Parcel
	}
	received struct{}
	// safe says that all that was sent in a round has arrived.
	safe struct{ Round int }
)

func (c carried) Cargo() node.Parcel { return c.Parcel }

// IsPayload reports whether messages of the type of that name carry the algorithm's own.
func IsPayload(typeName string) bool { return typeName == "carried" }

// A pulser is what the layers share: all but when to give the next pulse.
type pulser struct {
	node.Env
	Plan
	above     node.Above
	neighbors []node.ID

	round          int // of the latest pulse
	inbox, outbox  []queuedMessage
	unacknowledged int
	reported       bool // as safe, in this round
}

type queuedMessage struct {
	peer node.ID
	carried
}

func (p *pulser) Carry(to node.ID, parcel node.Parcel) {
	p.outbox = append(p.outbox, queuedMessage{to, carried{Parcel: parcel}})
}

// pulse starts the next round.
func (p *pulser) pulse() {
	p.round, p.reported = p.round+1, false
	p.Expose(RoundVariable, p.round)
	slices.SortFunc(p.inbox, func(a, b queuedMessage) int {
		return cmp.Or(cmp.Compare(a.Round, b.Round), cmp.Compare(a.peer, b.peer), cmp.Compare(a.Nth, b.Nth))
	})
	for ; len(p.inbox) > 0 && p.inbox[0].Round < p.round; p.inbox = p.inbox[1:] {
		p.above.Deliver(p.inbox[0].peer, p.inbox[0].Parcel)
	}
	p.above.Notify(p.ID(), Pulse{p.round})
	for i, l := range p.outbox {
		p.Send(l.peer, carried{Round: p.round, Nth: i, Parcel: l.Parcel})
	}
	p.unacknowledged, p.outbox = p.unacknowledged+len(p.outbox), p.outbox[:0]
}

func (p *pulser) isFinished() bool { return p.Last > 0 && p.round >= p.Last }

// handleDataOrAck handles the messages by which a node learns that it is safe.
func (p *pulser) handleDataOrAck(from node.ID, m node.Message) {
	switch m := m.(type) {
	case carried:
		p.inbox = append(p.inbox, queuedMessage{from, m})
		p.Send(from, received{})
	case received:
		p.unacknowledged--
	}
}

// tryMarkSafe is true once in each round but the last, when the node is safe.
func (p *pulser) tryMarkSafe() bool {
	turns := p.round >= 0 && !p.reported && !p.isFinished() && p.Safe(p.unacknowledged)
	p.reported = p.reported || turns
	return turns
}

// scheduleStep calls next in a step of its own. That lets the node above start, and paces a node that has nobody to wait for.
func (p *pulser) scheduleStep(next func()) {
	const lonelyRound = time.Millisecond
	p.SetTimer("pulse", time.Duration(min(p.round+1, 1))*lonelyRound, next)
}
