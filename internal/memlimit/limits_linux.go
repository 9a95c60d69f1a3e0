package memlimit

import (
	"io/fs"
	"math"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Indexes of fields in /proc/PID/statm; see proc(5).
const (
	statmSize     = 0
	statmResident = 1
	statmShared   = 2
	statmData     = 5
)

// readStatm returns the fields of a process's statm in bytes, or zeros if it cannot be read.
func readStatm(pid int) (sizes [7]int64) {
	text, _ := os.ReadFile(path.Join("/proc", strconv.Itoa(pid), "statm"))
	fields := strings.Fields(string(text))
	for i := range min(len(fields), len(sizes)) {
		pageCount, _ := strconv.ParseInt(fields[i], 10, 64)
		sizes[i] = pageCount * int64(os.Getpagesize())
	}
	return sizes
}

// readResidentBytes excludes pages that files back, which the kernel can evict.
func readResidentBytes(pid int) int64 {
	sizes := readStatm(pid)
	return sizes[statmResident] - sizes[statmShared]
}

// readAllocationLimits returns what the resource limits leave beyond the present mappings,
// most of which are address space that Go's runtime reserves and never uses.
func readAllocationLimits() (limits []Limit) {
	for _, resource := range []struct {
		id, statmIndex int
		source         string
	}{{unix.RLIMIT_AS, statmSize, "ulimit -v"}, {unix.RLIMIT_DATA, statmData, "ulimit -d"}} {
		var limit unix.Rlimit
		if unix.Getrlimit(resource.id, &limit) == nil && limit.Cur < math.MaxInt64 {
			limits = append(limits, Limit{max(int64(limit.Cur)-readStatm(os.Getpid())[resource.statmIndex], 0), resource.source})
		}
	}
	return limits
}

func readResidentLimits() []Limit {
	limits := readCgroupLimits(os.DirFS("/"))
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) == nil {
		limits = append(limits, Limit{int64(info.Totalram+info.Totalswap) * int64(info.Unit), "RAM and swap"})
	}
	return limits
}

// readCgroupLimits returns the limits of the process's cgroup and its ancestors, in version 1 or 2.
// In a container the mount may start below the path that /proc names, so missing files are skipped.
func readCgroupLimits(root fs.FS) (limits []Limit) {
	memberships, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(memberships)) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(rest, ":")
		mount, fileName := "sys/fs/cgroup", "memory.max"
		if slices.Contains(strings.Split(controllers, ","), "memory") {
			mount, fileName = "sys/fs/cgroup/memory", "memory.limit_in_bytes"
		} else if controllers != "" {
			continue
		}
		for directory := path.Join(mount, group); strings.HasPrefix(directory, mount); directory = path.Dir(directory) {
			text, _ := fs.ReadFile(root, path.Join(directory, fileName))
			if bytes, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
				limits = append(limits, Limit{bytes, "cgroup limit"})
			}
		}
	}
	return limits
}
