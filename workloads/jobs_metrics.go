package workloads

import (
	"math"
	"strconv"
	"time"

	"example.com/squall/history"
	"example.com/squall/node"
	"example.com/squall/trace"
)

var jobMetrics = []Figure{
	{"response_seconds", "mean response time", -1, newJobMeanMetric(func(response, _ time.Duration) float64 { return response.Seconds() })},
	{"response_ratio", "mean response ratio", -1, newJobMeanMetric(func(response, work time.Duration) float64 { return float64(response) / float64(work) })},
	{"wasted_work_share", "wasted work", -1, computeWastedWork},
	{"owner_wait_seconds", "owner's mean wait", -1, computeOwnerWait},
}

// forEachFinishedJob gives a job's time from when it was due until it was reported done, and its work.
func forEachFinishedJob(h history.History, visit func(response, work time.Duration)) {
	microseconds := func(v history.Value) time.Duration {
		n, _ := strconv.Atoi(string(v)) // the client wrote it
		return time.Duration(n) * time.Microsecond
	}
	called := map[int]time.Duration{}
	for _, e := range h {
		if work, late, _ := e.Value.Split(); e.Type == history.OK {
			visit(microseconds(late)+e.Time-called[e.Process], microseconds(work))
		} else {
			called[e.Process] = e.Time
		}
	}
}

func newJobMeanMetric(of func(response, work time.Duration) float64) func(*Run) (float64, bool) {
	return func(r *Run) (float64, bool) {
		var sum, count float64
		forEachFinishedJob(r.History, func(response, work time.Duration) { sum, count = sum+of(response, work), count+1 })
		return sum / count, count > 0
	}
}

// A workstationTime adds up how workstations spent a run.
type workstationTime struct {
	busy, busyWithOwner time.Duration
	ownerReturnCount    int // of owners
}

func measureWorkstationTime(r *Run) (total workstationTime) {
	stations := make([]struct {
		since          time.Duration
		running, owner bool
	}, r.Nodes)
	for e := range r.Trace.IterateChanges(nil) {
		if e.Node.IsClient() {
			continue
		}
		s := &stations[e.Node]
		if s.running {
			total.busy += e.Time - s.since
			if s.owner {
				total.busyWithOwner += e.Time - s.since
			}
		}
		s.since = e.Time
		if crashed, _ := trace.Get[bool](e, node.Crashed); crashed {
			s.running = false
		}
		if job, ok := trace.Get[int64](e, Running); ok {
			s.running = job != 0
		}
		if owner, ok := trace.Get[bool](e, Owner); ok {
			if owner && !s.owner {
				total.ownerReturnCount++
			}
			s.owner = owner
		}
	}
	return total
}

// computeWastedWork is the share of the time given to guests that their work did not need.
// It is rounded to a thousandth, below which it would measure only how late timers are.
func computeWastedWork(r *Run) (float64, bool) {
	var needed time.Duration
	forEachFinishedJob(r.History, func(_, work time.Duration) { needed += work })
	busy := measureWorkstationTime(r).busy
	return math.Round(1000*float64(max(busy-needed, 0))/float64(busy)) / 1000, busy > 0
}

// computeOwnerWait is how long a guest went on running after an owner returned, over all returns.
func computeOwnerWait(r *Run) (float64, bool) {
	total := measureWorkstationTime(r)
	return total.busyWithOwner.Seconds() / float64(total.ownerReturnCount), total.ownerReturnCount > 0
}
