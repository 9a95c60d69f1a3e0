package wcp

import "example.com/squall/harness"

// DirectFlaws returns the flawed variants of [Direct].
func DirectFlaws() []harness.Algorithm {
	strict := rules{isRuledOut: func(sentFrom, candidate int) bool { return sentFrom > candidate }}
	return []harness.Algorithm{
		newDirectDesign().Flawed("strict-compare", "The state from which a message was sent passes for concurrent with its receipt.", strict.newDirect),
	}
}
