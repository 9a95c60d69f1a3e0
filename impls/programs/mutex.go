package programs

import (
	"fmt"

	"example.com/squall/checkers/exclusion"
	"example.com/squall/cluster"
	"example.com/squall/node"
	"example.com/squall/node/wire"
	"example.com/squall/workloads"
)

// A mutexAdapter stands between a program and its client in the mutex workload. It
// turns requests into JSON, and exposes for the program when that holds the lock.
type mutexAdapter struct {
	cluster.ExternalEnv
	node.Node
	pendingRequest string // the request that awaits its reply
	requestCount   int
}

func withMutexAdapter(program node.Factory) node.Factory {
	return func(env node.Env) node.Node {
		g := &mutexAdapter{ExternalEnv: env.(cluster.ExternalEnv)}
		g.Node = program(g)
		return g
	}
}

func (g *mutexAdapter) Receive(from node.ID, m node.Message) {
	switch m.(type) {
	case workloads.Acquire:
		m = g.buildRequest("acquire")
	case workloads.Release:
		g.Expose(exclusion.Critical, false)
		m = g.buildRequest("release")
	}
	g.Node.Receive(from, m)
}

func (g *mutexAdapter) buildRequest(request string) wire.Message {
	g.pendingRequest = request
	g.requestCount++
	body := wire.Encode(struct {
		Type  string `json:"type"`
		MsgID int    `json:"msg_id"`
	}{request, g.requestCount})
	return wire.Message{Type: request, Body: string(body)}
}

func (g *mutexAdapter) Send(to node.ID, m node.Message) {
	if !to.IsClient() {
		g.ExternalEnv.Send(to, m)
		return
	}
	reply := m.(wire.Message)
	switch {
	case reply.Service() != "":
		g.ReportFailure(cluster.ContractViolated, "wrote to "+reply.Service()+", and the mutex workload has no services: "+reply.Body)
	case reply.Type != g.pendingRequest+"_ok" || to.Index() != int(g.ID()):
		g.ReportFailure(cluster.ContractViolated, fmt.Sprintf("sent %v a message that answers none of its requests: %s", to, reply.Body))
	case g.pendingRequest == "acquire":
		g.Expose(exclusion.Critical, true)
		g.ExternalEnv.Send(to, workloads.Acquired{})
	default:
		g.ExternalEnv.Send(to, workloads.Released{})
	}
	g.pendingRequest = ""
}
