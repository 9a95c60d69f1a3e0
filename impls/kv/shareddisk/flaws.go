package shareddisk

import (
	"example.com/squall/harness"
	"example.com/squall/node"
)

// Flaws returns the flawed variants.
func Flaws() []harness.Algorithm {
	unsynced := rules{sync: func(_ node.File, done func(error)) { done(nil) }}
	return []harness.Algorithm{
		unsynced.newAlgorithm().Flawed("no-sync", "The log is written but never synced, so the backup takes over a disk that lacks what was acknowledged."),
	}
}
