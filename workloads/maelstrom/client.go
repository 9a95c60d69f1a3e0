package maelstrom

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"example.com/squall/history"
	"example.com/squall/node"
	"example.com/squall/node/wire"
	"example.com/squall/trace"
	"example.com/squall/workloads"
)

// An exchange is a request and its reply, which the history has as one operation.
type exchange struct {
	f           string
	key, value  history.Value // of the call
	body        requestBody   // without its MsgID
	answerField string        // the field that the reply must have, if any
	// isReadOnly says that the request changes nothing, so that to go unanswered is to fail.
	isReadOnly bool
	// result makes the value of the completion. By default that is the answer or, if there is none, the call's value.
	result func(answer history.Value) history.Value
	// missingIsNull records key-does-not-exist as a read of null, so that it is checked too.
	missingIsNull bool
	// onComplete goes on, by default to the next operation. The answer is empty unless the request succeeded.
	onComplete func(answer history.Value)
	// isProbe keeps the exchange out of the history.
	isProbe bool
}

// A client has one request open at a time.
type client struct {
	node.Env
	ops      []workloads.Operation
	load     workloads.Load
	record   func(history.Event)
	perform  func(workloads.Operation)
	services *services // at the first client
	shared   *sharedState
	timeout  time.Duration
	recovery time.Duration
	finalAt  time.Duration
	process  int
	isIdle   bool // no workload was asked for

	targetNode   node.ID
	requestCount int
	msgID        history.Value
	reply        history.Fields
	open         *exchange
	deadline     time.Duration
	isTimerSet   bool   // the timer for the deadline is set
	hint         string // why the request may seem unanswered
}

func (t *Test) newClient(env node.Env, ops []workloads.Operation, load workloads.Load, record func(history.Event)) node.Node {
	c := &client{
		Env: env, ops: ops, load: load, record: record, process: env.ID().Index(), finalAt: load.Heal + t.options.Recovery,
		timeout:  cmp.Or(t.options.Timeout, max(cmp.Or(t.kind.timeout, defaultTimeout), load.Timeout)),
		recovery: t.options.Recovery, isIdle: t.options.NoRequests, shared: t.joinRun(env.ID().Index()),
	}
	c.perform = t.kind.newPerformer(c)
	if env.ID() == wire.ServiceHost {
		c.services = newServices(env, t.options.Names, load.Clients)
	}
	return c
}

func (c *client) Start() {
	if c.isIdle {
		c.SetTimer("idle", c.load.Heal-c.Now(), c.scheduleNext) // a run without faults ends when its clients halt
		return
	}
	c.scheduleNext()
}

// scheduleNext begins the next operation when it is due. One that has not begun when the run heals is skipped.
func (c *client) scheduleNext() {
	now := c.Now()
	for len(c.ops) > 0 && c.ops[0].At < c.load.Heal && now >= c.load.Heal {
		c.ops = c.ops[1:]
	}
	if len(c.ops) == 0 {
		c.finishOperations()
		return
	}
	op, due := c.ops[0], c.ops[0].At
	c.ops, c.targetNode = c.ops[1:], op.Node
	if isFinal(op.F) {
		due = max(due, c.finalAt)
	}
	if due <= now {
		c.perform(op)
		return
	}
	// The name tells operations apart, so a schedule still fits when some are deleted.
	c.SetTimer(op.F+"@"+trace.Clock(op.At), due-now, func() { c.perform(op) })
}

// finishOperations halts the client, unless it is the last one and the cluster may have stopped serving.
func (c *client) finishOperations() {
	c.shared.finishedCount++
	if c.shared.finishedCount == c.load.Clients && c.shared.countPending() > 0 {
		c.startProbes(max(c.recovery, defaultRecovery))
	} else {
		c.halt()
	}
}

func (c *client) halt() {
	c.StopTimer("timeout")
	c.Expose(node.Halted, true) // but no Halt, which would silence the services
}

func (c *client) sendRequest(x exchange) {
	c.requestCount++
	c.msgID = history.Int(c.requestCount)
	x.body.MsgID = c.requestCount
	c.open, c.deadline, c.hint = &x, c.Now()+c.timeout, ""
	if !x.isProbe {
		c.record(history.Event{Process: c.process, Type: history.Invoke, F: x.f, Key: x.key, Value: cmp.Or(x.value, history.Null)})
		if isFinal(x.f) && c.Now() > c.finalAt+finalPhaseTimeout {
			c.failExchange(history.Fail, failure{timedOut, "the final phase was over"})
			return
		}
	}
	c.Send(c.targetNode, wire.Message{Type: x.body.Type, Body: string(wire.Encode(&x.body))})
	if !c.isTimerSet {
		c.setTimeoutTimer()
	}
}

// setTimeoutTimer keeps one timer for all requests, as nearly all are answered long before it fires.
func (c *client) setTimeoutTimer() {
	c.isTimerSet = true
	c.SetTimer("timeout", c.deadline-c.Now(), func() {
		c.isTimerSet = false
		switch {
		case c.open == nil:
		case c.Now() < c.deadline:
			c.setTimeoutTimer()
		default:
			reason := failure{timedOut, c.hint}
			c.shared.recordOutcome(c.targetNode, c.open, reason)
			c.failExchange(history.Info, reason)
		}
	})
}

func (c *client) Receive(from node.ID, message node.Message) {
	m, ok := message.(wire.Message)
	if ok && c.services != nil && slices.Contains(wire.Services, m.Dest) {
		c.services.serveRequest(from, m)
		return
	}
	if !ok || c.open == nil {
		return
	}
	err := c.reply.Parse(m.Body)
	switch to := c.reply.Get("in_reply_to"); {
	case err != nil:
		c.hint = "a message came that could not be read: " + err.Error()
	case to == c.msgID:
		c.handleReply(m, c.reply)
	case m.Type == c.open.body.Type+"_ok":
		c.hint = "a reply came, but its in_reply_to was " + to.Truncated() + ", not " + string(c.msgID)
	}
}

func (c *client) handleReply(m wire.Message, body history.Fields) {
	if m.Type == "error" {
		c.handleError(body)
		return
	}
	x := c.open
	c.shared.recordOutcome(c.targetNode, x, failure{})
	answer := cmp.Or(x.value, history.Null)
	if x.answerField != "" {
		answer = body.Get(x.answerField)
	}
	switch {
	case m.Type != x.body.Type+"_ok":
		c.failExchange(history.Info, failure{malformedReply, "the reply's type is not " + x.body.Type + "_ok: " + history.Value(m.Body).Truncated()})
	case answer == "":
		c.failExchange(history.Info, failure{malformedReply, "the reply has no field " + strconv.Quote(x.answerField) + ": " + history.Value(m.Body).Truncated()})
	case x.result != nil:
		c.finishExchange(history.OK, x.f, x.result(answer), answer)
	default:
		c.finishExchange(history.OK, x.f, answer, answer)
	}
}

func (c *client) handleError(body history.Fields) {
	x := c.open
	reason, outcome := readError(body)
	isMissing := reason.name == errorNames[keyDoesNotExist]
	isMismatch := reason.name == errorNames[preconditionFailed]
	if isMissing && (x.missingIsNull || x.isReadOnly) || isMismatch && x.body.Type == workloads.CAS {
		c.shared.recordOutcome(c.targetNode, x, failure{}) // the error is the request's result
	} else {
		c.shared.recordOutcome(c.targetNode, x, reason)
	}
	if isMissing && x.missingIsNull {
		c.finishExchange(history.OK, read, history.Null, history.Null)
	} else {
		c.failExchange(outcome, reason)
	}
}

func (c *client) failExchange(outcome history.Type, why failure) {
	if c.open.isReadOnly {
		outcome = history.Fail
	}
	c.finishExchange(outcome, c.open.f, why.toValue(), "")
}

func (c *client) finishExchange(outcome history.Type, f string, value, answer history.Value) {
	x := c.open
	c.open = nil
	if !x.isProbe {
		c.record(history.Event{Process: c.process, Type: outcome, F: f, Key: x.key, Value: value})
	}
	if outcome == history.Info {
		c.process += c.load.Clients // that operation stays open for ever
	}
	if x.onComplete == nil {
		c.scheduleNext()
	} else {
		x.onComplete(answer)
	}
}

// newSingleExchangePerformer returns the performer of a workload whose every operation is one exchange.
func newSingleExchangePerformer(exchangeOf func(workloads.Operation) exchange) func(*client) func(workloads.Operation) {
	return func(c *client) func(workloads.Operation) {
		return func(op workloads.Operation) { c.sendRequest(exchangeOf(op)) }
	}
}
