// Package maelstrom has Maelstrom's ten workloads and its four services, for
// nodes whose messages are JSON bodies. docs/workloads.md describes them.
package maelstrom

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/squall/checkers/txn"
	"example.com/squall/history"
	"example.com/squall/internal/suggest"
	"example.com/squall/node"
	"example.com/squall/node/wire"
	"example.com/squall/workloads"
)

// A workloadKind is one of the workloads.
type workloadKind struct {
	name            string
	functions       []string
	timeout         time.Duration // of a request, if not the usual
	defaultKeyCount int           // in use at once, by default
	// newGenerator returns what draws the operations of one run.
	newGenerator func(*keyPool, *Options) generator
	// newPerformer returns what carries out one client's operations, each of which ends with a call of [client.scheduleNext].
	newPerformer func(*client) func(workloads.Operation)
	// checkHistory is given the history without the marks of the final phase, and the index at which that begins.
	checkHistory func(ctx context.Context, t *Test, h history.History, final int) (workloadResult, error)
	metrics      []workloads.Figure
}

var kinds = []*workloadKind{&echoKind, &uniqueIDs, &broadcast, &gSet, &gCounter, &pnCounter, &linKV, &kafkaKind, &listAppend, &rwRegister}

// Workloads lists the names of the workloads.
var Workloads = func() (names []string) {
	for _, k := range kinds {
		names = append(names, k.name)
	}
	return names
}()

// Options are the flags that shape a workload. Each zero value is Maelstrom's default.
type Options struct {
	Workload string
	// Names is needed only if the nodes are not n0, n1 and so on.
	Names             wire.Names
	Topology          string
	ConsistencyModels []string
	// Availability is the share of the operations that must succeed.
	Availability                            float64
	KeyCount, MaxTxnLength, MaxWritesPerKey int
	// Timeout is how long a client waits for a reply. By default it grows with the network's latency.
	Timeout time.Duration
	// Recovery is the time from the end of the faults to the final reads.
	Recovery time.Duration
	// Outages says that nodes may be crashed or paused, so that an echo may rightly go unanswered.
	Outages bool
	// NoRequests has the clients send nothing, as "--rate 0" does.
	NoRequests bool
}

const (
	defaultTimeout    = 5 * time.Second
	defaultRecovery   = 10 * time.Second
	finalPhaseTimeout = 10 * time.Second // after which no more final requests are sent

	maxKeyCount  = 1_000_000
	maxTxnLength = 1000
	maxWait      = time.Hour
)

// A Test is a workload with its options. Its clients serve one run at a time.
type Test struct {
	options Options
	kind    *workloadKind
	level   txn.Level
	shared  *sharedState // of the current run, in the process of its clients
}

// New checks the options. Its error starts with the flag that is wrong.
func New(o Options) (*Test, error) {
	o.Workload, o.Topology = cmp.Or(o.Workload, linKV.name), cmp.Or(o.Topology, "grid")
	i := slices.Index(Workloads, o.Workload)
	switch {
	case i < 0:
		return nil, &OptionError{"workload", suggest.NewUnknownNameError("workload", o.Workload, Workloads)}
	case !slices.Contains(Topologies, o.Topology):
		return nil, &OptionError{"topology", suggest.NewUnknownNameError("topology", o.Topology, Topologies)}
	case !(o.Availability >= 0 && o.Availability <= 1):
		return nil, &OptionError{"availability", fmt.Errorf("use total or a number from 0 to 1, not %v", o.Availability)}
	case o.KeyCount < 0 || o.KeyCount > maxKeyCount:
		return nil, &OptionError{"key-count", fmt.Errorf("must be from 1 to %d", maxKeyCount)}
	case o.MaxTxnLength < 0 || o.MaxTxnLength > maxTxnLength:
		return nil, &OptionError{"max-txn-length", fmt.Errorf("must be from 1 to %d", maxTxnLength)}
	case o.MaxWritesPerKey < 0:
		return nil, &OptionError{"max-writes-per-key", fmt.Errorf("must be positive, not %d", o.MaxWritesPerKey)}
	case o.Timeout < 0 || o.Timeout > maxWait:
		return nil, &OptionError{"timeout", fmt.Errorf("must be positive, and at most %v", maxWait)}
	case o.Recovery < 0 || o.Recovery > maxWait:
		return nil, &OptionError{"recovery", fmt.Errorf("must be positive, and at most %v", maxWait)}
	}
	o.KeyCount, o.MaxTxnLength, o.MaxWritesPerKey = cmp.Or(o.KeyCount, kinds[i].defaultKeyCount), cmp.Or(o.MaxTxnLength, 4), cmp.Or(o.MaxWritesPerKey, 16)
	o.Recovery = cmp.Or(o.Recovery, defaultRecovery)
	level, err := findStrongestLevel(o.ConsistencyModels)
	if err != nil {
		return nil, &OptionError{"consistency-models", err}
	}
	return &Test{options: o, kind: kinds[i], level: level}, nil
}

// Workload returns the test's clients and checks. The services live beside the first client.
func (t *Test) Workload() workloads.Workload {
	return workloads.Workload{
		Name: t.kind.name, Duration: 2 * time.Second, Checks: t.buildChecks(), Figures: t.kind.metrics,
		Clients: &workloads.Clients{
			Messages: []node.Message{wire.Message{}}, Functions: t.kind.functions, HasNoLatency: true,
			Draw: t.generateOperations, New: t.newClient,
		},
	}
}

// ComputeConvergenceTimeout returns how long after the end of the faults the clients may still be at work.
// A network's latency above a quarter of a second adds to it, unless Timeout is set.
func (t *Test) ComputeConvergenceTimeout() time.Duration {
	const requestCount = 3 // two of the last operation, and the last probe
	settle := requestCount*cmp.Or(t.options.Timeout, defaultTimeout) + max(t.options.Recovery, defaultRecovery) + time.Second
	if slices.ContainsFunc(t.kind.functions, isFinal) {
		settle += t.options.Recovery + finalPhaseTimeout
	}
	return settle
}

// An OptionError reports an invalid field of [Options].
type OptionError struct {
	Option string // the name of its flag, without dashes
	Err    error
}

func (e *OptionError) Error() string { return fmt.Sprintf("--%s: %v", e.Option, e.Err) }

func (e *OptionError) Unwrap() error { return e.Err }
