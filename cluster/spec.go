// Package cluster holds what every runtime shares: stepping a node, applying
// the nemesis, and recording. A runtime adds only a clock, a transport and
// process control.
//
// A [Host] runs one incarnation of one node. The [FaultController] starts and ends the
// faults of a plan, and says when the run is over. What they leave is a [Record].
package cluster

import (
	"context"
	"math/rand/v2"
	"time"

	"example.com/squall/disk"
	"example.com/squall/history"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/node/wire"
	"example.com/squall/topology"
)

// A Spec is everything that a runtime needs for one run.
type Spec struct {
	Seed   uint64
	Graph  topology.Graph
	Node   node.Factory
	Layers []node.Layer // the first is directly under the algorithm
	// Messages holds one value of each type that the algorithm sends to nodes.
	Messages []node.Message
	Codec    *Codec
	// Prepare, if set, is called in a node's process before the node starts, and off the run's clock.
	Prepare func(NodeConfig) error
	// Names is what errors call such nodes, if not n0, n1 and so on.
	Names wire.Names
	// Program is set, and Node is not, if the nodes are a program with sockets of its own.
	Program *ProgramConfig

	Clients int
	// Client makes a client. All clients run on one thread, so the order in
	// which they call record is real-time order. A client halts when it is done.
	Client func(env node.Env, record func(history.Event)) node.Node
	// PrepareClients, if set, does off the run's clock what the first call of Client would have to.
	PrepareClients func()
	// ClientsHaveNoLatency spares the messages to and from clients the Latency.
	ClientsHaveNoLatency bool

	Model   *nemesis.Model
	Plan    nemesis.Plan
	Latency nemesis.Delay
	Network *nemesis.Network // adds to Latency; it may be nil
	CPU     CPU              // only the simulator charges it

	// NewDevice, if set, makes the model that times the syncs of one incarnation.
	NewDevice func(*rand.Rand) disk.Device
	// SwitchedDisks has the runtime hand each node a [DetachedDisk] when another is taken down.
	SwitchedDisks bool

	// Limits holds one for each node, or is empty. Only a [ResourceLimiter] applies them.
	Limits []Limit
	// UsesPacketFilter has the hosts post what a partition cuts off, for a packet filter to drop.
	UsesPacketFilter bool

	// FaultPhaseEnd is when the last fault ends. From then the run has Settle to finish.
	FaultPhaseEnd, ConvergenceTimeout time.Duration
	// UntilHalted says that the run is finished when all correct nodes have halted.
	UntilHalted bool
	// FloodLimit bounds one node's steps, sends and log lines in a second.
	FloodLimit int

	Detail Detail
	// Watchdog, if set, is told when each step begins.
	Watchdog *Watchdog
	// EncodedScenario lets another process of the same binary build this Spec again.
	EncodedScenario []byte
}

// NodeCount returns the size of the cluster, without the clients.
func (s *Spec) NodeCount() int { return s.Graph.Size() }

// Detail says what to record beyond the history, exposed variables and findings.
type Detail struct {
	Messages bool // the algorithm's own sends and receipts
	Steps    bool // the schedule
	Full     bool // all of that, and every layer's messages, logs and digests
	Text     bool // the content of each recorded message
	Sizes    bool // every layer's messages, with the size of each that is sent
	// Encode passes messages as bytes even where they could pass as values.
	Encode bool
	// RealSignatures has nodes sign with Ed25519 and not with tags, as in a real run and its replay.
	RealSignatures bool
}

// A Runtime is a way of running nodes other than the simulator.
type Runtime interface {
	// Name is what users give to --on.
	Name() string
	// MaxNodes returns the size of the largest cluster that it will start.
	MaxNodes() int
	// Run runs the spec to its end, or until ctx is done, and returns what was
	// recorded so far. It may keep files in dir. An error means that the run
	// could not be carried out, and says nothing about the algorithm.
	Run(ctx context.Context, spec *Spec, dir string) (*Record, error)
	// Serve does nothing unless this process was started by Run to be a node.
	// Then it builds the spec from its recipe, and never returns.
	Serve(build func(recipe []byte) (*Spec, error))
}
