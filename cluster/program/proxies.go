package program

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/cluster/proxy"
	"example.com/squall/nemesis"
	"example.com/squall/topology"
)

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// These are below the ports that Linux gives to callers, so that none takes a node's port while it is down.
const firstPort, portPairs = 12000, 10000

// startProxyListener puts a proxy for TCP and UDP in front of a free port of a node. The proxy has an even
// port and the node the next one, so holding the first keeps every other run from the second.
func (r *run) startProxyListener(to topology.ID) (listen, front netip.AddrPort, err error) {
	for range 100 {
		port := uint16(firstPort + 2*rand.IntN(portPairs))
		front, listen = netip.AddrPortFrom(loopback, port), netip.AddrPortFrom(loopback, port+1)
		var doors []*proxy.Proxy
		for network, open := range map[string]func(proxy.Link) (*proxy.Proxy, error){"tcp": r.nemesis.ListenTCP, "udp": r.nemesis.ListenUDP} {
			identify := func(source netip.AddrPort) (topology.ID, bool) {
				return r.identifyCaller(Connection{network, source, front})
			}
			var door *proxy.Proxy
			if door, err = open(proxy.Link{Listen: front, Target: listen, To: to, Identify: identify}); err != nil {
				break
			}
			doors = append(doors, door)
		}
		if err == nil {
			err = checkPortFree(listen)
		}
		if err == nil {
			r.proxies = append(r.proxies, doors...)
			return listen, front, nil
		}
		_ = closeAll(doors)
	}
	return listen, front, fmt.Errorf("cannot find a free port: %w", err)
}

func checkPortFree(address netip.AddrPort) error {
	stream, err := net.Listen("tcp", address.String())
	if err != nil {
		return err
	}
	defer stream.Close()
	packets, err := net.ListenPacket("udp", address.String())
	if err != nil {
		return err
	}
	return packets.Close()
}

func closeAll[T io.Closer](closers []T) (err error) {
	for _, c := range closers {
		err = errors.Join(err, c.Close())
	}
	return err
}

// identifyCaller returns the node that is calling. Anyone else is a client, whom the nemesis spares.
func (r *run) identifyCaller(c Connection) (id topology.ID, admitted bool) {
	<-r.prepared
	defer func(asked time.Time) { r.proxyDelay.Add(int64(time.Since(asked))) }(time.Now())
	for _, k := range r.supervisors {
		if slices.Contains(slices.Collect(maps.Values(k.launch.Member().Listen)), c.From) {
			return k.id, true
		}
	}
	running := make([]Process, len(r.supervisors))
	for i, k := range r.supervisors {
		running[i] = k.getProcess()
	}
	if id, known := r.launcher.IdentifyCaller(c, running); known {
		return id, true
	}
	// One that has hung up already may be a node, and must not cross a partition.
	r.updateRecord(func(record *cluster.Record) {
		admitted = !slices.ContainsFunc(record.InjectedFaults, func(s nemesis.InjectedFault) bool { return s.Kind == nemesis.Partition && r.now() < s.End })
	})
	return topology.Client(0), admitted
}
