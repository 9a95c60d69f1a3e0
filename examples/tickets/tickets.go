// Package tickets hands out the numbers 1, 2, 3 and so on, each once, from a
// counter that travels round the nodes.
//
// It shows a service of one's own, judged by a Porcupine model and by checks on
// exposed variables, under a fault of one's own.
package tickets

import (
	"time"

	"example.com/squall/node"
	"example.com/squall/workloads"
)

// stay is how long the counter stays at a node, and how often a handover is sent again.
const stay = 10 * time.Millisecond

type (
	handover struct{ Turn, Issued int }
	receipt  struct{ Turn int }
)

type desk struct {
	node.Env
	isNew func(offered, last int) bool

	holding      bool
	turn, issued int // as of the counter's last visit
}

func (d *desk) Start() {
	if d.ID() == 0 {
		d.take(handover{Turn: 1})
	}
}

func (d *desk) Receive(from node.ID, m node.Message) {
	switch m := m.(type) {
	case workloads.Request:
		if !d.holding {
			d.Send(from, workloads.Reply{Seq: m.Seq, Refused: true, Hint: d.next()})
			return
		}
		d.issued++
		d.Send(from, workloads.Reply{Seq: m.Seq, Value: d.issued})
	case handover:
		d.Send(from, receipt{m.Turn})
		if d.isNew(m.Turn, d.turn) {
			d.take(m)
		}
	case receipt:
		if m.Turn == d.turn+1 {
			d.StopTimer("pass")
		}
	}
}

func (d *desk) take(h handover) {
	d.holding, d.turn, d.issued = true, h.Turn, h.Issued
	d.Expose("holding", true)
	d.Expose("turn", d.turn)
	d.SetTimer("pass", stay, d.pass)
}

func (d *desk) pass() {
	d.holding = false
	d.Expose("holding", false)
	d.Send(d.next(), handover{d.turn + 1, d.issued})
	d.SetTimer("pass", stay, d.pass)
}

func (d *desk) next() node.ID { return (d.ID() + 1) % node.ID(d.Size()) }
