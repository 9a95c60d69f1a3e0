package raft

import (
	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"

	"example.com/squall/harness"
	"example.com/squall/impls/kv"
	"example.com/squall/node"
)

// Flaws returns the flawed variants.
func Flaws() []harness.Algorithm {
	return []harness.Algorithm{
		newFlawedVariant("local-reads", "A leader answers reads from its own copy, without checking that it still leads.", func(r *rules) {
			r.read = func(r *replica, c kv.Command) { r.Send(c.Client, r.machine.Read(c.Request)) }
		}),
		newFlawedVariant("forgotten-vote", "The vote is not saved, so a restarted node can vote twice in one term.", func(r *rules) {
			r.getPersistedVote = func(*pb.HardState) uint64 { return raft.None }
		}),
		newFlawedVariant("no-sync", "The log is written but never synced, so a crash loses what was acknowledged.", func(r *rules) {
			r.sync = func(_ node.File, done func(error)) { done(nil) }
		}),
		newFlawedVariant("no-checksum", "Checksums are not verified, so a flipped bit is believed, or passes for a torn tail.", func(r *rules) {
			r.isIntact = func([]byte, uint32) bool { return true }
		}),
	}
}

func newFlawedVariant(name, summary string, replace func(*rules)) harness.Algorithm {
	a, r := Algorithm().Flawed(name, summary), correct
	replace(&r)
	a.Configure = r.configure
	return a
}
