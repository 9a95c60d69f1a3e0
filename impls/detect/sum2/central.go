package sum2

import (
	"slices"

	"example.com/squall/harness"
	"example.com/squall/impls/detect/monitor"
	"example.com/squall/node"
)

type (
	report struct {
		_      struct{} `cbor:",toarray"`
		Values []int    // of the states since the sender's last report
		Keys   []key
	}
	key struct {
		_     struct{} `cbor:",toarray"`
		Spans [2]span
		Last  bool
	}
)

type central struct {
	keyFinder
	reported int // states
	// On the checker:
	histories [2][]int
	waiting   []key // for values
}

func newCentral(m *monitor.Monitor) monitor.Detector {
	c := &central{Monitor: m}
	c.onKey = func(own, other span, last bool) {
		k := key{Last: last}
		k.Spans[c.ID()], k.Spans[c.getPeer()] = own, other
		c.sendReport(k)
	}
	return c
}

func (c *central) sendReport(keys ...key) {
	c.Send(monitor.Checker, report{Values: slices.Clone(c.values[c.reported:]), Keys: keys})
	c.reported = len(c.values)
}

// Ended has n1 report before its final message, so the checker, which is on n0, has everything before the last key.
func (c *central) Ended() {
	if c.isWatched() {
		c.sendReport()
	}
	c.keyFinder.Ended()
}

func (c *central) Receive(from node.ID, m node.Message) {
	r, ok := m.(report)
	if !ok {
		c.keyFinder.Receive(from, m)
		return
	}
	c.histories[from] = append(c.histories[from], r.Values...)
	keys := slices.Concat(c.waiting, r.Keys)
	c.waiting = nil
	for _, k := range keys {
		switch x, y := k.Spans[0], k.Spans[1]; {
		case x.High > len(c.histories[0]) || y.High > len(c.histories[1]):
			c.waiting = append(c.waiting, k)
		case x.findMin(c.histories[0])+y.findMin(c.histories[1]) < sumBound:
			c.ReportAnswer(true, nil)
			return
		case k.Last:
			c.ReportAnswer(false, nil)
		}
	}
}

// Central describes detect/sum2-central.
func Central() harness.Algorithm {
	return monitor.Design{
		Name: "detect/sum2-central", Summary: "Whether two nodes' sum could fall below a bound: a checker takes the least values over ranges.",
		Question: predicateText, Messages: []node.Message{report{}, final{}}, New: newCentral,
	}.Algorithm()
}
