package link

import (
	"slices"

	"example.com/squall/node"
	"example.com/squall/topology"
)

// Committed is the notice that a synchronous send has taken place. It comes
// from the message's receiver, at the send's place among this node's receipts.
type Committed struct{ Message node.Message }

// Synchronous returns the layers that deliver each message exactly once, and
// as if at the instant of its send. A node's sends take place one at a time and
// in the order of its calls. It may receive between a call and the [Committed] notice.
//
// The bigger of two nodes leads their exchange, and is passive until it has the
// reply. So a node waits only for a smaller one, and none waits for ever. A
// message costs 2, or 3 if it goes to a bigger node. One that waits for a
// crashed node holds up its sender until that node is back.
func Synchronous() []node.Layer { return newSynchronousLayers((*synchronous).deferAnswer) }

func newSynchronousLayers(whenPassive func(*synchronous, task)) []node.Layer {
	layer := node.Layer{
		Name:     "synchronous",
		Messages: []node.Message{request{}, offer{}, invitation{}, reply{}, back{}},
		Commits:  true,
		New: func(env node.Env, above node.Above) node.Link {
			return &synchronous{Env: env, above: above, whenPassive: whenPassive}
		},
	}
	return append([]node.Layer{layer}, Reliable()...)
}

// A message goes down as offer, reply. It goes up as request, invitation, reply.
type (
	request    struct{}
	offer      struct{ Parcel node.Parcel }
	invitation struct{}
	reply      struct{ Parcel node.Parcel } // empty in answer to an offer
	back       struct{}                     // makes a restart known, even against a one-way link
)

func (o offer) Cargo() node.Parcel { return o.Parcel }
func (r reply) Cargo() node.Parcel { return r.Parcel }

// A task is something to do with a peer, when its turn comes.
type task struct {
	peer node.ID
	do   func()
}

type outgoing struct {
	to     node.ID
	parcel node.Parcel
}

type synchronous struct {
	node.Env
	above       node.Above
	whenPassive func(*synchronous, task) // what to do with an answer that is owed

	outbox           []outgoing // only the first is under way
	pendingExchanges []task     // exchanges that this node is to lead
	pendingAnswers   []task     // to those that bigger nodes lead
	passive          bool
	awaitedPeer      node.ID
}

func (s *synchronous) Start() {
	if s.Incarnation() == 0 {
		return
	}
	for _, id := range topology.Nodes(s.Size()) {
		s.Send(id, back{})
	}
}

func (s *synchronous) Carry(to node.ID, p node.Parcel) {
	s.outbox = append(s.outbox, outgoing{to, p})
	if len(s.outbox) == 1 {
		s.beginSend()
	}
}

// beginSend sets the first message of the outbox on its way.
func (s *synchronous) beginSend() {
	if len(s.outbox) == 0 {
		return
	}
	m := s.outbox[0]
	if m.to > s.ID() {
		s.Send(m.to, request{})
		return
	}
	s.leadExchange(m.to, func() {
		s.above.Commit(m.to, m.parcel)
		s.Send(m.to, offer{m.parcel})
	})
}

// finishSend ends the send that is under way.
func (s *synchronous) finishSend() {
	m := s.outbox[0]
	s.outbox = s.outbox[1:]
	s.beginSend()
	s.above.Notify(m.to, Committed{m.parcel.Body})
}

func (s *synchronous) Receive(from node.ID, m node.Message) {
	switch m := m.(type) {
	case request:
		s.leadExchange(from, func() { s.Send(from, invitation{}) })
	case offer:
		s.answerExchange(from, func() {
			if from == s.ID() {
				s.finishSend() // the send comes before its own receipt
			}
			s.Send(from, reply{})
			s.above.Deliver(from, m.Parcel)
		})
	case invitation:
		s.answerExchange(from, func() {
			s.above.Commit(from, s.outbox[0].parcel)
			s.Send(from, reply{s.outbox[0].parcel})
			s.finishSend()
		})
	case reply:
		if m.Parcel.Body != nil {
			s.above.Deliver(from, m.Parcel)
		} else if from != s.ID() {
			s.finishSend()
		}
		s.activate()
	case Restarted:
		s.dropExchanges(from)
	}
}

func (s *synchronous) leadExchange(peer node.ID, do func()) {
	s.pendingExchanges = append(s.pendingExchanges, task{peer, do})
	if !s.passive {
		s.activate()
	}
}

func (s *synchronous) answerExchange(peer node.ID, do func()) {
	if s.passive && peer != s.ID() {
		s.whenPassive(s, task{peer, do})
	} else {
		do()
	}
}

func (s *synchronous) deferAnswer(t task) { s.pendingAnswers = append(s.pendingAnswers, t) }

// activate gives the answers that are owed, and then leads the next exchange.
func (s *synchronous) activate() {
	for _, t := range s.pendingAnswers {
		t.do()
	}
	s.pendingAnswers = nil
	s.passive = len(s.pendingExchanges) > 0
	if s.passive {
		t := s.pendingExchanges[0]
		s.pendingExchanges, s.awaitedPeer = s.pendingExchanges[1:], t.peer
		t.do()
	}
}

// dropExchanges drops every exchange with the old incarnation of a peer.
func (s *synchronous) dropExchanges(peer node.ID) {
	with := func(t task) bool { return t.peer == peer }
	s.pendingExchanges, s.pendingAnswers = slices.DeleteFunc(s.pendingExchanges, with), slices.DeleteFunc(s.pendingAnswers, with)
	underWay, stuck := len(s.outbox) > 0 && s.outbox[0].to == peer, s.passive && s.awaitedPeer == peer
	s.outbox = slices.DeleteFunc(s.outbox, func(m outgoing) bool { return m.to == peer })
	if underWay {
		s.beginSend()
	}
	s.above.Notify(peer, Restarted{})
	if stuck {
		s.activate()
	}
}
