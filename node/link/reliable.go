// Package link has layers that turn a network which loses, repeats and
// reorders into the channels that algorithms assume.
//
// Each guarantee holds between one incarnation of the sender and one of the
// receiver. When a peer comes back from a crash, the node above is told with
// [Restarted].
package link

import (
	"maps"
	"slices"

	"example.com/squall/node"
)

// Restarted is the notice that a peer has a new incarnation. What was sent to
// the peer before this notice may be lost, and nothing more arrives from its
// old incarnation.
type Restarted struct{}

// Reliable returns the layers that deliver each message exactly once, in any order.
func Reliable() []node.Layer {
	return []node.Layer{{
		Name:     "reliable",
		Messages: []node.Message{data{}, ack{}},
		Gives:    node.Reliable,
		New: func(env node.Env, above node.Above) node.Link {
			return &reliable{Env: env, above: above, sessions: map[node.ID]*session{}}
		},
	}}
}

// A header says which two incarnations a message is between.
type header struct {
	_                struct{} `cbor:",toarray"`
	Sender, Receiver int
	Seq              uint64
}

type data struct {
	_      struct{} `cbor:",toarray"`
	Header header
	Parcel node.Parcel // empty in the greeting that follows a restart
}

func (d data) Cargo() node.Parcel { return d.Parcel }

type ack header

type reliable struct {
	node.Env
	above    node.Above
	sessions map[node.ID]*session
	ticking  bool
	now      ticks // advances only while a message is unacknowledged
}

func (r *reliable) Start() {
	if r.Incarnation() == 0 {
		return
	}
	for _, peer := range r.Peers() {
		r.Carry(peer, node.Parcel{})
	}
}

func (r *reliable) Carry(to node.ID, p node.Parcel) {
	s := r.getSession(to)
	d := data{Header: header{Sender: r.Incarnation(), Receiver: s.incarnation, Seq: s.sent}, Parcel: p}
	s.enqueue(d, r.now)
	r.Send(to, d)
	r.ensureResendTimer()
}

func (r *reliable) Receive(from node.ID, m node.Message) {
	switch m := m.(type) {
	case data:
		s, current := r.resolveSession(from, m.Header)
		// Even a stale message is answered, as that tells its sender of our restart.
		r.Send(from, ack{Sender: r.Incarnation(), Receiver: m.Header.Sender, Seq: m.Header.Seq | getStaleBit(current)})
		if current && s.markDelivered(m.Header.Seq) && m.Parcel.Body != nil {
			r.above.Deliver(from, m.Parcel)
		}
	case ack:
		if s, current := r.resolveSession(from, header(m)); current {
			// Each acknowledgement admits one message to the window, so a backlog drains at the peer's pace.
			if admitted := s.acknowledge(m.Seq, r.now); admitted != nil {
				r.retransmitIfDue(from, s, admitted)
			}
		}
	}
}

// getStaleBit keeps the answer to a stale message from acknowledging a newer one of the same number.
func getStaleBit(current bool) uint64 {
	if current {
		return 0
	}
	return 1 << 63
}

// resolveSession starts a new session if the peer has restarted, and reports whether the
// message belongs to the current one.
func (r *reliable) resolveSession(peer node.ID, h header) (s *session, current bool) {
	if h.Sender > r.getSession(peer).incarnation {
		r.sessions[peer] = newSession(h.Sender)
		r.above.Notify(peer, Restarted{})
	}
	s = r.getSession(peer)
	return s, h.Sender == s.incarnation && h.Receiver == r.Incarnation()
}

func (r *reliable) ensureResendTimer() {
	if !r.ticking {
		r.ticking = true
		r.SetTimer("resend", resendInterval, r.resendDue)
	}
}

func (r *reliable) resendDue() {
	r.ticking = false
	r.now++
	for _, peer := range slices.Sorted(maps.Keys(r.sessions)) {
		s := r.sessions[peer]
		for _, message := range s.getWindow(r.now) {
			r.retransmitIfDue(peer, s, message)
			r.ensureResendTimer()
		}
	}
}

func (r *reliable) retransmitIfDue(peer node.ID, s *session, message *pendingMessage) {
	if message.dueAt <= r.now {
		message.backOff(r.now, s.roundTrip)
		r.Send(peer, message.data)
	}
}

func (r *reliable) getSession(peer node.ID) *session {
	if r.sessions[peer] == nil {
		r.sessions[peer] = newSession(0)
		if peer == r.ID() {
			r.sessions[peer].incarnation = r.Incarnation()
		}
	}
	return r.sessions[peer]
}
