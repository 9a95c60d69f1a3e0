package cluster

import (
	"regexp"
	"strconv"
	"strings"
)

// OutOfMemoryText starts the text of the finding for a process that could not allocate memory.
const OutOfMemoryText = "ran out of memory"

var (
	outOfMemoryMessage = regexp.MustCompile(`^fatal error: .*(out of memory|cannot allocate memory|failed to reserve)`)
	threadLimitMessage = regexp.MustCompile(`^runtime(/cgo)?: (failed to create new OS thread|pthread_create failed)`)
	failedAllocation   = regexp.MustCompile(`(?m)^runtime: out of memory: cannot allocate (\d+)-byte block`)
)

// DiagnoseExit says why a process that was running a node died, given how it exited and what it printed.
// The process also holds Squall's own data, so lack of memory is [LimitExceeded] until it is attributed to the node.
func DiagnoseExit(exit, printed string) (kind FailureKind, text string) {
	for line := range strings.Lines(printed) {
		line = strings.TrimSpace(line)
		switch {
		case strings.HasPrefix(line, hangPrefix):
			return Hung, line
		case outOfMemoryMessage.MatchString(line):
			return LimitExceeded, OutOfMemoryText
		case threadLimitMessage.MatchString(line):
			return LimitExceeded, "could not start a thread, for lack of memory or process ids"
		case strings.HasPrefix(line, "fatal error: "), strings.HasPrefix(line, "panic: "):
			return Panicked, "ended its process: " + line
		}
	}
	return Panicked, "ended its process: " + exit
}

// ParseFailedAllocation reads the output of a process that ran out of memory. It returns whether
// the allocation that failed was made in a step, and its size in bytes, or 0 if that is not stated.
func ParseFailedAllocation(printed string) (inStep bool, size int64) {
	// The runtime prints the goroutine that allocated first.
	_, goroutines, _ := strings.Cut(printed, "\ngoroutine ")
	allocator, _, _ := strings.Cut(goroutines, "\n\n")
	if match := failedAllocation.FindStringSubmatch(printed); match != nil {
		size, _ = strconv.ParseInt(match[1], 10, 64)
	}
	return strings.Contains(allocator, stepFrame), size
}
