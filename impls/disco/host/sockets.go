package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"syscall"
)

// DefaultPort is the UDP port of a daemon that is given none.
const DefaultPort = 7470

var loopbackBroadcast = netip.MustParseAddr("127.255.255.255")

// resolveBroadcastAddress checks the two addresses, either of which may be zero, and returns the one for broadcasts.
func resolveBroadcastAddress(own, all netip.Addr) (netip.Addr, error) {
	switch local := !own.IsValid() || own.IsLoopback(); {
	case own.IsUnspecified() || own.IsMulticast() || own.IsValid() && (own == all || own == loopbackBroadcast):
		return all, fmt.Errorf("--listen: give one address of this host, by which the others will know it, and not %v", own)
	case !all.IsValid() && local:
		return loopbackBroadcast, nil
	case !all.IsValid():
		return all, fmt.Errorf("--broadcast: give the broadcast address of the network of %v", own)
	case all.IsLoopback() != local:
		return all, errors.New("--listen and --broadcast must both be on loopback, or both beyond it")
	default:
		return all, nil
	}
}

// listenToNetwork opens two sockets, as a broadcast reaches only those bound to its own address.
func (s *Server) listenToNetwork() error {
	all, err := resolveBroadcastAddress(s.Listen.Addr(), s.Broadcast.Addr())
	if err != nil {
		return err
	}
	if s.unicast, err = bindUnicast(s.Listen); err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	s.Listen = s.unicast.LocalAddr().(*net.UDPAddr).AddrPort()
	s.Broadcast = netip.AddrPortFrom(all, cmp.Or(s.Broadcast.Port(), s.Listen.Port()))
	sharing := net.ListenConfig{Control: func(_, _ string, raw syscall.RawConn) (err error) {
		controlErr := raw.Control(func(fd uintptr) { err = reuseAddress(fd) })
		return errors.Join(controlErr, err)
	}}
	shared, err := sharing.ListenPacket(context.Background(), "udp4", s.Broadcast.String())
	if err != nil {
		s.unicast.Close()
		return fmt.Errorf("--broadcast: %w", err)
	}
	s.shared = shared.(*net.UDPConn)
	for _, socket := range []*net.UDPConn{s.unicast, s.shared} {
		_ = socket.SetReadBuffer(4 << 20) // a smaller one only loses more
	}
	return nil
}

// bindUnicast takes the first free address of 127.0.0.x if it is given none, so several daemons need no more than their names.
func bindUnicast(address netip.AddrPort) (socket *net.UDPConn, err error) {
	if address.IsValid() {
		return net.ListenUDP("udp4", net.UDPAddrFromAddrPort(address))
	}
	for last := byte(1); last < 255; last++ {
		if socket, err = net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, last), Port: DefaultPort}); err == nil {
			break
		}
	}
	return socket, err
}

// listenPrivately makes a socket that only its user can open. It replaces one that a killed daemon left, and nothing else.
func listenPrivately(path string) (net.Listener, error) {
	if info, err := os.Lstat(path); err == nil {
		if info.Mode().Type() != fs.ModeSocket {
			return nil, fmt.Errorf("--socket: %s exists, and is no socket", path)
		}
		conn, err := net.Dial("unix", path)
		if err == nil {
			conn.Close()
			return nil, fmt.Errorf("--socket: %s is in use; give each daemon its own", path)
		} else if !errors.Is(err, errRefused) {
			return nil, fmt.Errorf("--socket: %w", err)
		}
		_ = os.Remove(path) // if it stays, listening says so
	}
	if err := checkSocketPath(path); err != nil {
		return nil, err
	}
	listener, err := listenUnix(path)
	if err != nil {
		return nil, fmt.Errorf("--socket: %w", err)
	}
	return listener, nil
}

func checkSocketPath(path string) error {
	if most := len(syscall.RawSockaddrUnix{}.Path) - 1; path == "" || len(path) > most {
		return fmt.Errorf("--socket: the path must have 1 to %d bytes; a relative one is shorter", most)
	} else if path[0] == '@' {
		return fmt.Errorf("--socket: any user could open the abstract socket %s; for a file, write ./%[1]s", path)
	}
	return nil
}
