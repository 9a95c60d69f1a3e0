package proxy

import (
	"net"
	"net/netip"
	"testing"

	"golang.org/x/sys/unix"
)

func TestFindSocketInodeFindsCallerUntilClosed(t *testing.T) {
	server := startTCPServer(t, echoStream)
	conn := must(net.DialTCP("tcp", nil, net.TCPAddrFromAddrPort(server)))
	from := conn.LocalAddr().(*net.TCPAddr).AddrPort()
	var stat unix.Stat_t
	_ = must(conn.SyscallConn()).Control(func(fd uintptr) { _ = unix.Fstat(int(fd), &stat) })
	if inode := must(FindSocketInode(from, server)); inode == 0 || uint64(inode) != stat.Ino {
		t.Errorf("got %d, want %d", inode, stat.Ino)
	}
	if inode := must(FindSocketInode(server, netip.AddrPortFrom(server.Addr(), 1))); inode != 0 {
		t.Errorf("a listener was taken for a connection: %d", inode)
	}
	_ = conn.Close()
	if inode := must(FindSocketInode(from, server)); inode != 0 {
		t.Errorf("a closed socket has the inode %d", inode)
	}
}
