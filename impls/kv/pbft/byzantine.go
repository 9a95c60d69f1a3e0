package pbft

import (
	"slices"

	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/workloads"
)

// An equivocator tells half of the correct replicas that a sequence number holds
// the null batch, and backs that with its votes. Its accomplices deceive the same
// half. In a view change it denies what it has prepared and, as the new primary,
// tries to drop what others have. It tells clients that nothing was ever written.
type equivocator struct{ nemesis.Plot }

func newEquivocator(plot nemesis.Plot) nemesis.Traitor { return equivocator{plot} }

func (equivocator) Hear(_, _ node.ID, _ node.Message) {}

func (e equivocator) Betray(to node.ID, m node.Message) []node.Message {
	switch honest := m.(type) {
	case proposal:
		if e.isTarget(to, honest.PrePrepare.Seq) {
			honest.Batch = batch{}
			if e.Rand.IntN(8) > 0 { // now and then under the true digest
				honest.PrePrepare.Digest = nullDigest
			}
			m = honest
		}
	case prepare:
		m = prepare{e.rewriteOrder(to, honest.Order), honest.Seal}
	case commit:
		m = commit{e.rewriteOrder(to, honest.Order)}
	case viewChange:
		honest.Prepared = nil
		m = honest
	case workloads.Reply:
		m = workloads.Reply{Seq: honest.Seq}
	case newView:
		for i := range honest.PrePrepares {
			honest.PrePrepares[i].Order = e.rewriteOrder(to, honest.PrePrepares[i].Order)
		}
	}
	return []node.Message{nemesis.Reseal(e.Keys, m)}
}

func (e equivocator) rewriteOrder(to node.ID, o Order) Order {
	if e.isTarget(to, o.Seq) {
		o.Digest = nullDigest
	}
	return o
}

// isTarget swaps the halves from one number to the next, so that each misses writes which the other has seen.
func (e equivocator) isTarget(to node.ID, n seqNumber) bool {
	rank := uint64(to) // among the correct replicas
	for _, traitor := range e.Traitors {
		if traitor < to {
			rank--
		}
	}
	return !slices.Contains(e.Traitors, to) && (e.Secret+rank+uint64(n))%2 == 0
}

// A forger makes up evidence, which its own key cannot make valid: requests
// that no client sent, certificates, stable checkpoints and snapshots.
type forger struct{ nemesis.Plot }

func newForger(plot nemesis.Plot) nemesis.Traitor { return forger{plot} }

func (forger) Hear(_, _ node.ID, _ node.Message) {}

func (f forger) Betray(_ node.ID, m node.Message) []node.Message {
	switch honest := m.(type) {
	case proposal:
		if (f.Secret+uint64(honest.PrePrepare.Seq))%4 == 0 {
			honest.Batch[0].Value += 1000
			honest.PrePrepare.Digest = computeBatchDigest(f.Keys, honest.Batch)
			m = honest
		}
	case viewChange:
		m = f.forgeViewChange(honest)
	case state:
		m = state{Stable: honest.Stable}
	}
	return []node.Message{nemesis.Reseal(f.Keys, m)}
}

func (f forger) forgeViewChange(m viewChange) viewChange {
	if f.Secret/4%2 == 0 {
		// A checkpoint that nobody has reached, on its own word alone.
		own := checkpoint{Seq: m.Stable.getSeq() + 1<<20, Seal: m.Seal}
		return viewChange{View: m.View, Stable: slices.Repeat(proof{own}, len(m.Stable)), Seal: m.Seal}
	}
	// Each batch that it has prepared was followed, it says, by null.
	for i := range m.Prepared {
		c := &m.Prepared[i]
		c.PrePrepare.View, c.PrePrepare.Digest = m.View-1, nullDigest
		for k := range c.Prepares {
			c.Prepares[k].Order = c.PrePrepare.Order
		}
	}
	return m
}
