package proxy

import (
	"bytes"
	"errors"
	"net"
	"net/netip"
	"sync/atomic"
	"time"

	"example.com/squall/topology"
)

const (
	maxDatagram  = 1 << 16
	socketBuffer = 4 << 20
	// maxDelayedDatagramBytes bounds the memory of a proxy's delayed datagrams, each of which costs delayedDatagramOverhead beyond its bytes.
	maxDelayedDatagramBytes, delayedDatagramOverhead = 256 << 20, 128
)

// ListenUDP starts a proxy for datagrams. Each source gets its own socket towards the target, to which replies come.
func (n *Nemesis) ListenUDP(link Link) (*Proxy, error) {
	front, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(link.Listen))
	if err != nil {
		return nil, err
	}
	_ = front.SetReadBuffer(socketBuffer) // the system may grant less
	p, err := n.startProxy(link, front.LocalAddr().(*net.UDPAddr).AddrPort(), front.Close)
	if err != nil {
		return nil, err
	}
	r := &relay{Proxy: p, listener: front, flows: map[netip.AddrPort]*flow{}}
	p.running.Go(r.forward)
	return p, nil
}

type relay struct {
	*Proxy
	listener     *net.UDPConn
	flows        map[netip.AddrPort]*flow
	delayedBytes atomic.Int64
}

// A flow is the traffic of one source.
type flow struct {
	caller   topology.ID
	upstream *net.UDPConn
	send     func([]byte) (int, error)
	lastUsed atomic.Int64 // when, in either direction
}

func (r *relay) forward() {
	receiveDatagrams(r.listener, func(datagram []byte, source netip.AddrPort) {
		if f := r.getFlow(source); f != nil {
			r.forwardDatagram(f, f.caller, r.link.To, datagram, f.send)
		} else {
			r.refused.Add(1)
		}
	})
	for _, f := range r.flows {
		_ = f.upstream.Close()
	}
}

// receiveDatagrams handles datagrams until the socket is closed. Other errors only report that an earlier one met a closed port.
func receiveDatagrams(socket *net.UDPConn, handle func([]byte, netip.AddrPort)) {
	for buffer := make([]byte, maxDatagram); ; {
		size, source, err := socket.ReadFromUDPAddrPort(buffer)
		if err == nil {
			handle(buffer[:size], source)
		} else if errors.Is(err, net.ErrClosed) {
			return
		}
	}
}

// getFlow returns nil for a source that cannot be served.
func (r *relay) getFlow(source netip.AddrPort) *flow {
	if f := r.flows[source]; f != nil {
		return f
	}
	caller, known := r.link.identifyCaller(source)
	if !known {
		return nil
	}
	if len(r.flows) >= maxCallers {
		r.evictLeastRecentFlow()
	}
	back, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(r.link.Target))
	if err != nil {
		r.evictLeastRecentFlow() // descriptors may have run out
		return nil
	}
	_ = back.SetReadBuffer(socketBuffer)
	f := &flow{caller: caller, upstream: back, send: back.Write}
	r.flows[source] = f
	reply := func(datagram []byte) (int, error) { return r.listener.WriteToUDPAddrPort(datagram, source) }
	r.running.Go(func() {
		receiveDatagrams(back, func(datagram []byte, _ netip.AddrPort) { r.forwardDatagram(f, r.link.To, caller, datagram, reply) })
	})
	return f
}

func (r *relay) evictLeastRecentFlow() {
	var quietest *flow
	var key netip.AddrPort
	for source, f := range r.flows {
		if quietest == nil || f.lastUsed.Load() < quietest.lastUsed.Load() {
			quietest, key = f, source
		}
	}
	if quietest != nil {
		_ = quietest.upstream.Close()
		delete(r.flows, key)
	}
}

func (r *relay) forwardDatagram(f *flow, from, to topology.ID, datagram []byte, send func([]byte) (int, error)) {
	fate, now := r.nemesis.decideDelivery(senderKey{id: from}, to, len(datagram))
	f.lastUsed.Store(int64(now))
	if fate.Repeat > 0 {
		r.repeated.Add(1)
		r.delayDatagram(now+fate.Delay+fate.Repeat, datagram, send)
	}
	switch {
	case fate.Lost:
		r.lost.Add(1)
	case fate.Delay > 0:
		r.delayDatagram(now+fate.Delay, datagram, send)
		r.delayed.Add(1)
	default:
		r.deliverDatagram(datagram, send)
	}
}

func (r *relay) delayDatagram(due time.Duration, datagram []byte, send func([]byte) (int, error)) {
	cost := int64(len(datagram) + delayedDatagramOverhead)
	if r.delayedBytes.Add(cost) > maxDelayedDatagramBytes {
		r.delayedBytes.Add(-cost)
		r.refused.Add(1)
		return
	}
	kept := bytes.Clone(datagram)
	r.eventQueue.scheduleAt(due, func() {
		r.deliverDatagram(kept, send)
		r.delayedBytes.Add(-cost)
	})
}

func (r *relay) deliverDatagram(datagram []byte, send func([]byte) (int, error)) {
	if _, err := send(datagram); err != nil {
		r.refused.Add(1)
	} else {
		r.passed.Add(1)
	}
}
