package harness

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"example.com/squall/history"
	"example.com/squall/internal/suggest"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/workloads"
)

func (r *run) configureClients() error {
	clients := r.algorithm.Workload.Clients
	if clients == nil {
		for key, given := range map[string]bool{"clients": r.Clients > 0, "rate": r.Rate > 0, "keys": r.Keys > 0, "operations": len(r.Operations) > 0} {
			if given {
				return r.newKeyError(key, fmt.Errorf("%s has no clients; its nodes act by themselves", r.Impl))
			}
		}
		r.operations = func() []workloads.Operation { return nil }
		return nil
	}
	load := workloads.Load{
		Nodes: r.Nodes, Clients: cmp.Or(r.Clients, defaultClients), Keys: cmp.Or(r.Keys, defaultKeys), Rate: cmp.Or(r.Rate, defaultRate),
		Heal: r.Duration, Timeout: r.computeClientTimeout(), Payload: int(r.Payload),
	}
	if load.Rate*r.Duration.Seconds() > maxOperations {
		return r.newKeyError("duration", fmt.Errorf("at %g a second, that is over the limit of %d operations", load.Rate, maxOperations))
	}
	if clients.OnePerNode {
		if r.Clients > 0 && r.Clients != r.Nodes {
			return r.newKeyError("clients", fmt.Errorf("%s has one client for each node", r.Impl))
		}
		load.Clients = r.Nodes
	}
	for i, op := range r.Operations {
		if err := r.validateOperation(op); err != nil {
			return r.newKeyError(fmt.Sprintf("operations[%d]", i), err)
		}
		load.Clients = max(load.Clients, op.Client+1)
	}
	r.operations = sync.OnceValue(func() []workloads.Operation {
		if len(r.Operations) > 0 {
			return slices.SortedStableFunc(slices.Values(r.Operations), func(a, b workloads.Operation) int { return cmp.Compare(a.At, b.At) })
		}
		const operationDice = 0x6f7073
		return clients.Draw(load, nemesis.NewKeyedRand(r.Seed).Derive(operationDice).Rand())
	})
	shares := sync.OnceValue(func() [][]workloads.Operation {
		shares := make([][]workloads.Operation, load.Clients)
		for _, op := range r.operations() {
			shares[op.Client] = append(shares[op.Client], op)
		}
		return shares
	})
	r.spec.Clients, r.spec.ClientsHaveNoLatency = load.Clients, clients.HasNoLatency
	r.spec.PrepareClients = func() { shares() }
	r.spec.Client = func(env node.Env, record func(history.Event)) node.Node {
		return clients.New(env, shares()[env.ID().Index()], load, record)
	}
	return nil
}

func (r *run) validateOperation(op workloads.Operation) error {
	clients := r.algorithm.Workload.Clients
	switch {
	case op.Client < 0 || op.Client >= maxClients:
		return fmt.Errorf("the client must be from 0 to %d", maxClients-1)
	case op.Node < 0 || int(op.Node) >= r.Nodes:
		return fmt.Errorf("there is no node %v; the nodes are n0 to n%d", op.Node, r.Nodes-1)
	case clients.OnePerNode && op.Client != int(op.Node):
		return fmt.Errorf("%v has its own client, so write \"client: %d\"", op.Node, op.Node)
	case clients.OnlyFirst && op.Client != 0:
		return errors.New("one client performs every operation of this workload, so write \"client: 0\"")
	case op.At < 0 || op.At > r.Duration+time.Second:
		return fmt.Errorf("it must be due from 0 to a second after the run heals at %v; raise the run's duration", r.Duration)
	case !slices.Contains(clients.Functions, op.F):
		return suggest.NewUnknownNameError("operation", op.F, clients.Functions)
	}
	return nil
}

// computeClientTimeout is how long a client waits for an answer.
func (r *run) computeClientTimeout() time.Duration {
	return max(50*time.Millisecond, 20*r.computeMeanDelay())
}
