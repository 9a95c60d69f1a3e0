package program

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/internal/load"
	"example.com/squall/topology"
)

// waitForRecovery waits for the restarted nodes to be ready, and then leaves the cluster alone for a while.
func (r *run) waitForRecovery(ctx context.Context) (notReady []topology.ID) {
	for _, k := range r.supervisors {
		<-k.changed
		if k.launch.Incarnation == 0 || k.getProcess() == nil || len(notReady) > 0 {
			continue
		}
		if err := k.waitUntilReady(ctx); err != nil && ctx.Err() == nil {
			notReady = append(notReady, k.id)
			r.warn("after its restart, " + err.Error())
		}
	}
	start := r.uptime()
	recovery := cmp.Or(r.spec.Program.Recovery, defaultRecovery)
	for remaining := recovery; remaining > 0; remaining = r.computeRemainingWait(start, recovery) {
		if !sleep(ctx, max(remaining, pollInterval)) {
			break
		}
	}
	return notReady
}

// computeRemainingWait returns what is left of a wait of the given duration that began at the uptime start.
// Time in which the nodes wait for a CPU does not count, up to [load.MaxTimeoutFactor] times duration.
func (r *run) computeRemainingWait(start, duration time.Duration) time.Duration {
	elapsed := r.uptime() - start
	if elapsed < duration {
		return duration - elapsed
	}
	stalled := r.monitor.ReadStalls().Sum(start, start+elapsed)
	return min(duration+stalled, load.MaxTimeoutFactor*duration) - elapsed
}

// runFinalOperations has the last calls made, and returns the clients that could not make theirs.
func (r *run) runFinalOperations(ctx context.Context, last []cluster.Call) (waiting []topology.ID) {
	var group sync.WaitGroup
	for _, c := range r.workloadClients {
		group.Go(func() { c.retryUntilSuccess(ctx, last) })
	}
	group.Wait()
	for _, c := range r.workloadClients {
		if c.gaveUp {
			waiting = append(waiting, c.id)
		}
	}
	return waiting
}

// waitForConvergence waits for what the workload asks only to come true in the end, and repeats the last call meanwhile.
// It returns false if it waited in vain and the machine was too busy to blame the program.
func (r *run) waitForConvergence(ctx context.Context, last []cluster.Call) (fair bool) {
	const pause = 5 * pollInterval
	r.proxyDelay.Store(0)
	start := r.uptime()
	for waited := time.Duration(0); !r.hasConverged() && ctx.Err() == nil; waited += pause {
		if waited >= r.spec.ConvergenceTimeout && r.computeRemainingWait(start, r.spec.ConvergenceTimeout) <= 0 {
			return !r.warnIfOverloaded(start)
		}
		sleep(ctx, pause)
		if len(last) > 0 {
			final := &last[len(last)-1]
			final.Node = (final.Node + 1) % topology.ID(r.spec.NodeCount())
			r.workloadClients[final.Client].invokeOperation(ctx, final)
		}
	}
	return true
}

// warnIfOverloaded reports whether, since the uptime start, the nodes got less than settle to run, or the proxies were slow.
func (r *run) warnIfOverloaded(start time.Duration) bool {
	end := r.uptime()
	stalled := r.monitor.ReadStalls().Sum(start, end)
	proxyDelay := time.Duration(r.proxyDelay.Load())
	switch {
	case end-start >= load.MaxTimeoutFactor*r.spec.ConvergenceTimeout && end-start-stalled < r.spec.ConvergenceTimeout:
		r.warn(fmt.Sprintf("the machine was too busy to judge the healed cluster: nodes waited for a CPU for %v of %v",
			stalled.Round(time.Millisecond), (end - start).Round(time.Millisecond)))
	case proxyDelay > r.spec.ConvergenceTimeout*3/2+time.Second:
		r.warn(fmt.Sprintf("the machine was too busy to judge the healed cluster: the proxies took %v to identify callers", proxyDelay.Round(time.Millisecond)))
	default:
		return false
	}
	return true
}

func (r *run) hasConverged() bool {
	if r.spec.Program.HasConverged == nil {
		return true
	}
	now := cluster.Record{ExitReason: cluster.Finished, InjectedFaults: r.faultController.InjectedFaults()}
	r.updateRecord(func(record *cluster.Record) { now.History, now.Trace = record.History, record.Trace })
	return r.spec.Program.HasConverged(&now)
}
