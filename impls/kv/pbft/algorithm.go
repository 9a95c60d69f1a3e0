package pbft

import (
	"errors"
	"fmt"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/harness"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/node/link"
	"example.com/squall/workloads"
)

// Exposed variables.
const (
	primaryVariable         = "primary"
	executedSeqVariable     = "executed"
	executedBatchVariable   = "batch"
	checkpointStateVariable = "state"   // at the last checkpoint that it took
	fetchedSeqVariable      = "fetched" // the last checkpoint that came by state transfer
)

const viewTimer, fetchTimer = "view-change", "fetch-state"

const (
	defaultBatchSize        = 16
	defaultCheckpointPeriod = 8
	// voteBytes is a little over what a signed vote takes on the wire.
	voteBytes = 160
)

// rules are what a flaw may replace.
type rules struct {
	computeQuorum  func(n, f int) int
	isMatchingVote func(vote, prePrepared Order) bool
}

var correct = rules{
	// Any two quorums share a correct replica. For n = 3f+1 that takes 2f+1.
	computeQuorum:  func(n, f int) int { return (n+f)/2 + 1 },
	isMatchingVote: func(vote, prePrepared Order) bool { return vote == prePrepared },
}

type settings struct {
	rules
	f, quorum        int
	batchSize        int
	checkpointPeriod seqNumber // of checkpoints
	baseTimeout      time.Duration
}

// Algorithm describes kv/pbft.
func Algorithm() harness.Algorithm {
	service := workloads.KV()
	service.Traitors = nemesis.UnderAThird.Of
	workload := service.Workload()
	workload.Duration = time.Second
	return harness.Algorithm{
		Name:      "kv/pbft",
		Summary:   "A key-value store on PBFT, with batching, view changes, checkpoints and state transfer.",
		Configure: correct.configure,
		Options: []harness.Option{
			{Name: "batch", Default: fmt.Sprint(defaultBatchSize), Help: "the most requests in one batch", Compared: []string{"16", "1"}},
			{Name: "checkpoint", Default: fmt.Sprint(defaultCheckpointPeriod), Help: "batches between checkpoints; the log holds twice as many"},
		},
		Messages: messages,
		Layers:   link.Reliable(),
		Sizes:    harness.Sizes{Default: 4, Min: 4, Max: 64, WhyMin: "f traitors take 3f+1 replicas"},
		Tolerates: nemesis.Model{
			Kinds: nemesis.Net(nemesis.Crash, nemesis.Byzantine), Faulty: nemesis.UnderAThird, Roles: []string{primaryVariable},
			Traitors: map[nemesis.Mode]func(nemesis.Plot) nemesis.Traitor{"equivocate": newEquivocator, "forge": newForger},
		},
		Workload: workload,
		Checks:   []workloads.Check{newSameOrderCheck()},
		Costs: harness.Costs{
			Messages: harness.Formula{Text: "2n(n-1) a batch + checkpoints", Of: func(n int) (fullBatches, single int) {
				period := (2*defaultCheckpointPeriod + 1) * n * (n - 1)
				return period / (defaultCheckpointPeriod * defaultBatchSize), (period + defaultCheckpointPeriod - 1) / defaultCheckpointPeriod
			}},
		},
	}
}

func (r rules) configure(c harness.Config) (node.Factory, error) {
	batchSize, batchErr := c.Int("batch", 1)
	period, periodErr := c.Int("checkpoint", 1)
	f := nemesis.UnderAThird.Of(c.Nodes)
	s := settings{
		rules: r, f: f, quorum: r.computeQuorum(c.Nodes, f), batchSize: batchSize, checkpointPeriod: seqNumber(period),
		baseTimeout: max(50*time.Millisecond, 20*c.Latency),
	}
	// A new-view message holds a quorum of view changes, each with a quorum of votes for each slot and for its checkpoint.
	if longest := cluster.MaxMessageSize/(2*voteBytes*s.quorum*(s.quorum+1)) - 1; period > longest {
		periodErr = fmt.Errorf("on %d nodes checkpoint must be at most %d, or a new-view message would be too long; not %d", c.Nodes, longest, period)
	}
	return func(env node.Env) node.Node { return &replica{Env: env, settings: s} }, errors.Join(batchErr, periodErr)
}
