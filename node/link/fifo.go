package link

import "example.com/squall/node"

// FIFO returns the layers that deliver each message exactly once, and each
// sender's messages in the order sent.
func FIFO() []node.Layer {
	layer := node.Layer{
		Name:     "fifo",
		Messages: []node.Message{numbered{}},
		Gives:    node.FIFO,
		New: func(env node.Env, above node.Above) node.Link {
			return &fifo{Env: env, above: above, queues: map[node.ID]*queue{}}
		},
	}
	return append([]node.Layer{layer}, Reliable()...)
}

type numbered struct {
	_      struct{} `cbor:",toarray"`
	Seq    uint64
	Parcel node.Parcel
}

func (n numbered) Cargo() node.Parcel { return n.Parcel }

type queue struct {
	sent, delivered uint64
	heldBack        map[uint64]node.Parcel
}

// acceptParcel takes the parcel with the given number, and delivers those whose turn has come.
func (q *queue) acceptParcel(seq uint64, p node.Parcel, deliver func(node.Parcel)) {
	if seq != q.delivered {
		if q.heldBack == nil {
			q.heldBack = map[uint64]node.Parcel{}
		}
		q.heldBack[seq] = p
		return
	}
	for ok := true; ok; p, ok = q.heldBack[q.delivered] {
		delete(q.heldBack, q.delivered)
		q.delivered++
		deliver(p)
	}
}

type fifo struct {
	node.Env
	above  node.Above
	queues map[node.ID]*queue
}

func (f *fifo) Start() {}

func (f *fifo) Carry(to node.ID, p node.Parcel) {
	q := f.getQueue(to)
	f.Send(to, numbered{Seq: q.sent, Parcel: p})
	q.sent++
}

func (f *fifo) Receive(from node.ID, m node.Message) {
	switch m := m.(type) {
	case numbered:
		f.getQueue(from).acceptParcel(m.Seq, m.Parcel, func(p node.Parcel) { f.above.Deliver(from, p) })
	case Restarted:
		delete(f.queues, from)
		f.above.Notify(from, m)
	}
}

func (f *fifo) getQueue(peer node.ID) *queue {
	if f.queues[peer] == nil {
		f.queues[peer] = new(queue)
	}
	return f.queues[peer]
}
