package load

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// threadTimes holds the first two fields of /proc/PID/task/TID/schedstat.
type threadTimes struct {
	running time.Duration // on a CPU
	waiting time.Duration // runnable, in a run queue
}

// A threadID is a thread and its process.
type threadID struct{ pid, tid string }

// readThreadTimes stores in times the times of each thread of process pid and, if recursive, of its
// descendants. It stores nothing for a thread that has exited, or on a system without /proc.
func readThreadTimes(pid string, recursive bool, times map[threadID]threadTimes) {
	taskDirectory := filepath.Join("/proc", pid, "task")
	threads, _ := os.ReadDir(taskDirectory)
	for _, thread := range threads {
		threadDirectory := filepath.Join(taskDirectory, thread.Name())
		if fields := readFields(filepath.Join(threadDirectory, "schedstat")); len(fields) >= 2 {
			times[threadID{pid, thread.Name()}] = threadTimes{running: parseNanoseconds(fields[0]), waiting: parseNanoseconds(fields[1])}
		}
		if !recursive {
			continue
		}
		for _, childPID := range readFields(filepath.Join(threadDirectory, "children")) {
			readThreadTimes(childPID, recursive, times)
		}
	}
}

// readFields returns the space-separated fields of the file at path, or none if it cannot be read.
func readFields(path string) []string {
	text, _ := os.ReadFile(path)
	return strings.Fields(string(text))
}

func parseNanoseconds(digits string) time.Duration {
	nanoseconds, _ := strconv.ParseInt(digits, 10, 64) // the kernel writes decimal integers
	return time.Duration(nanoseconds)
}

// A processSampler reports the scheduler times of one process, or process tree, between calls of sample.
type processSampler struct {
	pid       int
	recursive bool // includes the descendants of pid
	previous  map[threadID]threadTimes
}

// sample returns the times of the process tree since the previous call, which was interval ago.
//
// The root is usually a Go process of Squall's, whose runtime wakes several threads for each event. They wait at the
// same time, so only the longest wait counts. The waits of the descendants' threads are added to it. The sum is capped
// at interval, or at the longest wait of one thread: the kernel adds a wait only when it ends, so that may be longer.
func (s *processSampler) sample(interval time.Duration) threadTimes {
	rootPID := strconv.Itoa(s.pid)
	current := make(map[threadID]threadTimes, len(s.previous))
	readThreadTimes(rootPID, s.recursive, current)
	var running, rootWaiting, descendantWaiting time.Duration
	maxWaiting := interval
	for thread, times := range current {
		running += max(times.running-s.previous[thread].running, 0)
		waiting := max(times.waiting-s.previous[thread].waiting, 0)
		maxWaiting = max(maxWaiting, waiting)
		if thread.pid == rootPID {
			rootWaiting = max(rootWaiting, waiting)
		} else {
			descendantWaiting += waiting
		}
	}
	s.previous = current
	return threadTimes{running: running, waiting: min(rootWaiting+descendantWaiting, maxWaiting)}
}
