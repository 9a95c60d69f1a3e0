package stepper

import (
	"slices"

	"example.com/squall/nemesis"
	"example.com/squall/topology"
)

// SetupChooser is the asker of the choices that are made before a run begins. Each traitor is an asker too.
const SetupChooser = 0

// installByzantineModel gives the spec its own model, whose traitors take their moves from the choices.
func (c *Cluster) installByzantineModel() {
	model := *c.spec.Model
	c.spec.Model = &model
	model.Traitors = map[nemesis.Mode]func(nemesis.Plot) nemesis.Traitor{nemesis.Chosen: func(plot nemesis.Plot) nemesis.Traitor {
		fault := slices.IndexFunc(c.byzantineFaults, func(s nemesis.InjectedFault) bool { return s.AffectsNode(plot.Self) })
		return model.Lies.NewBehavior(plot, func(n int) (int, bool) {
			move := c.Choices.Choose(SetupChooser+1+int(plot.Self), n)
			c.faults[fault].Moves = append(c.faults[fault].Moves, move)
			return move, true
		})
	}}
}

// chooseByzantineNodes picks who is a traitor from the start, among the sets that the model allows.
func (c *Cluster) chooseByzantineNodes() {
	c.byzantineFaults = c.byzantineFaults[:0]
	for id := range topology.ID(c.spec.NodeCount()) {
		if len(c.byzantineFaults) == c.MaxFaults.ByzantineNodes {
			return
		}
		f := nemesis.Fault{Kind: nemesis.Byzantine, Mode: nemesis.Chosen, Nodes: []topology.ID{id}}
		with := append(c.byzantineFaults, nemesis.InjectedFault{Index: len(c.byzantineFaults), PlanIndex: len(c.byzantineFaults), Fault: f, End: nemesis.Forever})
		if c.isByzantineSetAllowed(with) && c.Choices.Choose(SetupChooser, 2) == 1 {
			c.byzantineFaults, c.faults, c.actors[c.toActorIndex(id)].isByzantine = with, append(c.faults, f), true
		}
	}
}

// isByzantineSetAllowed keeps to whom the model spares, even where it was asked to go beyond its kinds of fault.
func (c *Cluster) isByzantineSetAllowed(traitors []nemesis.InjectedFault) bool {
	model := *c.spec.Model
	model.Kinds = []nemesis.Kind{nemesis.Byzantine}
	return model.FindViolation(traitors, c.spec.NodeCount()) == ""
}

// IsByzantine reports whether a node is one in the current run.
func (c *Cluster) IsByzantine(id topology.ID) bool { return c.actors[c.toActorIndex(id)].isByzantine }
