// Package ring has what the elections on a ring share: their ids, and their neighbours.
package ring

import (
	"fmt"
	"slices"
	"strings"

	"example.com/squall/harness"
	"example.com/squall/internal/suggest"
	"example.com/squall/nemesis"
	"example.com/squall/node"
)

// ListOptions returns the options that [AssignIDs] reads.
func ListOptions() []harness.Option {
	return []harness.Option{
		{Name: "ring", Help: "the ids in ring order, in place of those that order gives", PerNode: true},
		{Name: "order", Default: "random", Help: "how the ids go along the ring: random, rising or falling"},
	}
}

// AssignIDs returns each node's id. They all differ.
func AssignIDs(c harness.Config) ([]int, error) {
	if ids, err := c.Ints("ring"); err != nil || ids != nil {
		sorted := slices.Sorted(slices.Values(ids))
		for i := 1; i < len(sorted); i++ {
			if sorted[i] == sorted[i-1] {
				return nil, fmt.Errorf("the ids of the ring must all differ, and %d is repeated", sorted[i])
			}
		}
		return ids, err
	}
	ids := nemesis.NewKeyedRand(c.Seed).Rand().Perm(c.Nodes)
	switch order := strings.ToLower(strings.TrimSpace(c.Options["order"])); order {
	case "random":
	case "rising":
		slices.Sort(ids)
	case "falling":
		slices.Sort(ids)
		slices.Reverse(ids)
	default:
		return nil, suggest.NewUnknownNameError("order", order, []string{"random", "rising", "falling"})
	}
	return ids, nil
}

// A Way is a direction along the ring.
type Way int

// The ways. A one-way ring has only Forward.
const (
	Forward  Way = 1
	Backward Way = -1
)

// SendToNeighbor sends a message to the neighbour that lies that way.
func SendToNeighbor(env node.Env, way Way, m node.Message) {
	env.Send(node.ID((int(env.ID())+int(way)+env.Size())%env.Size()), m)
}

// NewForwardingCosts is the cost of passing on only greater ids, and then a halt.
func NewForwardingCosts() harness.Costs {
	return harness.Costs{
		Messages: harness.Formula{Text: "3n-1 to n(n+3)/2", Of: func(n int) (rising, falling int) { return 3*n - 1, n * (n + 3) / 2 }},
		Chain:    harness.Exactly("2n", func(n int) int { return 2 * n }),
	}
}
