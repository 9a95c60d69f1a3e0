package fifo

import (
	"example.com/squall/harness"
	"example.com/squall/impls/order"
	"example.com/squall/node/link"
)

// Flaws returns the flawed variants.
func Flaws() []harness.Algorithm {
	return []harness.Algorithm{
		order.NewFlawedVariant(Algorithm(), "no-holdback", "A message is delivered as soon as it arrives.", link.Reliable()),
	}
}
