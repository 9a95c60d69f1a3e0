// Package workloads says what clients ask of an algorithm, and which checkers judge it.
package workloads

import (
	"context"
	"math/rand/v2"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/history"
	"example.com/squall/internal/load"
	"example.com/squall/node"
	"example.com/squall/trace"
)

// A Workload is a problem that several algorithms may solve.
type Workload struct {
	Name string
	// Task tells apart algorithms that have this workload's figures but do different jobs, and so are no rivals.
	Task string
	// Duration is the default length of the part of a run that has faults.
	Duration time.Duration
	// UntilHalted says that a run is finished when every correct node has
	// called Halt. With clients it is finished when they are; with neither, a
	// while after it heals.
	UntilHalted bool
	// Eventual says that the checks need only come to pass, so a healed program is given time for that.
	Eventual bool
	Checks   []Check
	Figures  []Figure

	// Clients is nil if the nodes act by themselves.
	Clients *Clients
}

// Clients describes the requests of a workload.
type Clients struct {
	// Messages holds one value of each type of request and reply.
	Messages []node.Message
	// Functions lists the names of the operations.
	Functions []string
	// OnePerNode says that client k talks to node k alone.
	OnePerNode bool
	// OnlyFirst says that client 0 performs every operation.
	OnlyFirst bool
	// Draw returns the operations of a run, in order of their time.
	Draw func(Load, *rand.Rand) []Operation
	// New makes the client that performs the given operations, and then halts.
	New func(env node.Env, ops []Operation, load Load, record func(history.Event)) node.Node
	// Service is what these are the clients of, if they are of one.
	Service *Service
	// Blocking says that operations wait for a fault to heal, and never fail.
	Blocking bool
	// HasNoLatency says that clients sit beside the nodes, so that the latency does not apply to them.
	HasNoLatency bool
	// HasPayloads says that requests carry the load's Payload.
	HasPayloads bool
	// CallsPerOperation is how many calls in the history make one operation, if more than one. A benchmark times the first.
	CallsPerOperation int
}

// Load is how hard the clients work.
type Load struct {
	Nodes, Clients, Keys int
	Rate                 float64       // operations a second, over all clients
	Heal                 time.Duration // an operation due at this time or later must succeed
	Timeout              time.Duration // for one attempt
	Payload              int           // bytes
}

// An Operation is one thing that a client will ask. A client does one at a
// time, so it may begin later than At; one that has not begun when the run heals is skipped.
type Operation struct {
	Client int           `yaml:"client"`
	At     time.Duration `yaml:"at"`
	Node   node.ID       `yaml:"node"` // which is asked first
	F      string        `yaml:"f"`
	Key    int           `yaml:"key,omitempty"`
	From   int           `yaml:"from,omitempty"` // what a compare-and-set expects
	Value  int           `yaml:"value,omitempty"`
	Args   string        `yaml:"args,omitempty"` // as JSON, where numbers will not do
}

// A Run is what a check judges.
type Run struct {
	Nodes   int
	History history.History
	// Trace has the exposed variables and, for a check that asks, the algorithm's messages.
	Trace trace.Trace
	// Faulty holds the traitors, and the nodes that crashed for good.
	Faulty map[node.ID]bool
	// Finished says that everyone did what the workload asks. A check that finds
	// something missing in a run that has not finished must not fail it.
	Finished bool
	// Healed is when the last fault ended, and Ended when the run did.
	Healed, Ended time.Duration
	// Stalls lists when nodes that are executables waited for a CPU, in a real run.
	Stalls load.Stalls
}

// A Check judges a run.
type Check struct {
	Judge func(context.Context, *Run) checkers.Result
	// ReadsMessages has a hunt record the algorithm's sends and receipts.
	ReadsMessages bool
	// Order is how much of a run's order the verdict depends on.
	Order Order
	// Sometimes says that in a hunt, one run that passes this check is enough.
	Sometimes bool
}

// generateArrivals calls add at random times before the run heals, at about the load's rate.
func generateArrivals(load Load, random *rand.Rand, add func(at time.Duration)) {
	gap := max(int64(2e6/load.Rate), 2) // twice the mean, in microseconds
	next := func() time.Duration { return time.Duration(random.Int64N(gap+1)) * time.Microsecond }
	for at := next(); at < load.Heal; at += next() {
		add(at)
	}
}

// An operationQueue hands a client its operations, each when it is due.
type operationQueue struct {
	env           node.Env
	ops           []Operation
	faultPhaseEnd time.Duration
}

// scheduleNext calls begin with the next operation, or halts the client if there is none.
func (s *operationQueue) scheduleNext(begin func(Operation)) {
	now := s.env.Now()
	for len(s.ops) > 0 && s.ops[0].At < s.faultPhaseEnd && now >= s.faultPhaseEnd {
		s.ops = s.ops[1:]
	}
	if len(s.ops) == 0 {
		s.env.Halt()
		return
	}
	op := s.ops[0]
	s.ops = s.ops[1:]
	// The name tells operations apart, so a schedule still fits when some are deleted.
	s.env.SetTimer(op.F+"@"+trace.Clock(op.At), op.At-now, func() { begin(op) })
}
