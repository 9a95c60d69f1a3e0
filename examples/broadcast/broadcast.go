// Package broadcast is consistent broadcast by echoes: n0 proposes a value, and
// no two correct nodes deliver different ones, even if n0 is a traitor.
//
// It shows a workload with no clients, a link layer, and traitors that collude.
package broadcast

import (
	"example.com/squall/node"
	"example.com/squall/topology"
)

const sender node.ID = 0

type (
	proposal struct{ Value int }
	echo     struct{ Value int }
)

type process struct {
	node.Env
	quorum int

	echoed bool
	heard  map[node.ID]bool
	echoes map[int]int // by value
}

func (p *process) Start() {
	p.heard, p.echoes = map[node.ID]bool{}, map[int]int{}
	if p.ID() == sender {
		value := 1 + p.Rand().IntN(9)
		p.Expose("proposed", value)
		p.tellAll(proposal{value})
	}
}

func (p *process) Receive(from node.ID, m node.Message) {
	switch m := m.(type) {
	case proposal:
		if from == sender && !p.echoed {
			p.echoed = true
			p.tellAll(echo(m))
		}
	case echo:
		if p.heard[from] {
			return
		}
		p.heard[from] = true
		p.echoes[m.Value]++
		if p.echoes[m.Value] == p.quorum {
			p.Expose("delivered", true)
			p.Expose("value", m.Value)
		}
	}
}

func (p *process) tellAll(m node.Message) {
	for _, id := range topology.Nodes(p.Size()) {
		p.Send(id, m)
	}
}
