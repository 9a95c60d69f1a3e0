package eig

import (
	"example.com/squall/harness"
	"example.com/squall/nemesis"
)

// Flaws returns the flawed variants.
func Flaws() []harness.Algorithm {
	short := correct
	short.countRounds = func(m int) int { return m }

	few := correct
	few.byzantineBound = nemesis.Bound{Name: "a third", Of: func(n int) int { return n / 3 }}
	tooFew := few.newAlgorithm().Flawed("too-few-nodes", "Three nodes try to survive one traitor.")
	tooFew.Sizes = harness.Sizes{Default: 3, Min: 3, Max: 3}

	return []harness.Algorithm{
		short.newAlgorithm().Flawed("one-round-short", "It decides after m rounds, so a traitor's last lie is never compared."),
		tooFew,
	}
}
