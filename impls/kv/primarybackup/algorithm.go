package primarybackup

import (
	"example.com/squall/harness"
	"example.com/squall/impls/kv"
	"example.com/squall/impls/kv/failover"
	"example.com/squall/node"
	"example.com/squall/node/link"
	"example.com/squall/workloads"
)

// rules are what a flaw may replace.
type rules struct {
	apply     func(*kv.Machine, kv.Command) workloads.Reply
	replicate func(*replica, kv.Command)
}

var correct = rules{apply: (*kv.Machine).Apply, replicate: (*replica).sendUpdate}

// Algorithm describes kv/primary-backup.
func Algorithm() harness.Algorithm { return correct.newAlgorithm() }

func (r rules) newAlgorithm() harness.Algorithm {
	return harness.Algorithm{
		Name:    "kv/primary-backup",
		Summary: "One node serves and waits for its backups to copy each write; the next takes over when it falls silent.",
		Configure: func(c harness.Config) (node.Factory, error) {
			return func(env node.Env) node.Node { return &replica{Env: env, rules: r, timeout: failover.ComputeTimeout(c)} }, nil
		},
		Messages:  []node.Message{failover.Heartbeat{}, update{}, handover{}, ack{}},
		Layers:    link.FIFO(),
		Sizes:     failover.Sizes,
		Tolerates: failover.NewFaultModel(),
		Workload:  kv.Workload(),
		Costs: harness.Costs{
			Messages: harness.Formula{Text: "heartbeats aside, 2(n-1) a write", Of: func(n int) (read, write int) { return 0, 2 * (n - 1) }},
		},
	}
}
