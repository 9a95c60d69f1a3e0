package ricartagrawala

import (
	"example.com/squall/harness"
	"example.com/squall/node/clock"
)

// Flaws returns the flawed variants.
func Flaws() []harness.Algorithm {
	return []harness.Algorithm{
		newFlawedVariant("tie-enters", "Of two requests with equal stamps, each node lets the other in.", func(r *rules) {
			r.precedes = func(a, b clock.Stamp) bool { return a.Time <= b.Time }
		}),
		newFlawedVariant("tie-defers", "Of two requests with equal stamps, each node defers the other.", func(r *rules) {
			r.precedes = func(a, b clock.Stamp) bool { return a.Time < b.Time }
		}),
		newFlawedVariant("spurious-ack", "A release also acknowledges nodes that have asked for nothing.", func(r *rules) {
			r.listPeersToAck = (*process).Peers
		}),
	}
}

func newFlawedVariant(name, summary string, replace func(*rules)) harness.Algorithm {
	a, r := Algorithm().Flawed(name, summary), correct
	replace(&r)
	a.Node = r.newNode
	return a
}
