package harness

import (
	"fmt"
	"slices"
	"strings"

	"example.com/squall/checkers"
	"example.com/squall/harness/stepper"
	"example.com/squall/nemesis"
	"example.com/squall/node"
)

// Coverage says whether an exploration left anything out.
type Coverage string

// The kinds of coverage.
const (
	Complete Coverage = "complete"
	Bounded  Coverage = "bounded"
)

// An Exploration says what [Testbed.Explore] covered.
type Exploration struct {
	Coverage Coverage `json:"coverage"`
	// Scope words the cluster, its load and its faults. Nothing is claimed beyond it.
	Scope      string              `json:"scope"`
	Clients    int                 `json:"clients"`
	Operations int                 `json:"operations"` // over all clients
	Faults     stepper.FaultCounts `json:"faults"`     // the most in one schedule
	// Lockstep says that the scope has one order of delivery only.
	Lockstep bool `json:"lockstep"`
	// Bounds are the reasons why the coverage is not complete.
	Bounds []Bound `json:"bounds"`
	ExplorationStats
}

// A Bound is something within an exploration's scope that it did not cover.
type Bound struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// ExplorationStats is how far an exploration has come.
type ExplorationStats struct {
	// Schedules counts, up to equivalence, all those in which no node or client takes more than Depth steps. Each was checked.
	// In lockstep it counts those that were checked so far.
	Schedules int `json:"schedules"`
	Depth     int `json:"depth"`
	// LongestChain is the worst asynchronous time among them: the most messages between nodes of which each led to the next.
	LongestChain int `json:"longest_chain"`
	// Runs also counts shallower and unfinished rounds, runs that were given up as repeats, and Probes, which are random.
	Runs       int     `json:"runs"`
	Probes     int     `json:"probes"`
	Steps      int     `json:"steps"`
	CPUSeconds float64 `json:"cpu_seconds"`
}

func (sp *searchSpace) buildPassResult(last *searchReport, interrupted bool) *Result {
	e := &Exploration{
		Coverage: Complete, Scope: sp.describeScope(), Clients: sp.spec.Clients, Operations: len(sp.Operations), Faults: sp.search.MaxFaults,
		Lockstep: sp.search.Lockstep, Bounds: sp.listBounds(last), ExplorationStats: last.ExplorationStats,
	}
	if len(e.Bounds) > 0 {
		e.Coverage = Bounded
	}
	result := &Result{Impl: sp.Impl, On: Sim, Seed: sp.Seed, Nodes: sp.Nodes, Faults: []FaultOutcome{}, Checks: last.Checks, Exploration: e}
	const name = "coverage"
	switch {
	case interrupted && !last.Done:
		result.addCheck(checkers.Undecided(name, "the exploration was interrupted after %d runs", last.Runs))
	case last.Schedules == 0:
		result.addCheck(checkers.Undecided(name, "the budget did not cover every schedule to any depth"))
	default:
		result.addCheck(checkers.Passed(name))
	}
	return result
}

func (sp *searchSpace) listBounds(last *searchReport) []Bound {
	bounds := []Bound{}
	add := func(applies bool, name, format string, args ...any) {
		if applies {
			bounds = append(bounds, Bound{name, fmt.Sprintf(format, args...)})
		}
	}
	gaps, failed := last.Gaps, last.Failure.Verdict == checkers.Fail
	unfinished := !last.Exhausted && !failed
	add(failed, "failure", "the search stopped at the first failure")
	left := "longer schedules"
	if sp.search.Lockstep {
		// Its scope fixes all times, and so what depends on them.
		left, gaps.Clock, gaps.TimerOrder = "every choice of traitors, inputs and lies", false, false
		if last.Depth < sp.search.Depth {
			gaps.Rearmed = "" // it is not what the search ran out on
		}
	}
	add(unfinished && last.Depth < sp.search.Depth, "budget", "the search was stopped before it had covered %s", left)
	add(unfinished && last.Depth >= sp.search.Depth, "depth", "some schedules go on past the depth of %d", last.Depth)
	add(unfinished && gaps.Rearmed != "", "timer", "the timer %q sets itself again, so there may be no end of schedules", gaps.Rearmed)
	add(gaps.Horizon, "horizon", "a timer is due after %v, and never fired", max(sp.Duration, explorationHorizon))
	add(gaps.Random, "random", "random numbers were drawn from the seed, and not enumerated")
	add(gaps.Clock, "clock", "clocks were read, and their readings were not enumerated")
	add(gaps.TimerOrder, "timer-order", "which of a node's timers fires first can depend on when they were set, and that was not enumerated")
	add(gaps.Timed, "time-bound", "timers fired only within the assumed delay of %v, and times were not enumerated", sp.spec.Model.MaxDelay)
	add(last.HasAbandonedOperation, "gave-up", "clients gave up on some operations, and only a share of those schedules was judged for progress")
	add(last.InconclusiveCheck.Name != "", "undecided", "the check %q gave no verdict on some schedules: %s", last.InconclusiveCheck.Name, last.InconclusiveCheck.Explanation)
	for _, kind := range nemesis.Kinds {
		own := slices.Contains(sp.algorithm.Tolerates.Kinds, kind) || slices.Contains(sp.requestedFaultKinds, kind)
		if kind == nemesis.Byzantine && sp.spec.Model.Lies == nil {
			add(own, string(kind), "no node was a traitor, as the model declares no Lies to enumerate; a hunt tries traitors")
		} else {
			add(own && !sp.coversFaultKind(kind), string(kind), "%s faults were left out", kind)
		}
	}
	return bounds
}

// coversFaultKind reports whether the schedules include what a kind of fault does, within the stated counts.
func (sp *searchSpace) coversFaultKind(kind nemesis.Kind) bool {
	most := &sp.search.MaxFaults
	switch {
	case kind == nemesis.Pause, kind == nemesis.Reorder, kind == nemesis.Latency:
		return true // they only choose among schedules, and a scope in lockstep says that it has none of them
	case sp.idealChannel != node.Unreliable && slices.Contains(channelBreakingFaults, kind):
		return true // and so do these, once a layer has hidden them
	case kind == nemesis.Byzantine:
		return most.ByzantineNodes > 0
	case kind == nemesis.Crash:
		return most.Crashes > 0
	case kind == nemesis.Loss, kind == nemesis.Partition:
		return most.Losses > 0
	default:
		return kind == nemesis.Duplicate && most.Duplicates > 0
	}
}

var channelNames = map[node.Channel]string{
	node.Unreliable: "a network that may reorder",
	node.Reliable:   "ideal reliable channels",
	node.FIFO:       "ideal FIFO channels",
}

func (sp *searchSpace) describeScope() string {
	parts := []string{formatCount(sp.Nodes, "node", "nodes") + " on " + channelNames[sp.idealChannel]}
	if sp.search.Lockstep {
		parts[0] = formatCount(sp.Nodes, "node", "nodes") + " in lockstep: each message arrives at once, in the order sent"
	}
	if sp.spec.Clients > 0 {
		var names []string
		for _, op := range sp.Operations {
			names = append(names, op.F)
		}
		slices.Sort(names)
		parts = append(parts, fmt.Sprintf("%s (%s) from %s",
			formatCount(len(names), "operation", "operations"), strings.Join(slices.Compact(names), ", "), formatCount(sp.spec.Clients, "client", "clients")))
	}
	inputs := sp.describeInputsInScope()
	if len(inputs) == 0 || sp.spec.Clients > 0 {
		inputs = append(inputs, fmt.Sprintf("the inputs of seed %d", sp.Seed))
	}
	return strings.Join(slices.Concat(parts, []string{sp.describeFaultsInScope()}, inputs), "; ")
}

func (sp *searchSpace) describeFaultsInScope() string {
	var faults []string
	add := func(n int, one, many string) {
		if n > 0 {
			faults = append(faults, formatCount(n, one, many))
		}
	}
	most, restart := &sp.search.MaxFaults, ""
	if sp.spec.Model.ComputeFaultEnd(&nemesis.Fault{Kind: nemesis.Crash}, sp.Duration) != nemesis.Forever {
		restart = " with restart"
	}
	add(most.Crashes, "crash"+restart, "crashes"+restart)
	add(most.Losses, "loss", "losses")
	add(most.Duplicates, "duplicate", "duplicates")
	add(most.Timeouts, "early timeout", "early timeouts")
	add(most.ByzantineNodes, "traitor", "traitors")
	text := "at most " + strings.Join(faults, ", ")
	switch {
	case len(faults) == 0 && sp.search.Lockstep:
		text = "no faults"
	case len(faults) == 0:
		text = "no faults but delays"
	case most.ByzantineNodes > 0:
		text += ", with silence or any of the declared lies in place of each message"
	}
	if clients := sp.algorithm.Workload.Clients; clients != nil && !clients.Blocking && most.Timeouts == 0 {
		text += ", and no early timeout"
	}
	return text
}

func formatCount(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
