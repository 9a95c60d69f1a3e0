package wcp

import (
	"example.com/squall/harness"
	"example.com/squall/impls/detect/monitor"
	"example.com/squall/node"
)

type (
	snapshot struct {
		_       struct{} `cbor:",toarray"`
		Index   int
		Depends []dependence
	}
	// A dependence is the state from which a received message was sent.
	dependence struct {
		_     struct{} `cbor:",toarray"`
		Node  node.ID
		Index int
	}
)

type direct struct {
	*monitor.Monitor
	rules
	reported bool         // since the last send
	depends  []dependence // since the last snapshot
	// On the checker:
	queues []monitor.Queue[snapshot]
	cut    monitor.Cut
}

func (d *direct) getStateIndex() int { return d.State + 1 }

func (d *direct) Sent(node.ID) []int {
	d.reported = false
	return []int{d.getStateIndex()}
}

func (d *direct) Received(from node.ID, tag []int) {
	d.depends = append(d.depends, dependence{Node: from, Index: tag[0]})
}

func (d *direct) Changed() {}

func (d *direct) Entered() {
	if d.X > 0 && !d.reported {
		d.Send(monitor.Checker, snapshot{Index: d.getStateIndex(), Depends: d.depends})
		d.reported, d.depends = true, nil
	}
}

func (d *direct) Ended() { d.Send(monitor.Checker, monitor.End{}) }

func (d *direct) Receive(from node.ID, m node.Message) {
	d.queues[from].HandleMessage(m)
	if monitor.AdvanceCut(d.Monitor, d.cut, d.queues, d.offerSnapshot) {
		d.ReportAnswer(true, d.cut.ListStates())
	}
}

func (d *direct) offerSnapshot(i node.ID, s snapshot) {
	g, red := d.cut.G, d.cut.Red
	if s.Index > g[i] {
		g[i], red[i] = s.Index, false
	}
	for _, on := range s.Depends {
		if d.isRuledOut(on.Index, g[on.Node]) {
			g[on.Node], red[on.Node] = on.Index, true
		}
	}
}

// rules are what a flaw may replace.
type rules struct {
	// isRuledOut says whether a candidate happened before the receipt of what its node sent from some state.
	isRuledOut func(sentFrom, candidate int) bool
}

var correct = rules{isRuledOut: func(sentFrom, candidate int) bool { return sentFrom >= candidate }}

func (r rules) newDirect(m *monitor.Monitor) monitor.Detector {
	return &direct{Monitor: m, rules: r, queues: make([]monitor.Queue[snapshot], m.Size()), cut: monitor.NewCut(m.Size())}
}

func newDirectDesign() monitor.Design {
	return monitor.Design{
		Name: "detect/wcp-direct", Summary: "Whether x > 0 could hold everywhere at once: a checker follows direct dependences.",
		Question: predicateText, Messages: []node.Message{snapshot{}}, New: correct.newDirect,
	}
}

// Direct describes detect/wcp-direct.
func Direct() harness.Algorithm { return newDirectDesign().Algorithm() }
