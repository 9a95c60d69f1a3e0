package workloads

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/history"
	"example.com/squall/node"
	"example.com/squall/trace"
)

// The operations of the membership workload. The Value of the first two is a service, from 0 to 30.
const (
	StartService = "start" // also brings back a node that has left
	StopService  = "stop"
	Leave        = "leave"
	// Survey lasts until all views are equal and true.
	Survey = "survey"
)

// Absent stands in a view for a node that is not in it.
const Absent = -1

// ViewVar is the exposed variable that holds a node's [View].
const ViewVar = "view"

// A View answers every [Request] of the membership workload. It has, for each
// node, the bit mask of its services or [Absent]. A node's own entry is the truth.
type View struct {
	Seq      uint64
	Services []int64
}

// requiredStableRounds is how many rounds of a survey in a row must find no fault, so that a view which flaps does not pass.
const requiredStableRounds = 4

// Membership returns the workload in which services and nodes come and go, and
// after the run heals all views must become equal and true.
func Membership() Workload {
	return Workload{
		Name: "membership", Duration: time.Second, Checks: []Check{{Order: CausalOrder, Judge: checkViewsConverged}},
		Clients: &Clients{
			Messages: []node.Message{Request{}, View{}}, Functions: []string{StartService, StopService, Leave, Survey},
			Draw: generateMembershipOperations, Blocking: true,
			New: func(env node.Env, ops []Operation, load Load, record func(history.Event)) node.Node {
				return &membershipClient{Env: env, operations: operationQueue{env, ops, load.Heal}, load: load, record: record, process: env.ID().Index()}
			},
		},
	}
}

func generateMembershipOperations(load Load, random *rand.Rand) (ops []Operation) {
	kinds := []string{StartService, StartService, StartService, StartService, StopService, StopService, Leave}
	generateArrivals(load, random, func(at time.Duration) {
		op := Operation{Client: random.IntN(load.Clients), At: at, Node: node.ID(random.IntN(load.Nodes)), F: kinds[random.IntN(len(kinds))]}
		if op.F != Leave {
			op.Value = 1 + random.IntN(3)
		}
		ops = append(ops, op)
	})
	return append(ops, Operation{At: load.Heal, F: Survey})
}

// findIncorrectView words the first entry of a view that is not true, or returns "". A node that has left has no view.
func findIncorrectView(views [][]int64) string {
	word := func(services int64) string {
		if services == Absent {
			return "absent"
		}
		return fmt.Sprintf("present with the service mask %d", services)
	}
	for i, view := range views {
		if len(view) != len(views) {
			return fmt.Sprintf("%v has given no view", node.ID(i))
		}
	}
	for i, view := range views {
		for j, seen := range view {
			if truth := views[j][j]; view[i] != Absent && seen != truth {
				return fmt.Sprintf("%v takes %v to be %s, and it is %s", node.ID(i), node.ID(j), word(seen), word(truth))
			}
		}
	}
	return ""
}

// checkViewsConverged leaves the failure to the check of progress, which knows how long is too long, and explains it.
func checkViewsConverged(_ context.Context, r *Run) checkers.Result {
	const name = "views"
	views := make([][]int64, r.Nodes)
	for e := range r.Trace.IterateChanges(nil) {
		if view, ok := trace.Get[[]int64](e, ViewVar); ok {
			views[e.Node] = view
		}
	}
	if slices.ContainsFunc(r.History, func(e history.Event) bool { return e.F == Survey && e.Type == history.OK }) {
		if haveAllLeft(views) {
			return checkers.Undecided(name, "every node had left, so the survey compared no views")
		}
		return checkers.Passed(name)
	}
	if wrong := findIncorrectView(views); wrong != "" {
		return checkers.Undecided(name, "at the end, %s", wrong)
	}
	return checkers.Undecided(name, "no survey was completed")
}

// haveAllLeft reports whether each node is absent from its own view.
func haveAllLeft(views [][]int64) bool {
	for index, view := range views {
		if index >= len(view) || view[index] != Absent {
			return false
		}
	}
	return true
}

type membershipClient struct {
	node.Env
	operations operationQueue
	load       Load
	record     func(history.Event)
	process    int

	op               Operation
	open             bool
	seq              uint64
	views            [][]int64
	stableRoundCount int
}

func (c *membershipClient) Start() { c.operations.scheduleNext(c.beginOperation) }

func (c *membershipClient) beginOperation(op Operation) {
	c.op, c.open, c.stableRoundCount = op, true, 0
	c.recordEvent(history.Invoke)
	if op.F == Survey {
		c.startRound()
		return
	}
	c.seq++
	c.Send(op.Node, Request{Seq: c.seq, F: op.F, Value: op.Value})
	c.SetTimer("wait", c.load.Timeout, func() { c.finishOperation(history.Info) })
}

func (c *membershipClient) startRound() {
	c.seq, c.views = c.seq+1, make([][]int64, c.Size())
	c.requestViews()
}

func (c *membershipClient) requestViews() {
	for i, view := range c.views {
		if view == nil {
			c.Send(node.ID(i), Request{Seq: c.seq, F: Survey})
		}
	}
	c.SetTimer("wait", c.load.Timeout, c.requestViews)
}

func (c *membershipClient) Receive(from node.ID, m node.Message) {
	switch view := m.(View); {
	case !c.open || view.Seq != c.seq:
	case c.op.F != Survey:
		c.finishOperation(history.OK)
	case c.views[from] == nil:
		c.views[from] = view.Services
		if !slices.ContainsFunc(c.views, func(v []int64) bool { return v == nil }) {
			c.endRound()
		}
	}
}

func (c *membershipClient) endRound() {
	c.stableRoundCount++
	if findIncorrectView(c.views) != "" {
		c.stableRoundCount = 0
	}
	if c.stableRoundCount == requiredStableRounds {
		c.finishOperation(history.OK)
	} else {
		c.SetTimer("wait", c.load.Timeout, c.startRound)
	}
}

func (c *membershipClient) finishOperation(outcome history.Type) {
	c.open = false
	c.StopTimer("wait")
	c.recordEvent(outcome)
	if outcome == history.Info {
		c.process += c.load.Clients
	}
	c.operations.scheduleNext(c.beginOperation)
}

func (c *membershipClient) recordEvent(t history.Type) {
	e := history.Event{Process: c.process, Type: t, F: c.op.F, Value: toNullableValue(c.op.Value)}
	if c.op.F != Survey {
		e.Key = history.Int(int(c.op.Node))
	}
	c.record(e)
}
