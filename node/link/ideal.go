package link

import (
	"slices"

	"example.com/squall/node"
)

// Idealize puts the channel that a stack of layers amounts to in their place,
// from the highest that gives a guarantee down. The new layers send no
// acknowledgements and set no timers, so they keep that guarantee only on a
// network which loses and repeats nothing.
func Idealize(layers []node.Layer) (ideal []node.Layer, gives node.Channel) {
	highest := slices.IndexFunc(layers, func(l node.Layer) bool { return l.Gives != node.Unreliable })
	if highest < 0 {
		return layers, node.Unreliable
	}
	gives = layers[highest].Gives
	return append(layers[:highest:highest], NewIdealLayer(gives)), gives
}

// NewIdealLayer returns the layer that [Idealize] uses for a channel.
func NewIdealLayer(gives node.Channel) node.Layer {
	return node.Layer{
		Name:     "ideal",
		Messages: []node.Message{passed{}},
		Gives:    gives,
		New: func(env node.Env, above node.Above) node.Link {
			return &ideal{Env: env, above: above, ordered: gives == node.FIFO, peers: make([]idealPeer, env.Size())}
		},
	}
}

type passed struct {
	_      struct{} `cbor:",toarray"`
	Header header
	Parcel node.Parcel // empty in a greeting
	// Aside marks a greeting to a node that is no peer. It takes the place of the
	// answer to a resend, and so counts only for a node that has sent something.
	Aside bool
}

func (p passed) Cargo() node.Parcel { return p.Parcel }

type ideal struct {
	node.Env
	above   node.Above
	ordered bool
	peers   []idealPeer
}

type idealPeer struct {
	incarnation int
	queue
}

func (l *ideal) Start() {
	l.peers[l.ID()].incarnation = l.Incarnation()
	if l.Incarnation() == 0 {
		return
	}
	for i := range l.peers {
		if other := node.ID(i); other != l.ID() {
			l.sendHandshake(other, !slices.Contains(l.Peers(), other))
		}
	}
}

func (l *ideal) sendHandshake(peer node.ID, aside bool) {
	l.Send(peer, passed{Header: header{Sender: l.Incarnation(), Receiver: l.peers[peer].incarnation}, Aside: aside})
}

func (l *ideal) Carry(to node.ID, p node.Parcel) {
	peer := &l.peers[to]
	l.Send(to, passed{Header: header{Sender: l.Incarnation(), Receiver: peer.incarnation, Seq: peer.sent}, Parcel: p})
	peer.sent++
}

func (l *ideal) Receive(from node.ID, m node.Message) {
	p, peer := m.(passed), &l.peers[from]
	if p.Aside && peer.sent == 0 {
		return
	}
	if p.Header.Sender > peer.incarnation {
		*peer = idealPeer{incarnation: p.Header.Sender}
		l.above.Notify(from, Restarted{})
	}
	switch {
	case p.Header.Sender < peer.incarnation:
	case p.Header.Receiver < l.Incarnation():
		l.sendHandshake(from, false) // it has not heard of our restart
	case p.Parcel.Body == nil:
	case l.ordered:
		peer.acceptParcel(p.Header.Seq, p.Parcel, func(next node.Parcel) { l.above.Deliver(from, next) })
	default:
		l.above.Deliver(from, p.Parcel)
	}
}
