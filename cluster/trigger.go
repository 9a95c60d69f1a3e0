package cluster

import (
	"slices"

	"example.com/squall/nemesis"
	"example.com/squall/topology"
)

// triggerSet are the faults that wait for this node to do something.
type triggerSet struct {
	pending       []trigger
	acquiredRoles []string // the roles that the node took in this step
}

type trigger struct {
	planIndex int // in the plan
	stepCount int // taken since the fault began to wait
}

func (c *triggerSet) watchPlan(plan nemesis.Plan, id topology.ID) {
	for i := range plan {
		if f := &plan[i]; f.HasTrigger() && !id.IsClient() && (len(f.Nodes) == 0 || slices.Contains(f.Nodes, id)) {
			c.pending = append(c.pending, trigger{planIndex: i})
		}
	}
}

// signalTriggers tells the director of each trigger that this step has met, once an incarnation.
func (h *Host) signalTriggers() {
	c := &h.triggers
	still := c.pending[:0]
	for _, waiting := range c.pending {
		f := &h.spec.Plan[waiting.planIndex]
		met := false
		if h.now >= f.Start && h.now < h.spec.FaultPhaseEnd && !h.failed {
			waiting.stepCount++
			met = waiting.stepCount == f.Steps || slices.Contains(c.acquiredRoles, f.When) || f.When == nemesis.Unsynced && h.incarnation.Disk.IsDirty()
		}
		if met {
			h.transport.Signal(Signal{Kind: TriggerFired, Node: h.incarnation.Node, PlanIndex: waiting.planIndex})
		} else {
			still = append(still, waiting)
		}
	}
	c.pending, c.acquiredRoles = still, c.acquiredRoles[:0]
}
