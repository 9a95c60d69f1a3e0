package pbft

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"example.com/squall/node"
)

// maxTimeout keeps the doubling from overflowing.
const maxTimeout = 24 * time.Hour

func (r *replica) suspectPrimary() {
	r.startViewChange(r.view + 1)
	r.countViewChanges()
	r.processDeferred()
}

// startViewChange ends this replica's part in all earlier views, and tells the others what it has prepared.
func (r *replica) startViewChange(v viewNumber) {
	r.view, r.isChangingView, r.pendingPrePrepares, r.unordered = v, true, nil, nil
	r.timeout = min(2*r.timeout, maxTimeout)
	r.StopTimer(viewTimer)
	r.exposeView()
	m := viewChange{View: v, Stable: r.stable}
	for _, n := range slices.Sorted(maps.Keys(r.log)) {
		s := r.log[n]
		s.votes = newVotes()
		if s.certificate != nil {
			m.Prepared = append(m.Prepared, *s.certificate)
		}
	}
	r.viewChanges[r.ID()] = node.Sign(r, m)
	r.Broadcast(r.viewChanges[r.ID()])
}

func (r *replica) onViewChange(m viewChange) {
	if m.View > r.viewChanges[m.Signer].View && r.isValidViewChange(m) {
		r.viewChanges[m.Signer] = m
		r.recordStableCheckpoint(m.Stable)
		r.countViewChanges()
	}
}

func (r *replica) countViewChanges() {
	// Of f+1 replicas that have gone on, one is correct.
	if later := filterMessages(r.viewChanges, func(m viewChange) bool { return m.View > r.view }); len(later) > r.f {
		slices.SortFunc(later, func(a, b viewChange) int { return cmp.Compare(b.View, a.View) })
		r.startViewChange(later[r.f].View)
	}
	if !r.isChangingView {
		return
	}
	// The wait starts only with a quorum, or a replica that is cut off would run ahead through the views.
	if r.timedView < r.view && len(filterMessages(r.viewChanges, func(m viewChange) bool { return m.View >= r.view })) >= r.quorum {
		r.timedView = r.view
		r.SetTimer(viewTimer, r.timeout, r.suspectPrimary)
	}
	if changes := filterMessages(r.viewChanges, func(m viewChange) bool { return m.View == r.view }); len(changes) >= r.quorum && r.getPrimary(r.view) == r.ID() {
		m := newView{View: r.view, ViewChanges: changes[:r.quorum]}
		_, orders := m.computeCarriedOrders()
		for _, o := range orders {
			m.PrePrepares = append(m.PrePrepares, node.Sign(r, prePrepare{Order: o}))
		}
		r.Broadcast(node.Sign(r, m))
		r.enterView(m)
	}
}

// computeCarriedOrders returns the latest stable checkpoint in the view changes, and an order
// for each number from there to the last that was prepared: what was prepared
// for it in the highest view, or else null.
func (m newView) computeCarriedOrders() (stable proof, orders []Order) {
	var last seqNumber
	prepared := map[seqNumber]Order{}
	for _, change := range m.ViewChanges {
		if change.Stable.getSeq() > stable.getSeq() {
			stable = change.Stable
		}
		for _, c := range change.Prepared {
			if o := c.PrePrepare.Order; o.View >= prepared[o.Seq].View {
				prepared[o.Seq], last = o, max(last, o.Seq)
			}
		}
	}
	for n := stable.getSeq(); n < last; n++ {
		orders = append(orders, Order{m.View, n + 1, prepared[n+1].Digest})
	}
	return stable, orders
}

func (r *replica) onNewView(m newView) {
	if (m.View > r.view || m.View == r.view && r.isChangingView) && r.getPrimary(m.View) != r.ID() && r.isValidNewView(m) {
		if m.View > r.view {
			r.startViewChange(m.View) // others may need its view change to start their wait
		}
		r.enterView(m)
	}
}

func (r *replica) enterView(m newView) {
	stable, orders := m.computeCarriedOrders()
	r.isChangingView, r.hasAdvanced, r.pendingPrePrepares, r.assigned = false, true, m.PrePrepares, stable.getSeq()+seqNumber(len(orders))
	r.exposeView()
	r.recordStableCheckpoint(stable)
	if r.isPrimary() {
		for _, client := range r.waiting {
			r.unordered = append(r.unordered, r.requests[client])
		}
	}
	r.resetViewTimer()
}

// acceptPendingPrePrepares runs the new view's pre-prepares, as far as the window has come.
func (r *replica) acceptPendingPrePrepares() {
	for len(r.pendingPrePrepares) > 0 && r.pendingPrePrepares[0].Seq <= r.getHighWaterMark() {
		m := r.pendingPrePrepares[0]
		r.pendingPrePrepares = r.pendingPrePrepares[1:]
		if m.Seq <= r.stable.getSeq() {
			continue
		}
		if !r.getSlot(m.Seq).hasBatch(m.Digest) {
			r.Broadcast(fetchBatch{m.Order})
		}
		r.acceptPrePrepare(m)
	}
}

func (r *replica) isValidNewView(m newView) bool {
	if m.Signer != r.getPrimary(m.View) || !node.Verify(r, m) {
		return false
	}
	if !hasDistinctValidSigners(m.ViewChanges, r.quorum, func(c viewChange) (node.ID, bool) {
		return c.Signer, c.View == m.View && (r.Digest(c) == r.Digest(r.viewChanges[c.Signer]) || r.isValidViewChange(c))
	}) {
		return false
	}
	_, orders := m.computeCarriedOrders()
	return slices.EqualFunc(m.PrePrepares, orders, func(p prePrepare, o Order) bool { return p.Order == o && r.isSignedByPrimary(p) })
}

func (r *replica) isValidViewChange(m viewChange) bool {
	if m.Signer.IsClient() || !node.Verify(r, m) || !r.isValidProof(m.Stable) {
		return false
	}
	last := m.Stable.getSeq()
	for _, c := range m.Prepared {
		o := c.PrePrepare.Order
		if o.View >= m.View || o.Seq <= last || o.Seq > m.Stable.getSeq()+r.getWindowSize() || !r.isValidCertificate(c) {
			return false
		}
		last = o.Seq
	}
	return true
}

func (r *replica) isValidCertificate(c certificate) bool {
	return r.isSignedByPrimary(c.PrePrepare) && hasDistinctValidSigners(c.Prepares, r.quorum-1, func(m prepare) (node.ID, bool) {
		return m.Signer, r.isMatchingVote(m.Order, c.PrePrepare.Order) && r.isSignedByBackup(m)
	})
}
