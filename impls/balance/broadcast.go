package balance

import (
	"cmp"
	"context"
	"slices"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/node"
	"example.com/squall/trace"
	"example.com/squall/workloads"
)

type (
	call struct{ Ticket ticket }
	// A bid comes from a workstation whose owner is away. Its load is the number of its guests.
	bid struct {
		Ticket ticket
		Load   int
	}
)

// What an employer exposes.
const (
	bidVariable    = "heard"  // a bid in time: the ticket, the workstation and its load
	chosenVariable = "chosen" // the ticket and the workstation
)

// Broadcast describes balance/broadcast.
func Broadcast() harness.Algorithm {
	a := newAlgorithm("balance/broadcast", "Client-driven load balancing: ask every workstation, and take the least loaded of those that answer.", call{}, bid{})
	a.Checks = append(a.Checks, workloads.Check{Order: workloads.CausalOrder, Judge: checkLeastLoaded})
	a.Configure = newConfigureFunc(func(e *dispatcher) node.Node {
		c := &broadcastDispatcher{dispatcher: e, bids: map[ticket][]bidder{}, late: map[ticket]bool{}}
		e.search = c.requestBids
		return c
	}, func(w *workstation) node.Node {
		w.onChange = func() {}
		return biddingWorkstation{w}
	})
	return a
}

// A broadcastDispatcher is an employer that asks every workstation.
type broadcastDispatcher struct {
	*dispatcher
	bids map[ticket][]bidder // of the calls that are open
	late map[ticket]bool     // and which of them had no bid in time
}

type bidder struct {
	id   node.ID
	load int
}

// requestBids waits about one slow round trip for bids. With none, it takes the first that comes, or in the end calls again.
func (c *broadcastDispatcher) requestBids(t ticket, _ node.ID) {
	c.bids[t] = nil
	for worker := node.ID(workloads.DispatcherCount); int(worker) < c.Size(); worker++ {
		c.Send(worker, call{t})
	}
	c.SetTimer(t.formatTimerName(), max(time.Millisecond, 3*c.latency), func() { c.chooseWorker(t) })
}

func (c *broadcastDispatcher) Receive(from node.ID, m node.Message) {
	b, isBid := m.(bid)
	if !isBid {
		c.dispatcher.Receive(from, m)
	} else if bids, open := c.bids[b.Ticket]; open {
		c.Expose(bidVariable, []int{int(b.Ticket), int(from), b.Load})
		c.bids[b.Ticket] = append(bids, bidder{from, b.Load})
		if len(bids)+1 == c.Size()-workloads.DispatcherCount || c.late[b.Ticket] {
			c.chooseWorker(b.Ticket)
		}
	}
}

func (c *broadcastDispatcher) chooseWorker(t ticket) {
	bids := c.bids[t]
	if len(bids) == 0 {
		c.late[t] = true
		c.SetTimer(t.formatTimerName(), c.computeTimeout()/2, func() {
			c.closeCall(t)
			c.placeJob(*c.endAttempt(t))
		})
		return
	}
	c.closeCall(t)
	// Calls that overlap see the same loads, so they must not all break a tie the same way.
	c.Rand().Shuffle(len(bids), func(i, j int) { bids[i], bids[j] = bids[j], bids[i] })
	least := slices.MinFunc(bids, func(a, b bidder) int { return cmp.Compare(a.load, b.load) })
	c.Expose(chosenVariable, []int{int(t), int(least.id)})
	c.startAttempt(t, least.id, false)
}

func (c *broadcastDispatcher) closeCall(t ticket) {
	delete(c.bids, t)
	delete(c.late, t)
}

// A biddingWorkstation is a workstation that answers calls.
type biddingWorkstation struct{ *workstation }

func (v biddingWorkstation) Receive(from node.ID, m node.Message) {
	if c, isCall := m.(call); !isCall {
		v.workstation.Receive(from, m)
	} else if !v.isOwnerPresent {
		v.Send(from, bid{c.Ticket, len(v.guests)})
	}
}

// checkLeastLoaded checks that each job went to a workstation that answered, and that none answered with less.
func checkLeastLoaded(_ context.Context, r *workloads.Run) checkers.Result {
	const name = "least-loaded"
	loads := map[request][]bidder{}
	for e := range r.Trace.IterateChanges(nil) {
		if b, ok := trace.Get[[]int64](e, bidVariable); ok {
			call := request{e.Node, ticket(b[0])}
			loads[call] = append(loads[call], bidder{node.ID(b[1]), int(b[2])})
		}
		choice, ok := trace.Get[[]int64](e, chosenVariable)
		if !ok {
			continue
		}
		bids, worker := loads[request{e.Node, ticket(choice[0])}], node.ID(choice[1])
		i := slices.IndexFunc(bids, func(b bidder) bool { return b.id == worker })
		if i < 0 {
			witness := checkers.NewWitness("worker-without-bid", e.Node, worker).WithTimes(e.Time)
			return checkers.Failed(name, "at %s, %v chose %v, which had not answered", trace.Clock(e.Time), e.Node, worker).WithWitness(witness)
		}
		if j := slices.IndexFunc(bids, func(b bidder) bool { return b.load < bids[i].load }); j >= 0 {
			witness := checkers.NewWitness("worker-not-least-loaded", e.Node, worker, bids[j].id).WithTimes(e.Time)
			return checkers.Failed(name, "at %s, %v chose %v with a load of %d, though %v had answered with %d",
				trace.Clock(e.Time), e.Node, worker, bids[i].load, bids[j].id, bids[j].load).WithWitness(witness)
		}
	}
	return checkers.Passed(name)
}
