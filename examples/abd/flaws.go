package abd

import (
	"example.com/squall/harness"
	"example.com/squall/node"
	"example.com/squall/workloads"
)

func noWriteBack() harness.Algorithm {
	a, r := algorithm.Flawed("no-write-back", "A read answers after its first phase."), correct
	r.secondPhase = func(s *server, op *operation) {
		if op.F == workloads.Read {
			s.answer(op)
		} else {
			s.storeNewest(op)
		}
	}
	a.Node = r.node
	return a
}

func noSync() harness.Algorithm {
	a, r := algorithm.Flawed("no-sync", "A node never syncs its log."), correct
	r.sync = func(_ node.File, done func(error)) { done(nil) }
	a.Node = r.node
	return a
}
