//go:build !portable

package child

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

// StartGroup starts any command in a process group of its own, which ends with this process.
// Kill ends the group at once, and must be called once.
func StartGroup(cmd *exec.Cmd) (kill func(), err error) {
	// Both ends stay here, since a script may use any descriptor for itself.
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return nil, err
	}
	kill = func() { _, _ = unix.Close(ends[0]), unix.Close(ends[1]) }
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err = cmd.Start(); err == nil {
		if err = killGroupOnPipeClose(ends, cmd.Process.Pid); err != nil {
			err = errors.Join(err, cmd.Process.Kill(), cmd.Wait())
		}
	}
	if err != nil {
		kill()
	}
	return kill, err
}

// RedirectOutput sends all that a connected child prints, a panic included, to a file.
func RedirectOutput(file *os.File) error { return unix.Dup3(int(file.Fd()), unix.Stderr, 0) }

// Group returns the id of the child's process group.
func (p *Process[Out, In]) Group() int { return p.cmd.Process.Pid }

// KillGroup is Kill, but waits for all of the group to let go of its ports and files.
// It returns what those processes had used.
func (p *Process[Out, In]) KillGroup() (cpu time.Duration, memory uint64) {
	p.Stop() // so that it does nothing while it is measured
	var members []*process.Process
	pids, _ := process.Pids()
	for _, pid := range pids {
		if group, err := unix.Getpgid(int(pid)); err == nil && group == p.Group() {
			member := &process.Process{Pid: pid}
			if times, err := member.Times(); err == nil {
				cpu += time.Duration((times.User + times.System) * float64(time.Second))
			}
			members, memory = append(members, member), memory+readPeakMemory(int(pid))
		}
	}
	p.Kill()
	for deadline := time.Now().Add(10 * time.Second); slices.ContainsFunc(members, hasLiveThread) && time.Now().Before(deadline); {
		time.Sleep(2 * time.Millisecond)
	}
	return cpu, memory
}

// hasLiveThread reports whether any thread of a process has yet to end.
func hasLiveThread(p *process.Process) bool {
	status, err := p.Status()
	threads, _ := (&process.Process{Pid: p.Pid}).NumThreads() // which a Process would remember
	return err == nil && (!slices.Contains(status, process.Zombie) || threads > 1)
}
