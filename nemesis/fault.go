// Package nemesis describes faults as data. It draws a plan of them from a
// seed, and decides what they do to a message, a clock or a traitor's words.
package nemesis

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"example.com/squall/internal/suggest"
	"example.com/squall/topology"
)

// A Kind is a family of faults.
type Kind string

// The kinds of fault.
const (
	Crash     Kind = "crash"
	Pause     Kind = "pause"
	Partition Kind = "partition"
	Loss      Kind = "loss"
	Duplicate Kind = "duplicate"
	Reorder   Kind = "reorder"
	Latency   Kind = "latency"
	Clock     Kind = "clock"
	Disk      Kind = "disk"
	Byzantine Kind = "byzantine"
	Custom    Kind = "custom" // one of the algorithm's own [Rule]s, named by the mode

	// None, as the only kind asked for, means a run with no faults.
	None Kind = "none"
)

// Kinds lists every kind of fault.
var Kinds = []Kind{Crash, Pause, Partition, Loss, Duplicate, Reorder, Latency, Clock, Disk, Byzantine, Custom}

// UnmarshalText reads a kind's name, in any letter case.
func (k *Kind) UnmarshalText(text []byte) error {
	*k = Kind(strings.ToLower(strings.TrimSpace(string(text))))
	if *k != None && !slices.Contains(Kinds, *k) {
		return suggest.NewUnknownNameError("fault", string(text), append(toStrings(Kinds), string(None)))
	}
	return nil
}

// A Mode is a variety of one kind of fault.
type Mode string

// UnmarshalText reads a mode in any letter case. Which modes exist depends on the kind and the algorithm.
func (m *Mode) UnmarshalText(text []byte) error {
	*m = Mode(strings.ToLower(string(text)))
	return nil
}

// The modes. The first of each kind is its default.
const (
	// Partition.
	Isolate Mode = "isolate" // the nodes are cut off from the rest
	Halves  Mode = "halves"  // the same, for half of the cluster
	Bridge  Mode = "bridge"  // the same, but the last of the nodes still reaches both sides
	Ring    Mode = "ring"    // the nodes stand in a ring, and each reaches only those near it
	OneWay  Mode = "one-way" // what the nodes send is dropped; what they are sent arrives

	// Reorder.
	Shuffle  Mode = "shuffle"  // some messages wait up to Delay
	Stall    Mode = "stall"    // messages wait until the fault ends
	Priority Mode = "priority" // each link draws a rank, and waits the longer the lower it is

	// Latency.
	Constant    Mode = "constant"
	Uniform     Mode = "uniform"
	Exponential Mode = "exponential"
	Pareto      Mode = "pareto"    // heavy-tailed
	Bandwidth   Mode = "bandwidth" // each node sends BytesPerSecond

	// Clock.
	Skew  Mode = "skew"  // off by Offset, and set right when the fault ends
	Jump  Mode = "jump"  // moves by Offset, for good
	Drift Mode = "drift" // runs, with its timers, at Speed

	// Disk. Slow, below, is also a disk on which each sync takes Delay longer.
	PowerLoss  Mode = "power-loss"  // a crash in which unsynced writes are torn and reordered
	Corrupt    Mode = "corrupt"     // a crash after which one synced bit is flipped
	Full       Mode = "full"        // files cannot grow
	FailedSync Mode = "failed-sync" // syncs report an error, and what they covered is lost

	// Byzantine.
	Mutate  Mode = "mutate"  // small plausible changes, different for each receiver
	Silence Mode = "silence" // sends nothing
	Twins   Mode = "twins"   // a second copy of the node talks to part of the cluster
	Slow    Mode = "slow"    // just fast enough: every message waits for Delay
	Replay  Mode = "replay"  // also sends old messages, its own and others'
	Garbage Mode = "garbage" // well-formed messages with wild contents
)

var modesByKind = map[Kind][]Mode{
	Partition: {Isolate, Halves, Bridge, Ring, OneWay},
	Reorder:   {Shuffle, Stall, Priority},
	Latency:   {Constant, Uniform, Exponential, Pareto, Bandwidth},
	Clock:     {Skew, Jump, Drift},
	Disk:      {PowerLoss, Corrupt, Slow, Full, FailedSync},
	Byzantine: {Mutate, Silence, Twins, Slow, Replay, Garbage},
}

// Targets that need no help from the algorithm. Any other target is a role: the
// name of a variable, such as "leader", that a node exposes as true.
const (
	One      = "one"
	Minority = "minority"
	Majority = "majority"
	All      = "all"
)

// Unsynced is the cue that a node has written to a file and the write is not yet durable.
const Unsynced = "unsynced"

// A Fault is one entry of a plan.
type Fault struct {
	Kind Kind `yaml:"kind"`
	Mode Mode `yaml:"mode,omitempty"`

	// Nodes are hit, or else those that Target picks when the fault starts.
	// With neither, a fault on links hits them all and any other hits one node.
	Nodes  []topology.ID `yaml:"nodes,omitempty,flow"`
	Target string        `yaml:"target,omitempty"`
	// To narrows a fault on links to what Nodes send to these nodes. Without
	// it, the fault covers both directions of every link of Nodes.
	To []topology.ID `yaml:"to,omitempty,flow"`
	// Nth narrows it further, to one of the messages that a step sends to one receiver, counted from 1.
	Nth int `yaml:"nth,omitempty"`

	// Start is when the fault begins, or when it starts to wait for its cue.
	Start time.Duration `yaml:"start,omitempty"`
	// When is a cue: [Unsynced], or a role that a node takes. Steps is the cue
	// that a node has taken that many steps. With no Target, the node that
	// gives the cue is the one hit.
	When  string `yaml:"when,omitempty"`
	Steps int    `yaml:"steps,omitempty"`
	// Duration is how long the fault lasts. Without one it lasts until the run
	// heals; a traitor, and a crash from which nodes do not return, for ever.
	Duration time.Duration `yaml:"duration,omitempty"`

	Rate           float64       `yaml:"rate,omitempty"` // the share of messages hit; all if 0
	Delay          time.Duration `yaml:"delay,omitempty"`
	BytesPerSecond int64         `yaml:"bytes_per_second,omitempty"`
	Offset         time.Duration `yaml:"offset,omitempty"`
	Speed          float64       `yaml:"speed,omitempty"`
	Moves          []int         `yaml:"moves,omitempty,flow"` // of a [Chosen] traitor

	// Generated marks a fault that came from the seed. It spares the nodes that the
	// model does not allow to fail just then, and it may come to nothing. A
	// scripted fault is carried out as written, and must take effect.
	Generated bool `yaml:"drawn,omitempty"`
}

// A Plan is the list of a run's faults.
type Plan []Fault

// HasTrigger reports whether the fault waits for a node to do something.
func (f *Fault) HasTrigger() bool { return f.When != "" || f.Steps > 0 }

// EffectiveMode returns the mode, or the kind's default.
func (f *Fault) EffectiveMode() Mode {
	if known := modesByKind[f.Kind]; f.Mode == "" && len(known) > 0 {
		return known[0]
	}
	return f.Mode
}

// Name returns the kind and the mode, as in "partition/bridge".
func (f *Fault) Name() string {
	if mode := f.EffectiveMode(); mode != "" {
		return fmt.Sprintf("%s/%s", f.Kind, mode)
	}
	return string(f.Kind)
}

// CrashesNodes reports whether the fault takes its nodes down.
func (f *Fault) CrashesNodes() bool {
	return f.Kind == Crash || f.Kind == Disk && (f.EffectiveMode() == PowerLoss || f.Mode == Corrupt)
}

// DamagesDisk reports whether the fault is one of a disk after which a node may rightly stop for good.
func (f *Fault) DamagesDisk() bool {
	return f.Kind == Disk && (f.Mode == Corrupt || f.Mode == Full || f.Mode == FailedSync)
}

// AffectsLinks reports whether the fault acts on messages in flight and not on a node.
func (f *Fault) AffectsLinks() bool {
	switch f.Kind {
	case Loss, Duplicate, Reorder, Latency, Custom:
		return true
	default:
		return false
	}
}

// Forever is the end of a fault that never heals.
const Forever = time.Duration(math.MaxInt64)

// An InjectedFault is a fault as it happened: with its nodes chosen, its true start and no cue.
type InjectedFault struct {
	Index     int // among the run's strikes, which are in order of their start
	PlanIndex int // the fault's index in the plan
	Fault
	End time.Duration
}

// AffectsNode reports whether id is one of the strike's nodes.
func (s *InjectedFault) AffectsNode(id topology.ID) bool { return slices.Contains(s.Nodes, id) }

func toStrings[S ~string](values []S) []string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = string(v)
	}
	return texts
}
