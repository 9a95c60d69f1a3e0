package synchronous

import (
	"example.com/squall/harness"
	"example.com/squall/impls/order"
	"example.com/squall/node/link"
)

// Flaws returns the flawed variants.
func Flaws() []harness.Algorithm {
	return []harness.Algorithm{
		order.NewFlawedVariant(Algorithm(), "eager-reply", "A passive node replies at once.", link.EagerReply()),
		order.NewFlawedVariant(Algorithm(), "wrong-queue", "A passive node queues its reply as a message, and later waits for an answer to it.", link.WrongQueue()),
	}
}
