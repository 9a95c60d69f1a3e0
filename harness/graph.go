package harness

import (
	"cmp"
	"fmt"
	"path/filepath"

	"example.com/squall/topology"
)

// inferNodeCount returns the size that an option with an entry for each node gives, or 0.
func (a *Algorithm) inferNodeCount(set map[string]string) (size int, option string) {
	for _, o := range a.Options {
		if entries := len(splitList(set[o.Name])); o.PerNode && entries > 0 {
			return entries, o.Name
		}
	}
	return 0, ""
}

// loadTopology puts a file's links in the place of its name, so that a stored run needs no other file.
func (r *run) loadTopology() (err error) {
	if r.Topology, err = r.Topology.ResolvePath(filepath.Dir(r.file)).Load(); err != nil {
		return r.newKeyError("topology", err)
	}
	return nil
}

func (r *run) resolveNodeCount() error {
	a, key := r.algorithm, "nodes"
	if size, option := a.inferNodeCount(r.Set); size > 0 && r.Nodes == 0 {
		r.Nodes, key = size, "set."+option
	} else if size > 0 && size != r.Nodes {
		return r.newKeyError(key, fmt.Errorf("is %d, but %s has %d entries", r.Nodes, option, size))
	}
	if size := r.Topology.Size(); size > 0 && r.Nodes == 0 {
		r.Nodes, key = size, "topology"
	} else if size > 0 && size != r.Nodes {
		return r.newKeyError(key, fmt.Errorf("asks for %d nodes, but the topology has %d", r.Nodes, size))
	}
	most := maxSimNodes
	if r.runtime != nil {
		most = r.runtime.MaxNodes()
	}
	r.Nodes = cmp.Or(r.Nodes, a.Sizes.Usual())
	if !a.Sizes.contains(r.Nodes) || r.Nodes > most {
		err := fmt.Errorf("%s on %s takes %s, not %d", a.Name, r.On, a.Sizes.Describe(most), r.Nodes)
		if a.Sizes.WhyMax != "" && r.Nodes > a.Sizes.Max {
			err = fmt.Errorf("%w: %s", err, a.Sizes.WhyMax)
		} else if a.Sizes.WhyMin != "" && r.Nodes < a.Sizes.Min {
			err = fmt.Errorf("%w: %s", err, a.Sizes.WhyMin)
		}
		return r.newKeyError(key, err)
	}
	return nil
}

func (r *run) resolveGraph() (err error) {
	if r.spec.Graph, err = r.algorithm.buildGraph(r.Topology, r.Nodes, r.Seed); err != nil {
		return r.newKeyError("topology", err)
	}
	return nil
}

// buildGraph builds the shape that a scenario asks for, or the algorithm's own if that is "".
func (a *Algorithm) buildGraph(asked topology.Shape, nodes int, seed uint64) (topology.Graph, error) {
	own := cmp.Or(a.Topology, topology.Complete).Normalize()
	if a.TopologyOf != nil && asked == "" {
		own = a.TopologyOf(nodes)
	}
	shape := cmp.Or(asked, own)
	if shape == topology.Ring && (a.TwoWay || own == topology.TwoWayRing) {
		shape = topology.TwoWayRing
	}
	g, err := topology.NewWithSeed(shape, nodes, seed)
	if err != nil || shape == own {
		return g, err
	}
	if !a.AnyTopology {
		// Its own graph may have been written out, or drawn in a file.
		if usual, _ := topology.NewWithSeed(own, nodes, seed); asked.Size() == 0 || usual.CountLinks() != g.CountLinks() || usual.ToShape() != g.ToShape() {
			return g, fmt.Errorf("%s runs only on the topology %q", a.Name, own)
		}
	}
	if apart := g.FindDisconnectedNodes(); len(apart) > 0 {
		return g, fmt.Errorf("the graph is not connected: no path joins n0 to %s", topology.FormatIDs(apart))
	}
	if from, to, found := g.FindOneWayLink(); found && a.TwoWay {
		return g, fmt.Errorf("%s needs links that go both ways, but %v has one to %v and none back", a.Name, from, to)
	}
	return g, nil
}
