package eig

import (
	"iter"
	"math/bits"
)

// noValue stands for a value that was not heard, or has no majority.
const noValue = 0

// A Tree is what one participant has gathered. It has a value for each input
// and each chain of distinct participants that starts with the input's owner:
// the chain a, b, c holds what c said that b said that a said.
type Tree struct {
	participants, rounds int
	// levels[k] is for the chains of k+1 participants, in order, so a chain's children stand side by side.
	levels [][]int
	// chains has the participants of each as bits, for the first level and all that are passed on.
	chains [][]uint32
}

// MaxBytes bounds the trees of one run together.
const MaxBytes = 256 << 20

// EstimateTreeBytes returns what the trees of all participants take. It is a float, as it soon passes any integer.
func EstimateTreeBytes(participants, rounds, inputs int) (total float64) {
	const valueSize = 8
	for k, level := 1, float64(inputs); k <= rounds; k, level = k+1, level*float64(participants-k) {
		total += level * valueSize * float64(participants)
	}
	return total
}

// NewTree returns an empty tree. Owners says which participant, counted from 0, brings each input.
func NewTree(participants, rounds int, owners []int) *Tree {
	t := &Tree{participants: participants, rounds: rounds, chains: make([][]uint32, max(rounds-1, 1))}
	for _, owner := range owners {
		t.chains[0] = append(t.chains[0], 1<<owner)
	}
	for k := range t.chains[1:] {
		for _, chain := range t.chains[k] {
			for next := range participants {
				if chain>>next&1 == 0 {
					t.chains[k+1] = append(t.chains[k+1], chain|1<<next)
				}
			}
		}
	}
	for k, size := 1, len(owners); k <= rounds; k, size = k+1, size*(participants-k) {
		t.levels = append(t.levels, make([]int, size))
	}
	return t
}

// iterateRelayed yields, for each value that a participant tells in a round, where it takes that from and where the hearer puts it.
// In the first round those are its own inputs, and later what it heard of the chains that it is not on.
func (t *Tree) iterateRelayed(round, speaker int) iter.Seq2[*int, *int] {
	return func(yield func(from, to *int) bool) {
		k, bit := max(round-2, 0), uint32(1)<<speaker
		for i, chain := range t.chains[k] {
			known := &t.levels[k][i]
			child := i*(t.participants-k-1) + bits.OnesCount32(^chain&(bit-1))
			if round == 1 && chain == bit && !yield(known, known) || round > 1 && chain&bit == 0 && !yield(known, &t.levels[k+1][child]) {
				return
			}
		}
	}
}

// GetValuesToSend returns what the tree's owner says in a round, counted from 1. It must first have heard its own inputs, as round 1.
func (t *Tree) GetValuesToSend(round, self int) (values []int) {
	for known := range t.iterateRelayed(round, self) {
		values = append(values, *known)
	}
	return values
}

// StoreReceived records what a participant said in a round. A list of the wrong length is as good as silence.
func (t *Tree) StoreReceived(round, speaker int, values []int) {
	count := 0
	for range t.iterateRelayed(round, speaker) {
		count++
	}
	if count != len(values) {
		return
	}
	for _, heard := range t.iterateRelayed(round, speaker) {
		*heard, values = values[0], values[1:]
	}
}

// Resolve returns a value for each input: from the leaves up, each chain gets the majority of its children.
func (t *Tree) Resolve() []int {
	values := t.levels[t.rounds-1]
	for k := t.rounds - 1; k > 0; k-- {
		children, parents := t.participants-k, make([]int, len(t.levels[k-1]))
		for i := range parents {
			parents[i] = FindMajority(values[i*children : (i+1)*children])
		}
		values = parents
	}
	return values
}

// FindMajority returns the value of more than half of the votes, or 0.
func FindMajority(votes []int) int {
	for _, candidate := range votes[:(len(votes)+1)/2] {
		count := 0
		for _, vote := range votes {
			if vote == candidate {
				count++
			}
		}
		if 2*count > len(votes) {
			return candidate
		}
	}
	return noValue
}
