package proxy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"syscall"

	"golang.org/x/sys/unix"
)

// The messages of sock_diag(7).
type (
	socketID struct {
		FromPort, ToPort [2]byte
		From, To         [16]byte
		Interface        uint32
		Cookie           uint64
	}
	diagRequest struct {
		Header           unix.NlMsghdr
		Family, Protocol uint8
		_                [2]byte
		States           uint32
		ID               socketID
	}
	diagReply struct {
		Header        unix.NlMsghdr
		Family, State uint8
		_             [2]byte
		ID            socketID
		_             [4]uint32
		Inode         uint32
	}
)

// FindSocketInode returns the inode of this machine's TCP socket that is connected from one IPv4 address to another,
// or 0 if it is closed. A search of /proc/net/tcp takes milliseconds, and can skip a row.
func FindSocketInode(from, to netip.AddrPort) (uint32, error) {
	const every = 1<<64 - 1
	request := diagRequest{Family: unix.AF_INET, Protocol: unix.IPPROTO_TCP, States: 1<<32 - 1, ID: socketID{Cookie: every}}
	request.Header = unix.NlMsghdr{Len: uint32(binary.Size(request)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST}
	binary.BigEndian.PutUint16(request.ID.FromPort[:], from.Port())
	binary.BigEndian.PutUint16(request.ID.ToPort[:], to.Port())
	copy(request.ID.From[:], from.Addr().AsSlice())
	copy(request.ID.To[:], to.Addr().AsSlice())
	reply, err := querySockDiag(request)
	switch {
	case errors.Is(err, unix.ENOENT), err == nil && reply.ID.ToPort != request.ID.ToPort: // a listener on that port is not the one
		return 0, nil
	case err != nil:
		return 0, fmt.Errorf("asking the kernel about a socket: %w", err)
	default:
		return reply.Inode, nil
	}
}

func querySockDiag(request diagRequest) (reply diagReply, err error) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return reply, err
	}
	defer unix.Close(fd)
	message := make([]byte, 1024)
	size, err := binary.Encode(message, binary.NativeEndian, request)
	if err == nil {
		_, err = unix.Write(fd, message[:size])
	}
	if err == nil {
		_, err = unix.Read(fd, message) // the kernel has answered by now
	}
	if err == nil {
		_, err = binary.Decode(message, binary.NativeEndian, &reply)
	}
	if err == nil && reply.Header.Type == unix.NLMSG_ERROR {
		err = syscall.Errno(-int32(binary.NativeEndian.Uint32(message[unix.NLMSG_HDRLEN:])))
	}
	return reply, err
}
