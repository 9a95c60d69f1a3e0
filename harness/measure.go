package harness

import (
	"cmp"
	"sort"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/cluster"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/topology"
	"example.com/squall/trace"
)

// A Measurement is what one run cost. With clients, its window runs from the
// end of the warm-up until the run heals. Without, the whole run is one operation.
type Measurement struct {
	// Worst is the check that decides the run's verdict. Idle says why the run may have tested nothing.
	Worst                       checkers.Result
	VacuousReason, OutsideModel string
	// Saturated says how a real run used up the machine.
	Saturated string
	// Dir is where a run that failed is stored, and Warning why it is not.
	Dir, Warning string

	Window time.Duration
	// SuccessCount counts the operations that succeeded in the window, and TotalSuccessCount those of the whole run.
	SuccessCount, TotalSuccessCount int
	// Latencies has one for each operation that was due in the window, in rising order.
	Latencies []time.Duration
	// FirstSuccess is how long after the first operation was due any succeeded, which the warm-up would hide.
	FirstSuccess time.Duration
	// Finish is when the last correct node halted, if all did.
	Finish time.Duration

	// AlgorithmTraffic is what the algorithm sent between nodes in the window, and Wire what its lowest layer made of that.
	AlgorithmTraffic, WireTraffic Traffic
	// Chain is the length of the longest chain of the algorithm's messages in an operation, on average.
	Chain float64
	// MessagesPerNode counts the messages that each node sent and received in the window, those of clients included.
	MessagesPerNode []int

	// HasFaults says that the run had a fault.
	HasFaults bool
	// DueUnderFaultCount counts the operations that were due during a fault, and Timely those of them that succeeded in time.
	DueUnderFaultCount, TimelyUnderFaultCount int
	// Recovery is the longest that operations stayed late after a fault had ended
	// or, under one that lasts as long as the run, that none of them succeeded.
	Recovery time.Duration

	// Usage and Moved, the bytes that nodes sent and received, are over the whole run.
	Usage            []cluster.Usage
	TransferredBytes int

	// CustomMetrics holds the workload's and the algorithm's own, by name.
	CustomMetrics map[string]float64
}

// Traffic is a number of messages and their encoded size.
type Traffic struct{ Messages, Bytes int }

func (t *Traffic) add(e *trace.Event) { t.Messages, t.Bytes = t.Messages+1, t.Bytes+int(e.Size) }

// measureRecord takes the figures of a run that was recorded with sizes.
func (r *run) measureRecord(record *cluster.Record) *Measurement {
	m := &Measurement{Usage: record.Usage, MessagesPerNode: make([]int, r.Nodes), HasFaults: len(record.InjectedFaults) > 0}
	if r.spec.Clients == 0 {
		m.Window, m.SuccessCount, m.TotalSuccessCount, m.Finish = record.Elapsed, 1, 1, r.findFinishTime(record)
		m.countTraffic(r, record.Trace, 0, nemesis.Forever)
		m.Chain = float64(findLongestChain(record.Trace, topology.Nodes(r.Nodes)))
		return m
	}
	ops := r.timeOperations(record)
	until := r.Duration
	if record.ExitReason == cluster.Aborted {
		until = min(until, record.Elapsed)
	}
	from := findWarmupEnd(ops, record.InjectedFaults, until)
	m.Window = until - from
	m.countTraffic(r, record.Trace, from, until)
	m.measureLatencies(ops, from, until)
	m.FirstSuccess = computeTimeToFirstSuccess(ops)
	m.TotalSuccessCount = countOps(record.History).OK / max(r.algorithm.Workload.Clients.CallsPerOperation, 1)
	m.measureAvailability(ops, record.InjectedFaults, from, r.Duration, r.computeClientTimeout())
	m.Chain = computeMeanChain(record.Trace, ops, from)
	return m
}

func (r *run) findFinishTime(record *cluster.Record) (last time.Duration) {
	faulty := nemesis.FindFaultyNodes(record.InjectedFaults, nemesis.Forever)
	halted := map[node.ID]bool{}
	for e := range record.Trace.IterateChanges(faulty) {
		if done, _ := trace.Get[bool](e, node.Halted); done {
			halted[e.Node], last = true, e.Time
		}
	}
	if len(halted)+len(faulty) < r.Nodes {
		return 0
	}
	return last
}

func (m *Measurement) countTraffic(r *run, events trace.Trace, from, until time.Duration) {
	lowest := trace.Algorithm
	if layers := r.algorithm.Layers; len(layers) > 0 {
		lowest = layers[len(layers)-1].Name
	}
	for i := range events {
		e := &events[i]
		if e.Kind != trace.Send && e.Kind != trace.Recv {
			continue
		}
		onWire := e.Layer == lowest || e.Layer == trace.Client
		if onWire && e.Layer == trace.Client {
			m.TransferredBytes += int(e.Size)
		} else if onWire {
			m.TransferredBytes += 2 * int(e.Size)
		}
		if e.Time < from || e.Time >= until {
			continue
		}
		if onWire && !e.Node.IsClient() {
			m.MessagesPerNode[e.Node]++
		}
		if e.Kind == trace.Send && r.algorithm.Costs.includesSend(e) {
			m.AlgorithmTraffic.add(e)
		}
		if e.Kind == trace.Send && e.Layer == lowest {
			m.WireTraffic.add(e)
		}
	}
}

// chainSamples bounds the operations whose chains are followed, as each takes a pass over part of the trace.
const chainSamples = 100

// computeMeanChain follows the chains from an operation's call to its reply.
func computeMeanChain(events trace.Trace, ops []timedOperation, from time.Duration) float64 {
	var served []timedOperation
	for _, op := range ops {
		if op.ok && op.due >= from {
			served = append(served, op)
		}
	}
	count, sum := min(len(served), chainSamples), 0
	for i := range count {
		op := served[i*len(served)/count]
		first := sort.Search(len(events), func(i int) bool { return events[i].Time >= op.called })
		end := sort.Search(len(events), func(i int) bool { return events[i].Time > op.done })
		sum += findLongestChain(events[first:end], []node.ID{op.client})
	}
	return float64(sum) / float64(cmp.Or(count, 1))
}

// findLongestChain returns the most messages between nodes in a chain that starts
// and ends among the given nodes or clients, and in which each may have caused the next.
func findLongestChain(events trace.Trace, ends []node.ID) int {
	return findLongestFilteredChain(events, ends, func(e *trace.Event) bool { return e.Layer == trace.Algorithm || e.Layer == trace.Client })
}

// findLongestFilteredChain is findLongestChain over the events that are counted.
func findLongestFilteredChain(events trace.Trace, ends []node.ID, counted func(*trace.Event) bool) (longest int) {
	reached, inFlight := map[node.ID]int{}, map[trace.MessageID]int{}
	for _, id := range ends {
		reached[id] = 0
	}
	for i := range events {
		e := &events[i]
		switch {
		case !counted(e):
		case e.Kind == trace.Send:
			if length, ok := reached[e.Node]; ok && e.Layer == trace.Client {
				inFlight[e.Msg] = length
			} else if ok {
				inFlight[e.Msg] = length + 1
			}
		case e.Kind == trace.Recv:
			if length, ok := inFlight[e.Msg]; ok {
				reached[e.Node] = max(reached[e.Node], length)
				delete(inFlight, e.Msg)
			}
		}
	}
	for _, id := range ends {
		longest = max(longest, reached[id])
	}
	return longest
}
