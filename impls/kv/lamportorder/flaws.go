package lamportorder

import (
	"example.com/squall/harness"
	"example.com/squall/node/clock"
)

// Flaws returns the flawed variants.
func Flaws() []harness.Algorithm {
	hasty := rules{isDeliverable: func(*replica, clock.Stamp) bool { return true }}
	return []harness.Algorithm{
		hasty.newAlgorithm().Flawed("unstable-delivery", "The earliest request in hand is carried out at once, though an earlier one may be on its way."),
	}
}
