package docker

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"os"

	psutil "github.com/shirou/gopsutil/v4/process"
	"github.com/vishvananda/netlink"

	"example.com/squall/cluster"
	"example.com/squall/cluster/udp"
	"example.com/squall/internal/child"
)

// Serve implements [cluster.Runtime]. All in this file runs inside a container.
func (Runtime) Serve(build func(recipe []byte) (*cluster.Spec, error)) {
	switch {
	case child.HasRole(nodeProcessRole):
		udp.ServeWithNetwork(setUpNetwork, build)
	case child.HasRole(sidecarRole):
		serveAsSidecar()
	}
}

// setUpNetwork tells the kernel each peer's hardware address for good. Otherwise datagrams to a
// node that is down would fill the sender's buffer while the kernel asked for the address, the
// node would be found up to a second after its return, and 33 nodes would overflow the host's table.
func setUpNetwork(self netip.AddrPort, all []netip.AddrPort) (udp.Filter, error) {
	link, err := findLink(self.Addr())
	if err == nil {
		err = netlink.LinkSetHardwareAddr(link, deriveHardwareAddress(self.Addr()))
	}
	for _, peer := range all {
		if err == nil && peer.IsValid() && peer != self {
			err = netlink.NeighSet(&netlink.Neigh{
				LinkIndex: link.Attrs().Index, State: netlink.NUD_PERMANENT, IP: peer.Addr().AsSlice(), HardwareAddr: deriveHardwareAddress(peer.Addr()),
			})
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot set up its network: %w", err)
	}
	return newFilter(outgoing)
}

// deriveHardwareAddress is in a range that is left to local use.
func deriveHardwareAddress(ip netip.Addr) net.HardwareAddr {
	return append([]byte{2, 0x42}, ip.AsSlice()...)
}

// findLink fails in any namespace but the container's own, as only that has its address.
func findLink(ip netip.Addr) (netlink.Link, error) {
	addresses, err := netlink.AddrList(nil, netlink.FAMILY_V4)
	if err != nil {
		return nil, err
	}
	for _, a := range addresses {
		if a.IP.Equal(ip.AsSlice()) {
			return netlink.LinkByIndex(a.LinkIndex)
		}
	}
	return nil, fmt.Errorf("no interface has the address %v", ip)
}

func serveAsSidecar() {
	harness := child.Connect[sidecarRequest, sidecarResponse](nil)
	f, unusable := newFilter(incoming)
	for order := range harness.Incoming {
		report := sidecarResponse{Usage: sumServerUsage()}
		_, err := findLink(order.Address)
		if err = cmp.Or(err, unusable); err == nil {
			report.EffectiveFaults, err = f.listEffectiveFaults()
		}
		if err == nil {
			err = f.replaceRules(order.Rules)
		}
		if err != nil {
			report.Failure = err.Error()
		}
		harness.Send(report)
	}
}

// sumServerUsage adds up the other processes of the sidecar's namespace.
func sumServerUsage() (usage cluster.Usage) {
	pids, _ := psutil.Pids() // it then counts none
	for _, pid := range pids {
		// An orphan of an earlier incarnation has ended, and has no memory.
		if cpu, memory := child.ReadUsage(int(pid)); int(pid) != os.Getpid() && memory > 0 {
			usage.CPU, usage.PeakMemory = usage.CPU+cpu, usage.PeakMemory+memory
		}
	}
	return usage
}
