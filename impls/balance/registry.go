package balance

import (
	"fmt"
	"slices"

	"example.com/squall/harness"
	"example.com/squall/node"
	"example.com/squall/node/link"
	"example.com/squall/workloads"
)

// registryNode is the employer that also keeps the registry.
const registryNode node.ID = 0

type (
	// status enters a workstation in the registry, or takes it out.
	status struct{ Idle bool }
	// struck tells a workstation that it was taken out because it let an employer down.
	struck struct{}
	ask    struct {
		Ticket ticket
		Failed node.ID
	}
	offer struct {
		Ticket ticket
		Worker node.ID
	}
	// The registry may offer one workstation to several, so each has it confirmed.
	confirm   struct{ Ticket ticket }
	confirmed struct{ Ticket ticket }
)

func (a ask) String() string {
	if a.Failed == noNode {
		return fmt.Sprintf("ask{Ticket:%d}", a.Ticket)
	}
	return fmt.Sprintf("ask{Ticket:%d Failed:%v}", a.Ticket, a.Failed)
}

// Registry describes balance/registry.
func Registry() harness.Algorithm {
	a := newAlgorithm("balance/registry", "Server-driven load balancing: idle workstations register, and confirm one employer each.",
		status{}, struck{}, ask{}, offer{}, confirm{}, confirmed{})
	a.Configure = correct.buildConfigureFunc()
	a.Checks = append(a.Checks, workloads.Always("one-employer", checkSingleDispatcher))
	return a
}

func checkSingleDispatcher(state workloads.State) error {
	for i, vars := range state {
		list := vars.Ints(dispatchersVariable)
		if other := slices.IndexFunc(list, func(id int64) bool { return id != list[0] }); other >= 0 {
			return fmt.Errorf("%v works for both %v and %v", node.ID(i), node.ID(list[0]), node.ID(list[other]))
		}
	}
	return nil
}

// rules are what a flaw may replace.
type rules struct {
	acceptOffer func(*dispatcher, ticket, node.ID)
}

var correct = rules{acceptOffer: func(e *dispatcher, t ticket, worker node.ID) {
	e.watchWorker(t, worker)
	e.Send(worker, confirm{t})
}}

func (r rules) buildConfigureFunc() func(harness.Config) (node.Factory, error) {
	return newConfigureFunc(func(e *dispatcher) node.Node {
		e.search = func(t ticket, failed node.ID) { e.Send(registryNode, ask{t, failed}) }
		return &registryDispatcher{dispatcher: e, rules: r, registry: registry{env: e.Env}}
	}, func(w *workstation) node.Node {
		r := &registeringWorkstation{workstation: w}
		w.onChange = r.reportStatus
		return r
	})
}

// A registryDispatcher is an employer that asks the registry.
type registryDispatcher struct {
	*dispatcher
	rules
	registry registry // empty but on the manager
}

func (r *registryDispatcher) Receive(from node.ID, m node.Message) {
	r.registry.handleMessage(from, m)
	switch m := m.(type) {
	case offer:
		r.acceptOffer(r.dispatcher, m.Ticket, m.Worker)
	case confirmed:
		if r.attempts[m.Ticket] != nil {
			r.startAttempt(m.Ticket, from, true)
		}
	default:
		r.dispatcher.Receive(from, m)
	}
}

// A registry offers the idle workstations in turn. A request that finds none waits for the next to register.
type registry struct {
	env     node.Env
	idle    []node.ID
	waiting []request
}

type request struct {
	dispatcherID node.ID
	ticket       ticket
}

func (r *registry) handleMessage(from node.ID, m node.Message) {
	switch m := m.(type) {
	case status:
		r.removeWorker(from)
		if m.Idle {
			r.idle = append(r.idle, from)
		}
		if m.Idle && len(r.waiting) > 0 {
			r.env.Send(r.waiting[0].dispatcherID, offer{r.waiting[0].ticket, from})
			r.waiting = r.waiting[1:]
		}
	case ask:
		if r.removeWorker(m.Failed) {
			r.env.Send(m.Failed, struck{})
		}
		switch {
		case len(r.idle) > 0 && len(r.waiting) == 0:
			r.env.Send(from, offer{m.Ticket, r.idle[0]})
			r.idle = append(r.idle[1:], r.idle[0])
		case m.Failed != noNode: // it has waited once already
			r.waiting = slices.Insert(r.waiting, 0, request{from, m.Ticket})
		default:
			r.waiting = append(r.waiting, request{from, m.Ticket})
		}
	case link.Restarted:
		r.removeWorker(from)
	}
}

func (r *registry) removeWorker(worker node.ID) (listed bool) {
	before := len(r.idle)
	r.idle = slices.DeleteFunc(r.idle, func(id node.ID) bool { return id == worker })
	return len(r.idle) < before
}

// A registeringWorkstation is a workstation that tells the registry when it is idle.
type registeringWorkstation struct {
	*workstation
	isRegistered bool
}

func (r *registeringWorkstation) reportStatus() {
	if r.isRegistered != r.isIdle() {
		r.isRegistered = r.isIdle()
		r.Send(registryNode, status{r.isRegistered})
	}
}

func (r *registeringWorkstation) Receive(from node.ID, m node.Message) {
	switch m := m.(type) {
	case struck:
		r.isRegistered = false
	case confirm:
		if r.isIdle() {
			r.admitGuest(&guest{dispatcherID: from, Ticket: m.Ticket})
			r.Send(from, confirmed(m))
		} else {
			r.Send(from, refused{Ticket: m.Ticket})
		}
	}
	r.workstation.Receive(from, m)
}
