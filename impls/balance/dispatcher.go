package balance

import (
	"fmt"
	"maps"
	"slices"

	"example.com/squall/node"
	"example.com/squall/node/link"
	"example.com/squall/workloads"
)

// A dispatcher sees each job through, however often it must find another workstation.
type dispatcher struct {
	node.Env
	settings
	// search starts to look for a workstation. Failed is the one that let the job down last, or nobody.
	search func(t ticket, failed node.ID)

	lastTicket ticket
	attempts   map[ticket]*attempt
}

type attempt struct {
	client node.ID
	job    workloads.Job
	worker node.ID // nobody, while it searches
}

const noNode node.ID = -1

func (*dispatcher) Start() {}

func (e *dispatcher) Receive(from node.ID, m node.Message) {
	switch m := m.(type) {
	case workloads.Job:
		e.placeJob(attempt{from, m, noNode})
	case alive:
		if e.attempts[m.Ticket] != nil {
			e.watchWorker(m.Ticket, from)
		}
	case finished:
		if a := e.endAttempt(m.Ticket); a != nil {
			e.Send(a.client, workloads.JobDone{ID: a.job.ID})
		}
	case refused:
		if a := e.endAttempt(m.Ticket); a != nil {
			a.job.Work -= m.Saved
			e.placeJob(*a)
		}
	case link.Restarted:
		for _, t := range slices.Sorted(maps.Keys(e.attempts)) {
			if e.attempts[t].worker == from {
				e.placeJob(*e.endAttempt(t))
			}
		}
	}
}

func (e *dispatcher) placeJob(last attempt) {
	e.lastTicket++
	e.attempts[e.lastTicket] = &attempt{last.client, last.job, noNode}
	e.search(e.lastTicket, last.worker)
}

// watchWorker waits to hear from a workstation, and goes elsewhere if it is silent.
func (e *dispatcher) watchWorker(t ticket, worker node.ID) {
	e.attempts[t].worker = worker
	e.SetTimer(t.formatTimerName(), e.computeTimeout(), func() {
		e.Send(worker, dismiss{t})
		e.placeJob(*e.endAttempt(t))
	})
}

func (e *dispatcher) startAttempt(t ticket, worker node.ID, confirmed bool) {
	e.watchWorker(t, worker)
	e.Send(worker, run{t, e.attempts[t].job, confirmed})
}

// endAttempt returns the attempt, or nil if it had ended already.
func (e *dispatcher) endAttempt(t ticket) *attempt {
	a := e.attempts[t]
	delete(e.attempts, t)
	e.StopTimer(t.formatTimerName())
	return a
}

func (t ticket) formatTimerName() string { return fmt.Sprint("ticket-", int(t)) }
