package link

import "example.com/squall/node"

// EagerReply returns a flawed [Synchronous], in which a passive node answers at once. Crowns can form.
func EagerReply() []node.Layer {
	return newSynchronousLayers(func(_ *synchronous, answer task) { answer.do() })
}

// WrongQueue returns a flawed [Synchronous], in which a passive node queues an
// answer among the exchanges that it leads. It then waits for a reply to a reply.
func WrongQueue() []node.Layer {
	return newSynchronousLayers(func(s *synchronous, answer task) { s.pendingExchanges = append(s.pendingExchanges, answer) })
}
