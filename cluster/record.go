package cluster

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"sort"
	"time"

	"example.com/squall/history"
	"example.com/squall/internal/load"
	"example.com/squall/nemesis"
	"example.com/squall/topology"
	"example.com/squall/trace"
)

// A Record is what a run leaves behind.
type Record struct {
	Steps   []Step
	Trace   trace.Trace
	History history.History
	Logs    []LogLine

	InjectedFaults []nemesis.InjectedFault
	// EffectiveFaults lists the indices of the strikes that changed something. It may repeat.
	EffectiveFaults []int
	NodeFailures    []NodeFailure
	// LateEvents lists the starts and timers that came later than the model's MaxDelay.
	LateEvents []LateEvent
	// Stalls lists when nodes that are executables waited for a CPU, in a real run.
	Stalls load.Stalls

	ExitReason ExitReason
	Elapsed    time.Duration
	// UnfinishedNodes lists who had not finished when the run ended.
	UnfinishedNodes []topology.ID
	// StepCount counts the steps of a simulated run, recorded or not.
	StepCount int

	Usage       []Usage // by node; a simulated run has it only with Detail.Sizes, and without memory
	KernelDrops int     // datagrams that the machine lost, apart from the nemesis
	Warnings    []string
}

// ExitReason says why a run ended.
type ExitReason string

// The endings.
const (
	Finished    ExitReason = "finished"    // everyone did what the workload asks
	TimedOut    ExitReason = "timed out"   // someone had not, long after healing
	Aborted     ExitReason = "broken"      // by a finding
	Interrupted ExitReason = "interrupted" // by the user
	Truncated   ExitReason = "cut"         // at the end of a given schedule
)

// A LogLine is one call of a node's Logf, or something that its process printed.
type LogLine struct {
	Time time.Duration
	Node topology.ID
	Text string
}

// A NodeFailure is a node's own misbehaviour, such as a panic. It ends the run.
type NodeFailure struct {
	Node topology.ID
	Time time.Duration
	Kind FailureKind
	Text string // follows the node's name in a sentence
}

// FailureKind names the check that a finding fails.
type FailureKind string

// The kinds of finding.
const (
	Panicked         FailureKind = "no-panic"
	Hung             FailureKind = "no-hang"
	Exited           FailureKind = "no-exit" // a program ended by itself
	Flooded          FailureKind = "no-flood"
	ContractViolated FailureKind = "contract" // it broke a rule of [node.Env]
	// LimitExceeded is a limit of Squall or a shortage on the machine. It makes the run unknown, not failed.
	LimitExceeded FailureKind = "resources"
)

// LateEvent is a start or a timer that a host handled too late.
type LateEvent struct {
	Node       topology.ID
	Due, Delay time.Duration
}

// Usage is what a node's processes cost, over all its incarnations.
type Usage struct {
	CPU        time.Duration
	PeakMemory uint64 // resident bytes
	// Only the simulator counts steps, and how long in all their inputs had been due.
	Steps         int
	QueueingDelay time.Duration
	// SigningCost is the modelled cost of its signatures, which a simulated node's CPU includes.
	SigningCost time.Duration
}

// Append adds what a host has recorded.
func (r *Record) Append(part *Record) {
	r.Steps = appendDoubling(r.Steps, part.Steps)
	r.Trace = appendDoubling(r.Trace, part.Trace)
	r.History = appendDoubling(r.History, part.History)
	r.Logs = append(r.Logs, part.Logs...)
	r.EffectiveFaults = append(r.EffectiveFaults, part.EffectiveFaults...)
	r.NodeFailures = append(r.NodeFailures, part.NodeFailures...)
	r.LateEvents = append(r.LateEvents, part.LateEvents...)
}

// appendDoubling is append, which would copy a long list again for each further quarter.
func appendDoubling[S ~[]E, E any](list, more S) S {
	if len(list)+len(more) > cap(list) {
		list = slices.Grow(list, max(len(list), len(more)))
	}
	return append(list, more...)
}

// Reset empties the parts that a host records, and keeps their memory.
func (r *Record) Reset() {
	*r = Record{Steps: r.Steps[:0], Trace: r.Trace[:0], History: r.History[:0], Logs: r.Logs[:0]}
}

// TruncateToSteps returns the record as it stood after that many steps.
func (r Record) TruncateToSteps(steps int) *Record {
	if steps == 0 || steps >= len(r.Steps) {
		return &r
	}
	r.Steps = r.Steps[:steps]
	end := r.Steps[steps-1].Time
	r.Trace = r.Trace[:sort.Search(len(r.Trace), func(i int) bool { return r.Trace[i].Time > end })]
	r.History = r.History[:sort.Search(len(r.History), func(i int) bool { return r.History[i].Time > end })]
	return &r
}

// AppendCrash records that a running node was killed by the strike with that index.
func (r *Record) AppendCrash(id topology.ID, at time.Duration, strike int, detail Detail) {
	if detail.Steps || detail.Full {
		r.Steps = append(r.Steps, Step{Time: at, Node: id, Cause: Crash})
	}
	r.Trace = append(r.Trace, newCrashEvent(id, at, true))
	if strike != NoEffect {
		r.EffectiveFaults = append(r.EffectiveFaults, strike)
	}
}

// ComputeDigest returns a hash of the steps and of all that each one did.
func ComputeDigest(steps []Step) string {
	hash := sha256.New()
	var buffer []byte
	for i := range steps {
		buffer, _ = steps[i].AppendText(buffer[:0])
		hash.Write(binary.AppendUvarint(buffer, steps[i].Digest))
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
