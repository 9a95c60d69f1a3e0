package causal

import (
	"example.com/squall/harness"
	"example.com/squall/impls/order"
	"example.com/squall/node/link"
)

// Flaws returns the flawed variants.
func Flaws() []harness.Algorithm {
	return []harness.Algorithm{
		order.NewFlawedVariant(Algorithm(), "fifo-only", "A message waits only for those of its own sender.", link.FIFO()),
	}
}
