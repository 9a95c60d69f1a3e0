package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/squall/cluster"
	"example.com/squall/history"
	"example.com/squall/topology"
)

// A workloadClient is one client of the workload. It has a [Client] for each node.
type workloadClient struct {
	run         *run
	id          topology.ID
	process     int
	timeout     time.Duration
	connections map[topology.ID]Client
	gaveUp      bool
}

// A clientError is a bug in the client itself, and says nothing about the program.
type clientError struct{ error }

func newWorkloadClient(r *run, index int) *workloadClient {
	return &workloadClient{run: r, id: topology.Client(index), process: index, timeout: cmp.Or(r.spec.Program.Timeout, defaultTimeout), connections: map[topology.ID]Client{}}
}

// connectClients makes the callers and their clients before the clock starts, since a client may be slow to start.
func (r *run) connectClients(ctx context.Context) error {
	var group errgroup.Group
	for i := range r.spec.Clients {
		c := newWorkloadClient(r, i)
		r.workloadClients = append(r.workloadClients, c)
		group.Go(func() error {
			for _, node := range topology.Nodes(r.spec.NodeCount()) {
				switch _, err := c.getOrConnect(ctx, node); {
				case errors.As(err, new(clientError)):
					return err
				case err != nil && node == 0 && len(r.clients[node]) > 0:
					return fmt.Errorf("the client of %v did not get ready: %w", node, err)
				} // any other error comes again with the first call, and is recorded then
			}
			return nil
		})
	}
	return group.Wait()
}

// runOperations makes this client's calls, each when it is due. Those that have not begun when the run heals are skipped.
func (c *workloadClient) runOperations(ctx context.Context, calls []cluster.Call) {
	for _, call := range calls {
		if call.Client != c.id.Index() {
			continue
		}
		if !sleep(ctx, call.At-c.run.now()) || c.run.now() >= c.run.spec.FaultPhaseEnd {
			return
		}
		c.invokeOperation(ctx, &call)
	}
}

// retryUntilSuccess makes each of this client's calls until it succeeds, at one node after another.
func (c *workloadClient) retryUntilSuccess(ctx context.Context, calls []cluster.Call) {
	deadline := c.run.now() + c.run.spec.ConvergenceTimeout
	for _, call := range calls {
		for call.Client == c.id.Index() && ctx.Err() == nil && !c.invokeOperation(ctx, &call) {
			c.gaveUp = !sleep(ctx, 2*pollInterval) || c.run.now() > deadline
			if c.gaveUp {
				return
			}
			call.Node = (call.Node + 1) % topology.ID(c.run.spec.NodeCount())
		}
	}
}

// invokeOperation makes one call, records it, and reports whether it succeeded.
func (c *workloadClient) invokeOperation(ctx context.Context, call *cluster.Call) bool {
	client, err := c.getOrConnect(ctx, call.Node)
	c.recordEvent(history.Invoke, call.Invoke)
	outcome := history.Fail // without a client, nothing was sent
	if err == nil {
		var answer Answer
		answer, err = callWithTimeout(ctx, c.timeout, func(ctx context.Context) (Answer, error) { return client.Do(ctx, call.Op) }, func(Answer) {})
		if invalid := call.Validate(answer); err == nil && invalid != nil {
			err = clientError{fmt.Errorf("the client's answer to %s is invalid: %w", call.F, invalid)}
		}
		if err == nil {
			c.recordEvent(history.OK, call.Return(answer))
			c.logOutcome(call, "ok")
			return true
		}
		if !errors.Is(err, ErrRefused) {
			outcome = history.Info
		}
	}
	c.recordEvent(outcome, call.Invoke)
	if outcome == history.Info {
		// That operation stays open for ever, and its answer must not pass for the next one's.
		c.process += c.run.spec.Clients
		c.closeConnection(call.Node)
	}
	c.logOutcome(call, fmt.Sprintf("%v: %v", outcome, err))
	if _, ours := errors.AsType[clientError](err); ours {
		c.run.stop(err)
	}
	return false
}

func (c *workloadClient) getOrConnect(ctx context.Context, node topology.ID) (client Client, err error) {
	client = c.connections[node]
	if client != nil {
		return client, nil
	}
	connect, patience := getGoCode(c.run.spec).Connect, c.timeout
	if len(c.run.clients[node]) > 0 {
		connect, patience = c.run.startClient, max(patience, clientStartTimeout)
	}
	client, err = callWithTimeout(ctx, patience, func(ctx context.Context) (Client, error) { return connect(ctx, c.run.members[node]) }, func(late Client) { _ = late.Close() })
	if err == nil {
		c.connections[node] = client
	}
	return client, err
}

// closeConnection closes a client, but does not wait long for one that is stuck.
func (c *workloadClient) closeConnection(node topology.ID) {
	client := c.connections[node]
	delete(c.connections, node)
	_, _ = callWithTimeout(context.Background(), c.timeout, func(context.Context) (bool, error) { return true, client.Close() }, func(bool) {})
}

func (c *workloadClient) close() {
	for node := range c.connections {
		c.closeConnection(node)
	}
}

// callWithTimeout calls a user's function, and returns in time whatever that does. What it yields too late is discarded.
func callWithTimeout[T any](ctx context.Context, timeout time.Duration, f func(context.Context) (T, error), discard func(T)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	type result struct {
		value T
		err   error
	}
	results, left := make(chan result), make(chan struct{})
	defer close(left)
	go func() {
		var r result
		defer func() {
			if cause := recover(); cause != nil {
				r.err = clientError{fmt.Errorf("the client panicked: %v", cause)}
			}
			select {
			case results <- r:
			case <-left:
				if r.err == nil {
					discard(r.value)
				}
			}
		}()
		r.value, r.err = f(ctx)
	}()
	var r result
	select {
	case r = <-results:
		if deadline, _ := ctx.Deadline(); r.err == nil || time.Now().Before(deadline) && ctx.Err() == nil && !isTimeout(r.err) {
			return r.value, r.err
		}
	case <-ctx.Done():
	}
	// The client's own error is not wrapped, so that a timeout never counts as a refusal.
	return r.value, fmt.Errorf("no answer in time (%s)", cmp.Or(r.err, ctx.Err()).Error())
}

func isTimeout(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, os.ErrDeadlineExceeded)
}

func (c *workloadClient) recordEvent(t history.Type, e history.Event) {
	e.Process, e.Type, e.Value = c.process, t, cmp.Or(e.Value, history.Null)
	c.run.updateRecord(func(record *cluster.Record) {
		e.Time = c.run.now()
		record.History = append(record.History, e)
	})
}

// logOutcome says which node a call went to, and why it did not succeed. The history has neither.
func (c *workloadClient) logOutcome(call *cluster.Call, outcome string) {
	text := fmt.Sprintf("%s %s at %v: %s", call.F, cmp.Or(call.Invoke.Value, history.Null), call.Node, outcome)
	c.run.updateRecord(func(record *cluster.Record) {
		record.Logs = append(record.Logs, cluster.LogLine{Time: c.run.now(), Node: c.id, Text: text})
	})
}

// warnWithLastClientError warns with the clients' last words if they did not finish, or never succeeded.
func (r *run) warnWithLastClientError() {
	logs := r.record.Logs // as yet, only theirs
	served := slices.ContainsFunc(r.record.History, func(e history.Event) bool { return e.Type == history.OK })
	if len(logs) > 0 && (!served || slices.ContainsFunc(r.workloadClients, func(c *workloadClient) bool { return c.gaveUp })) {
		r.warn("the clients' last call was " + logs[len(logs)-1].Text)
	}
}
