package sum2

import (
	"example.com/squall/harness"
	"example.com/squall/impls/detect/monitor"
	"example.com/squall/node"
)

// An offer has the least value of the sender's span, and the receiver's span.
type offer struct {
	_     struct{} `cbor:",toarray"`
	Least int
	Span  span
	Last  bool
}

type peer struct{ keyFinder }

func newPeer(m *monitor.Monitor) monitor.Detector {
	p := &peer{keyFinder{Monitor: m}}
	p.onKey = func(own, other span, last bool) {
		p.Send(p.getPeer(), offer{Least: own.findMin(p.values), Span: other, Last: last})
	}
	return p
}

// Receive can answer no to the last offer: n0 made it after it had seen all of n1's, which came before the final message.
func (p *peer) Receive(from node.ID, m node.Message) {
	switch o, ok := m.(offer); {
	case !ok:
		p.keyFinder.Receive(from, m)
	case o.Least+o.Span.findMin(p.values) < sumBound:
		p.ReportAnswer(true, nil)
	case o.Last:
		p.ReportAnswer(false, nil)
	}
}

// Peer describes detect/sum2-peer.
func Peer() harness.Algorithm {
	return monitor.Design{
		Name: "detect/sum2-peer", Summary: "Whether two nodes' sum could fall below a bound: each sends the other its least value over a range.",
		Question: predicateText, Messages: []node.Message{offer{}, final{}}, New: newPeer,
	}.Algorithm()
}
