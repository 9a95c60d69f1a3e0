package cluster

import (
	"errors"
	"reflect"

	"example.com/squall/node"
	"example.com/squall/trace"
)

func (p *layerEnv) Broadcast(m node.Message) {
	for _, peer := range p.Peers() {
		p.Send(peer, m)
	}
}

func (p *layerEnv) Send(to node.ID, m node.Message) {
	h := p.host
	self := h.incarnation.Node
	switch {
	case int(to) >= h.spec.NodeCount() || int(to) < -h.spec.Clients:
		panic(newContractViolation("sent to %v, which does not exist", to))
	case m == nil:
		panic(newContractViolation("sent nil"))
	case !p.isTop:
		// A layer may answer against the direction of a one-way link.
	case to != self && min(to, self) >= 0 && !h.spec.Graph.HasLink(self, to):
		panic(newContractViolation("sent to %v, which it has no link to", to))
	case h.byzantine.fault != nil:
		h.byzantine.sendRewritten(p, to, m)
		return
	}
	p.sendMessage(to, m, 0)
}

// sendMessage labels and records a message, and passes it down.
func (p *layerEnv) sendMessage(to node.ID, m node.Message, lie uint32) {
	h := p.host
	h.countOutput()
	parcel := node.Parcel{Body: m}
	parcel.Label.Step, parcel.Label.Nth, parcel.Label.Lie = h.seq, h.nextSendOrdinal(to), lie
	if h.detail.Messages {
		if h.detail.Full && !h.spec.Codec.isDeclared(m) {
			panic(newContractViolation("sent a message of type %T, which is not among the algorithm's Messages", m))
		}
		if !p.defersCommit || to.IsClient() {
			p.recordMessage(trace.Send, h.incarnation.Node, to, &parcel)
		}
	}
	if p.below == nil || to.IsClient() {
		h.transmit(to, &parcel)
	} else {
		p.below.Carry(to, parcel)
	}
}

// Commit implements [node.Above].
func (p *layerEnv) Commit(to node.ID, parcel node.Parcel) {
	if !p.defersCommit {
		panic(newContractViolation("called Commit in a layer that does not declare Commits"))
	}
	if p.host.detail.Messages {
		p.recordMessage(trace.Send, p.ID(), to, &parcel)
	}
}

// Deliver implements [node.Above].
func (p *layerEnv) Deliver(from node.ID, parcel node.Parcel) {
	h := p.host
	if p.halted {
		return
	}
	if p.isTop && p.below != nil {
		h.beginDelivery()
	}
	if h.detail.Messages {
		p.recordMessage(trace.Recv, from, h.incarnation.Node, &parcel)
	}
	if p.isTop && h.byzantine.fault != nil {
		h.byzantine.observeMessage(h, from, parcel.Body)
	} else if lie := parcel.Label.Lie; lie != 0 {
		h.view.RecordEffect(int(lie - 1))
	}
	p.node.Receive(from, parcel.Body)
}

// Notify implements [node.Above].
func (p *layerEnv) Notify(about node.ID, notice node.Message) {
	if !p.halted {
		p.node.Receive(about, notice)
	}
}

// nextSendOrdinal returns how many messages this step has sent to a receiver, and adds one.
func (h *Host) nextSendOrdinal(to node.ID) uint32 {
	sent := &h.sent[int(to)+h.spec.Clients]
	if sent.step != h.seq {
		*sent = sendCount{step: h.seq}
	}
	sent.count++
	return sent.count - 1
}

// transmit puts a parcel on the network, where the nemesis decides its fate.
func (h *Host) transmit(to node.ID, parcel *node.Parcel) {
	in := h.buildDeliveryInput(to, parcel)
	fate := h.view.DecideDelivery(to, parcel, len(in.Bytes))
	if fate.Lost && (!h.spec.UsesPacketFilter || !h.view.IsFullyPartitioned(to)) { // a packet filter does its own dropping
		return
	}
	in.Due += fate.Delay
	h.transport.Post(in)
	if fate.Repeat > 0 {
		in.Due += fate.Repeat
		h.transport.Post(in)
	}
}

// buildDeliveryInput returns the input that delivers a parcel with no delay. It is valid until the next call.
func (h *Host) buildDeliveryInput(to node.ID, parcel *node.Parcel) *Input {
	in := &h.outgoing
	// Every message takes some time, so sorting steps by time respects causality.
	in.Due, in.From, in.To, in.Cause, in.Bytes, in.timer = h.now+1, h.incarnation.Node, to, Receive, nil, nil
	// Field by field, as a copy of the whole would have to wait for the stores that made it.
	label := &in.Parcel.Label
	label.Step, label.Nth, label.Lie, in.Parcel.Body = parcel.Label.Step, parcel.Label.Nth, parcel.Label.Lie, parcel.Body
	if h.detail.Encode || h.detail.Full {
		encoded := h.encodeMessage(parcel.Body)
		h.digest.addInt(int64(to))
		h.digest.addBytes(encoded)
		if h.detail.Encode {
			in.Parcel.Body, in.Bytes = nil, encoded
			h.transferredBytes += len(encoded)
		}
	}
	return in
}

func (h *Host) encodeMessage(m node.Message) []byte {
	encoded, err := h.spec.Codec.Encode(m)
	if err == nil {
		return encoded
	}
	if errors.Is(err, errMessageTooLarge) {
		panic(exceededLimit("sent a message that cannot be carried: %v", err))
	}
	panic(newContractViolation("sent a message that cannot be encoded: %v", err))
}

func (p *layerEnv) recordMessage(kind trace.Kind, from, to node.ID, parcel *node.Parcel) {
	h, m := p.host, parcel.Body
	e := trace.Event{Kind: kind, Layer: p.layer, Msg: newMessageID(from, to, parcel.Label), Forged: parcel.Label.Lie != 0}
	if from.IsClient() || to.IsClient() {
		e.Layer = trace.Client
	}
	if e.Layer != trace.Algorithm && !h.detail.Full && !h.detail.Sizes {
		return
	}
	if h.detail.Sizes && kind == trace.Send {
		e.Size = int32(len(h.encodeMessage(m)))
	}
	if named, ok := m.(interface{ TypeName() string }); ok {
		e.Type = named.TypeName()
	} else {
		e.Type = reflect.TypeOf(m).Name()
	}
	if h.detail.Text && p.isTop {
		e.Text = formatMessage(e.Type, m)
	}
	h.recordEvent(e)
}
