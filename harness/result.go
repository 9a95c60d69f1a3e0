package harness

import (
	"fmt"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/cluster"
	"example.com/squall/history"
	"example.com/squall/node/wire"
	"example.com/squall/topology"
	"example.com/squall/trace"
)

// A Result is the outcome of a run, a replay, a shrink or a hunt.
type Result struct {
	Impl    string           `json:"impl"`
	On      string           `json:"on"`
	Seed    uint64           `json:"seed"`
	Nodes   int              `json:"nodes"`
	Verdict checkers.Verdict `json:"verdict"`
	// Names is what the nodes n0, n1 and so on are called, if they have names of their own.
	Names wire.Names `json:"names,omitempty"`
	// Dir is where the run is stored. A hunt that finds nothing stores none.
	Dir string `json:"dir"`
	// Unstored says that some of what belongs in Dir could not be written. A warning says what.
	Unstored bool `json:"unstored,omitempty"`
	// Digest covers every node's steps and outputs.
	Digest string `json:"digest"`
	// Unrepeatable says that the nodes were programs with timers of their own, so the run does not replay.
	Unrepeatable bool `json:"unrepeatable,omitempty"`

	// Messages counts what the algorithm sent between nodes; LayerMessages, what its link layers and its clients' traffic added.
	Messages      int            `json:"messages"`
	LayerMessages map[string]int `json:"layer_messages,omitempty"`
	Ops           Ops            `json:"ops"`
	// Chain is the asynchronous time of a finished run without clients: the most of the algorithm's messages of which each may have caused the next.
	Chain  int         `json:"chain,omitempty"`
	Rounds *RoundCosts `json:"rounds,omitempty"`

	Faults []FaultOutcome    `json:"faults"`
	Checks []checkers.Result `json:"checks"`
	// OutsideModel says how the faults went beyond what the algorithm claims to survive.
	OutsideModel string `json:"outside_model,omitempty"`
	// NotTested lists what the runtime cannot test.
	NotTested []string `json:"not_tested,omitempty"`

	Seconds     float64     `json:"run_seconds"` // on the run's own clock
	Usage       []NodeUsage `json:"usage,omitempty"`
	KernelDrops int         `json:"kernel_drops,omitempty"`
	Warnings    []string    `json:"warnings,omitempty"`

	// Runs is how many runs a hunt made, and Conclusive how many of them gave a verdict.
	Runs       int `json:"runs,omitempty"`
	Conclusive int `json:"conclusive_runs,omitempty"`
	// Exploration says what an exploration covered.
	Exploration *Exploration `json:"exploration,omitempty"`
	// Story tells a shrunk failure, one event a line. Regression is its scenario file.
	Story      []string `json:"story,omitempty"`
	Regression string   `json:"regression,omitempty"`
	// StorySteps is Story as data.
	StorySteps []StoryStep `json:"story_steps,omitempty"`
	// Failures are those of all the shards of a merged hunt. The result describes the first.
	Failures []Failure `json:"failures,omitempty"`
}

// A Failure is what some shards of a hunt found alike. The explanation is that of the first, which is the shortest.
type Failure struct {
	Check       string   `json:"check"`
	Explanation string   `json:"explanation"`
	Shards      []int    `json:"shards"`
	Dirs        []string `json:"dirs"`
}

// Ops counts the clients' operations by outcome.
type Ops struct {
	OK   int `json:"ok"`
	Fail int `json:"fail"`
	Info int `json:"info"` // unknown, or never completed
}

// Total returns the number of operations called.
func (o Ops) Total() int { return o.OK + o.Fail + o.Info }

// NodeUsage is what a real node cost, over all its incarnations.
type NodeUsage struct {
	Node       topology.ID `json:"node"`
	CPUSeconds float64     `json:"cpu_seconds"`
	PeakBytes  uint64      `json:"peak_memory_bytes"`
}

// Worst returns the check that decided the verdict.
func (r *Result) Worst() checkers.Result { return checkers.Worst(r.Checks) }

func (r *Result) addCheck(check checkers.Result) {
	r.Checks = append(r.Checks, check)
	r.Verdict = r.Worst().Verdict
}

func (r *Result) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

// recordStoreError notes that a part of the run's folder could not be written.
func (r *Result) recordStoreError(what string, err error) {
	r.Unstored = true
	r.warn("%s is not stored: %v", what, err)
}

// buildResult returns the result of a run that was recorded in full.
func (r *run) buildResult(record *cluster.Record, checks []checkers.Result) *Result {
	result := &Result{
		Impl: r.Impl, On: r.On, Seed: r.Seed, Nodes: r.Nodes, Names: r.algorithm.Names, Verdict: checkers.Worst(checks).Verdict, Checks: checks,
		Digest: cluster.ComputeDigest(record.Steps), Ops: countOps(record.History), LayerMessages: map[string]int{},
		Faults: r.listFaultOutcomes(record), OutsideModel: r.explainOutsideModel(record), Unrepeatable: !r.spec.IsReplayable(record.Steps),
		Seconds: record.Elapsed.Round(time.Microsecond).Seconds(), KernelDrops: record.KernelDrops, Warnings: record.Warnings, NotTested: r.listUntested(),
		Unstored: r.storeFailed,
	}
	for i := range record.InjectedFaults {
		s := &record.InjectedFaults[i]
		if fault := &result.Faults[s.PlanIndex]; fault.TookEffect {
			fault.Note = s.Describe(r.Nodes, result.Names)
		}
	}
	for i := range record.Trace {
		if e := &record.Trace[i]; e.Kind == trace.Send && e.Layer == trace.Algorithm {
			result.Messages++
		} else if e.Kind == trace.Send {
			result.LayerMessages[e.Layer]++
		}
	}
	finished := record.ExitReason == cluster.Finished
	if finished && r.spec.Clients == 0 {
		result.Chain = findLongestChain(record.Trace, topology.Nodes(r.Nodes))
	}
	if finished && r.algorithm.roundPlan != nil {
		result.Rounds = computeRoundCosts(record.Trace, r.Nodes)
	}
	for i, usage := range record.Usage {
		result.Usage = append(result.Usage, NodeUsage{topology.ID(i), usage.CPU.Seconds(), usage.PeakMemory})
	}
	return result
}

func countOps(h history.History) (ops Ops) {
	for _, e := range h {
		switch e.Type {
		case history.Invoke:
			ops.Info++
		case history.OK:
			ops.OK, ops.Info = ops.OK+1, ops.Info-1
		case history.Fail:
			ops.Fail, ops.Info = ops.Fail+1, ops.Info-1
		case history.Info:
		}
	}
	return ops
}
