package stdio

import (
	"cmp"
	"encoding/json/jsontext"
	"strings"

	"example.com/squall/cluster"
	"example.com/squall/node"
	"example.com/squall/node/wire"
)

// A relay carries messages between a program and its host.
type relay struct {
	cluster.ExternalEnv
	program *Program
	process *process
}

func (r *relay) getName() string { return r.program.Names[r.ID()] }

func (r *relay) getSenderName(from node.ID, m wire.Message) string {
	if m.Src != "" {
		return m.Src
	}
	return r.program.Names.Of(from)
}

// reportIfError ends the run if there is trouble.
func (r *relay) reportIfError(wrong *protocolError) {
	if wrong != nil {
		r.ReportFailure(wrong.kind, r.process.formatErrorWithStderr(wrong))
	}
}

// forwardLine sends what the program wrote.
func (r *relay) forwardLine(l line) {
	m := wire.Message{Type: l.kind, Body: l.body}
	if src := cmp.Or(l.src, r.getName()); src != r.getName() {
		m.Src = src
		r.resolveName("src", src, l)
	}
	to := r.resolveName("dest", l.dest, l)
	if to.IsClient() {
		m.Dest = l.dest
	}
	r.Send(to, m)
}

func (r *relay) resolveName(field, name string, l line) node.ID {
	id, ok := r.program.Names.Host(name)
	if !ok {
		r.reportIfError(newContractViolation("wrote a message whose %q is %q, which is no client, service or node (%s): %s",
			field, formatExcerpt(name), formatExcerpt(strings.Join(r.program.Listed, ", ")), formatExcerpt(l.body)))
	}
	return id
}

// An asyncNode stands for a program that writes whenever it likes.
type asyncNode struct {
	*relay
	held []heldMessage // until the program is ready for them
	// hasWrittenToPeer says that it has written to a peer, whose answer it may need to get ready.
	hasWrittenToPeer bool
}

type heldMessage struct {
	from node.ID
	wire.Message
}

func (n *asyncNode) Start() {
	n.reportIfError(n.process.protocolErr)
	if n.Incarnation() > 0 {
		n.process.sequence += computeFirstSequence(n.Now())
	}
	n.process.wakeup.Store(new(n.RegisterWakeup(n.collectOutputs)))
	if early := n.process.earlyOutput; early != nil {
		n.handleOutput(*early)
	}
	n.process.wakeHost()
	n.pollUntilReady()
}

// pollUntilReady runs the timeout of the greetings, until the program has answered them all.
func (n *asyncNode) pollUntilReady() {
	if n.process.isReady() {
		return
	}
	n.reportIfError(n.process.advanceHandshakeTimeout())
	n.SetTimer("init", pollInterval, n.pollUntilReady)
}

func (n *asyncNode) Receive(from node.ID, message node.Message) {
	m, ok := message.(wire.Message)
	switch {
	case !ok: // a link layer's notice
	case n.process.isReady() || m.Service() != "" || n.hasWrittenToPeer && !from.IsClient():
		n.reportIfError(n.process.writeInput(inputEnvelope{Src: n.getSenderName(from, m), Body: jsontext.Value(m.Body)}))
	default:
		n.held = append(n.held, heldMessage{from, m})
	}
}

// collectOutputs takes what the program has written so far.
func (n *asyncNode) collectOutputs() {
	n.process.wakeupPending.Store(false)
	for range len(n.process.outputs) {
		n.handleOutput(<-n.process.outputs)
	}
	held := n.held
	n.held = nil
	for _, m := range held {
		n.Receive(m.from, m.Message)
	}
}

func (n *asyncNode) handleOutput(o output) {
	n.reportIfError(o.protocolErr)
	if o.dest == handshakeClient {
		n.reportIfError(n.process.handleHandshakeReply(o.line))
		return
	}
	if !n.process.isReady() {
		to, _ := n.program.Names.Host(o.dest)
		n.hasWrittenToPeer = n.hasWrittenToPeer || !to.IsClient()
	}
	n.forwardLine(o.line)
}
