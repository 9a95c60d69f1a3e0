package memlimit

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// Supervise runs this program again with the same arguments, input and output, and returns its exit code.
// If the child runs out of memory the error is [ErrExhausted] or [ErrKilled], and no stack is printed.
// Cancelling ctx sends the child SIGTERM.
func Supervise(ctx context.Context, stderr io.Writer) (exitCode int, err error) {
	// The kernel sends Pdeathsig when the thread that started the child ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	executable, err := os.Executable()
	if err != nil {
		return 0, err
	}
	child := exec.CommandContext(ctx, executable)
	child.Args = os.Args
	child.Env = append(os.Environ(), supervisedVariable+"=1")
	child.Stdin, child.Stdout = os.Stdin, os.Stdout
	child.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	child.Cancel = func() error { return child.Process.Signal(syscall.SIGTERM) }
	childStderr, err := child.StderrPipe()
	if err != nil {
		return 0, err
	}
	if err := child.Start(); err != nil {
		return 0, err
	}
	childExited := make(chan struct{})
	wasKilledAtLimit := make(chan bool)
	go func() { wasKilledAtLimit <- killAtResidentLimit(child.Process, childExited) }()
	report := copyUntilCrash(stderr, childStderr)
	close(childExited)
	isExhausted := <-wasKilledAtLimit || exhaustionMessage.Match(report)
	if err := child.Wait(); child.ProcessState == nil {
		return 0, err
	}
	switch status := child.ProcessState.Sys().(syscall.WaitStatus); {
	case isExhausted:
		return 0, ErrExhausted
	case report != nil:
		return 0, fmt.Errorf("%w: %s", ErrCrashed, report)
	case status.Signaled() && status.Signal() == syscall.SIGKILL:
		return 0, ErrKilled
	case status.Signaled():
		return 128 + int(status.Signal()), nil
	default:
		return status.ExitStatus(), nil
	}
}

// killAtResidentLimit kills child, and returns true, when it and this process near the limit on resident memory.
// The kernel might kill both, as it does in a cgroup with memory.oom.group. The child cannot watch itself,
// since a long copy in one goroutine delays all others.
func killAtResidentLimit(child *os.Process, childExited <-chan struct{}) bool {
	ticks := time.Tick(2 * time.Millisecond)
	threshold := findLowest(readResidentLimits()).Bytes/10*9 - readResidentBytes(os.Getpid())
	for {
		select {
		case <-childExited:
			return false
		case <-ticks:
			if readResidentBytes(child.Pid) > threshold {
				return child.Kill() == nil
			}
		}
	}
}
