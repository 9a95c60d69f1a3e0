package program

import (
	"bytes"
	"net"
	"net/netip"
	"slices"
	"sync"
)

// senderHeaderPrefix, and then the sender's index, starts a datagram between two nodes. The proxy would otherwise hide who sent it.
const senderHeaderPrefix = "\x00squall\xff"

const maxDatagram = 1 << 16

// A packetConn is a node's UDP socket, which seems to be at the node's Address.
type packetConn struct {
	net.PacketConn
	self      int
	addresses []netip.AddrPort // by node
}

var buffers = sync.Pool{New: func() any { return new([maxDatagram]byte) }}

func listenPacket(m Member, port string) (net.PacketConn, error) {
	socket, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(m.Listen[port]))
	c := &packetConn{PacketConn: socket, self: m.Index}
	for _, node := range m.all {
		c.addresses = append(c.addresses, node.Address[port])
	}
	return c, err
}

func (c *packetConn) LocalAddr() net.Addr { return net.UDPAddrFromAddrPort(c.addresses[c.self]) }

func (c *packetConn) WriteTo(data []byte, to net.Addr) (int, error) {
	if address, err := netip.ParseAddrPort(to.String()); err != nil || !slices.Contains(c.addresses, address) {
		return c.PacketConn.WriteTo(data, to)
	}
	if _, err := c.PacketConn.WriteTo(slices.Concat([]byte(senderHeaderPrefix), []byte{byte(c.self)}, data), to); err != nil {
		return 0, err
	}
	return len(data), nil
}

func (c *packetConn) ReadFrom(into []byte) (int, net.Addr, error) {
	buffer := buffers.Get().(*[maxDatagram]byte)
	defer buffers.Put(buffer)
	n, from, err := c.PacketConn.ReadFrom(buffer[:])
	data := buffer[:n]
	if rest, ok := bytes.CutPrefix(data, []byte(senderHeaderPrefix)); ok && len(rest) > 0 && int(rest[0]) < len(c.addresses) {
		data, from = rest[1:], net.UDPAddrFromAddrPort(c.addresses[rest[0]])
	}
	return copy(into, data), from, err
}
