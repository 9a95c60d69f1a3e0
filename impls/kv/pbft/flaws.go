package pbft

import "example.com/squall/harness"

// Flaws returns the flawed variants.
func Flaws() []harness.Algorithm {
	return []harness.Algorithm{
		newFlawedVariant("small-quorum", "A quorum is one replica short, 2f of 3f+1, so two of them may share only traitors.", func(r *rules) {
			r.computeQuorum = func(n, f int) int { return correct.computeQuorum(n, f) - 1 }
		}),
		newFlawedVariant("unchecked-digest", "Prepares and commits count whichever batch they name, so a primary can give one number to two.", func(r *rules) {
			r.isMatchingVote = func(vote, prePrepared Order) bool {
				return vote.View == prePrepared.View && vote.Seq == prePrepared.Seq
			}
		}),
	}
}

func newFlawedVariant(name, summary string, replace func(*rules)) harness.Algorithm {
	a, r := Algorithm().Flawed(name, summary), correct
	replace(&r)
	a.Configure = r.configure
	return a
}
