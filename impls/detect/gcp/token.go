package gcp

import (
	"slices"

	"example.com/squall/harness"
	"example.com/squall/impls/detect/monitor"
	"example.com/squall/node"
)

type (
	token struct {
		_   struct{} `cbor:",toarray"`
		Cut monitor.Cut
		// Checked says whose channels are known to be within their bounds.
		Checked []bool
		// Updates counts those sent to each node, which must have them all before it checks.
		Updates []int
	}
	// An update tells a sender how many more of its messages the cut has received.
	update struct{ Received int }
)

type tokenDetector struct {
	reporter
	rules
	candidates         monitor.Queue[candidate]
	token              *token
	transit            []int // in the channel to each node
	unreportedReceipts []int // receipts from each node
	updates            int
}

func (r rules) newTokenDetector(m *monitor.Monitor) monitor.Detector {
	n := m.Size()
	h := &tokenDetector{rules: r, transit: make([]int, n), unreportedReceipts: make([]int, n)}
	h.reporter = newReporter(m, func(c node.Message) {
		h.candidates.HandleMessage(c)
		h.processToken()
	})
	if m.ID() == monitor.Checker {
		h.token = &token{Cut: monitor.NewCut(n), Checked: make([]bool, n), Updates: make([]int, n)}
	}
	return h
}

func (h *tokenDetector) Receive(from node.ID, m node.Message) {
	switch m := m.(type) {
	case token:
		h.token = &token{Cut: m.Cut.Clone(), Checked: slices.Clone(m.Checked), Updates: slices.Clone(m.Updates)}
	case update:
		h.transit[from] -= m.Received
		h.updates++
	}
	h.processToken()
}

// processToken goes on until the token has left, or must wait for a candidate or an update.
func (h *tokenDetector) processToken() {
	for self := h.ID(); h.token != nil; {
		t := h.token
		red, anyRed := t.Cut.FindFirstRed()
		switch unchecked := node.ID(slices.Index(t.Checked, false)); {
		case t.Cut.Red[self] && len(h.candidates.Items) > 0:
			h.advanceCut(h.candidates.Pop())
		case t.Cut.Red[self] && h.candidates.IsExhausted():
			h.token = nil
			h.ReportAnswer(false, nil)
		case t.Cut.Red[self]:
			return
		case anyRed:
			h.passToken(red)
		case !t.Checked[self] && t.Updates[self] > h.updates:
			return
		case !t.Checked[self]:
			h.checkChannels()
		case unchecked >= 0:
			h.passToken(unchecked)
		default:
			h.token = nil
			h.ReportAnswer(true, t.Cut.ListStates())
		}
	}
}

func (h *tokenDetector) advanceCut(c candidate) {
	t := h.token
	t.Cut.OfferCandidate(h.ID(), c.Clock)
	for _, b := range bounds {
		if sent := c.Sent[b.to]; b.from == h.ID() && sent > 0 {
			h.transit[b.to], t.Checked[b.from] = h.transit[b.to]+sent, false
		}
		if received := c.Received[b.from]; b.to == h.ID() && received > 0 {
			h.unreportedReceipts[b.from], t.Checked[b.from] = h.unreportedReceipts[b.from]+received, false
		}
	}
}

func (h *tokenDetector) checkChannels() {
	t := h.token
	for _, b := range bounds {
		switch {
		case b.from != h.ID():
		case h.transit[b.to] > b.maxCount:
			t.Cut.Red[b.to] = true
		case h.transit[b.to] < b.minCount:
			t.Cut.Red[h.selectNodeBelowMin(b)] = true
		}
	}
	t.Checked[h.ID()] = !slices.Contains(t.Cut.Red, true)
}

func (h *tokenDetector) passToken(to node.ID) {
	for sender, received := range h.unreportedReceipts {
		if received > 0 {
			h.Send(node.ID(sender), update{received})
			h.token.Updates[sender]++
		}
	}
	clear(h.unreportedReceipts)
	h.Send(to, *h.token)
	h.token = nil
}

func newTokenDesign() monitor.Design {
	return monitor.Design{
		Name: "detect/gcp-token", Summary: "Whether local and channel predicates could hold at once: a token carries the cut, and senders judge their channels.",
		Question: predicateText, Messages: []node.Message{token{}, update{}}, New: correct.newTokenDetector,
	}
}

// Token describes detect/gcp-token.
func Token() harness.Algorithm { return newTokenDesign().Algorithm() }
