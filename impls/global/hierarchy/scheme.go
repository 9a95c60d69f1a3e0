package hierarchy

import (
	"math/bits"

	"example.com/squall/node"
)

const noReceiver = -1

// A scheme says who sends to whom in a step, and where each node goes then.
// Node i starts at position i. Positions count from 0 here, and from first in the trace.
type scheme struct {
	first         int
	stepsToResult int
	receiver      []int // of each position, or nobody
	senderCounts  []int // how many send to each position
	// cycle lists the positions in the order that a node visits them, and index is its inverse. Both are nil if nodes stay.
	cycle, index []int
}

// newScheme tabulates two functions of the positions from first upward. Next is nil if nodes stay.
func newScheme(n, first, stepsToResult int, receiver, next func(x int) int) *scheme {
	s := &scheme{first: first, stepsToResult: stepsToResult, receiver: make([]int, n), senderCounts: make([]int, n)}
	for x := range n {
		s.receiver[x] = receiver(first + x)
		if s.receiver[x] != noReceiver {
			s.receiver[x] -= first
			s.senderCounts[s.receiver[x]]++
		}
	}
	if next != nil {
		s.index = make([]int, n)
		for x := first; len(s.cycle) < n; x = next(x) {
			s.index[x-first], s.cycle = len(s.cycle), append(s.cycle, x-first)
		}
	}
	return s
}

// getPosition returns where a node is in a step.
func (s *scheme) getPosition(id node.ID, step int) int {
	if s.cycle == nil {
		return int(id)
	}
	return s.cycle[(s.index[id]+step)%len(s.cycle)]
}

// getNodeAt returns the node that is at a position in a step.
func (s *scheme) getNodeAt(x, step int) node.ID {
	n := len(s.receiver)
	return node.ID(s.getPosition(node.ID(x), n-step%n))
}

// newStaticTree has the root at 0, and the children of x at 2x+1 and 2x+2. All but the root send in each step.
func newStaticTree(n int) *scheme {
	return newScheme(n, 0, 1, func(x int) int { return (x - 1) >> 1 }, nil)
}

// newRevolvingTree numbers a full tree in order, from 1. The leaves, which are odd,
// send to their parents. Then the inner nodes become the left subtree.
func newRevolvingTree(n int) *scheme {
	width, root := bits.Len(uint(n)), (n+1)/2
	parent := func(x int) int {
		if x%2 == 0 {
			return noReceiver
		}
		return x&^3 | 2
	}
	return newScheme(n, 1, width-1, parent, func(x int) int {
		switch {
		case x%2 == 0:
			return x / 2
		case x < root:
			return x<<countLeadingZeros(x, width) + 1
		case x == n:
			return root
		default:
			return x + 1
		}
	})
}

// newTournament has each even position send to the next. The odd ones, which have
// won, move to the lower half to meet each other, and loser moves the even ones.
func newTournament(n int, loser func(x, n, width int) int) *scheme {
	width := bits.Len(uint(n - 1))
	opponent := func(x int) int {
		if x%2 == 1 {
			return noReceiver
		}
		return x + 1
	}
	return newScheme(n, 0, width, opponent, func(x int) int {
		if x%2 == 1 {
			return x / 2
		}
		return loser(x, n, width)
	})
}

func snext(x, n, width int) int {
	switch {
	case x < n/2:
		return x + n/2
	case x == n-2:
		return n - 1
	default:
		return shiftInOnes(x+2, countLeadingZeros(x+2-n/2, width-1)+1, n)
	}
}

// nSnext2 has each node send to only log N others in all.
func nSnext2(x, n, width int) int {
	switch {
	case x >= n/2:
		return x + 1
	case x == 0:
		return n / 2
	default:
		return shiftInOnes(x, countLeadingZeros(x, width), n) + 1
	}
}

func countLeadingZeros(x, width int) int { return width - bits.Len(uint(x)) }

func shiftInOnes(x, places, n int) int { return ((x+1)<<places - 1) % n }
