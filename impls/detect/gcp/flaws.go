package gcp

import (
	"example.com/squall/harness"
	"example.com/squall/node"
)

// CentralFlaws returns the flawed variants of [Central].
func CentralFlaws() []harness.Algorithm {
	r := correct
	r.incoming = func(receiver, sender node.ID) channel { return channel{receiver, sender} }
	return []harness.Algorithm{newCentralDesign().Flawed("transposed", "A receipt is taken from the channel that leads the other way.", r.newCentral)}
}

// TokenFlaws returns the flawed variants of [Token].
func TokenFlaws() []harness.Algorithm {
	r := correct
	r.selectNodeBelowMin = func(b bound) node.ID { return b.to }
	return []harness.Algorithm{newTokenDesign().Flawed("wrong-red", "A channel with too few messages makes its receiver advance, not its sender.", r.newTokenDetector)}
}
