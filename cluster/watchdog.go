package cluster

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// A step hangs when it has burnt this much CPU time, or has used none for this long.
// Neither grows on a busy machine or while the process is stopped.
const (
	stepCPULimit     = 2 * time.Second
	stepIdleLimit    = 3 * time.Second
	shortHangTimeout = 50 * time.Millisecond // for both, in a hurry
)

const (
	watchInterval      = 100 * time.Millisecond
	shortWatchInterval = 10 * time.Millisecond
	hangPrefix         = "hung: "
	stepFrame          = "cluster.(*Host).runStepWithRecover(" // in the stack of a goroutine that is in a step
	maxStack           = 16 << 20                              // so that endless recursion ends long before the CPU limit
)

// A Watchdog ends its process when a node's step does not return, since Go
// cannot stop a goroutine. The parent reads the cause with [DiagnoseExit].
type Watchdog struct {
	// The watchdog sets asked, and the next step to begin clears it. So a step
	// pays for a load, and not for a write that other cores must see.
	probePending    atomic.Bool
	useShortTimeout atomic.Bool
	ticker          *time.Ticker
}

// StartWatchdog watches for the rest of the life of a process that runs one step at a time.
func StartWatchdog() *Watchdog {
	debug.SetMaxStack(maxStack)
	w := &Watchdog{ticker: time.NewTicker(watchInterval)}
	go func() {
		fmt.Fprintln(os.Stderr, "\n"+hangPrefix+w.awaitHang())
		os.Exit(1)
	}()
	return w
}

// SetShortTimeout has the watchdog give up on a step after some milliseconds, or no longer.
// That is for shrinking a hang, where a step that is merely slow does no harm.
func (w *Watchdog) SetShortTimeout(hasty bool) {
	if w.useShortTimeout.Swap(hasty) != hasty {
		interval, _, _ := w.getLimits()
		w.ticker.Reset(interval)
	}
}

func (w *Watchdog) getLimits() (interval, cpu, idle time.Duration) {
	if w.useShortTimeout.Load() {
		return shortWatchInterval, shortHangTimeout, shortHangTimeout
	}
	return watchInterval, stepCPULimit, stepIdleLimit
}

func (w *Watchdog) beginStep() {
	if w != nil && w.probePending.Load() {
		w.probePending.Store(false)
	}
}

func (w *Watchdog) awaitHang() string {
	self := process.Process{Pid: int32(os.Getpid())}
	stacks := make([]byte, 1<<20)
	watching := false
	var first, last, idle time.Duration
	for {
		<-w.ticker.C
		interval, cpuLimit, idleLimit := w.getLimits()
		// With no new step since the last look, the process is either idle or still in the same one.
		var stepStack []byte
		if w.probePending.Swap(true) {
			stepStack = findStepStack(stacks[:runtime.Stack(stacks, true)])
		}
		if stepStack == nil {
			watching = false
			continue
		}
		var used time.Duration
		if times, err := self.Times(); err == nil {
			used = time.Duration((times.User + times.System) * float64(time.Second))
		}
		if !watching {
			watching, first, last, idle = true, used, used, 0
		}
		idle += interval
		// The watchdog's own work shows now and then as one tick of the CPU clock.
		if used-last > 2*10*time.Millisecond || activeGoroutine.Match(stepStack) {
			last, idle = used, 0
		}
		switch {
		case used-first >= cpuLimit+estimateCollectionTime():
			return fmt.Sprintf("a step used %v of CPU time and did not return", cpuLimit)
		case idle >= idleLimit:
			return fmt.Sprintf("a step blocked for %v; a node must not sleep or wait", idleLimit)
		}
	}
}

// activeGoroutine matches the stack of a goroutine that waits only for a CPU or for the garbage collector.
var activeGoroutine = regexp.MustCompile(`^goroutine [^\[\n]*\[(runnable|running|preempted|GC |garbage collection|wait for GC)`)

// findStepStack returns the stack of the goroutine that is in a step, or nil.
func findStepStack(stacks []byte) []byte {
	for stack := range bytes.SplitSeq(stacks, []byte("\n\n")) {
		if bytes.Contains(stack, []byte(stepFrame)) {
			return stack
		}
	}
	return nil
}

// estimateCollectionTime bounds the CPU time of one garbage collection. A step that allocates
// may have to do all of one, over a heap that is mostly the record of a long run.
func estimateCollectionTime() time.Duration {
	const timePerByte = 4 * time.Nanosecond
	sample := []metrics.Sample{{Name: "/gc/scan/heap:bytes"}}
	metrics.Read(sample)
	return time.Duration(sample[0].Value.Uint64()) * timePerByte
}
