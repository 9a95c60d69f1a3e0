package central

import (
	"example.com/squall/harness"
	"example.com/squall/node/clock"
)

// Flaws returns the flawed variants.
func Flaws() []harness.Algorithm {
	a := Algorithm().Flawed("arrival-order", "The coordinator serves requests as they arrive, though an earlier one is still on its way.")
	a.Node = rules{isEligible: func(_, _ clock.Vector) bool { return true }}.newNode
	return []harness.Algorithm{a}
}
