package harness

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/cluster"
	"example.com/squall/internal/suggest"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/node/link"
	"example.com/squall/node/rounds"
	"example.com/squall/trace"
)

// The option of a synchronous algorithm, and its values.
const (
	synchronizerOption = "synchronizer"
	alpha, beta        = "alpha", "beta"
	lockStep           = "lock-step"
)

var synchronizers = []string{alpha, beta, lockStep}

// InRounds returns the algorithm as a synchronous one, whose nodes work in the
// pulses of package [rounds]. It gets its layers, the option "synchronizer", and
// reports that split its cost. Plan, if not nil, gives the plan for n nodes; the graph is filled in.
func (a Algorithm) InRounds(plan func(n int) rounds.Plan) Algorithm {
	if a.roundPlan == nil {
		a.Layers = append([]node.Layer{rounds.Alpha(rounds.Plan{})}, link.Reliable()...)
		a.Figures = slices.Concat(a.Figures, roundMetrics)
		a.Options = append(slices.Clip(a.Options), Option{
			Name: synchronizerOption, Default: alpha, Compared: []string{alpha, beta},
			Help: "alpha, beta or, in the simulator and without faults, lock-step",
		})
	}
	a.roundPlan = plan
	if plan == nil {
		a.roundPlan = func(int) rounds.Plan { return rounds.Plan{} }
	}
	return a
}

// resolveSynchronizer gives the run its own copy of a synchronous algorithm, on the synchronizer that it asks for.
func (r *run) resolveSynchronizer() error {
	if r.algorithm.roundPlan == nil {
		return nil
	}
	a, plan := *r.algorithm, r.algorithm.roundPlan(r.Nodes)
	a.Layers, plan.Graph, r.algorithm = slices.Clone(a.Layers), r.spec.Graph, &a
	const key = "set." + synchronizerOption
	var round time.Duration // the longest that one takes, without faults
	switch name := strings.ToLower(strings.TrimSpace(cmp.Or(r.Set[synchronizerOption], alpha))); {
	case name == alpha:
		a.Layers[0], round = rounds.Alpha(plan), 3*(r.computeMaxDelay()+r.computeMeanDelay())
	case name == beta:
		a.Layers[0], round = rounds.Beta(plan), time.Duration(2*r.Nodes)*(r.computeMaxDelay()+r.computeMeanDelay())
	case name != lockStep:
		return r.newKeyError(key, suggest.NewUnknownNameError(synchronizerOption, name, synchronizers))
	case r.runtime != nil:
		return r.newKeyError(key, errors.New("only the simulator has lock-step; run it on sim, or use alpha or beta"))
	case r.Channels == IdealChannels:
		return r.newKeyError(key, errors.New("lock-step has only one schedule; run it, or explore alpha or beta"))
	case len(r.Plan) > 0 || slices.ContainsFunc(r.Faults, func(k nemesis.Kind) bool { return k != nemesis.None }):
		return r.newKeyError(key, errors.New("lock-step takes no faults; ask for none, or use alpha or beta"))
	default:
		// A round has room for the slowest message, and for a step for each message that a node may get.
		period := r.computeMaxDelay() + cmp.Or(r.CPU, cluster.DefaultCPU).ComputeCost(r.Nodes+2, 0)
		a.Layers = []node.Layer{rounds.LockStep(plan, period)}
		a.Tolerates, r.inLockStep = nemesis.Model{MaxDelay: period}, true
		round = period
	}
	r.faultFreeDuration = time.Duration(min(float64(plan.Last)*float64(round), float64(maxDuration)))
	return nil
}

// checkLockStep checks that no message of a run in lock-step missed its pulse, as one may on a slow link or a busy node.
func checkLockStep(events trace.Trace, nodes int) checkers.Result {
	type pulse struct {
		node  node.ID
		round int64
	}
	type progress struct {
		pulses, arrived int64
		latest          time.Duration
	}
	missed := func(p pulse) checkers.Result {
		return checkers.Undecided(timeBoundCheck, "a message to %v missed pulse %d, and lock-step assumes that none does", p.node, p.round)
	}
	at, due := make([]progress, nodes), map[pulse]int64{}
	for i := range events {
		switch e := &events[i]; {
		case e.Layer == trace.Algorithm && e.Kind == trace.Send:
			// What is sent between pulses waits for the next.
			waits := at[e.Node].pulses == 0 || at[e.Node].latest < e.Time
			next := pulse{e.Msg.To, at[e.Node].pulses + int64(boolToInt(waits))}
			due[next]++
			if next.round < at[next.node].pulses {
				return missed(next)
			}
		case e.Layer == lockStep:
			p := &at[e.Node]
			if arrived, ok := trace.Get[int64](e, rounds.ArrivedVariable); ok {
				p.arrived = arrived
			}
			if round, ok := trace.Get[int64](e, rounds.RoundVariable); ok {
				p.pulses, p.latest = round+1, e.Time
				if p.arrived != due[pulse{e.Node, round}] {
					return missed(pulse{e.Node, round})
				}
			}
		}
	}
	return checkers.Passed(timeBoundCheck)
}
