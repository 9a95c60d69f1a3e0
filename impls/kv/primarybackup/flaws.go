package primarybackup

import (
	"example.com/squall/harness"
	"example.com/squall/impls/kv"
	"example.com/squall/impls/kv/failover"
	"example.com/squall/workloads"
)

// Flaws returns the flawed variants.
func Flaws() []harness.Algorithm {
	early := correct
	early.replicate = func(r *replica, c kv.Command) {
		r.SetTimer("update:"+c.String(), failover.HeartbeatInterval, func() { r.sendUpdate(c) })
	}

	forgetful := correct
	forgetful.apply = func(m *kv.Machine, c kv.Command) workloads.Reply {
		delete(m.Last, c.Client)
		return m.Apply(c)
	}

	return []harness.Algorithm{
		early.newAlgorithm().Flawed("early-ack", "The primary answers first and tells its backups a beat later, so its crash can take the write with it."),
		forgetful.newAlgorithm().Flawed("no-dedup", "A retry is not recognised, so one request can take effect twice."),
	}
}
