package chandylamport

import (
	"example.com/squall/harness"
	"example.com/squall/impls/snapshot/bank"
	"example.com/squall/node/link"
)

// Flaws returns the flawed variants.
func Flaws() []harness.Algorithm {
	unordered := Algorithm().Flawed("no-fifo", "Its links do not keep order, so payments and markers overtake each other.")
	unordered.Layers = link.Reliable()
	open := Algorithm().Flawed("open-first-channel", "The channel that brings a node its first marker is never closed.")
	open.Configure = bank.Configure(rules{shouldCloseChannel: func(first bool) bool { return !first }}.newNode)
	return []harness.Algorithm{unordered, open}
}
