package workloads

import (
	"math/rand/v2"
	"time"

	"example.com/squall/node"
)

// Post asks a node to send two letters to one node: the first straight there,
// and the second by way of Via. Whoever has both sends the client [Done].
type Post struct{ To, Via node.ID }

// MessageOrdering returns the workload that tests a channel. Its one operation, "post",
// has the receiver as its value and the relay as its "from". Only delivery is
// checked, so add a check of the order that the channel promises.
func MessageOrdering() Workload {
	const post = "post"
	return Workload{
		Name: "letters", Duration: time.Second, Checks: []Check{DeliveredOnce()},
		Clients: &Clients{
			Messages: []node.Message{Post{}, Done{}}, Functions: []string{post}, OnePerNode: true, Blocking: true,
			Draw: func(load Load, random *rand.Rand) []Operation {
				ops := generateAtEachNode(load, random, post)
				another := func(op Operation) int { return (op.Client + 1 + random.IntN(max(load.Nodes-1, 1))) % load.Nodes }
				for i, op := range ops {
					ops[i].Value, ops[i].From = another(op), another(op)
				}
				return ops
			},
			New: newRequestClientFactory(func(env node.Env, load Load) requestFunc {
				return func(op Operation) int {
					env.Send(op.Node, Post{To: toNodeID(op.Value, load.Nodes), Via: toNodeID(op.From, load.Nodes)})
					return 1
				}
			}),
		},
	}
}
