package program

import (
	"net/netip"
	"slices"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/nemesis"
	"example.com/squall/topology"
)

// A Network is a [Launcher] that runs images. Its nodes have addresses of their own and talk with no proxy between them.
type Network interface {
	Launcher
	Host(node topology.ID) netip.Addr
	// ApplyFaults applies those of the strikes that are in force, and returns the indices of those that have dropped a packet.
	ApplyFaults(strikes []nemesis.InjectedFault, now time.Duration) (effects []int, err error)
}

// allocateAddresses returns the addresses of one of a node's ports.
func (r *run) allocateAddresses(node topology.ID, port string) (listen, front netip.AddrPort, err error) {
	network, direct := r.launcher.(Network)
	if !direct {
		return r.startProxyListener(node)
	}
	own := netip.AddrPortFrom(network.Host(node), uint16(firstPort+slices.Index(listPorts(&r.spec.Program.Program), port)))
	return own, own, nil
}

// applyFaults passes the strikes so far to whatever stands between the nodes.
func (r *run) applyFaults(now time.Duration) {
	network, direct := r.launcher.(Network)
	if !direct {
		r.nemesis.SetFaults(r.faultController.InjectedFaults())
		return
	}
	effects, err := network.ApplyFaults(r.faultController.InjectedFaults(), now)
	if err != nil {
		r.stop(err)
	}
	r.updateRecord(func(record *cluster.Record) { record.EffectiveFaults = append(record.EffectiveFaults, effects...) })
}
