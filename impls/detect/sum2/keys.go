// Package sum2 detects a bound on the sum of two nodes' variables, possibly(n0.x + n1.x < -8), while a program runs.
//
// It assumes FIFO links and no crashes. Messages carry a matrix clock of four
// counters, whatever the number of nodes. A receipt that brings news of the other
// node is a key: it closes a range of states on each, any two of which are
// concurrent, and the keys together cover every such pair. The central detector
// sends a checker each key and the values before it. The peer detector sends
// the other node only the least value of its own range.
package sum2

import (
	"slices"

	"example.com/squall/impls/detect/monitor"
	"example.com/squall/node"
)

const (
	predicateText = "possibly(n0.x + n1.x < -8)"
	sumBound      = -8
)

// A span is the states of a node from Low up to High.
type span struct {
	_         struct{} `cbor:",toarray"`
	Low, High int
}

func (s span) findMin(values []int) int { return slices.Min(values[s.Low:s.High]) }

// A view is what is known of one of the two: how many events it had done, and how many of the other's it knew of then.
type view struct{ eventCount, knownPeerEventCount int }

// final carries n1's last view to n0, whose receipt of it is the last key.
type final struct{ Done, Knew int }

// keyFinder is the part of a detector that finds the keys of its node.
type keyFinder struct {
	*monitor.Monitor
	views  [2]view
	values []int // in each state
	ended  bool
	final  *final
	// onKey takes the spans of this node and of the other.
	onKey func(own, other span, last bool)
}

func (k *keyFinder) isWatched() bool  { return k.ID() < 2 }
func (k *keyFinder) getPeer() node.ID { return 1 - k.ID() }

func (k *keyFinder) Sent(node.ID) []int {
	if k.isWatched() {
		k.views[k.ID()] = view{k.State + 1, k.views[k.getPeer()].eventCount}
	}
	return []int{k.views[0].eventCount, k.views[0].knownPeerEventCount, k.views[1].eventCount, k.views[1].knownPeerEventCount}
}

func (k *keyFinder) Received(_ node.ID, tag []int) {
	for p := range node.ID(2) {
		if news := (view{tag[2*p], tag[2*p+1]}); news.eventCount > k.views[p].eventCount {
			k.updateView(p, news, false)
		}
	}
}

func (k *keyFinder) updateView(p node.ID, news view, last bool) {
	if k.isWatched() {
		k.onKey(span{Low: news.knownPeerEventCount, High: k.State + 1}, span{Low: k.views[p].eventCount, High: news.eventCount}, last)
	}
	k.views[p] = news
}

func (k *keyFinder) Changed() {}

func (k *keyFinder) Entered() {
	if k.isWatched() {
		k.values = append(k.values, k.X)
	}
}

func (k *keyFinder) Ended() {
	k.ended = true
	if k.ID() == 1 {
		k.Send(0, final{k.State + 1, k.views[0].eventCount})
	}
	k.finishIfReady()
}

func (k *keyFinder) Receive(_ node.ID, m node.Message) {
	if f, ok := m.(final); ok {
		k.final = &f
		k.finishIfReady()
	}
}

func (k *keyFinder) finishIfReady() {
	if k.ended && k.final != nil {
		k.updateView(1, view{k.final.Done, k.final.Knew}, true)
	}
}
