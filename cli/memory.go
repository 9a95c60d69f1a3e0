package cli

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"example.com/squall/internal/memlimit"
)

const (
	// maxUnsupervisedBytes is the size of input below which a second process would add noticeably to a command's time.
	maxUnsupervisedBytes = 16 << 20
	// memoryPerInputByte is a generous estimate of what an input takes once it is read.
	memoryPerInputByte = 100
)

// superviseInputMemory makes a command that holds the inputs at paths in memory end with one line and exit code 254 if they
// do not fit. Unless they surely fit, it runs the command in a child process, and returns only with an error.
func (a *app) superviseInputMemory(command *cobra.Command, paths []string) error {
	memlimit.LimitHeap()
	if memlimit.IsSupervised() || !memlimit.HasAllocationLimit() && !slices.ContainsFunc(paths, canExhaustMemory) {
		return nil
	}
	return a.runSupervised(command, paths, "the input", "split the input")
}

// superviseRunMemory is superviseInputMemory for a command that holds the record of a run, under a limit such as ulimit -v.
func (a *app) superviseRunMemory(command *cobra.Command, args []string) error {
	memlimit.LimitHeap()
	if memlimit.IsSupervised() || !memlimit.HasAllocationLimit() {
		return nil
	}
	return a.runSupervised(command, args, "the run's record", "lower duration or rate")
}

// runSupervised runs the command in a child process. If that runs out of memory, the error names subject and gives advice.
func (a *app) runSupervised(command *cobra.Command, args []string, subject, advice string) error {
	a.releaseOutputDirectory() // the child reserves it
	// The child has its own shutdown timeout. If this process exited first, the child would be killed before its cleanup.
	a.shutdownTimeout.Store(nil)
	exitCode, err := memlimit.Supervise(command.Context(), a.stderr)
	switch childSignal := syscall.Signal(exitCode - 128); {
	case childSignal == syscall.SIGINT, childSignal == syscall.SIGTERM:
		signal.Reset(childSignal)
		exitBySignal(childSignal)
	case err == nil:
		os.Exit(exitCode)
	case errors.Is(err, memlimit.ErrExhausted):
		return fmt.Errorf("%w: %s needs more than %v; %s, or provide more memory", err, subject, memlimit.Get(), advice)
	case errors.Is(err, memlimit.ErrKilled):
		return fmt.Errorf("%w; %s, or provide more memory", err, advice)
	case errors.Is(err, memlimit.ErrCrashed):
		panic(err)
	case command.Context().Err() != nil:
		return fmt.Errorf("interrupted before %s was read", subject)
	}
	// No child could be started, so this process does the work.
	return a.prepareCommand(command, args)
}

// canExhaustMemory reports whether an input is anything but a small uncompressed file.
func canExhaustMemory(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return path == "-"
	}
	maxBytes := min(maxUnsupervisedBytes, memlimit.Get().Bytes/memoryPerInputByte)
	return !info.Mode().IsRegular() || info.Size() > maxBytes || strings.HasSuffix(strings.ToLower(path), ".gz")
}
