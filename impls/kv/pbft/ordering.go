package pbft

import (
	"slices"

	"example.com/squall/node"
)

// A slot is what a replica knows about one sequence number.
type slot struct {
	votes                    // of the current view
	certificate *certificate // from the last view in which it was prepared
	batches     map[node.Digest]batch
	committed   bool
	decision    node.Digest
}

type votes struct {
	prePrepare *prePrepare
	prepares   map[node.ID]prepare
	commits    map[node.ID]commit
	prepared   bool
}

func (r *replica) getSlot(n seqNumber) *slot {
	if r.log[n] == nil {
		r.log[n] = &slot{votes: newVotes(), batches: map[node.Digest]batch{}}
	}
	return r.log[n]
}

func newVotes() votes { return votes{prepares: map[node.ID]prepare{}, commits: map[node.ID]commit{}} }

func (s *slot) hasBatch(d node.Digest) bool { return d == nullDigest || s.batches[d] != nil }

func computeBatchDigest(keys node.Keys, b batch) node.Digest {
	if len(b) == 0 {
		return nullDigest
	}
	return keys.Digest(b)
}

// proposeBatches sends a batch when it is full, or when no other is under way.
func (r *replica) proposeBatches() {
	for r.isPrimary() && len(r.unordered) > 0 && r.assigned < r.getHighWaterMark() && (len(r.unordered) >= r.batchSize || r.assigned <= r.executed) {
		b := r.takeNextBatch()
		r.assigned++
		m := node.Sign(r, prePrepare{Order: Order{r.view, r.assigned, computeBatchDigest(r, b)}})
		r.Broadcast(proposal{m, b})
		r.getSlot(m.Seq).batches[m.Digest] = b
		r.acceptPrePrepare(m)
	}
}

// maxBatchBytes keeps a batch of large requests within one message.
const maxBatchBytes = 4 << 20

func (r *replica) takeNextBatch() (b batch) {
	for bytes := 0; len(r.unordered) > 0 && len(b) < r.batchSize && bytes < maxBatchBytes; r.unordered = r.unordered[1:] {
		b, bytes = append(b, r.unordered[0]), bytes+len(r.unordered[0].Payload)
	}
	return b
}

func (r *replica) onProposal(p proposal) {
	m := p.PrePrepare
	forged := func(m request) bool { return !r.isAuthentic(m) }
	if m.Seq > r.assigned && r.getSlot(m.Seq).prePrepare == nil && r.isSignedByPrimary(m) &&
		m.Digest == computeBatchDigest(r, p.Batch) && !slices.ContainsFunc(p.Batch, forged) {
		r.getSlot(m.Seq).batches[m.Digest] = p.Batch
		r.acceptPrePrepare(m)
	}
}

func (r *replica) isSignedByPrimary(m prePrepare) bool {
	return m.Signer == r.getPrimary(m.View) && node.Verify(r, m)
}

func (r *replica) isSignedByBackup(m prepare) bool {
	return !m.Signer.IsClient() && m.Signer != r.getPrimary(m.View) && node.Verify(r, m)
}

// acceptPrePrepare takes the one pre-prepare that a slot gets in a view.
func (r *replica) acceptPrePrepare(m prePrepare) {
	s := r.getSlot(m.Seq)
	s.prePrepare = &m
	if !r.isPrimary() {
		s.prepares[r.ID()] = node.Sign(r, prepare{Order: m.Order})
		r.Broadcast(s.prepares[r.ID()])
	}
	r.countVotes(s)
}

func (r *replica) onPrepare(m prepare) {
	if s := r.getSlot(m.Seq); !s.prepared && r.isSignedByBackup(m) {
		s.prepares[m.Signer] = m
		r.countVotes(s)
	}
}

func (r *replica) onCommit(from node.ID, m commit) {
	s := r.getSlot(m.Seq)
	s.commits[from] = m
	r.countVotes(s)
}

// countVotes applies the paper's two predicates, prepared and committed-local.
func (r *replica) countVotes(s *slot) {
	if s.prePrepare == nil {
		return
	}
	order := s.prePrepare.Order
	if !s.prepared {
		// The pre-prepare is the primary's vote.
		prepares := filterMessages(s.prepares, func(m prepare) bool { return r.isMatchingVote(m.Order, order) })
		if len(prepares) < r.quorum-1 {
			return
		}
		s.prepared, s.certificate = true, &certificate{*s.prePrepare, prepares[:r.quorum-1]}
		s.commits[r.ID()] = commit{order}
		r.Broadcast(commit{order})
	}
	if !s.committed && len(filterMessages(s.commits, func(m commit) bool { return r.isMatchingVote(m.Order, order) })) >= r.quorum {
		s.committed, s.decision = true, order.Digest
		r.executeCommitted()
	}
}
