//go:build unix

package host

import (
	"net"
	"sync"
	"syscall"
)

const errRefused = syscall.ECONNREFUSED

func reuseAddress(fd uintptr) error {
	return syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1)
}

// umaskMutex guards the umask, which belongs to the whole process.
var umaskMutex sync.Mutex

// listenUnix uses the umask, as a chmod afterwards would leave the socket open to others for a moment.
func listenUnix(path string) (net.Listener, error) {
	umaskMutex.Lock()
	defer umaskMutex.Unlock()
	defer syscall.Umask(syscall.Umask(0o077))
	return net.Listen("unix", path)
}
