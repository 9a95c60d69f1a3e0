package balance

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"example.com/squall/node"
	"example.com/squall/workloads"
)

// A policy says what becomes of the running guest when the owner returns.
type policy string

const (
	wait policy = "wait" // it runs to its end
	kill policy = "kill" // it is killed at once, and its work is lost
	warn policy = "warn" // it has a time of grace to finish or save its work, and is then killed
)

var policies = []string{string(wait), string(kill), string(warn)}

func (w *workstation) handleOwnerReturn() {
	for _, g := range slices.Clone(w.guests) {
		done := w.Now() - w.startTime
		switch {
		case g != w.running || w.policy == kill:
			w.evictGuest(g, 0)
		case w.policy == warn && !g.warned && g.Job.Work-done > w.gracePeriod:
			g.warned = true
			w.SetTimer("work", w.gracePeriod, func() {
				w.evictGuest(g, done)
				w.startNextGuest()
			})
		}
	}
}

// checkEvicted checks the policy kill. The others leave a guest running for a time.
func checkEvicted(state workloads.State) error {
	for i, vars := range state {
		if job := vars.Int(workloads.Running); vars.Bool(workloads.Owner) && job != 0 && vars.Text(policyVariable) == string(kill) {
			return fmt.Errorf("%v still runs job %d, though its owner is at it", node.ID(i), job)
		}
	}
	return nil
}

// ownerSchedule are when an owner comes and goes. They depend only on the seed and the
// workstation, so they outlast a crash, and variants that are compared meet the same owners.
type ownerSchedule struct {
	settings
	random    *rand.Rand
	isPresent bool
	until     time.Duration
}

func newOwnerSchedule(s settings, id node.ID) *ownerSchedule {
	return &ownerSchedule{settings: s, random: rand.New(rand.NewPCG(s.seed, uint64(id))), isPresent: true}
}

func (h *ownerSchedule) advanceTo(now time.Duration) {
	for h.until <= now {
		mean := h.meanPresent
		h.isPresent = !h.isPresent
		if !h.isPresent {
			mean = h.meanAway
		}
		h.until += 1 + time.Duration(h.random.Int64N(int64(2*mean)))
	}
}

func (w *workstation) followOwner(h *ownerSchedule) {
	if w.meanAway > 0 {
		h.advanceTo(w.Now())
		w.SetTimer("owner", h.until-w.Now(), func() { w.followOwner(h) })
		w.isOwnerPresent = h.isPresent
		if w.isOwnerPresent {
			w.handleOwnerReturn()
		}
	}
	w.Expose(workloads.Owner, w.isOwnerPresent)
	w.startNextGuest()
}
