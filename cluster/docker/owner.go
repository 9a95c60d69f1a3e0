package docker

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"
)

// An owner is the harness process that made a container or a network.
type owner struct {
	pidNamespace string // the boot and the namespace in which its pid means something
	pid          int
	start        string // in clock ticks since the boot, which tells it from a later process with that pid
}

// maxRunDuration is well over what a scenario may last.
const maxRunDuration = 48 * time.Hour

func getCurrentOwner() owner {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	_, start := readProcessState(os.Getpid())
	if len(boot) == 0 || namespace == "" || start == "" {
		return owner{} // which nobody takes for gone until maxRunDuration has passed
	}
	return owner{strings.TrimSpace(string(boot)) + "/" + namespace, os.Getpid(), start}
}

func (o owner) String() string { return fmt.Sprint(o.pidNamespace, " ", o.pid, " ", o.start) }

// isAbandoned reports whether what has this owner's label, and is of that age, certainly belongs to no live run.
func isAbandoned(label string, age time.Duration) bool {
	var o owner
	if _, err := fmt.Sscan(label, &o.pidNamespace, &o.pid, &o.start); err != nil || o.pidNamespace != getCurrentOwner().pidNamespace {
		return age > maxRunDuration // its harness is on another machine, or in another container
	}
	if state, start := readProcessState(o.pid); start != "" {
		return start != o.start || state == "Z"
	}
	// Another user's process may be hidden from /proc, but not from a signal.
	process, err := os.FindProcess(o.pid)
	return err == nil && errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

// readProcessState reads fields 3 and 22 of proc_pid_stat(5). The start that gopsutil
// gives is counted from a time of boot that moves when the clock is set.
func readProcessState(pid int) (state, start string) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])); len(fields) >= 20 {
		return fields[0], fields[19]
	}
	return "", ""
}
