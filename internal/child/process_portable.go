//go:build !linux || portable

package child

import (
	"io"
	"os"
	"os/exec"
)

// CanStop says whether [Process.Stop] works on this system.
const CanStop = false

// CanInherit says whether a child gets the files given to [Start].
const CanInherit = false

// GetFileLimit returns how many files a process may have open.
func GetFileLimit() (limit uint64, known bool) { return 0, false }

// startProcess passes no file on. The child ends itself when its standard input closes.
func startProcess(cmd *exec.Cmd, _ []*os.File) (io.Closer, error) {
	return io.NopCloser(nil), cmd.Start()
}

func markInheritedCloseOnExec() {}

// Kill ends the child at once.
func (p *Process[Out, In]) Kill() { _ = p.cmd.Process.Kill() }

// Stop does nothing here.
func (p *Process[Out, In]) Stop() {}

// Continue does nothing here.
func (p *Process[Out, In]) Continue() {}

func readPeakMemory(int) uint64 { return 0 }
