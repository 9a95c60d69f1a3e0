package workloads

import (
	"example.com/squall/history"
	"example.com/squall/node"
)

// A SignedRequest is what a client sends when its service has [Service.Traitors].
// Nodes may pass it on, and cannot make one up: see [SignedRequest.Genuine].
type SignedRequest struct {
	Request
	node.Seal
}

// Genuine reports whether a client, the Signer, has made this request.
func (r SignedRequest) Genuine(keys node.Keys) bool {
	return r.Signer.IsClient() && node.Verify(keys, r)
}

// A quorumClient is a client that trusts no single node.
type quorumClient struct {
	*serviceClient
	signed  SignedRequest
	replies map[node.ID]Reply // to the open request: one vote for each node
}

func (c *quorumClient) sendToAll(node.ID) {
	if c.signed.Request != c.request {
		c.signed, c.replies = node.Sign(c, SignedRequest{Request: c.request}), map[node.ID]Reply{}
	}
	c.Broadcast(c.signed)
}

// Receive ignores refusals, as every node has been asked already.
func (c *quorumClient) Receive(from node.ID, m node.Message) {
	reply, ok := m.(Reply)
	if !ok || !c.open || reply.Seq != c.request.Seq || reply.Refused {
		return
	}
	c.replies[from] = reply
	matching := 0
	for _, other := range c.replies {
		if other == reply {
			matching++
		}
	}
	if matching > c.service.Traitors(c.Size()) {
		c.finishOperation(history.OK, c.service.Return(c.op, reply))
	}
}
