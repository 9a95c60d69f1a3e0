package balance

import (
	"example.com/squall/harness"
	"example.com/squall/node"
)

// RegistryFlaws returns the flawed variants of balance/registry.
func RegistryFlaws() []harness.Algorithm {
	a := Registry().Flawed("no-confirm", "An employer sends its job to the workstation on offer without asking it first.")
	a.Configure = rules{acceptOffer: func(e *dispatcher, t ticket, worker node.ID) { e.startAttempt(t, worker, false) }}.buildConfigureFunc()
	return []harness.Algorithm{a}
}
