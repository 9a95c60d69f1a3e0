//go:build !portable

package proxy

import (
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A preciseTimer is a timerfd. Go's own timers are up to a millisecond late, which would swamp short delays.
type preciseTimer struct {
	file *os.File
	raw  syscall.RawConn
}

func newPreciseTimer() (*preciseTimer, error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("timerfd_create", err)
	}
	a := &preciseTimer{file: os.NewFile(uintptr(fd), "timerfd")}
	a.raw, err = a.file.SyscallConn()
	return a, err
}

// set replaces the time that was set before. It does nothing to a closed preciseTimer.
func (a *preciseTimer) set(after time.Duration) {
	value := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(max(after, 1)))} // 0 would turn it off
	_ = a.raw.Control(func(fd uintptr) { _ = unix.TimerfdSettime(int(fd), 0, &value, nil) })
}

// wait returns true when the preciseTimer rings, and false when it is closed.
func (a *preciseTimer) wait() bool {
	var rings [8]byte
	_, err := a.file.Read(rings[:])
	return err == nil
}

func (a *preciseTimer) close() { _ = a.file.Close() }
