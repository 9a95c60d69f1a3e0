package topology

import (
	"slices"
	"strings"
)

// A Graph says which nodes each node may send to.
type Graph struct {
	peers    [][]ID
	complete bool
}

// Size returns the number of nodes.
func (g Graph) Size() int { return len(g.peers) }

// Peers returns the nodes that id has a link to, in rising order. The caller must not change it.
func (g Graph) Peers(id ID) []ID { return slices.Clip(g.peers[id]) }

// HasLink reports whether one node has a link to another.
func (g Graph) HasLink(from, to ID) bool {
	if g.complete {
		return from != to
	}
	_, found := slices.BinarySearch(g.peers[from], to)
	return found
}

// CountLinks returns the number of links, in which one that goes both ways counts twice.
func (g Graph) CountLinks() (count int) {
	for _, peers := range g.peers {
		count += len(peers)
	}
	return count
}

// FindOneWayLink returns a link that has no reverse, if there is one.
func (g Graph) FindOneWayLink() (from, to ID, found bool) {
	for i := 0; i < g.Size() && !g.complete; i++ {
		for _, peer := range g.peers[i] {
			if !g.HasLink(peer, ID(i)) {
				return ID(i), peer, true
			}
		}
	}
	return 0, 0, false
}

// ToUndirected returns the graph in which every link of g goes both ways, and no node is its own peer.
func (g Graph) ToUndirected() Graph {
	if g.complete {
		return g
	}
	both := Graph{peers: make([][]ID, g.Size())}
	for i, peers := range g.peers {
		for _, peer := range peers {
			both.addTwoWayLink(ID(i), peer)
		}
	}
	return both
}

// ComputeDistances returns the fewest links from one node to each, or -1 where there is no path.
func (g Graph) ComputeDistances(from ID) []int {
	distance := slices.Repeat([]int{-1}, g.Size())
	distance[from] = 0
	for reached, next := []ID{from}, 0; next < len(reached) && len(reached) < g.Size(); next++ {
		for _, peer := range g.peers[reached[next]] {
			if distance[peer] < 0 {
				distance[peer], reached = distance[reached[next]]+1, append(reached, peer)
			}
		}
	}
	return distance
}

// Diameter returns the greatest distance from one node to another that it can reach.
func (g Graph) Diameter() (diameter int) {
	for _, id := range Nodes(g.Size()) {
		diameter = max(diameter, slices.Max(g.ComputeDistances(id)))
	}
	return diameter
}

// FindDisconnectedNodes returns the nodes that no path joins to n0, whichever way its links go. A connected graph has none.
func (g Graph) FindDisconnectedNodes() (apart []ID) {
	for i, distance := range g.ToUndirected().ComputeDistances(0) {
		if distance < 0 {
			apart = append(apart, ID(i))
		}
	}
	return apart
}

// FindUnreachablePair returns two nodes such that no path leads from the first to the second, if there are any.
func (g Graph) FindUnreachablePair() (from, to ID, found bool) {
	if g.complete {
		return 0, 0, false
	}
	if i := slices.Index(g.ComputeDistances(0), -1); i >= 0 {
		return 0, ID(i), true
	}
	if i := slices.Index(g.reversed().ComputeDistances(0), -1); i >= 0 {
		return ID(i), 0, true
	}
	return 0, 0, false
}

func (g Graph) reversed() Graph {
	back := Graph{peers: make([][]ID, g.Size())}
	for i, peers := range g.peers {
		for _, peer := range peers {
			back.peers[peer] = append(back.peers[peer], ID(i))
		}
	}
	return back
}

// ToShape returns the graph as a list of links.
func (g Graph) ToShape() Shape {
	var words []string
	for _, id := range Nodes(g.Size()) {
		for _, peer := range g.peers[id] {
			if !g.HasLink(peer, id) {
				words = append(words, id.String()+">"+peer.String())
			} else if id < peer {
				words = append(words, id.String()+"-"+peer.String())
			}
		}
		if len(g.peers[id]) == 0 {
			words = append(words, id.String())
		}
	}
	return Shape(strings.Join(words, " "))
}

func (g Graph) addLink(from, to ID) {
	if i, found := slices.BinarySearch(g.peers[from], to); !found {
		g.peers[from] = slices.Insert(g.peers[from], i, to)
	}
}

func (g Graph) addTwoWayLink(a, b ID) {
	if a != b {
		g.addLink(a, b)
		g.addLink(b, a)
	}
}
