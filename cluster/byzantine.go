package cluster

import (
	"reflect"

	"example.com/squall/disk"
	"example.com/squall/nemesis"
	"example.com/squall/node"
)

// byzantineState is a host's state while its node is under a Byzantine strike. Lies
// are told above the link layers, which carry them faithfully.
type byzantineState struct {
	fault    *nemesis.InjectedFault
	behavior nemesis.Traitor
	twin     *stack
}

// A collusionMessage tells an accomplice what a traitor has received.
type collusionMessage struct {
	From node.ID
	Body node.Message
}

// updateByzantineState starts or ends the Byzantine behavior to match the active fault.
func (h *Host) updateByzantineState() {
	s := h.view.GetByzantineFault()
	t := &h.byzantine
	if s == t.fault {
		return
	}
	if t.twin != nil {
		t.twin.stopTimers(nil)
	}
	*t = (byzantineState{fault: s})
	if s == nil {
		return
	}
	secret := h.view.Random.Derive(uint64(s.Start))
	plot := nemesis.Plot{Self: h.incarnation.Node, Traitors: s.Nodes, Size: h.spec.NodeCount(), Rand: h.getStepRand(), Secret: secret.Uint64(), Keys: &h.keys}
	t.behavior = h.spec.Model.NewByzantineBehavior(s, plot, h.spec.Messages)
	if h.stack != nil {
		t.startTwin(h)
	}
}

// startTwin starts a second copy of the node, with an empty disk, if the strike asks for one.
func (t *byzantineState) startTwin(h *Host) {
	if t.fault != nil && t.fault.Mode == nemesis.Twins {
		t.twin = newStack(h, new(disk.Image), true)
		t.twin.start()
	}
}

// selectStack returns the copy of the node that a peer talks to. All the traitors
// of one strike split the cluster the same way, into alternate nodes.
func (t *byzantineState) selectStack(h *Host, peer node.ID) *stack {
	if t.fault == nil || t.fault.Mode != nemesis.Twins {
		return h.stack
	}
	dice := h.view.Random.Derive(uint64(t.fault.Start))
	rank := int(dice.Uint64()%2) + peer.Index()
	for _, traitor := range t.fault.Nodes {
		if traitor < peer {
			rank++ // count only the correct nodes, so that each side gets some
		}
	}
	if rank%2 == 0 || peer == h.incarnation.Node {
		return h.stack
	}
	return t.twin
}

// sendRewritten sends what the traitor says in place of m.
func (t *byzantineState) sendRewritten(p *layerEnv, to node.ID, m node.Message) {
	h, lie := p.host, uint32(t.fault.Index+1)
	switch {
	case t.fault.Mode == nemesis.Twins && t.selectStack(h, to) != p.stack:
	case p.stack.isTwin:
		p.sendMessage(to, m, lie)
	case t.behavior == nil || to == h.incarnation.Node:
		p.sendMessage(to, m, 0)
	default:
		honest := h.cloneMessage(m)
		said := t.behavior.Betray(to, h.cloneMessage(m))
		if len(said) == 0 {
			h.view.RecordEffect(t.fault.Index)
		}
		for _, s := range said {
			if reflect.DeepEqual(s, honest) {
				p.sendMessage(to, s, 0)
			} else {
				p.sendMessage(to, s, lie)
			}
		}
	}
}

// observeMessage shows the traitor a message that has reached its node. A traitor of the
// algorithm's own shares it with its accomplices, out of the nemesis's reach.
func (t *byzantineState) observeMessage(h *Host, from node.ID, m node.Message) {
	if t.behavior == nil {
		return
	}
	self := h.incarnation.Node
	t.behavior.Hear(from, self, h.cloneMessage(m))
	if h.spec.Model.Traitors[t.fault.Mode] == nil {
		return
	}
	for _, accomplice := range t.fault.Nodes {
		if accomplice != self {
			h.transport.Post(h.buildDeliveryInput(accomplice, &node.Parcel{Label: node.Label{Step: h.seq, Nth: h.nextSendOrdinal(accomplice)}, Body: collusionMessage{from, h.cloneMessage(m)}}))
		}
	}
}

func (t *byzantineState) observeCollusion(accomplice node.ID, w collusionMessage) {
	if t.behavior != nil {
		t.behavior.Hear(w.From, accomplice, w.Body)
	}
}

func (h *Host) cloneMessage(m node.Message) node.Message {
	clone, err := h.spec.Codec.Decode(h.encodeMessage(m))
	if err != nil {
		panic(newContractViolation("sent a message of type %T that does not decode: %v", m, err))
	}
	return clone
}
