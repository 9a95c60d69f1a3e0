package nemesis

import (
	"example.com/squall/node"
	"example.com/squall/topology"
)

// Chosen is the mode of a traitor that makes the fault's Moves, as exploration
// writes them. It needs a model with [Lies], and is never drawn.
const Chosen Mode = "chosen"

// Lies returns what a traitor says in place of m, which is its own copy to
// change. Choose returns a number from 0 to n-1, and exploration tries them all.
// What is covered is what this can return, so that should include the truth.
type Lies func(m node.Message, choose func(n int) int) node.Message

// NewBehavior returns a traitor that makes a move for each message: 0 to speak, as
// the moves that follow say, or 1 to stay silent. Once move reports that none is left, it is honest.
func (l Lies) NewBehavior(plot Plot, move func(n int) (move int, ok bool)) Traitor {
	return scriptedBehavior{l, plot.Keys, move}
}

type scriptedBehavior struct {
	lies Lies
	keys node.Keys
	move func(n int) (int, bool)
}

func (scriptedBehavior) Hear(_, _ topology.ID, _ node.Message) {}

func (c scriptedBehavior) Betray(_ topology.ID, m node.Message) []node.Message {
	const speak, moves = 0, 2
	if move, ok := c.move(moves); !ok {
		return []node.Message{m}
	} else if move != speak {
		return nil
	}
	return []node.Message{Reseal(c.keys, c.lies(m, c.choose))}
}

func (c scriptedBehavior) choose(n int) int {
	if n < 1 {
		panic("Lies asked for a choice among none")
	}
	move, _ := c.move(n)
	return move
}

// newMoveSequence returns the moves in turn. One that is too great for its choice stands for the last.
func newMoveSequence(moves []int) func(n int) (int, bool) {
	return func(n int) (int, bool) {
		if len(moves) == 0 {
			return 0, false
		}
		move := min(moves[0], n-1)
		moves = moves[1:]
		return move, true
	}
}
