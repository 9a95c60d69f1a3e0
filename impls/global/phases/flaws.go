package phases

import (
	"example.com/squall/harness"
	"example.com/squall/node"
)

// Flaws returns the flawed variants.
func Flaws() []harness.Algorithm {
	untagged, r := Algorithm().Flawed("untagged", "Inputs do not name their owners, so equal ones pass for one and links close too soon."), correct
	r.newItem = func(_ node.ID, value int) item { return item{Value: value} }
	untagged.Configure = r.configure

	early, r := Algorithm().Flawed("early-stop", "A node stops at the first phase that brings nothing new, while neighbours still wait for it."), correct
	r.isDone = func(p *process) bool { return len(p.open) == 0 || len(p.newItems) == 0 }
	early.Configure = r.configure
	return []harness.Algorithm{untagged, early}
}
