package workloads

import (
	"fmt"

	"example.com/squall/history"
	"example.com/squall/node"
)

// Done tells a client of the letters or the snapshot workload that a node has done its part of an operation.
type Done struct{}

// A requestFunc sends an operation's requests, and returns how many times [Done] must come back.
type requestFunc func(Operation) (answers int)

// A requestClient is a client that runs one requestFunc at a time, and never gives up.
type requestClient struct {
	node.Env
	operations        operationQueue
	record            func(history.Event)
	sendRequests      requestFunc
	openFunction      string
	pendingReplyCount int
}

// newRequestClientFactory returns the maker of clients whose errands come from plan.
func newRequestClientFactory(plan func(node.Env, Load) requestFunc) func(node.Env, []Operation, Load, func(history.Event)) node.Node {
	return func(env node.Env, ops []Operation, load Load, record func(history.Event)) node.Node {
		return &requestClient{Env: env, operations: operationQueue{env, ops, load.Heal}, record: record, sendRequests: plan(env, load)}
	}
}

func (r *requestClient) Start() { r.operations.scheduleNext(r.beginOperation) }

func (r *requestClient) beginOperation(op Operation) {
	r.openFunction = op.F
	r.recordEvent(history.Invoke)
	r.pendingReplyCount = r.sendRequests(op)
}

func (r *requestClient) Receive(from node.ID, m node.Message) {
	r.pendingReplyCount--
	if r.pendingReplyCount < 0 || m != (Done{}) {
		panic(fmt.Sprintf("%v sent a client a %T that answers nothing", from, m))
	}
	if r.pendingReplyCount == 0 {
		r.recordEvent(history.OK)
		r.operations.scheduleNext(r.beginOperation)
	}
}

func (r *requestClient) recordEvent(t history.Type) {
	r.record(history.Event{Process: r.ID().Index(), Type: t, F: r.openFunction, Value: history.Null})
}

// toNodeID returns the node that a number stands for. An operation thus still applies when its cluster shrinks.
func toNodeID(number, nodes int) node.ID { return node.ID((number%nodes + nodes) % nodes) }
