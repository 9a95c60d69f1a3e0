// Package load measures how busy the CPUs of this machine are, and how long given processes wait for one.
package load

import (
	"runtime"
	"slices"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
)

// Full is the share from which processes wait for a processor more than they run.
const Full = 0.9

// interval is long beside the 10 ms in which systems count processor time.
const interval = 200 * time.Millisecond

// A Share is the part of all processors' time that was in use.
type Share struct {
	// Median is over short intervals, so a busy start or end does not count.
	Median float64
	// Known is false if the watch was too short, or the system does not say.
	Known bool
}

// Watch watches the processors until stop is called.
func Watch() (stop func() Share) {
	done, result := make(chan struct{}), make(chan Share)
	go func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		var shares []float64
		for busy, total := times(); ; {
			select {
			case <-ticker.C:
				nowBusy, nowTotal := times()
				if nowTotal > total {
					shares = append(shares, (nowBusy-busy)/(nowTotal-total))
				}
				busy, total = nowBusy, nowTotal
			case <-done:
				result <- median(shares)
				return
			}
		}
	}()
	return func() Share {
		close(done)
		return <-result
	}
}

func median(shares []float64) Share {
	if len(shares) < 3 {
		return Share{}
	}
	slices.Sort(shares)
	return Share{shares[len(shares)/2], true}
}

// times returns zeros where the system does not say.
func times() (busy, total float64) {
	all, _ := cpu.Times(false)
	for _, t := range all {
		busy = t.User + t.Nice + t.System + t.Irq + t.Softirq + t.Steal
		total = busy + t.Idle + t.Iowait
	}
	return busy, total
}

// OfQuota returns the share that some work took of the processors that this process may use.
func OfQuota(work, elapsed time.Duration) float64 {
	return work.Seconds() / elapsed.Seconds() / float64(runtime.GOMAXPROCS(0))
}
