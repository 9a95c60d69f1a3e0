package pbft

import (
	"example.com/squall/impls/kv"
	"example.com/squall/node"
)

// fetchState asks everyone, since f+1 correct replicas have the state, but it is not known which.
func (r *replica) fetchState() {
	r.fetching = false
	r.Broadcast(fetchState{r.latestKnownStable})
}

func (r *replica) onFetchState(from node.ID, m fetchState) {
	if m.Stable.getSeq() > r.latestKnownStable.getSeq() && r.isValidProof(m.Stable) {
		r.recordStableCheckpoint(m.Stable)
	}
	if r.stable.getSeq() >= m.Stable.getSeq() {
		r.Send(from, state{r.stable, r.snapshots[r.stable.getSeq()]})
	}
}

func (r *replica) onState(m state) {
	n := m.Stable.getSeq()
	if n <= r.executed || !r.isValidProof(m.Stable) || m.Stable[0].State != r.Digest(m.Snapshot) {
		return
	}
	machine, err := kv.Restore(m.Snapshot)
	if err != nil {
		return // it takes more than f traitors to prove such a state
	}
	r.machine, r.executed, r.snapshots[n] = machine, n, m.Snapshot
	r.Expose(fetchedSeqVariable, n)
	r.setStableCheckpoint(m.Stable)
	r.recordStableCheckpoint(m.Stable)
	r.executeCommitted()
}

// onFetchBatch serves a replica that has only a digest, from a new-view message.
// Some correct replica has the batch, until a stable checkpoint covers it.
func (r *replica) onFetchBatch(from node.ID, m fetchBatch) {
	if s := r.log[m.Seq]; s != nil && s.batches[m.Digest] != nil {
		r.Send(from, fetchedBatch{m.Seq, s.batches[m.Digest]})
	}
}

func (r *replica) onFetchedBatch(m fetchedBatch) {
	s, digest := r.log[m.Seq], computeBatchDigest(r, m.Batch)
	if s != nil && (s.committed && s.decision == digest || s.prePrepare != nil && s.prePrepare.Digest == digest) {
		s.batches[digest] = m.Batch
		r.executeCommitted()
	}
}
