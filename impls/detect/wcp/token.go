package wcp

import (
	"example.com/squall/harness"
	"example.com/squall/impls/detect/monitor"
	"example.com/squall/node"
)

type token monitor.Cut

type tokenDetector struct {
	reporter
	candidates monitor.Queue[candidate]
	cut        *monitor.Cut // while it has the token, which is only when it is red
}

func newTokenDetector(m *monitor.Monitor) monitor.Detector {
	h := new(tokenDetector)
	h.reporter = reporter{Vectors: monitor.NewVectors(m), report: func(c node.Message) {
		h.candidates.HandleMessage(c)
		h.processToken()
	}}
	if m.ID() == monitor.Checker {
		h.cut = new(monitor.NewCut(m.Size()))
	}
	return h
}

func (h *tokenDetector) Receive(_ node.ID, m node.Message) {
	if t, ok := m.(token); ok {
		h.cut = new(monitor.Cut(t).Clone())
		h.processToken()
	}
}

func (h *tokenDetector) processToken() {
	if h.cut == nil {
		return
	}
	for h.cut.Red[h.ID()] && len(h.candidates.Items) > 0 {
		h.cut.OfferCandidate(h.ID(), h.candidates.Pop().Clock)
	}
	switch next, anyRed := h.cut.FindFirstRed(); {
	case !anyRed:
		h.ReportAnswer(true, h.cut.ListStates())
	case !h.cut.Red[h.ID()]:
		h.Send(next, token(*h.cut))
		h.cut = nil
	case h.candidates.IsExhausted():
		h.ReportAnswer(false, nil)
	}
}

// Token describes detect/wcp-token.
func Token() harness.Algorithm {
	return monitor.Design{
		Name: "detect/wcp-token", Summary: "Whether x > 0 could hold everywhere at once: a token carries the cut to each node that must advance.",
		Question: predicateText, Messages: []node.Message{token{}}, New: newTokenDetector,
	}.Algorithm()
}
