// Package docker runs each node in a container of its own, on a private network.
// A crash is the engine's kill, a pause is the engine's pause, and a partition is
// a packet filter in the sender's network namespace. All else is package udp's,
// so such a run replays in the simulator. A program whose servers are images runs
// here too, under package program.
//
// It links testcontainers-go in, so only a program's main package should import it.
package docker

import (
	"context"
	"errors"
	"net/netip"

	"example.com/squall/cluster"
	"example.com/squall/cluster/docker/internal/hideproc"
	"example.com/squall/cluster/udp"
	"example.com/squall/topology"
)

func init() { hideproc.Restore() }

// Runtime is the "docker" runtime. A binary that uses it must call Serve first thing.
type Runtime struct{}

const (
	maxNodes = 64
	// nodeProcessRole is the process in a node's container, or in that of the clients.
	nodeProcessRole = "container"
)

// Name implements [cluster.Runtime].
func (Runtime) Name() string { return "docker" }

// MaxNodes implements [cluster.Runtime].
func (Runtime) MaxNodes() int { return maxNodes }

// Run implements [cluster.Runtime].
func (Runtime) Run(ctx context.Context, spec *cluster.Spec, dir string) (record *cluster.Record, err error) {
	if spec.Prepare != nil {
		return nil, errors.New("this node is a program outside Squall's binary, which is all that a container holds; run it on udp")
	}
	s, err := openSession(ctx, spec.Program != nil)
	if err != nil {
		return nil, err
	}
	defer func() {
		if warnings := s.close(); record != nil {
			record.Warnings = append(record.Warnings, warnings...)
		}
	}()
	if spec.Program != nil {
		return runImages(ctx, s, spec, dir)
	}
	berths := make([]udp.Launcher, udp.CountProcesses(spec))
	for i := range berths {
		name := "clients"
		if i < spec.NodeCount() {
			name = topology.ID(i).String()
		}
		berths[i] = &containerLauncher{session: s, name: name, address: netip.AddrPortFrom(s.getAddress(i), nodePort), limit: getLimit(spec.Limits, i)}
	}
	return udp.RunWithLaunchers(ctx, spec, dir, berths)
}
