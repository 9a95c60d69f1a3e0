package stdio

import (
	"os"

	"golang.org/x/sys/unix"
)

// writeNonblocking writes without waiting, and returns how much the pipe took.
func writeNonblocking(pipe *os.File, data []byte) (written int) {
	if conn, err := pipe.SyscallConn(); err == nil {
		_ = conn.Write(func(fd uintptr) bool { // what is not written now is written later, or reported then
			written, _ = unix.Write(int(fd), data)
			return true
		})
	}
	return max(written, 0)
}
