package monitor

import (
	"slices"

	"example.com/squall/node"
	"example.com/squall/node/clock"
)

// Vectors is the part of a detector that keeps a vector clock. A state's own counter is one more than its number.
type Vectors struct {
	*Monitor
	Clock *clock.EventVector
}

// NewVectors starts the clock.
func NewVectors(m *Monitor) Vectors { return Vectors{m, clock.NewEventVector(m.ID(), m.Size())} }

// Sent implements [Detector].
func (v Vectors) Sent(node.ID) []int { return v.Clock.Send() }

// Received implements [Detector].
func (v Vectors) Received(_ node.ID, tag []int) { v.Clock.Receive(tag) }

// Changed implements [Detector].
func (v Vectors) Changed() { v.Clock.Tick() }

// A Queue holds one node's candidates until they are wanted.
type Queue[T any] struct {
	Items []T
	Ended bool
}

// HandleMessage adds a candidate, or notes an [End].
func (q *Queue[T]) HandleMessage(m node.Message) {
	switch m := m.(type) {
	case T:
		q.Items = append(q.Items, m)
	case End:
		q.Ended = true
	}
}

// Pop removes the first candidate.
func (q *Queue[T]) Pop() T {
	first := q.Items[0]
	q.Items = q.Items[1:]
	return first
}

// IsExhausted reports whether no candidate is left, or will ever come.
func (q *Queue[T]) IsExhausted() bool { return q.Ended && len(q.Items) == 0 }

// A Cut is the candidate states. A red one is in no witness, nor is any before it.
type Cut struct {
	_   struct{} `cbor:",toarray"`
	G   []int    // the counter of each
	Red []bool
}

// NewCut returns the cut before any candidate.
func NewCut(nodes int) Cut {
	return Cut{G: make([]int, nodes), Red: slices.Repeat([]bool{true}, nodes)}
}

// Clone returns a copy, as a message must not change.
func (c Cut) Clone() Cut { return Cut{G: slices.Clone(c.G), Red: slices.Clone(c.Red)} }

// OfferCandidate takes the next candidate of a red node i, unless it is already ruled out, and reddens the states that happened before it.
func (c Cut) OfferCandidate(i node.ID, candidate clock.Vector) {
	if candidate[i] <= c.G[i] {
		return
	}
	for j, counter := range candidate {
		if counter >= c.G[j] {
			c.G[j], c.Red[j] = counter, true
		}
	}
	c.Red[i] = false
}

// FindFirstRed returns a red node, if there is one.
func (c Cut) FindFirstRed() (node.ID, bool) {
	i := slices.Index(c.Red, true)
	return node.ID(i), i >= 0
}

// ListStates returns how many events of each node the cut holds.
func (c Cut) ListStates() []int {
	states := slices.Clone(c.G)
	for i := range states {
		states[i]--
	}
	return states
}

// AdvanceCut offers each red node's candidates until none is red, and then returns
// true. Otherwise it must wait, or else has answered no.
func AdvanceCut[T any](m *Monitor, cut Cut, queues []Queue[T], offer func(node.ID, T)) bool {
	for moved := true; moved; {
		moved = false
		for i := range queues {
			for q := &queues[i]; cut.Red[i] && len(q.Items) > 0; moved = true {
				offer(node.ID(i), q.Pop())
			}
			if cut.Red[i] && queues[i].IsExhausted() {
				m.ReportAnswer(false, nil)
				return false
			}
		}
	}
	return !slices.Contains(cut.Red, true)
}
