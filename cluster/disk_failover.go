package cluster

import (
	"maps"
	"slices"
	"time"

	"example.com/squall/disk"
	"example.com/squall/node"
	"example.com/squall/topology"
)

// A DetachedDisk is what a crashed node had synced. Where disks are switched, the
// runtime hands it to every other node, out of the nemesis's reach. That is a
// step of the schedule: the receipt of a message from the owner's step 0.
type DetachedDisk struct {
	Owner topology.ID
	Files map[string][]byte
}

// DetachDisk returns the disk of a node that is down.
func (l *IncarnationState) DetachDisk() DetachedDisk {
	loose := DetachedDisk{Owner: l.Node, Files: map[string][]byte{}}
	if l.Disk != nil {
		for name, content := range l.Disk.Durable {
			loose.Files[name] = slices.Clone(content)
		}
	}
	return loose
}

// ToInput returns the input that brings the disk within a node's reach.
func (d DetachedDisk) ToInput(to topology.ID, due time.Duration) *Input {
	return &Input{Due: due, From: d.Owner, To: to, Cause: Receive, Parcel: node.Parcel{Body: d}}
}

// DeliversDisk reports whether the step's input is a [DetachedDisk].
func (s Step) DeliversDisk() bool { return s.Cause == Receive && s.Sent == 0 }

// diskFailoverDelay is how long a loose disk takes to be switched over.
const diskFailoverDelay = 5 * time.Millisecond

// A diskFailover joins the disks that have come loose to the node's calls for them, whichever comes first.
type diskFailover struct {
	detached map[topology.ID]DetachedDisk
	waiting  map[topology.ID]func(DetachedDisk)
}

func (p *layerEnv) TakeOver(owner node.ID, done func()) {
	h := p.host
	switch {
	case !h.spec.SwitchedDisks:
		panic(newContractViolation("took over a disk, but the algorithm does not declare SwitchedDisks"))
	case owner == p.ID() || owner.IsClient() || int(owner) >= p.Size():
		panic(newContractViolation("took over the disk of %v, which is not another node", owner))
	}
	begin := func(loose DetachedDisk) {
		p.SetTimer("take-over:"+owner.String(), diskFailoverDelay, func() {
			p.attachDisk(loose)
			done()
		})
	}
	if loose, ok := h.diskFailover.detached[owner]; ok {
		begin(loose)
		return
	}
	if h.diskFailover.waiting == nil {
		h.diskFailover.waiting = map[topology.ID]func(DetachedDisk){}
	}
	h.diskFailover.waiting[owner] = begin
}

func (s *diskFailover) receive(loose DetachedDisk) {
	if s.detached == nil {
		s.detached = map[topology.ID]DetachedDisk{}
	}
	s.detached[loose.Owner] = loose
	if begin := s.waiting[loose.Owner]; begin != nil {
		delete(s.waiting, loose.Owner)
		begin(loose)
	}
}

func (p *layerEnv) attachDisk(loose DetachedDisk) {
	for _, name := range slices.Sorted(maps.Keys(loose.Files)) {
		if p.stack.files[name] != nil {
			panic(newContractViolation("took over the disk of %v while its own file %q was open", loose.Owner, name))
		}
		p.host.digest.addString(name)
		p.host.digest.addBytes(loose.Files[name])
		p.stack.image.ApplyDurably(disk.Change{File: name, Truncate: true})
		p.stack.image.ApplyDurably(disk.Change{File: name, Data: loose.Files[name]})
	}
}
