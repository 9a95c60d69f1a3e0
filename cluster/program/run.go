package program

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/squall/cluster"
	"example.com/squall/cluster/proxy"
	"example.com/squall/internal/load"
	"example.com/squall/nemesis"
	"example.com/squall/topology"
	"example.com/squall/trace"
)

// A run is one run of a program.
type run struct {
	*layout
	spec            *cluster.Spec
	dir             string
	launcher        Launcher
	nemesis         *proxy.Nemesis
	proxies         []*proxy.Proxy
	supervisors     []*supervisor
	prepared        chan struct{} // closed once the layout and the keepers are set
	workloadClients []*workloadClient
	faultController *cluster.FaultController
	epoch           atomic.Pointer[time.Time] // when the nodes were first ready
	proxyDelay      atomic.Int64              // how long in all the proxies have kept callers waiting, only to learn who they are
	monitor         *load.Monitor
	uptime          func() time.Duration // the clock of monitor, which also runs while the nodes start
	// stop ends the run with a [*nodeExitError], or with the reason why it cannot go on.
	stop context.CancelCauseFunc

	mutex       sync.Mutex
	record      cluster.Record
	signals     []cluster.Signal // that the director has yet to hear
	signalAdded chan struct{}
}

// Run implements [cluster.Runtime].
func (rt Runtime) Run(user context.Context, spec *cluster.Spec, dir string) (*cluster.Record, error) {
	ctx, stop := context.WithCancelCause(user)
	defer stop(nil)
	r := &run{spec: spec, stop: stop, prepared: make(chan struct{}), signalAdded: make(chan struct{}, 1)}
	startTime := time.Now()
	r.uptime = func() time.Duration { return time.Since(startTime) }
	r.monitor = load.StartMonitor(r.uptime)
	defer r.monitor.Stop()
	r.monitor.AddCurrentProcess() // it runs the proxies and the clients
	r.launcher = cmp.Or[Launcher](rt.Launcher, localLauncher{monitor: r.monitor})
	r.faultController = cluster.NewFaultController(spec, r)
	err := r.prepare(dir)
	if err == nil {
		err = r.startNodes(ctx)
	}
	if err == nil {
		err = r.connectClients(ctx)
	}
	var waiting []topology.ID
	if err == nil {
		waiting = r.runPhases(ctx)
	}
	end, cause := r.now(), context.Cause(ctx)
	r.tearDown()
	record := &r.record
	r.faultController.FinishRecord(record, end, cluster.Finished)
	record.ExitReason, record.UnfinishedNodes = cluster.Finished, waiting
	switch dead, died := errors.AsType[*nodeExitError](cause); {
	case user.Err() != nil:
		record.ExitReason = cluster.Interrupted
	case err == nil && died:
		record.ExitReason, record.NodeFailures = cluster.Aborted, []cluster.NodeFailure{{Node: dead.node, Time: end, Kind: cluster.Exited, Text: dead.text}}
	case err != nil || cause != nil:
		return nil, cmp.Or(cause, err)
	case len(waiting) > 0:
		record.ExitReason = cluster.TimedOut
	}
	return record, nil
}

func (r *run) prepare(dir string) (err error) {
	defer close(r.prepared)
	if r.dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	r.nemesis = proxy.NewNemesis(proxy.Options{
		Seed: r.spec.Seed, Latency: r.spec.Latency, Network: r.spec.Network, Now: r.now,
		TookEffect: func(index int) {
			r.updateRecord(func(record *cluster.Record) { record.EffectiveFaults = append(record.EffectiveFaults, index) })
		},
	})
	var wrong *keyError
	r.layout, wrong = newLayout(r.spec, r.dir, func(node int, port string) (listen, front netip.AddrPort) {
		if err == nil {
			listen, front, err = r.allocateAddresses(topology.ID(node), port)
		}
		return listen, front
	})
	if err == nil && wrong != nil {
		err = wrong
	}
	for i := 0; err == nil && i < r.spec.NodeCount(); i++ {
		var k *supervisor
		k, err = newSupervisor(r, i)
		r.supervisors = append(r.supervisors, k)
	}
	return err
}

// startNodes starts all nodes at once, since one may need its peers to get ready.
func (r *run) startNodes(ctx context.Context) error {
	if err := r.validateClientCommand(); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, k := range r.supervisors {
		group.Go(func() error {
			if err := k.start(); err != nil {
				return err
			}
			return k.waitUntilReady(ctx)
		})
	}
	return group.Wait()
}

// runPhases starts the clock, takes the run through its faults and the healed phase, and returns who did not finish.
func (r *run) runPhases(ctx context.Context) (waiting []topology.ID) {
	calls := r.spec.Program.Calls()
	healed := slices.IndexFunc(append(calls, cluster.Call{At: nemesis.Forever}), func(c cluster.Call) bool { return c.At >= r.spec.FaultPhaseEnd })
	r.epoch.Store(new(time.Now()))
	var callers sync.WaitGroup
	for _, c := range r.workloadClients {
		callers.Go(func() { c.runOperations(ctx, calls[:healed]) })
	}
	r.executePlan(ctx)
	callers.Wait()
	waiting = r.waitForRecovery(ctx)
	if len(waiting) > 0 {
		return waiting
	}
	waiting = r.runFinalOperations(ctx, calls[healed:])
	if len(waiting) == 0 && !r.waitForConvergence(ctx, calls[healed:]) {
		return topology.Nodes(r.spec.NodeCount())
	}
	return waiting
}

// executePlan carries out the plan until the run heals.
func (r *run) executePlan(ctx context.Context) {
	for ctx.Err() == nil {
		var signals []cluster.Signal
		r.updateRecord(func(*cluster.Record) { signals, r.signals = r.signals, nil })
		now := r.now()
		for _, signal := range signals {
			r.faultController.HandleSignal(now, signal)
		}
		r.faultController.Advance(now)
		r.updateRecord(func(record *cluster.Record) { record.InjectedFaults = r.faultController.InjectedFaults() })
		r.applyFaults(now)
		if now >= r.spec.FaultPhaseEnd {
			return
		}
		select {
		case <-time.After(r.faultController.NextDeadline() - r.now()):
		case <-r.signalAdded:
		case <-ctx.Done():
		}
	}
}

// SetNodeState implements [cluster.NodeController].
func (r *run) SetNodeState(id topology.ID, state cluster.NodeState, strike int) {
	var causes []int
	for _, s := range r.faultController.InjectedFaults() {
		if state == cluster.Down && s.Index == strike || state == cluster.Paused && s.Kind == nemesis.Pause && s.AffectsNode(id) && s.End > r.now() {
			causes = append(causes, s.Index)
		}
	}
	r.supervisors[id].queueStateChange(state, causes)
}

// tearDown leaves no process and no port. What the nodes do meanwhile is no part of the run.
func (r *run) tearDown() {
	events := 0
	r.updateRecord(func(record *cluster.Record) { events = len(record.Trace) })
	var group sync.WaitGroup
	for _, k := range r.supervisors {
		group.Go(func() { <-k.changed; k.kill() })
	}
	for _, c := range r.workloadClients {
		group.Go(c.close)
	}
	group.Wait()
	if err := closeAll(r.proxies); err != nil {
		r.warn("cleaning up: " + err.Error())
	}
	r.record.Trace = r.record.Trace[:events]
	r.warnWithLastClientError()
	for _, k := range r.supervisors {
		r.record.Usage, r.record.Logs = append(r.record.Usage, k.usage), append(r.record.Logs, k.stopLogWatch()...)
	}
}

// now is 0 until the nodes are ready.
func (r *run) now() time.Duration {
	if epoch := r.epoch.Load(); epoch != nil {
		return time.Since(*epoch)
	}
	return 0
}

// updateRecord changes the record. The order of these calls is the order of the history.
func (r *run) updateRecord(change func(*cluster.Record)) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	change(&r.record)
}

func (r *run) warn(text string) {
	r.updateRecord(func(record *cluster.Record) { record.Warnings = append(record.Warnings, text) })
}

func (r *run) recordVariable(id topology.ID, v trace.Var) {
	r.updateRecord(func(record *cluster.Record) {
		record.Trace = append(record.Trace, trace.Event{Time: r.now(), Node: id, Kind: trace.Internal, Layer: trace.Algorithm, Vars: []trace.Var{v}})
		if on, ok := v.Value.(bool); ok && slices.Contains(r.spec.Model.Roles, v.Name) {
			r.signals = append(r.signals, cluster.Signal{Kind: cluster.RoleChanged, Node: id, Role: v.Name, On: on})
			select {
			case r.signalAdded <- struct{}{}:
			default:
			}
		}
	})
}
