package harness

import (
	"cmp"
	"errors"
	"fmt"

	"example.com/squall/cluster"
	"example.com/squall/internal/quantity"
	"example.com/squall/topology"
)

// A Limit confines each of some nodes, on a runtime that can. A later one replaces what an earlier one says.
type Limit struct {
	Nodes  []topology.ID     `yaml:"nodes,omitempty,flow"` // by default, all
	CPUs   float64           `yaml:"cpus,omitempty"`       // the share of one core's time
	Memory quantity.DiskSize `yaml:"memory,omitempty"`
}

// Under these a node would take many seconds to start, or not start at all.
const (
	minCPUs   = 0.05
	minMemory = 16 << 20
)

// resolveLimits lets the simulator ignore them, so that it can follow a run that had some.
func (r *run) resolveLimits() error {
	if len(r.Limits) == 0 {
		return nil
	}
	if _, confines := r.runtime.(cluster.ResourceLimiter); !confines && r.runtime != nil {
		return r.newKeyError("limits", fmt.Errorf("%s cannot limit a node; run it on docker", r.On))
	}
	r.spec.Limits = make([]cluster.Limit, r.Nodes)
	for i, l := range r.Limits {
		key := fmt.Sprintf("limits[%d]", i)
		switch {
		case l.CPUs == 0 && l.Memory == 0:
			return r.newKeyError(key, errors.New("a limit needs cpus or memory, and more than 0"))
		case l.CPUs != 0 && !(l.CPUs >= minCPUs && l.CPUs <= 1024):
			return r.newKeyError(key+".cpus", fmt.Errorf("a CPU limit must be from %v to 1024 cores", minCPUs))
		case l.Memory != 0 && l.Memory < minMemory:
			return r.newKeyError(key+".memory", fmt.Errorf("a memory limit must be at least %v, not %v", quantity.DiskSize(minMemory), l.Memory))
		case len(l.Nodes) == 0:
			l.Nodes = topology.Nodes(r.Nodes)
		}
		for _, id := range l.Nodes {
			if id < 0 || int(id) >= r.Nodes {
				return r.newKeyError(key+".nodes", fmt.Errorf("there is no node %v; the nodes are n0 to n%d", id, r.Nodes-1))
			}
			limit := &r.spec.Limits[id]
			*limit = cluster.Limit{CPUs: cmp.Or(l.CPUs, limit.CPUs), Memory: cmp.Or(int64(l.Memory), limit.Memory)}
		}
	}
	return nil
}
