package eig

import (
	"example.com/squall/harness"
	"example.com/squall/node"
)

// withBinaryValues returns the option with the two values that exploration gives to the nodes.
func withBinaryValues(values harness.Option) harness.Option {
	values.Explored = []string{"1", "2"}
	return values
}

// forgeRelay puts either of those in each place of a relay.
func forgeRelay(m node.Message, choose func(n int) int) node.Message {
	r := m.(relay)
	for i := range r.Values {
		r.Values[i] = 1 + choose(2)
	}
	return r
}
