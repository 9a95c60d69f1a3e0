package maelstrom

import (
	"encoding/json/jsontext"
	"math"

	"example.com/squall/node/wire"
)

// Topologies lists the shapes that a broadcast's nodes may be told to use. They are only advice: any node can reach any other.
var Topologies = []string{"grid", "line", "total", "tree", "tree2", "tree3", "tree4"}

// Topology returns the fields of the topology request that each node gets after init, as a JSON object, or nil if the
// workload has none.
func (t *Test) Topology(names wire.Names) jsontext.Value {
	if t.kind != &broadcast {
		return nil
	}
	neighbours := map[string][]string{}
	for a, name := range names {
		neighbours[name] = []string{}
		for b, other := range names {
			if a != b && isLinked(t.options.Topology, len(names), min(a, b), max(a, b)) {
				neighbours[name] = append(neighbours[name], other)
			}
		}
	}
	return wire.Encode(map[string]map[string][]string{"topology": neighbours})
}

// isLinked takes two of n nodes, the lower first.
func isLinked(shape string, n, a, b int) bool {
	switch shape {
	case "grid":
		side := int(math.Ceil(math.Sqrt(float64(n))))
		return b == a+side || b == a+1 && b%side != 0
	case "line":
		return b == a+1
	case "tree", "tree2":
		return a == (b-1)/2
	case "tree3":
		return a == (b-1)/3
	case "tree4":
		return a == (b-1)/4
	default:
		return true
	}
}
