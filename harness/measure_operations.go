package harness

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/history"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/topology"
)

// A timedOperation is one that was due before the run healed.
type timedOperation struct {
	client node.ID
	ok     bool
	// One that did not succeed is done when a later call first did: it would have waited until then.
	due, called, done time.Duration
}

// latency counts from when the operation was due, so a stall that holds up later calls shows in each of them.
func (op timedOperation) latency() time.Duration { return op.done - op.due }

// timeOperations matches the history to the script, which each client goes
// through in order until the run heals. The result is in order of due time.
func (r *run) timeOperations(record *cluster.Record) (ops []timedOperation) {
	calls := make([][]timedOperation, r.spec.Clients)
	for _, e := range record.History {
		own := &calls[e.Process%r.spec.Clients]
		if e.Type == history.Invoke {
			*own = append(*own, timedOperation{called: e.Time, done: record.Elapsed})
		} else if last := len(*own) - 1; last >= 0 {
			(*own)[last].done, (*own)[last].ok = e.Time, e.Type == history.OK
		}
	}
	nextSuccess := newNextSuccessLookup(slices.Concat(calls...), record.Elapsed)
	stride := max(r.algorithm.Workload.Clients.CallsPerOperation, 1)
	free := make([]time.Duration, r.spec.Clients) // when each client was through with its last operation
	for _, scripted := range r.operations() {
		k := scripted.Client
		if scripted.At >= r.Duration || record.ExitReason == cluster.Aborted && scripted.At >= record.Elapsed {
			break
		}
		op := timedOperation{done: r.Duration} // it was never called
		if own := calls[k]; len(own) > 0 && free[k] < r.Duration {
			used := min(stride, len(own))
			op, free[k], calls[k] = own[0], own[used-1].done, own[used:]
		}
		if !op.ok {
			op.done = max(nextSuccess(op.done), scripted.At)
		}
		op.client, op.due = topology.Client(k), scripted.At
		ops = append(ops, op)
	}
	return ops
}

// newNextSuccessLookup returns a function that says when a call made at some time or later first succeeded, or else end.
func newNextSuccessLookup(calls []timedOperation, end time.Duration) func(time.Duration) time.Duration {
	calls = slices.DeleteFunc(calls, func(c timedOperation) bool { return !c.ok })
	slices.SortFunc(calls, func(a, b timedOperation) int { return cmp.Compare(a.called, b.called) })
	for i := len(calls) - 2; i >= 0; i-- {
		calls[i].done = min(calls[i].done, calls[i+1].done)
	}
	return func(at time.Duration) time.Duration {
		if i := sort.Search(len(calls), func(i int) bool { return calls[i].called >= at }); i < len(calls) {
			return calls[i].done
		}
		return end
	}
}

// computeTimeToFirstSuccess counts from when the first operation was due. If none ever succeeded, it counts until the run ended.
func computeTimeToFirstSuccess(ops []timedOperation) time.Duration {
	if len(ops) == 0 {
		return 0
	}
	return slices.MinFunc(ops, func(a, b timedOperation) int { return cmp.Compare(a.done, b.done) }).done - ops[0].due
}

// findWarmupEnd returns the start of the window, from a tenth to half of the way in. It waits for the
// first success, as after an election, and as long again for the backlog to clear, unless a fault comes sooner.
func findWarmupEnd(ops []timedOperation, strikes []nemesis.InjectedFault, heal time.Duration) time.Duration {
	first := heal / 2
	for _, op := range ops {
		if op.ok {
			first = min(first, op.done)
		}
	}
	cleared := min(2*first, heal/2)
	if len(strikes) > 0 {
		cleared = min(cleared, strikes[0].Start)
	}
	return max(first, cleared, heal/10)
}

func (m *Measurement) measureLatencies(ops []timedOperation, from, until time.Duration) {
	for _, op := range ops {
		if op.due >= from {
			m.Latencies = append(m.Latencies, op.latency())
		}
		if op.ok && op.done >= from && op.done < until {
			m.SuccessCount++
		}
	}
	slices.Sort(m.Latencies)
}

// measureAvailability measures what the faults did. An operation is late if it did not succeed within the timeout.
func (m *Measurement) measureAvailability(ops []timedOperation, strikes []nemesis.InjectedFault, from, heal, timeout time.Duration) {
	type span struct{ start, end time.Duration }
	var spans []span
	for _, s := range strikes {
		if last := len(spans) - 1; last >= 0 && s.Start <= spans[last].end {
			spans[last].end = max(spans[last].end, s.End)
		} else {
			spans = append(spans, span{s.Start, s.End})
		}
	}
	if last := len(spans) - 1; last >= 0 && spans[last].end >= heal {
		m.Recovery = findLongestOutage(ops, max(from, spans[last].start))
	}
	for _, op := range ops {
		for len(spans) > 1 && spans[1].start <= op.due {
			spans = spans[1:]
		}
		if len(spans) == 0 || op.due < max(from, spans[0].start) {
			continue
		}
		late := !op.ok || op.latency() > timeout
		if op.due < spans[0].end {
			m.DueUnderFaultCount++
			if !late {
				m.TimelyUnderFaultCount++
			}
		}
		// One that the next fault caught on its way says nothing about this one.
		if caught := len(spans) > 1 && op.due+timeout > spans[1].start; late && !caught {
			m.Recovery = max(m.Recovery, op.done-spans[0].end)
		}
	}
}

// findLongestOutage returns the longest time, from since on, that an operation was due before any succeeded.
func findLongestOutage(ops []timedOperation, since time.Duration) (longest time.Duration) {
	var successes []time.Duration
	for _, op := range ops {
		if op.ok {
			successes = append(successes, op.done)
		}
	}
	slices.Sort(successes)
	for _, op := range ops {
		start, end := max(op.due, since), op.done
		if i, _ := slices.BinarySearch(successes, start); i < len(successes) {
			end = min(end, successes[i])
		}
		longest = max(longest, end-start)
	}
	return longest
}
