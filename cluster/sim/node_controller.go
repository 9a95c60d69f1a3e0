package sim

import (
	"example.com/squall/cluster"
	"example.com/squall/disk"
	"example.com/squall/topology"
)

// nodeController is the cluster as its director sees it.
type nodeController Cluster

func (s *nodeController) SetNodeState(id topology.ID, state cluster.NodeState, strike int) {
	c := (*Cluster)(s)
	m := c.getMachine(id)
	if c.inFlight == nil {
		c.setMachineState(m, state, strike)
		return
	}
	// A schedule says itself where a node dies and starts.
	if state == cluster.Down {
		m.pendingCrashes = append(m.pendingCrashes, strike)
	} else if m.host == nil || len(m.pendingCrashes) > 0 {
		m.bootDue = max(m.bootDue, c.stepContext.Now)
	}
}

func (c *Cluster) setMachineState(m *machine, state cluster.NodeState, strike int) {
	m.paused = state == cluster.Paused
	switch {
	case state == cluster.Down:
		c.killMachine(m, strike)
	case m.host == nil:
		c.createHost(m)
		m.inbox = []cluster.Input{{Due: c.stepContext.Now, To: m.incarnation.Node, Cause: cluster.Boot}}
	}
	if len(m.inbox) > 0 {
		c.scheduleWakeup(m)
	}
}

func (c *Cluster) createHost(m *machine) {
	if m.incarnation.Disk == nil {
		m.incarnation.Disk = new(disk.Image)
	}
	m.host = cluster.NewHost(c.spec, m.incarnation, (*transport)(c), &c.record)
}

func (c *Cluster) killMachine(m *machine, strike int) {
	if m.host != nil && m.host.StepCount() > m.incarnation.StepCount {
		strikes := c.faultController.InjectedFaults()
		c.stepContext.Now = max(c.stepContext.Now, strikes[len(strikes)-1].Start)
		c.record.AppendCrash(m.incarnation.Node, c.stepContext.Now, strike, c.spec.Detail)
		m.incarnation.StepCount = m.host.StepCount()
		m.host.Kill()
	}
	m.host, m.inbox = nil, nil
	if c.spec.SwitchedDisks {
		c.detachDisk(m)
	}
}

// detachDisk hands the disk of a machine that is down to the others. A schedule says itself when it reaches them.
func (c *Cluster) detachDisk(m *machine) {
	m.detachedDisk = new(m.incarnation.DetachDisk())
	for _, id := range topology.Nodes(c.spec.NodeCount()) {
		if id != m.incarnation.Node && c.inFlight == nil {
			c.eventQueue.Push(m.detachedDisk.ToInput(id, c.stepContext.Now+1))
		}
	}
}

// findDetachedDiskInput returns the input of a scheduled step that brings a disk, if its owner has let go of it.
func (c *Cluster) findDetachedDiskInput(step *cluster.Step) (in cluster.Input, ok bool) {
	if !c.spec.SwitchedDisks || step.From.IsClient() || int(step.From) >= c.spec.NodeCount() {
		return in, false
	}
	owner := c.getMachine(step.From)
	if owner.host == nil && len(owner.pendingCrashes) > 0 {
		c.detachDisk(owner) // it was taken down before it could start
	}
	if owner.detachedDisk == nil {
		return in, false
	}
	return *owner.detachedDisk.ToInput(step.Node, c.stepContext.Now), true
}
