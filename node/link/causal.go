package link

import (
	"math"

	"example.com/squall/node"
	"example.com/squall/node/clock"
	"example.com/squall/topology"
)

// Causal returns the layers that deliver each message exactly once, and after
// every message to the same node whose send happened before its own. A message
// carries n² counters.
//
// A message that a crash has lost holds up those that follow it until the
// crashed node is back.
func Causal() []node.Layer {
	layer := node.Layer{
		Name:     "causal",
		Messages: []node.Message{tagged{}, resume{}},
		New: func(env node.Env, above node.Above) node.Link {
			n := env.Size()
			return &causal{Env: env, above: above, sent: clock.NewGrid(n), delivered: make(clock.Vector, n), heldBack: make([]map[int]tagged, n)}
		},
	}
	return append([]node.Layer{layer}, Reliable()...)
}

type tagged struct {
	_      struct{}   `cbor:",toarray"`
	Before clock.Grid // what its sender knew to be sent before it
	Parcel node.Parcel
}

func (t tagged) Cargo() node.Parcel { return t.Parcel }

// resume follows a restart of either end. The sender's messages go on from that number, and no earlier one will come.
type resume struct{ From int }

// sequenceSpanPerIncarnation is how far apart a node's incarnations begin to number their messages.
const sequenceSpanPerIncarnation = math.MaxInt >> 20

type causal struct {
	node.Env
	above     node.Above
	sent      clock.Grid       // [j][k] counts the messages from j to k that this node knows of
	delivered clock.Vector     // how many from each node
	heldBack  []map[int]tagged // by sender and number
}

func (c *causal) Start() {
	if c.Incarnation() == 0 {
		return
	}
	for _, id := range topology.Nodes(c.Size()) {
		c.sent[c.ID()][id] = c.Incarnation() * sequenceSpanPerIncarnation
		c.Send(id, resume{c.sent[c.ID()][id]})
	}
}

func (c *causal) Carry(to node.ID, p node.Parcel) {
	c.Send(to, tagged{Before: c.sent.Clone(), Parcel: p})
	c.sent[c.ID()][to]++
}

func (c *causal) Receive(from node.ID, m node.Message) {
	switch m := m.(type) {
	case tagged:
		if c.heldBack[from] == nil {
			c.heldBack[from] = map[int]tagged{}
		}
		c.heldBack[from][m.Before[from][c.ID()]] = m
	case resume:
		c.delivered[from] = max(c.delivered[from], m.From)
	case Restarted:
		c.heldBack[from] = nil
		c.Send(from, resume{c.sent[c.ID()][from]})
		c.above.Notify(from, m)
	}
	for c.deliverOne() {
	}
}

// deliverOne delivers some sender's next message, if all that precedes it is delivered.
func (c *causal) deliverOne() bool {
	for from, held := range c.heldBack {
		if m, arrived := held[c.delivered[from]]; arrived && c.isDeliverable(m) {
			delete(held, c.delivered[from])
			c.delivered[from]++
			c.sent.Merge(m.Before)
			c.sent[from][c.ID()] = max(c.sent[from][c.ID()], c.delivered[from])
			c.above.Deliver(node.ID(from), m.Parcel)
			return true
		}
	}
	return false
}

func (c *causal) isDeliverable(m tagged) bool {
	for k, row := range m.Before {
		if c.delivered[k] < row[c.ID()] {
			return false
		}
	}
	return true
}
