package raft

import (
	"errors"
	"time"

	pb "go.etcd.io/raft/v3/raftpb"

	"example.com/squall/checkers/election"
	"example.com/squall/harness"
	"example.com/squall/impls/kv"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/workloads"
)

// rules are what a flaw may replace.
type rules struct {
	read             func(*replica, kv.Command)
	sync             func(file node.File, done func(error))
	getPersistedVote func(*pb.HardState) uint64 // the vote that goes to disk
	isIntact         func(data []byte, checksum uint32) bool
}

var correct = rules{read: (*replica).readAfterQuorum, sync: node.File.Sync, getPersistedVote: (*pb.HardState).GetVote, isIntact: isChecksumValid}

// Algorithm describes kv/raft.
func Algorithm() harness.Algorithm {
	return harness.Algorithm{
		Name:      "kv/raft",
		Summary:   "A key-value store on etcd's Raft library, with a log on disk, snapshots and quorum reads.",
		Configure: correct.configure,
		Options: []harness.Option{
			{Name: "snapshot", Default: "64", Help: "entries between snapshots", Compared: []string{"64", "8"}},
			{Name: "prevote", Default: "0", Help: "1 to ask whether an election could be won before starting it", Compared: []string{"0", "1"}},
		},
		Messages: []node.Message{message{}},
		Sizes:    harness.Sizes{Default: 5},
		Tolerates: nemesis.Model{
			Kinds: nemesis.Net(nemesis.Clock, nemesis.Crash, nemesis.Disk), Restarts: true, Damaged: nemesis.UnderHalf,
			Roles: []string{election.Leader, candidateRole},
		},
		Workload: workloads.KV().Workload(),
		Checks:   []workloads.Check{workloads.UniqueLeader()},
		Costs: harness.Costs{
			Messages: harness.Formula{Text: "2(n-1) to 4(n-1)", Of: func(n int) (read, write int) { return 2 * (n - 1), 4 * (n - 1) }},
		},
	}
}

func (r rules) configure(c harness.Config) (node.Factory, error) {
	snapshotEvery, snapshotErr := c.Int("snapshot", 1)
	preVote, preVoteErr := c.Int("prevote", 0)
	s := settings{rules: r, tickLength: max(20*time.Millisecond, 4*c.Latency), snapshotEvery: uint64(snapshotEvery), preVote: preVote > 0}
	return func(env node.Env) node.Node { return &replica{Env: env, settings: s} }, errors.Join(snapshotErr, preVoteErr)
}
