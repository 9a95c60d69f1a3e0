package pbft

import (
	"cmp"
	"maps"
	"slices"

	"example.com/squall/node"
)

func (r *replica) takeCheckpoint() {
	snapshot, err := r.machine.Snapshot()
	if err != nil {
		panic(err)
	}
	r.snapshots[r.executed] = snapshot
	m := node.Sign(r, checkpoint{Seq: r.executed, State: r.Digest(snapshot)})
	r.Expose(checkpointStateVariable, formatDigestLabel(m.Seq, m.State))
	r.Broadcast(m)
	r.countCheckpoint(m)
	r.advanceWaterMarks()
}

func (r *replica) onCheckpoint(m checkpoint) {
	if m.Seq > r.latestKnownStable.getSeq() && r.verifyCheckpoint(m) {
		r.countCheckpoint(m)
	}
}

func (r *replica) countCheckpoint(m checkpoint) {
	r.logCheckpoint(m)
	var matching proof
	for _, signer := range slices.Sorted(maps.Keys(r.checkpoints)) {
		if index := slices.IndexFunc(r.checkpoints[signer], m.matches); index >= 0 {
			matching = append(matching, r.checkpoints[signer][index])
		}
	}
	if len(matching) >= r.quorum {
		r.recordStableCheckpoint(matching[:r.quorum])
	}
}

// logCheckpoint keeps the first message of each signer for each sequence number between the water marks.
// Above the high water mark it keeps only a signer's latest few, so a Byzantine replica cannot fill the memory.
func (r *replica) logCheckpoint(m checkpoint) {
	logged := slices.DeleteFunc(r.checkpoints[m.Signer], func(old checkpoint) bool { return old.Seq <= r.latestKnownStable.getSeq() })
	index, found := slices.BinarySearchFunc(logged, m.Seq, func(old checkpoint, n seqNumber) int { return cmp.Compare(old.Seq, n) })
	if !found {
		logged = slices.Insert(logged, index, m)
	}
	firstAbove := slices.IndexFunc(logged, func(old checkpoint) bool { return old.Seq > r.latestKnownStable.getSeq()+r.getWindowSize() })
	if firstAbove >= 0 && len(logged)-firstAbove > maxCheckpointsAboveWindow {
		logged = slices.Delete(logged, firstAbove, firstAbove+1)
	}
	r.checkpoints[m.Signer] = logged
}

// maxCheckpointsAboveWindow covers a correct replica's stable checkpoint and the two in its window.
const maxCheckpointsAboveWindow = 3

func (r *replica) verifyCheckpoint(m checkpoint) bool {
	return !m.Signer.IsClient() && node.Verify(r, m)
}

func (m checkpoint) matches(other checkpoint) bool {
	return m.Seq == other.Seq && m.State == other.State
}

func (r *replica) isValidProof(p proof) bool {
	return len(p) == 0 || hasDistinctValidSigners(p, r.quorum, func(m checkpoint) (node.ID, bool) {
		return m.Signer, m.matches(p[0]) && r.verifyCheckpoint(m)
	})
}

// recordStableCheckpoint takes note of a checkpoint that is stable.
func (r *replica) recordStableCheckpoint(p proof) {
	if p.getSeq() <= r.latestKnownStable.getSeq() {
		return
	}
	r.latestKnownStable = p
	r.advanceWaterMarks()
	if r.isBehind() && !r.fetching {
		// A replica that is only a little late gets there by itself.
		r.fetching = true
		r.SetTimer(fetchTimer, r.baseTimeout/2, r.fetchState)
	}
}

func (r *replica) isBehind() bool { return r.latestKnownStable.getSeq() > r.executed }

// advanceWaterMarks moves the water marks up to the latest stable checkpoint, once this replica has that state.
func (r *replica) advanceWaterMarks() {
	if !r.isBehind() && r.latestKnownStable.getSeq() > r.stable.getSeq() {
		r.setStableCheckpoint(r.latestKnownStable)
	}
}

// setStableCheckpoint discards what a stable checkpoint makes needless.
func (r *replica) setStableCheckpoint(p proof) {
	if !r.isBehind() {
		r.fetching = false
		r.StopTimer(fetchTimer)
	}
	r.stable, r.hasAdvanced = p, true
	r.Expose("stable", p.getSeq())
	maps.DeleteFunc(r.log, func(n seqNumber, _ *slot) bool { return n <= p.getSeq() })
	maps.DeleteFunc(r.snapshots, func(n seqNumber, _ []byte) bool { return n < p.getSeq() })
}
