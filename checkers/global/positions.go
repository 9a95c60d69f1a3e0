package global

import (
	"maps"
	"slices"

	"example.com/squall/checkers"
	"example.com/squall/node"
	"example.com/squall/trace"
)

// CheckFairPositions checks that no two nodes share a [Position] in a step, and that in any n
// steps in a row each of n nodes takes each of n positions once. Steps count from 0.
func CheckFairPositions(t trace.Trace, nodes int, over bool) checkers.Result {
	const name = "fair-positions"
	positions, wrong := readVariableTable(t, nil, Position)
	if wrong != nil {
		return newInvalidVariableResult(name, Position, wrong)
	}
	type stay struct {
		node     node.ID
		position int64
	}
	lastStay, known := map[stay]int64{}, map[int64]bool{}
	for _, step := range slices.Sorted(maps.Keys(positions)) {
		holders := map[int64]node.ID{}
		for _, id := range slices.Sorted(maps.Keys(positions[step])) {
			position := positions[step][id]
			if other, taken := holders[position]; taken {
				witness := checkers.NewWitness("shared-position", other, id)
				return checkers.Failed(name, "%v and %v both took position %d in step %d", other, id, position, step).WithWitness(witness)
			}
			if before, again := lastStay[stay{id, position}]; again && step-before < int64(nodes) {
				witness := checkers.NewWitness("repeated-position", id)
				return checkers.Failed(name, "%v took position %d in step %d and again in step %d, of %d nodes", id, position, before, step, nodes).WithWitness(witness)
			}
			known[position] = true
			if len(known) > nodes {
				witness := checkers.NewWitness("too-many-positions", id)
				return checkers.Failed(name, "%v took position %d in step %d, which makes more positions than the %d nodes", id, position, step, nodes).WithWitness(witness)
			}
			holders[position], lastStay[stay{id, position}] = id, step
		}
	}
	switch {
	case len(lastStay) == nodes*nodes:
		return checkers.Passed(name)
	case over && len(positions) > 0:
		witness := checkers.NewWitness("missing-positions")
		return checkers.Failed(name, "every node halted before each had taken all %d positions", nodes).WithWitness(witness)
	default:
		return checkers.Undecided(name, "not every node has taken all %d positions", nodes)
	}
}
