package child

import (
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// ReadPeakMemory returns the most resident bytes that the child is known to have used
// so far, or 0 if it has ended.
func (p *Process[Out, In]) ReadPeakMemory() uint64 { return readMemory(p.cmd.Process.Pid) }

// ReadDescendantUsage returns what the child's living descendants have used so far. Only Linux finds them.
func (p *Process[Out, In]) ReadDescendantUsage() (cpu time.Duration, peak uint64) {
	for _, pid := range listDescendants(p.cmd.Process.Pid) {
		spent, bytes := ReadUsage(pid)
		cpu, peak = cpu+spent, peak+bytes
	}
	return cpu, peak
}

// ReadUsage returns the CPU time that a living process has used, and its most resident bytes.
func ReadUsage(pid int) (cpu time.Duration, peak uint64) {
	if times, err := (&process.Process{Pid: int32(pid)}).Times(); err == nil {
		cpu = time.Duration((times.User + times.System) * float64(time.Second))
	}
	return cpu, readMemory(pid)
}

func readMemory(pid int) uint64 {
	info, err := (&process.Process{Pid: int32(pid)}).MemoryInfo()
	if err != nil {
		return 0
	}
	return max(info.RSS, readPeakMemory(pid))
}
