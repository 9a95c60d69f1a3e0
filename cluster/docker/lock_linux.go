package docker

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// lockFile waits until no other holder of the same file has it locked. Closing the file undoes it.
func lockFile(file *os.File) {
	// On a file system without locks an image may be built twice, and the spare is swept.
	for errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_EX), unix.EINTR) {
	}
}
