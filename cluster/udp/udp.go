// Package udp runs each node as an operating-system process with its own
// loopback socket. A crash is SIGKILL and a pause is SIGSTOP. The clients share
// one more process, and so one clock.
//
// Datagrams go straight from node to node. Each process journals its steps, and
// the journals merge into a schedule that the simulator can follow.
package udp

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/netip"
	"sync"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/internal/load"
	"example.com/squall/topology"
)

// Runtime is the "udp" runtime. A binary that uses it must call Serve first thing.
type Runtime struct{}

const maxNodes = 256

// Name implements [cluster.Runtime].
func (Runtime) Name() string { return "udp" }

// MaxNodes implements [cluster.Runtime].
func (Runtime) MaxNodes() int { return maxNodes }

// A run is the harness's side of one real run.
type run struct {
	spec               *cluster.Spec
	dir                string
	token              token
	addresses          []netip.AddrPort
	supervisors        []*supervisor
	clock              clock
	pendingChangeCount int           // changes at slow berths for which the clock stands
	monitor            *load.Monitor // nil unless the nodes are executables

	faultController  *cluster.FaultController
	changes          []stateChange // of state, that the director has asked for
	sharedFaultCount int           // how many strikes the keepers have been given
	crashCounts      []int         // ordered so far, by nodeProcess

	events chan processEvent
	done   <-chan struct{}
	abort  context.CancelFunc
}

// processEvent is what a process reports. Crashes tells its incarnation from later ones.
type processEvent struct {
	processIndex, crashCount int
	signals                  []cluster.Signal
	detachedDisk             *detachedDisk // from its supervisor, once it is down
	changed                  bool          // from its supervisor: an awaited change is made
}

type stateChange struct {
	node       topology.ID
	state      cluster.NodeState
	faultIndex int
}

// RunWithLaunchers is [Runtime.Run] with the stations at the given berths, of which there are [CountProcesses].
func RunWithLaunchers(ctx context.Context, spec *cluster.Spec, dir string, berths []Launcher) (*cluster.Record, error) {
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	r := &run{
		spec: spec, dir: dir, addresses: make([]netip.AddrPort, spec.NodeCount()+1), crashCounts: make([]int, len(berths)),
		events: make(chan processEvent), done: ctx.Done(), abort: abort,
	}
	_, _ = rand.Read(r.token[:]) // it never fails
	for i, berth := range berths {
		r.supervisors, r.addresses[i] = append(r.supervisors, newSupervisor(r, i, berth)), berth.Address()
	}
	record := new(cluster.Record)
	if spec.Prepare != nil { // for any other node, the simulator can tell whether it was merely slow
		r.monitor = load.StartMonitor(r.now)
		defer r.monitor.Stop()
	}

	var working, ready sync.WaitGroup
	failures := make([]error, len(r.supervisors))
	for i, k := range r.supervisors {
		ready.Add(1)
		k.tasks <- func() error { defer ready.Done(); return k.launchProcess(0) }
		working.Go(func() { failures[i] = k.runTasks() })
	}
	ready.Wait()
	r.executePlan(record)
	if r.monitor != nil {
		record.Stalls = r.monitor.ReadStalls()
	}
	abort()
	for _, k := range r.supervisors {
		close(k.tasks)
	}
	working.Wait()
	if err := cmp.Or(failures...); err != nil {
		return nil, err
	}
	mergeRecords(record, r.supervisors, spec.NodeCount())
	return record, nil
}

// executePlan carries out the plan until the run is over.
func (r *run) executePlan(record *cluster.Record) {
	r.clock.start()
	r.faultController = cluster.NewFaultController(r.spec, r)
	r.faultController.Advance(0)
	for i := range r.supervisors {
		if i >= r.spec.NodeCount() || r.faultController.GetDesiredState(topology.ID(i)) == cluster.Up {
			r.SetNodeState(topology.ID(i), cluster.Up, 0)
		}
	}
	r.dispatchChanges(0)

	// A run that is merely slow is finished in the simulator, so waiting long gains nothing.
	deadline := r.spec.FaultPhaseEnd + r.spec.ConvergenceTimeout/5
	timer := time.NewTimer(0)
	defer timer.Stop()
	for !r.faultController.IsFinished() && r.now() < deadline {
		timer.Stop()
		if r.pendingChangeCount == 0 {
			timer.Reset(min(r.faultController.NextDeadline(), deadline) - r.now())
		}
		select {
		case <-r.done:
			r.faultController.FinishRecord(record, r.now(), cluster.Interrupted)
			return
		case <-timer.C:
			r.faultController.Advance(r.now())
			r.dispatchChanges(r.now())
		case n := <-r.events:
			r.handleEvent(n)
		}
	}
	r.faultController.FinishRecord(record, r.now(), cluster.TimedOut)
}

func (r *run) handleEvent(n processEvent) {
	if n.changed {
		r.pendingChangeCount--
		if r.pendingChangeCount == 0 {
			r.clock.start()
			r.broadcastClock()
		}
		return
	}
	if n.detachedDisk != nil {
		for _, k := range r.supervisors[:r.spec.NodeCount()] {
			if k.processIndex != n.processIndex {
				k.tasks <- func() error { return k.queueDetachedDisk(*n.detachedDisk) }
			}
		}
		return
	}
	if n.crashCount != r.crashCounts[n.processIndex] {
		return // from an incarnation that has been condemned since
	}
	now := r.now()
	for _, signal := range n.signals {
		r.faultController.HandleSignal(now, signal)
	}
	r.dispatchChanges(now)
	if k := r.supervisors[n.processIndex]; hasTrigger(n.signals) {
		k.tasks <- func() error { k.sendRequest(controlRequest{Resume: true}); return nil }
	}
}

// SetNodeState implements [cluster.NodeController].
func (r *run) SetNodeState(id topology.ID, state cluster.NodeState, strike int) {
	r.changes = append(r.changes, stateChange{id, state, strike})
}

// dispatchChanges hands the director's decisions to the keepers: first the news of
// the strikes, so that a node that starts already knows of them.
func (r *run) dispatchChanges(now time.Duration) {
	if strikes := r.faultController.InjectedFaults(); len(strikes) > r.sharedFaultCount {
		r.sharedFaultCount = len(strikes)
		for _, k := range r.supervisors {
			k.tasks <- func() error { k.updateFaults(strikes); return nil }
		}
	}
	for _, c := range r.changes {
		if c.state == cluster.Down {
			r.crashCounts[c.node]++
		}
		k := r.supervisors[c.node]
		if k.launcher.IsSlow() {
			r.pauseUntilChanged()
		}
		k.tasks <- func() error { return k.applyState(c.state, c.faultIndex, now) }
		if k.launcher.IsSlow() {
			// The run may itself be waiting to give this supervisor a task.
			k.tasks <- func() error { go r.postEvent(processEvent{changed: true}); return nil }
		}
	}
	r.changes = r.changes[:0]
}

// pauseUntilChanged stops the whole cluster until a slow berth has made a change. Otherwise
// a crash would last as long as the berth takes, and a short run would end before the node was back.
func (r *run) pauseUntilChanged() {
	r.pendingChangeCount++
	if r.pendingChangeCount == 1 {
		r.clock.stop()
		r.broadcastClock()
	}
}

func (r *run) broadcastClock() {
	for _, k := range r.supervisors {
		k.tasks <- func() error { k.setClock(); return nil }
	}
}

func (r *run) now() time.Duration { return r.clock.now() }

// postEvent passes news to the director, unless the run has ended.
func (r *run) postEvent(n processEvent) {
	select {
	case r.events <- n:
	case <-r.done:
	}
}
