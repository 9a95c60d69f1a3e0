//go:build !linux || portable

package udp

import (
	"errors"
	"net"
	"net/netip"
	"os"
	"time"
)

// A reservedSocket is a nodeProcess's address. Here a child cannot inherit a socket, so each
// incarnation binds the address anew.
type reservedSocket struct {
	address netip.AddrPort
	file    *os.File
}

func reserveSocket() (*reservedSocket, error) {
	conn, err := net.ListenUDP("udp4", net.UDPAddrFromAddrPort(netip.AddrPortFrom(loopback, 0)))
	if err != nil {
		return nil, err
	}
	port := conn.LocalAddr().(*net.UDPAddr).AddrPort().Port()
	return &reservedSocket{address: netip.AddrPortFrom(loopback, port)}, conn.Close()
}

func (b *reservedSocket) drain()          {}
func (b *reservedSocket) countDrops() int { return 0 }
func (b *reservedSocket) close() error    { return nil }

// A socket is a nodeProcess's end of the network.
type socket struct {
	conn    *net.UDPConn
	arrived chan []byte
	first   []byte // taken from arrived by wait
}

func openSocket(address netip.AddrPort) (*socket, error) {
	conn, err := net.ListenUDP("udp4", net.UDPAddrFromAddrPort(address))
	if err != nil {
		return nil, err
	}
	s := &socket{conn: conn, arrived: make(chan []byte, 1024)}
	go func() {
		for buffer := make([]byte, maxDatagram); !errors.Is(err, net.ErrClosed); {
			var n int
			if n, err = conn.Read(buffer); err == nil {
				s.arrived <- append([]byte{}, buffer[:n]...)
			}
		}
	}()
	return s, conn.SetReadBuffer(socketBuffer)
}

func (s *socket) countDrops() int { return 0 }

func (s *socket) wait(timeout time.Duration) {
	select {
	case s.first = <-s.arrived:
	case <-time.After(timeout):
	}
}

func (s *socket) receive([]byte) (datagram []byte) {
	datagram, s.first = s.first, nil
	if datagram == nil && len(s.arrived) > 0 {
		return <-s.arrived
	}
	return datagram
}

func (s *socket) send(datagram []byte, to netip.AddrPort) error {
	_, err := s.conn.WriteToUDPAddrPort(datagram, to)
	return err
}
