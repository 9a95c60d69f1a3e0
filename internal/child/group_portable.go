//go:build !linux || portable

package child

import (
	"errors"
	"os"
	"os/exec"
	"time"
)

// StartGroup is not supported here.
func StartGroup(*exec.Cmd) (kill func(), err error) { return nil, errors.ErrUnsupported }

// RedirectOutput is not supported here.
func RedirectOutput(*os.File) error { return errors.ErrUnsupported }

// Group returns 0, as a child has no group of its own here.
func (p *Process[Out, In]) Group() int { return 0 }

// KillGroup is Kill here.
func (p *Process[Out, In]) KillGroup() (cpu time.Duration, memory uint64) {
	p.Kill()
	return 0, 0
}
