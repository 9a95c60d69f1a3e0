package rounds

import "example.com/squall/node"

// Beta returns the synchronizer in which word of safety climbs a spanning tree,
// and each pulse comes down from its root, n0. It stands on a reliable layer.
//
// Growing the tree and starting pulse 0 cost 2e + n-1 messages on a graph of e
// links. A round costs an acknowledgement for each message and 2(n-1) messages
// more, and takes 2h + 2 hops on a tree of height h.
func Beta(plan Plan) node.Layer {
	return plan.newLayer("beta", func(p *pulser) node.Link { return &beta{pulser: p, parent: noParent} })
}

const (
	root     node.ID = 0
	noParent node.ID = -1
)

type (
	probe   struct{} // offers to be the receiver's parent
	echo    struct{} // accepts, once the sender's own subtree is grown
	begin   struct{} // pulse 0
	proceed struct{} // any later pulse
)

// IsSetUp reports whether messages of the type of that name come before pulse 0.
func IsSetUp(typeName string) bool {
	return typeName == "probe" || typeName == "echo" || typeName == "begin"
}

type beta struct {
	*pulser
	parent        node.ID
	children      []node.ID
	responseCount int // neighbours, while the tree grows
	safeChildren  int
}

func (b *beta) Start() {
	if b.ID() == root {
		b.scheduleStep(func() { b.joinTree(root) })
	}
}

func (b *beta) Receive(from node.ID, m node.Message) {
	switch m.(type) {
	case probe:
		b.responseCount++
		if b.parent == noParent {
			b.joinTree(from)
		} else {
			b.checkSubtreeBuilt()
		}
	case echo:
		b.responseCount, b.children = b.responseCount+1, append(b.children, from)
		b.checkSubtreeBuilt()
	case begin, proceed:
		b.advanceRound(m)
	case safe:
		b.safeChildren++
		b.checkSafe()
	default:
		b.handleDataOrAck(from, m)
		b.checkSafe()
	}
}

func (b *beta) joinTree(parent node.ID) {
	b.parent = parent
	for _, neighbour := range b.neighbors {
		if neighbour != parent {
			b.Send(neighbour, probe{})
		}
	}
	b.checkSubtreeBuilt()
}

func (b *beta) checkSubtreeBuilt() {
	switch {
	case b.responseCount < len(b.neighbors):
	case b.ID() == root:
		b.advanceRound(begin{})
	default:
		b.Send(b.parent, echo{})
	}
}

func (b *beta) advanceRound(order node.Message) {
	for _, child := range b.children {
		b.Send(child, order)
	}
	b.safeChildren = 0
	b.pulse()
	b.checkSafe()
}

func (b *beta) checkSafe() {
	switch {
	case b.safeChildren < len(b.children) || !b.tryMarkSafe():
	case b.ID() != root:
		b.Send(b.parent, safe{b.round})
	case len(b.children) == 0:
		b.scheduleStep(func() { b.advanceRound(proceed{}) })
	default:
		b.advanceRound(proceed{})
	}
}
