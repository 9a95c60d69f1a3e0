package itairodeh

import "example.com/squall/harness"

// maxRounds spares a run from going on for ever. Random ids tie this often once in a billion elections.
const maxRounds = 30

// Flaws returns the flawed variants.
func Flaws() []harness.Algorithm {
	deterministic := Algorithm().Flawed("deterministic", "Nodes choose their ids by one rule, so they tie in every round until they give up: symmetry cannot be broken.")
	deterministic.Node = rules{chooseID: func(p *process) int {
		if p.round == maxRounds {
			p.Halt()
		}
		return 1 + p.round%p.Size()
	}}.newNode
	return []harness.Algorithm{deterministic}
}
