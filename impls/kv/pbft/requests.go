package pbft

import (
	"slices"

	"example.com/squall/impls/kv"
	"example.com/squall/node"
)

func (r *replica) onRequest(m request) {
	client := m.Signer
	switch last := r.machine.Last[client]; {
	case !r.isAuthentic(m):
	case m.Seq <= last.Seq:
		r.Send(client, last)
	case m.Seq > r.requests[client].Seq:
		r.requests[client] = m
		if r.isPrimary() {
			r.unordered = append(r.unordered, m)
		}
		if slices.Contains(r.waiting, client) {
			return // it gave up on a request, which does not restart the wait
		}
		r.waiting = append(r.waiting, client)
		if len(r.waiting) == 1 {
			r.resetViewTimer()
		}
	}
}

// isAuthentic spares verifying a request again when it comes in a batch.
func (r *replica) isAuthentic(m request) bool {
	known, ok := r.requests[m.Signer]
	return ok && known == m || m.Genuine(r)
}

// executeCommitted carries out the batches that are committed, in order.
func (r *replica) executeCommitted() {
	for {
		s := r.log[r.executed+1]
		if s == nil || !s.committed || !s.hasBatch(s.decision) {
			break
		}
		for _, m := range s.batches[s.decision] {
			r.Send(m.Signer, r.machine.Apply(kv.Command{Client: m.Signer, Request: m.Request}))
		}
		r.executed++
		r.Expose(executedSeqVariable, r.executed)
		r.Expose(executedBatchVariable, formatDigestLabel(r.executed, s.decision))
		if r.executed%r.checkpointPeriod == 0 {
			r.takeCheckpoint()
		}
	}
	r.removeServedClients()
}

// removeServedClients restarts the timer only for the client that has waited
// longest, so a primary cannot starve one client by serving the others.
func (r *replica) removeServedClients() {
	served := func(client node.ID) bool { return r.machine.Last[client].Seq >= r.requests[client].Seq }
	firstServed := len(r.waiting) > 0 && served(r.waiting[0])
	r.waiting = slices.DeleteFunc(r.waiting, served)
	if firstServed && !r.isChangingView {
		r.timeout = r.baseTimeout
		r.resetViewTimer()
	}
}

// resetViewTimer gives the primary until the timeout to serve the first client that waits.
func (r *replica) resetViewTimer() {
	switch {
	case r.isChangingView:
	case len(r.waiting) == 0:
		r.StopTimer(viewTimer)
	default:
		r.SetTimer(viewTimer, r.timeout, r.suspectPrimary)
	}
}
