package udp

import (
	"cmp"
	"slices"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/trace"
)

// mergeRecords joins the stations' records into one. Each nodeProcess's times rise, and no
// message is handled until after the time of its send, so order by time respects causality.
func mergeRecords(record *cluster.Record, keepers []*supervisor, nodes int) {
	var steps [][]cluster.Step
	var events [][]trace.Event
	for _, k := range keepers {
		for i := range k.record.Steps {
			step, unheard := &k.record.Steps[i], record.InjectedFaults[min(k.knownFaultCounts[i], len(record.InjectedFaults)):]
			if len(unheard) > 0 && unheard[0].Start <= step.Time {
				step.Lag = step.Time - unheard[0].Start + 1
			}
		}
		steps, events = append(steps, k.record.Steps), append(events, k.record.Trace)
		k.record.Steps, k.record.Trace = nil, nil
		record.Append(&k.record)
		record.KernelDrops += k.dropCount + k.launcher.CountDrops()
		if k.processIndex < nodes {
			record.Usage = append(record.Usage, k.usage)
		}
	}
	record.Steps = mergeByTime(steps, func(s *cluster.Step) time.Duration { return s.Time })
	record.Trace = mergeByTime(events, func(e *trace.Event) time.Duration { return e.Time })
	slices.SortStableFunc(record.NodeFailures, func(a, b cluster.NodeFailure) int { return cmp.Compare(a.Time, b.Time) })
	if len(record.NodeFailures) > 0 {
		record.ExitReason = cluster.Aborted
	}
}

// mergeByTime merges lists that are each in order, and keeps each one's order among equal times.
func mergeByTime[T any](lists [][]T, timeOf func(*T) time.Duration) []T {
	if len(lists) == 1 {
		return lists[0]
	}
	a, b := mergeByTime(lists[:len(lists)/2], timeOf), mergeByTime(lists[len(lists)/2:], timeOf)
	merged := make([]T, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if timeOf(&b[0]) < timeOf(&a[0]) {
			merged, b = append(merged, b[0]), b[1:]
		} else {
			merged, a = append(merged, a[0]), a[1:]
		}
	}
	return append(append(merged, a...), b...)
}
