package workloads

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"example.com/squall/history"
	"example.com/squall/node"
)

// A Request is what a client of a [Service] sends to a node.
type Request struct {
	// Seq counts the client's operations from 1. A retry repeats it.
	Seq              uint64
	F                string
	Key, From, Value int
	// Payload stands for the bulk of a Value. An algorithm carries it wherever it carries that.
	Payload string `cbor:",omitempty"`
}

// A Reply answers the request with the same Seq.
type Reply struct {
	Seq   uint64
	Value int
	// Mismatch says that a compare-and-set found Value, and so changed nothing.
	Mismatch bool
	// Refused promises that this copy of the request has had no effect and
	// never will. The client then asks another node: Hint, if that is not the sender.
	Refused bool
	Hint    node.ID
}

// A Service is a workload of requests and replies, which any node may take or refuse.
type Service struct {
	Name string
	// Functions lists the names of the operations.
	Functions []string
	// Draw chooses F and the arguments of an operation, given those before it.
	Draw func(earlier []Operation, keys int, random *rand.Rand) Operation
	// Call and Return give an operation's F, Key and Value in the history. By
	// default those are its name, no key, and the request's or the reply's Value.
	Call   func(Operation) history.Event
	Return func(Operation, Reply) history.Event
	// Retry has a client send a request again after a timeout. The algorithm
	// must then recognise it. Otherwise the outcome is recorded as unknown.
	Retry bool
	// Traitors, if set, says how many of n nodes may lie to a client. A client then sends each
	// node a [SignedRequest], and believes a reply once one node more than that has given it.
	Traitors func(n int) int
	Checks   []Check
}

// Workload returns the service as a workload. After the run heals, each client
// does two more operations, and tries until they succeed.
func (s Service) Workload() Workload {
	if s.Call == nil {
		s.Call = func(op Operation) history.Event { return history.Event{F: op.F, Value: toNullableValue(op.Value)} }
	}
	if s.Return == nil {
		s.Return = func(op Operation, r Reply) history.Event {
			return history.Event{F: op.F, Value: toNullableValue(r.Value)}
		}
	}
	draw := s.generateOperations
	if s.Draw == nil {
		draw = nil // for the harness to refuse
	}
	return Workload{Name: s.Name, Duration: 2 * time.Second, Checks: s.Checks, Clients: &Clients{
		Messages:    []node.Message{Request{}, Reply{}, SignedRequest{}},
		Draw:        draw,
		Functions:   s.Functions,
		HasPayloads: true,
		Service:     &s,
		New: func(env node.Env, ops []Operation, load Load, record func(history.Event)) node.Node {
			c := &serviceClient{Env: env, service: &s, operations: operationQueue{env, ops, load.Heal}, load: load, record: record, process: env.ID().Index()}
			if s.Traitors == nil {
				c.send = c.sendToOne
				return c
			}
			wary := &quorumClient{serviceClient: c}
			c.send = wary.sendToAll
			return wary
		},
	}}
}

// toNullableValue returns n as a value of a history, where 0 stands for null.
func toNullableValue(n int) history.Value {
	if n == 0 {
		return history.Null
	}
	return history.Int(n)
}

func (s *Service) generateOperations(load Load, random *rand.Rand) []Operation {
	var ops []Operation
	add := func(client int, at time.Duration) {
		op := s.Draw(ops, load.Keys, random)
		op.Client, op.At, op.Node = client, at, node.ID(random.IntN(load.Nodes))
		ops = append(ops, op)
	}
	generateArrivals(load, random, func(at time.Duration) { add(random.IntN(load.Clients), at) })
	for i := range 2 * load.Clients {
		add(i%load.Clients, load.Heal+time.Duration(i/load.Clients)*time.Millisecond)
	}
	return ops
}

// In timeouts: how long an operation may last, and how long a client may wait before it tries one again.
const operationTimeoutFactor, maxBackoffFactor = 3, 20

// A serviceClient is a client of a service.
type serviceClient struct {
	node.Env
	service    *Service
	operations operationQueue
	load       Load
	record     func(history.Event)
	process    int
	send       func(asked node.ID)

	op              Operation
	request         Request
	open            bool
	deadline        time.Duration
	backoff         time.Duration
	targetNode      node.ID
	unansweredCount int // copies of the request that may yet take effect
}

func (c *serviceClient) Start() { c.operations.scheduleNext(c.beginOperation) }

func (c *serviceClient) beginOperation(op Operation) {
	c.op, c.open, c.unansweredCount, c.deadline = op, true, 0, c.Now()+operationTimeoutFactor*c.load.Timeout
	c.request = Request{Seq: c.request.Seq + 1, F: op.F, Key: op.Key, From: op.From, Value: op.Value}
	if op.Value != 0 {
		c.request.Payload = strings.Repeat("x", c.load.Payload)
	}
	c.recordEvent(history.Invoke, c.service.Call(op))
	c.attemptRequest(op.Node)
}

func (c *serviceClient) attemptRequest(to node.ID) {
	if c.Now() >= c.deadline || c.unansweredCount > 0 && !c.service.Retry {
		c.abandonOperation()
		return
	}
	c.targetNode = to
	c.unansweredCount++
	c.send(to)
	c.SetTimer("retry", c.load.Timeout, c.retryAtOtherNode)
}

func (c *serviceClient) sendToOne(to node.ID) { c.Send(to, c.request) }

func (c *serviceClient) retryAtOtherNode() {
	c.attemptRequest((c.targetNode + 1 + node.ID(c.Rand().IntN(max(c.Size()-1, 1)))) % node.ID(c.Size()))
}

func (c *serviceClient) Receive(from node.ID, m node.Message) {
	reply, ok := m.(Reply)
	if !ok {
		panic(fmt.Sprintf("%v sent a client a %T, not a workloads.Reply", from, m))
	}
	switch {
	case !c.open || reply.Seq != c.request.Seq:
	case !reply.Refused:
		c.finishOperation(history.OK, c.service.Return(c.op, reply))
	case from != c.targetNode:
		c.unansweredCount--
	case reply.Hint != from && reply.Hint >= 0 && int(reply.Hint) < c.Size():
		c.unansweredCount--
		// Not at once, or two nodes that point at each other would make the client spin.
		c.SetTimer("retry", c.load.Timeout/1000, func() { c.attemptRequest(reply.Hint) })
	default:
		c.unansweredCount--
		c.SetTimer("retry", c.load.Timeout/10, c.retryAtOtherNode)
	}
}

func (c *serviceClient) abandonOperation() {
	if c.unansweredCount > 0 {
		c.finishOperation(history.Info, c.service.Call(c.op))
	} else {
		c.finishOperation(history.Fail, c.service.Call(c.op))
	}
}

func (c *serviceClient) finishOperation(outcome history.Type, e history.Event) {
	c.open = false
	c.StopTimer("retry")
	c.recordEvent(outcome, e)
	if outcome == history.Info {
		c.process += c.load.Clients // that operation stays open for ever
	}
	if outcome != history.OK && c.op.At >= c.load.Heal {
		c.op.Node = (c.op.Node + 1) % node.ID(c.Size())
		// The healed phase must be quiet: retries at full pace could keep a slow cluster from ever catching up.
		c.backoff = min(2*c.backoff+c.load.Timeout, maxBackoffFactor*c.load.Timeout)
		c.SetTimer("retry", time.Duration(c.Rand().Int64N(int64(c.backoff))), func() { c.beginOperation(c.op) })
		return
	}
	c.operations.scheduleNext(c.beginOperation)
}

func (c *serviceClient) recordEvent(t history.Type, e history.Event) {
	e.Process, e.Type, e.Value = c.process, t, cmp.Or(e.Value, history.Null)
	c.record(e)
}

// ReconcileCalls rewrites the call of each operation that completed as another
// function, as a compare-and-set that changed nothing completes as a read.
func ReconcileCalls(h history.History) {
	calls := map[int]*history.Event{}
	for i := range h {
		e := &h[i]
		if e.Type == history.Invoke {
			calls[e.Process] = e
		} else if call := calls[e.Process]; call != nil && call.F != e.F {
			call.F, call.Value = e.F, history.Null
		}
	}
}
