package load

import "time"

// MaxTimeoutFactor bounds how many times its duration a [Timeout] lasts under starvation.
const MaxTimeoutFactor = 10

// A Timeout limits a wait for a process tree. Time in which that tree waits for a CPU does not count.
type Timeout struct {
	remaining time.Duration
	sampler   processSampler
}

// NewTimeout returns a Timeout of the given duration for the process pid and its descendants. It does not read /proc.
func NewTimeout(pid int, duration time.Duration) *Timeout {
	return &Timeout{remaining: duration, sampler: processSampler{pid: pid, recursive: true}}
}

// Advance subtracts interval, less the starvation since the last call, and reports whether the timeout has expired.
// The caller counts the intervals, so that the time in which it is stopped does not count either.
func (t *Timeout) Advance(interval time.Duration) (expired bool) {
	waiting := t.sampler.sample(interval).waiting
	t.remaining -= max(interval-waiting, interval/MaxTimeoutFactor)
	return t.remaining <= 0
}
