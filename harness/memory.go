package harness

import (
	"context"
	"fmt"
	"runtime"
	"runtime/metrics"
	"slices"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/cluster/sim"
	"example.com/squall/internal/memlimit"
	"example.com/squall/node"
	"example.com/squall/trace"
)

// A process that runs out of memory holds both the nodes and Squall's data about the run, and the allocation
// that fails may belong to either. So the run is repeated until its heap has grown by the free memory over
// heapProbeDivisor, and stopped there to measure who retains the heap.
const (
	heapProbeDivisor = 4
	minHeapGrowth    = 16 << 20 // well above what nodes allocate to start
)

const outOfMemoryAdvice = "a run's record is held in memory, so lower duration or rate, or provide more memory"

// A heapProbe stops a simulation once its heap has grown by maxGrowth bytes.
type heapProbe struct {
	baseline, maxGrowth int64
	sample              [1]metrics.Sample
}

func newHeapProbe() *heapProbe {
	probe := new(heapProbe)
	probe.sample[0].Name = "/memory/classes/heap/objects:bytes"
	probe.baseline = probe.measureLiveGrowth()
	probe.maxGrowth = max((memlimit.Get().Bytes-probe.baseline)/heapProbeDivisor, minHeapGrowth)
	return probe
}

// readGrowth includes garbage.
func (p *heapProbe) readGrowth() int64 {
	metrics.Read(p.sample[:])
	return int64(p.sample[0].Value.Uint64()) - p.baseline
}

func (p *heapProbe) measureLiveGrowth() int64 {
	runtime.GC()
	return p.readGrowth()
}

// isFull accepts three quarters of maxGrowth after a collection, so that collections stay rare.
func (p *heapProbe) isFull() bool {
	return p.readGrowth() > p.maxGrowth && p.measureLiveGrowth() > p.maxGrowth/4*3
}

// attributeMemory simulates a simulationRequest that has run out of memory before. It returns the step at which to fail the
// run if the nodes retain most of the heap, an error if Squall does, and neither if the heap stays small.
func (r *run) attributeMemory(ctx context.Context, detail cluster.Detail, tr *simulationRequest) (*fatalStep, error) {
	spec := r.spec
	spec.Detail = detail
	probe := newHeapProbe()
	// If the heap starts large, as with millions of operations, any step may be the one that exhausts it.
	canBlameStep := probe.baseline+probe.maxGrowth < memlimit.Get().Bytes/3
	var stepCount int
	var stoppedAt time.Duration
	var full bool
	c := sim.New(&spec)
	c.AllowStep = func(step cluster.Step) bool {
		if canBlameStep {
			tr.reportStep()
		}
		stepCount++
		stoppedAt = step.Time
		full = probe.isFull()
		return !full
	}
	record, _ := r.drive(ctx, c, tr.StopAtScheduleEnd)
	tr.reportEnd()
	if !full {
		return nil, nil
	}

	total := probe.measureLiveGrowth()
	*record = cluster.Record{}
	retained := make([]int64, r.Nodes)
	var nodeTotal int64
	remaining := probe.measureLiveGrowth()
	for id := range retained {
		c.DiscardNode(node.ID(id))
		retained[id] = remaining - probe.measureLiveGrowth()
		remaining -= retained[id]
		nodeTotal += retained[id]
	}
	runtime.KeepAlive(c)
	// What outlives the cluster is in the nodes' global variables.
	nodeTotal += probe.measureLiveGrowth()
	runtime.KeepAlive(r)

	if nodeTotal <= total/2 {
		return nil, fmt.Errorf("the simulation needs more than %v: by %s of the run it held %d MB, of which the nodes held %d MB; %s",
			memlimit.Get(), trace.Clock(stoppedAt), total/1e6, max(nodeTotal, 0)/1e6, outOfMemoryAdvice)
	}
	fatal := &fatalStep{Step: stepCount, Kind: cluster.Panicked}
	fatal.Text = fmt.Sprintf("%s: the nodes' own data had grown to %d MB of the %d MB in use, and went on to exceed %v",
		cluster.OutOfMemoryText, nodeTotal/1e6, total/1e6, memlimit.Get())
	fatal.Node = node.ID(slices.Index(retained, slices.Max(retained)))
	fatal.HasNode = retained[fatal.Node] >= nodeTotal/int64(2*r.Nodes)
	if !fatal.HasNode {
		fatal.Text += "; the data is in global variables, so any node may have allocated it"
	}
	return fatal, nil
}

// isOutOfMemory reports whether a finding is a lack of memory that has not been attributed to the node.
func isOutOfMemory(finding cluster.NodeFailure) bool {
	return finding.Kind == cluster.LimitExceeded && finding.Text == cluster.OutOfMemoryText
}

// attributeProcessMemory turns the finding for a node's process that ran out of memory in a
// real run into a failure, if the nodes' own memory exhausts the simulator on the same schedule.
func (r *run) attributeProcessMemory(ctx context.Context, w *worker, record *cluster.Record) {
	index := slices.IndexFunc(record.NodeFailures, isOutOfMemory)
	if index < 0 || record.NodeFailures[index].Node.IsClient() || !r.spec.IsReplayable(record.Steps) {
		return
	}
	detail := cluster.Detail{Encode: true, RealSignatures: true}
	o, err := w.simulate(ctx, simulationRequest{Scenario: r.withSchedule(record.InjectedFaults, record.Steps), Detail: detail})
	if err == nil && o.Fatal != nil && o.Fatal.isOutOfMemory() {
		record.NodeFailures[index].Kind, record.NodeFailures[index].Text = o.Fatal.Kind, o.Fatal.Text
	}
}
