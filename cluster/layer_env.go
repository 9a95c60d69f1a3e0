package cluster

import (
	"fmt"
	"math/rand/v2"
	"time"

	"example.com/squall/node"
	"example.com/squall/topology"
	"example.com/squall/trace"
)

// A layerEnv is the host's boundary around one node of a stack: that node's
// [node.Env], and what the layer below it sees as [node.Above].
type layerEnv struct {
	host         *Host
	stack        *stack
	node         node.Node
	below        node.Link // nil at the bottom
	layer        string
	prefix       string // keeps this layerEnv's timers and files apart from the others'
	isTop        bool
	halted       bool
	defersCommit bool // the layer below says when a message counts as sent
	vars         []trace.Var
}

func (p *layerEnv) ID() node.ID      { return p.host.incarnation.Node }
func (p *layerEnv) Size() int        { return p.host.spec.NodeCount() }
func (p *layerEnv) Incarnation() int { return p.host.incarnation.Incarnation }
func (p *layerEnv) Rand() *rand.Rand { return p.host.getStepRand() }

func (p *layerEnv) Now() time.Duration { return p.host.view.ReadClock() }

func (p *layerEnv) Peers() []node.ID {
	if p.ID().IsClient() {
		return topology.Nodes(p.Size())
	}
	return p.host.spec.Graph.Peers(p.ID())
}

func (p *layerEnv) Halt() {
	p.Expose(node.Halted, true)
	p.halted = true
	p.stack.stopTimers(p)
}

// maxLogLine keeps a node that logs whole states from filling the disk.
const maxLogLine = 4096

func (p *layerEnv) Logf(format string, args ...any) {
	h := p.host
	h.countOutput()
	if h.detail.Full {
		text := fmt.Sprintf(format, args...)
		if len(text) > maxLogLine {
			text = text[:maxLogLine] + "..."
		}
		h.record.Logs = append(h.record.Logs, LogLine{h.now, p.ID(), p.prefix + text})
	}
}
