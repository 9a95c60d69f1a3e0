package rounds

import "example.com/squall/node"

// Alpha returns the synchronizer in which each node tells its neighbours when it
// is safe, and pulses when they all are. It stands on a reliable layer.
//
// It needs no set-up. A round costs an acknowledgement for each message and 2e
// messages more on a graph of e links, and takes 3 hops.
func Alpha(plan Plan) node.Layer {
	return plan.newLayer("alpha", func(p *pulser) node.Link { return &alpha{pulser: p} })
}

type alpha struct {
	*pulser
	// safeNeighbors counts by the parity of the round, as a neighbour is at most one ahead.
	safeNeighbors [2]int
}

func (a *alpha) Start() { a.scheduleStep(a.advanceRound) }

func (a *alpha) Receive(from node.ID, m node.Message) {
	if m, ok := m.(safe); ok {
		a.safeNeighbors[m.Round%2]++
	}
	a.handleDataOrAck(from, m)
	a.checkSafe()
}

func (a *alpha) checkSafe() {
	if a.tryMarkSafe() {
		for _, neighbour := range a.neighbors {
			a.Send(neighbour, safe{a.round})
		}
	}
	if !a.reported || a.safeNeighbors[a.round%2] < len(a.neighbors) {
		return
	}
	a.safeNeighbors[a.round%2] = 0
	if len(a.neighbors) == 0 {
		a.scheduleStep(a.advanceRound)
	} else {
		a.advanceRound()
	}
}

func (a *alpha) advanceRound() {
	a.pulse()
	a.checkSafe()
}
