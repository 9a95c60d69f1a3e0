package balance

import (
	"fmt"
	"slices"
	"time"

	"example.com/squall/node"
	"example.com/squall/workloads"
)

// A workstation runs its guests one at a time, in the order in which they came, while its owner is away.
type workstation struct {
	node.Env
	settings
	// onChange is called when it may have become idle, or ceased to be.
	onChange func()

	scratch        node.File
	isOwnerPresent bool
	guests         []*guest
	running        *guest
	startTime      time.Duration
}

// A guest is a job, or a place that is held for one.
type guest struct {
	dispatcherID node.ID
	run
	warned bool
}

// What a workstation exposes besides what the workload asks for.
const (
	dispatchersVariable = "employers" // of its guests
	policyVariable      = "policy"
)

func (w *workstation) Start() {
	w.scratch = w.Open("scratch")
	w.cleanUp() // after a guest that a crash ended
	w.Expose(policyVariable, w.policy)
	w.followOwner(newOwnerSchedule(w.settings, w.ID()))
}

func (w *workstation) isIdle() bool { return !w.isOwnerPresent && len(w.guests) == 0 }

func (w *workstation) Receive(from node.ID, m node.Message) {
	switch m := m.(type) {
	case run:
		if g := w.findGuest(from, m.Ticket); g != nil {
			g.run = m
		} else if w.isOwnerPresent || m.Confirmed {
			w.Send(from, refused{Ticket: m.Ticket})
		} else {
			w.admitGuest(&guest{dispatcherID: from, run: m})
		}
	case dismiss:
		w.removeGuest(w.findGuest(from, m.Ticket))
	}
	w.startNextGuest()
}

func (w *workstation) findGuest(employer node.ID, t ticket) *guest {
	if i := slices.IndexFunc(w.guests, func(g *guest) bool { return g.dispatcherID == employer && g.Ticket == t }); i >= 0 {
		return w.guests[i]
	}
	return nil
}

func (w *workstation) admitGuest(g *guest) {
	w.guests = append(w.guests, g)
	if len(w.guests) == 1 {
		w.scheduleHeartbeat()
	}
}

func (w *workstation) scheduleHeartbeat() {
	w.SetTimer("report", w.computeTimeout()/3, func() {
		for _, g := range w.guests {
			w.Send(g.dispatcherID, alive{g.Ticket})
		}
		w.scheduleHeartbeat()
	})
}

// startNextGuest starts the next guest if it can, and makes known how things stand.
func (w *workstation) startNextGuest() {
	if w.running == nil && len(w.guests) > 0 && w.guests[0].Job.ID != 0 {
		w.startGuest(w.guests[0])
	}
	var list []node.ID
	for _, g := range w.guests {
		list = append(list, g.dispatcherID)
	}
	w.Expose(dispatchersVariable, list)
	w.Expose(busyRole, len(list) > 0)
	w.onChange()
}

func (w *workstation) startGuest(g *guest) {
	w.running, w.startTime = g, w.Now()
	w.Expose(workloads.Running, g.Job.ID)
	_, _ = w.scratch.WriteAt(fmt.Append(nil, "job ", g.Job.ID), 0) // the guest's own affair
	w.Expose(workloads.Scratch, w.scratch.Size())
	w.SetTimer("work", g.Job.Work, func() {
		w.Expose(workloads.Completed, g.Job.ID)
		w.Send(g.dispatcherID, finished{g.Ticket})
		w.removeGuest(g)
		w.startNextGuest()
	})
}

func (w *workstation) evictGuest(g *guest, saved time.Duration) {
	w.Send(g.dispatcherID, refused{g.Ticket, saved})
	w.removeGuest(g)
}

// removeGuest forgets a guest, if there is one, so that nothing which comes for it later has any effect.
func (w *workstation) removeGuest(g *guest) {
	w.guests = slices.DeleteFunc(w.guests, func(other *guest) bool { return other == g })
	if len(w.guests) == 0 {
		w.StopTimer("report")
	}
	if g != nil && g == w.running {
		w.cleanUp()
	}
}

// cleanUp ends the running guest's process and deletes its files.
func (w *workstation) cleanUp() {
	w.running = nil
	w.StopTimer("work")
	if err := w.scratch.Truncate(0); err != nil {
		w.Logf("cleaning up: %v", err)
	}
	w.Expose(workloads.Scratch, w.scratch.Size())
	w.Expose(workloads.Running, 0)
}
