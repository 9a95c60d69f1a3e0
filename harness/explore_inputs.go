package harness

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"example.com/squall/harness/stepper"
	"example.com/squall/node"
	"example.com/squall/topology"
)

// listExploredOptions returns the options whose every value is explored: those that list some, unless the scenario sets them.
func (r *run) listExploredOptions() []Option {
	return slices.DeleteFunc(slices.Clone(r.algorithm.Options), func(o Option) bool {
		_, given := r.Set[o.Name]
		return given || len(o.Explored) == 0
	})
}

// chooseInputs sets the open options for the run that is about to begin, and returns its nodes.
func (x *explorer) chooseInputs() node.Factory {
	set := map[string]string{}
	maps.Copy(set, x.Scenario.Set)
	choose := func(o *Option) string {
		return o.Explored[x.cluster.Choices.Choose(stepper.SetupChooser, len(o.Explored))]
	}
	for i := range x.inputs {
		o := &x.inputs[i]
		if !o.PerNode {
			set[o.Name] = choose(o)
			continue
		}
		entries := make([]string, x.run.Nodes)
		for id := range entries {
			// A traitor says what it likes, whatever its input.
			entries[id] = o.Explored[0]
			if !x.cluster.IsByzantine(topology.ID(id)) {
				entries[id] = choose(o)
			}
		}
		set[o.Name] = strings.Join(entries, ",")
	}
	if !maps.Equal(set, x.run.Set) {
		x.run.Set = set
		x.configureErr = cmp.Or(x.configureErr, x.run.configureNodes())
	}
	if x.configureErr != nil {
		return func(node.Env) node.Node { panic(x.configureErr) }
	}
	return x.run.spec.Node
}

func (sp *searchSpace) describeInputsInScope() (parts []string) {
	for _, o := range sp.listExploredOptions() {
		text := "each of " + strings.Join(o.Explored, ", ") + " for " + o.Name
		if o.PerNode {
			text += " at each correct node"
		}
		parts = append(parts, text)
	}
	return parts
}
