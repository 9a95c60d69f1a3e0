package shareddisk

import (
	"slices"
	"strings"

	"example.com/squall/harness"
	"example.com/squall/impls/kv"
	"example.com/squall/impls/kv/failover"
	"example.com/squall/internal/suggest"
	"example.com/squall/node"
	"example.com/squall/node/link"
)

// The ways of sharing the disk.
const (
	switched = "switched"
	mirrored = "mirrored"
)

var sharingModes = []string{switched, mirrored}

// rules are what a flaw may replace.
type rules struct {
	sync func(file node.File, done func(error))
}

var correct = rules{sync: node.File.Sync}

// Algorithm describes kv/shared-disk.
func Algorithm() harness.Algorithm { return correct.newAlgorithm() }

func (r rules) newAlgorithm() harness.Algorithm {
	return harness.Algorithm{
		Name:      "kv/shared-disk",
		Summary:   "One node serves and syncs a log; when it falls silent the next takes over its disk, switched or mirrored.",
		Configure: r.configure,
		Options: []harness.Option{
			{Name: "sharing", Default: switched, Help: "switched: one disk moves to the new primary; mirrored: every node's disk has the log", Compared: sharingModes},
		},
		Messages:      []node.Message{failover.Heartbeat{}, write{}, synced{}},
		Layers:        link.FIFO(),
		SwitchedDisks: true,
		Sizes:         failover.Sizes,
		Tolerates:     failover.NewFaultModel(),
		Workload:      kv.Workload(),
		Costs: harness.Costs{
			Messages: harness.Formula{Text: "heartbeats aside, 2(n-1) a mirrored write", Of: func(n int) (least, most int) { return 0, 2 * (n - 1) }},
		},
	}
}

func (r rules) configure(c harness.Config) (node.Factory, error) {
	sharing := strings.ToLower(strings.TrimSpace(c.Options["sharing"]))
	if !slices.Contains(sharingModes, sharing) {
		return nil, suggest.NewUnknownNameError("way of sharing", sharing, sharingModes)
	}
	return func(env node.Env) node.Node {
		return &replica{Env: env, rules: r, timeout: failover.ComputeTimeout(c), mirrored: sharing == mirrored}
	}, nil
}
