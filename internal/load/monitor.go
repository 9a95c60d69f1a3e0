package load

import (
	"os"
	"runtime"
	"slices"
	"sync"
	"time"
)

const (
	minSampleInterval = 100 * time.Millisecond
	// sampleIntervalPerThread lengthens the interval for large clusters, which bounds the CPU cost of reading /proc.
	sampleIntervalPerThread = 2 * time.Millisecond
	// minStall is the shortest stall that is recorded. An idle machine causes shorter ones.
	minStall = 2 * time.Millisecond
)

// A Stall is a time span in which a monitored process was runnable and got no CPU.
type Stall struct{ From, To time.Duration }

// Stalls lists stalls in order of time. They do not overlap.
type Stalls []Stall

// Sum returns the stalled time between from and to.
func (s Stalls) Sum(from, to time.Duration) time.Duration {
	first, _ := slices.BinarySearchFunc(s, from, func(stall Stall, from time.Duration) int { return int(stall.To - from) })
	var sum time.Duration
	for _, stall := range s[first:] {
		if stall.From >= to {
			break
		}
		sum += min(stall.To, to) - max(stall.From, from)
	}
	return sum
}

// IsStarved reports whether stalls took over a third of the time between from and to, or of any longer span that ends
// at to and starts at earliest or later. The longer spans count because work that a stall delayed is still due at from.
func (s Stalls) IsStarved(earliest, from, to time.Duration) bool {
	stalled := s.Sum(from, to)
	start := from
	for _, stall := range slices.Backward(s) {
		if 3*stalled > to-start || stall.To <= earliest {
			break
		}
		if stall.From < from {
			start = max(stall.From, earliest)
			stalled += min(stall.To, from) - start
		}
	}
	return 3*stalled > to-start
}

// add appends the stall of the given duration that ends at now, and merges it with the stalls that it overlaps.
func (s Stalls) add(now, duration time.Duration) Stalls {
	stall := Stall{From: max(now-duration, 0), To: now}
	if stall.To-stall.From < minStall {
		return s
	}
	for len(s) > 0 && s[len(s)-1].To >= stall.From {
		stall.From = min(stall.From, s[len(s)-1].From)
		s = s[:len(s)-1]
	}
	return append(s, stall)
}

// A Monitor measures the CPU starvation of a cluster's processes, as /proc/PID/task/TID/schedstat reports it.
// A delay of its own timer is a stall too: that covers a suspended machine, and is all that it sees without /proc.
type Monitor struct {
	now  func() time.Duration
	stop chan struct{}

	mutex      sync.Mutex
	samplers   []*processSampler
	sampleTime time.Time // of the last sample
	dueTime    time.Time // of the next sample
	stalls     Stalls
}

// StartMonitor returns a running Monitor with no processes. The times of its stalls come from now.
func StartMonitor(now func() time.Duration) *Monitor {
	m := &Monitor{now: now, stop: make(chan struct{}), sampleTime: time.Now(), dueTime: time.Now()}
	go func() {
		for {
			select {
			case <-time.After(m.sample()):
			case <-m.stop:
				return
			}
		}
	}()
	return m
}

// AddProcessTree monitors the process pid and its descendants, as one node, until that process exits.
func (m *Monitor) AddProcessTree(pid int) { m.addSampler(&processSampler{pid: pid, recursive: true}) }

// AddCurrentProcess monitors the calling process, without its descendants.
func (m *Monitor) AddCurrentProcess() { m.addSampler(&processSampler{pid: os.Getpid()}) }

func (m *Monitor) addSampler(sampler *processSampler) {
	sampler.sample(0)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.samplers = append(m.samplers, sampler)
}

// ReadStalls takes a sample, and returns all stalls so far.
func (m *Monitor) ReadStalls() Stalls {
	m.sample()
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return slices.Clone(m.stalls)
}

// Stop ends the periodic sampling.
func (m *Monitor) Stop() { close(m.stop) }

// sample records the stall since the last sample, and returns the interval until the next one.
func (m *Monitor) sample() time.Duration {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	timerDelay := time.Since(m.dueTime)
	interval := time.Since(m.sampleTime)
	m.sampleTime = time.Now()
	now := m.now()

	var samples []threadTimes
	threadCount := 0
	for _, sampler := range m.samplers {
		samples = append(samples, sampler.sample(interval))
		threadCount += len(sampler.previous)
	}
	m.samplers = slices.DeleteFunc(m.samplers, func(s *processSampler) bool { return len(s.previous) == 0 })
	m.stalls = m.stalls.add(now, max(timerDelay, computeStall(samples, interval, runtime.GOMAXPROCS(0))))

	nextInterval := max(minSampleInterval, time.Duration(threadCount)*sampleIntervalPerThread)
	m.dueTime = time.Now().Add(nextInterval)
	return nextInterval
}

// computeStall returns the longest wait of one node, given each node's times over interval on cpuCount CPUs.
//
// Nodes that spin make everyone wait. So it returns 0 if the nodes themselves used two thirds of the CPUs, unless
// they are so many that none got an eighth of a CPU.
func computeStall(nodes []threadTimes, interval time.Duration, cpuCount int) time.Duration {
	var totalRunning, maxRunning, maxWaiting time.Duration
	for _, times := range nodes {
		totalRunning += times.running
		maxRunning = max(maxRunning, times.running)
		maxWaiting = max(maxWaiting, times.waiting)
	}
	nodesFillCPUs := 3*totalRunning >= 2*interval*time.Duration(cpuCount)
	if nodesFillCPUs && 8*maxRunning >= interval {
		return 0
	}
	return maxWaiting
}
