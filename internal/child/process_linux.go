//go:build !portable

package child

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// CanStop says whether [Process.Stop] works on this system.
const CanStop = true

// CanInherit says whether a child gets the files given to [Start].
const CanInherit = true

const parentPipeFD = InheritedFD - 1

// startProcess runs the child in a process group of its own, tied to us by a pipe.
// When either end of the pipe closes, the kernel sends the group the other
// end's signal, which is set to SIGKILL. Unlike a parent-death signal, that
// reaches grandchildren too, and it reaches stopped processes.
func startProcess(cmd *exec.Cmd, files []*os.File) (io.Closer, error) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return nil, err
	}
	theirs, ours := os.NewFile(uintptr(ends[0]), "lifeline"), os.NewFile(uintptr(ends[1]), "lifeline")
	defer theirs.Close()
	cmd.ExtraFiles = append([]*os.File{theirs}, files...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, ours.Close())
	}
	if err := killGroupOnPipeClose(ends, cmd.Process.Pid); err != nil {
		return nil, errors.Join(err, cmd.Process.Kill(), cmd.Wait(), ours.Close())
	}
	return ours, nil
}

// killGroupOnPipeClose has the kernel kill a process group when either end of a pipe closes.
func killGroupOnPipeClose(ends [2]int, group int) error {
	for _, end := range ends {
		for _, setting := range [][2]int{{unix.F_SETOWN, -group}, {unix.F_SETSIG, int(unix.SIGKILL)}, {unix.F_SETFL, unix.O_ASYNC}} {
			if _, err := unix.FcntlInt(uintptr(end), setting[0], setting[1]); err != nil {
				return err
			}
		}
	}
	return nil
}

// markInheritedCloseOnExec keeps the inherited descriptors from leaking to the child's own children.
func markInheritedCloseOnExec() {
	for fd := parentPipeFD; fd <= InheritedFD+1; fd++ {
		unix.CloseOnExec(fd)
	}
}

// GetFileLimit returns how many files a process may have open.
func GetFileLimit() (limit uint64, known bool) {
	var limits unix.Rlimit
	err := unix.Getrlimit(unix.RLIMIT_NOFILE, &limits)
	return limits.Cur, err == nil
}

// Kill ends the child and its descendants at once. It must not follow End.
func (p *Process[Out, In]) Kill() { p.signal(unix.SIGKILL) }

// Stop freezes the child and its descendants.
func (p *Process[Out, In]) Stop() { p.signal(unix.SIGSTOP) }

// Continue undoes Stop.
func (p *Process[Out, In]) Continue() { p.signal(unix.SIGCONT) }

// signal can fail only if the group is gone, and then there is nothing to do.
func (p *Process[Out, In]) signal(s unix.Signal) { _ = unix.Kill(-p.cmd.Process.Pid, s) }

// readPeakMemory reads the kernel's high-water mark, which gopsutil leaves out.
func readPeakMemory(pid int) uint64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, field, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes uint64
	_, _ = fmt.Sscan(field, &kibibytes) // a process that has ended has none
	return kibibytes << 10
}
