package memlimit

import (
	"bufio"
	"errors"
	"io"
	"os"
	"regexp"
)

// Errors of [Supervise].
var (
	ErrExhausted = errors.New("out of memory")
	ErrKilled    = errors.New("killed by SIGKILL, as when the kernel is out of memory")
	ErrCrashed   = errors.New("the runtime crashed")
)

// supervisedVariable is set in the environment of the child of [Supervise].
const supervisedVariable = "SQUALL_MEMORY_SUPERVISED"

// IsSupervised reports whether this process is the child of [Supervise].
func IsSupervised() bool { return os.Getenv(supervisedVariable) != "" }

var (
	crashStart = regexp.MustCompile(`^(runtime(/cgo)?: |fatal error: |panic: |SIG[A-Z]+: )`)
	// Each thread needs memory for its stack.
	exhaustionMessage = regexp.MustCompile(`out of memory|cannot allocate memory|failed to reserve|failed to create new OS thread|pthread_create failed`)
)

// copyUntilCrash copies lines to w until a crash report of Go's runtime starts, and returns that report.
func copyUntilCrash(w io.Writer, r io.Reader) (report []byte) {
	lines := bufio.NewReader(r)
	for {
		line, err := lines.ReadBytes('\n')
		if crashStart.Match(line) {
			rest, _ := io.ReadAll(lines)
			return append(line, rest...)
		}
		_, _ = w.Write(line) // the child must not block on a closed standard error
		if err != nil {
			return nil
		}
	}
}
