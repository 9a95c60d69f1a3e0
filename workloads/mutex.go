package workloads

import (
	"fmt"
	"math/rand/v2"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/checkers/exclusion"
	"example.com/squall/checkers/linearizability"
	"example.com/squall/history"
	"example.com/squall/node"
)

// The messages between a node and its own client in the mutex workload.
type (
	// Acquire asks the node to enter its critical section.
	Acquire struct{}
	// Acquired says that it has.
	Acquired struct{}
	// Release asks it to leave.
	Release struct{}
	// Released says that it has.
	Released struct{}
)

// Lock is the mutex workload's one operation: acquire, hold for a moment, release.
const Lock = "lock"

const holdTime = time.Millisecond

// Mutex returns the mutual exclusion workload. Each node has one client, and
// exposes [exclusion.Critical] while it holds the lock.
func Mutex() Workload {
	return Workload{
		Name: "mutex", Duration: time.Second,
		Checks: []Check{
			newCausalCheck(func(r *Run) checkers.Result { return exclusion.Check(r.Trace) }),
			Linearizable(linearizability.Mutex),
		},
		Clients: &Clients{
			Messages: []node.Message{Acquire{}, Acquired{}, Release{}, Released{}},
			Draw:     generateLockOperations, Functions: []string{Lock}, OnePerNode: true, Blocking: true, CallsPerOperation: 2,
			New: func(env node.Env, ops []Operation, load Load, record func(history.Event)) node.Node {
				return &mutexClient{Env: env, operations: operationQueue{env, ops, load.Heal}, record: record}
			},
		},
	}
}

// CausallyFair checks that a request which happened before another is granted
// first. Nodes expose [exclusion.Requesting]. If any types of message are
// given, a value of each, only those link one request to another.
func CausallyFair(through ...node.Message) Check {
	types := listTypeNames(through)
	return newCausalCheck(func(r *Run) checkers.Result { return exclusion.CheckFairness(r.Trace, types...) })
}

func generateLockOperations(load Load, random *rand.Rand) []Operation {
	return generateAtEachNode(load, random, Lock)
}

// generateAtEachNode has every node's client ask at the start and again at the end, for the most contention.
func generateAtEachNode(load Load, random *rand.Rand, f string) []Operation {
	var ops []Operation
	add := func(k int, at time.Duration) {
		ops = append(ops, Operation{Client: k, Node: node.ID(k), At: at, F: f})
	}
	for k := range load.Nodes {
		add(k, 0)
	}
	generateArrivals(load, random, func(at time.Duration) { add(random.IntN(load.Nodes), at) })
	for k := range load.Nodes {
		add(k, load.Heal)
	}
	return ops
}

type mutexClient struct {
	node.Env
	operations   operationQueue
	record       func(history.Event)
	openFunction string // the operation that awaits its reply
}

func (l *mutexClient) Start() { l.operations.scheduleNext(l.beginOperation) }

func (l *mutexClient) beginOperation(op Operation) { l.sendRequest("acquire", op.Node, Acquire{}) }

func (l *mutexClient) sendRequest(f string, to node.ID, m node.Message) {
	l.openFunction = f
	l.recordEvent(history.Invoke)
	l.Send(to, m)
}

func (l *mutexClient) Receive(from node.ID, m node.Message) {
	switch {
	case m == Acquired{} && l.openFunction == "acquire":
		l.recordEvent(history.OK)
		l.SetTimer("hold", holdTime, func() { l.sendRequest("release", from, Release{}) })
	case m == Released{} && l.openFunction == "release":
		l.recordEvent(history.OK)
		l.operations.scheduleNext(l.beginOperation)
	default:
		panic(fmt.Sprintf("%v sent its client a %T that answers nothing", from, m))
	}
	l.openFunction = ""
}

func (l *mutexClient) recordEvent(t history.Type) {
	l.record(history.Event{Process: l.ID().Index(), Type: t, F: l.openFunction, Value: history.Null})
}
