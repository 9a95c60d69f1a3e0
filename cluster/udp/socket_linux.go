//go:build !portable

package udp

import (
	"errors"
	"net/netip"
	"os"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/squall/internal/child"
)

// A reservedSocket is the harness's hold on a nodeProcess's socket. Each incarnation
// inherits the same socket, so the address stays and nobody else can take it.
// It is a raw descriptor, outside Go's poller.
type reservedSocket struct {
	address netip.AddrPort
	file    *os.File
	fd      int
}

func reserveSocket() (*reservedSocket, error) { return bindSocket(netip.AddrPortFrom(loopback, 0)) }

func bindSocket(address netip.AddrPort) (*reservedSocket, error) {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	b := &reservedSocket{file: os.NewFile(uintptr(fd), "socket"), fd: fd}
	err = errors.Join(
		unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUF, socketBuffer),
		unix.Bind(fd, &unix.SockaddrInet4{Addr: address.Addr().As4(), Port: int(address.Port())}))
	bound, nameErr := unix.Getsockname(fd)
	if err != nil || nameErr != nil {
		return nil, errors.Join(err, nameErr, b.close())
	}
	b.address = netip.AddrPortFrom(address.Addr(), uint16(bound.(*unix.SockaddrInet4).Port))
	return b, nil
}

// drain discards what came while the node was down.
func (b *reservedSocket) drain() {
	s := socket{fd: b.fd}
	for discard := make([]byte, 1); s.receive(discard) != nil; {
	}
}

// countDrops returns how many datagrams the kernel dropped for want of buffer.
func (b *reservedSocket) countDrops() int {
	var info [unix.SK_MEMINFO_VARS]uint32
	size := uint32(unsafe.Sizeof(info))
	_, _, _ = unix.Syscall6(unix.SYS_GETSOCKOPT, uintptr(b.fd), unix.SOL_SOCKET, unix.SO_MEMINFO,
		uintptr(unsafe.Pointer(&info)), uintptr(unsafe.Pointer(&size)), 0) // a kernel without it reports none
	return int(info[unix.SK_MEMINFO_DROPS])
}

func (b *reservedSocket) close() error { return b.file.Close() }

// A socket is a nodeProcess's end of the network.
type socket struct {
	fd       int
	reserved *reservedSocket // nil if it is inherited
}

// openSocket must be called from the goroutine that will wait on the socket.
// A nodeProcess on loopback has inherited it, and any other binds its own.
func openSocket(address netip.AddrPort) (s *socket, err error) {
	s = (&socket{fd: child.InheritedFD})
	if address.Addr() != loopback {
		if s.reserved, err = bindSocket(address); err != nil {
			return nil, err
		}
		s.fd = s.reserved.fd
	}
	// By default the kernel may end a wait 50 µs late. The setting is a thread's.
	runtime.LockOSThread()
	return s, unix.Prctl(unix.PR_SET_TIMERSLACK, 1, 0, 0, 0)
}

// countDrops counts only for a socket that the harness does not hold.
func (s *socket) countDrops() int {
	if s.reserved == nil {
		return 0
	}
	return s.reserved.countDrops()
}

// wait returns when a datagram may have come, or after the timeout. Go's own
// timers are up to a millisecond late, which would swamp short delays.
func (s *socket) wait(timeout time.Duration) {
	limit := unix.NsecToTimespec(int64(timeout))
	_, _ = unix.Ppoll([]unix.PollFd{{Fd: int32(s.fd), Events: unix.POLLIN}}, &limit, nil) // waking early is harmless
}

// receive returns a waiting datagram, or nil.
func (s *socket) receive(buffer []byte) []byte {
	n, _, errno := unix.RawSyscall6(unix.SYS_RECVFROM, uintptr(s.fd),
		uintptr(unsafe.Pointer(&buffer[0])), uintptr(len(buffer)), unix.MSG_DONTWAIT, 0, 0)
	if errno != 0 {
		return nil
	}
	return buffer[:n]
}

func (s *socket) send(datagram []byte, to netip.AddrPort) error {
	for {
		err := unix.Sendto(s.fd, datagram, 0, &unix.SockaddrInet4{Addr: to.Addr().As4(), Port: int(to.Port())})
		if !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
