package sequencer

import "example.com/squall/harness"

// Flaws returns the flawed variants.
func Flaws() []harness.Algorithm {
	hasty := rules{deliver: (*replica).executeCommand}
	return []harness.Algorithm{
		hasty.newAlgorithm().Flawed("arrival-order", "A replica carries out requests as they arrive, whatever their numbers."),
	}
}
