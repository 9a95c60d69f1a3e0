package cluster

import (
	"math/rand/v2"
	"slices"
	"time"

	"example.com/squall/disk"
	"example.com/squall/nemesis"
	"example.com/squall/topology"
	"example.com/squall/trace"
)

// A Transport is the runtime's side of a host.
type Transport interface {
	// Post has a message or a timer handed to its node when it is due. It must copy in.
	Post(in *Input)
	// Signal passes news to the director once the current step is over.
	Signal(Signal)
}

// An IncarnationState is what an incarnation starts from.
type IncarnationState struct {
	Node        topology.ID
	Incarnation int
	StepCount   uint32        // the number of the node's last step
	LastBoot    time.Duration // when the incarnation before started
	Disk        *disk.Image   // the host changes it; nil for an empty one
}

// A Host runs one incarnation of one node or client.
type Host struct {
	spec        *Spec
	incarnation IncarnationState
	transport   Transport
	record      *Record
	view        nemesis.View
	detail      Detail

	stack        *stack
	device       disk.Device
	diskFailover diskFailover
	byzantine    byzantineState
	keys         keyring
	failed       bool

	now              time.Duration
	seq              uint32
	sent             []sendCount // by receiver, clients first
	outgoing         Input       // reused, so that an input on its way out stays off the heap
	digest           stepDigest
	transferredBytes int // encoded bytes, in and out

	stepRand    nemesis.KeyedRand
	random      *rand.Rand
	stepRandSeq uint32 // the step that dice are for

	triggers triggerSet
	flood    floodCounter
}

// A sendCount counts the messages that one step has sent to one receiver.
type sendCount struct{ step, count uint32 }

// NewHost returns a host that waits for its Boot input. It appends to record.
func NewHost(spec *Spec, life IncarnationState, out Transport, record *Record) *Host {
	h := &Host{spec: spec, incarnation: life, transport: out, record: record, detail: spec.Detail, seq: life.StepCount}
	if life.Disk == nil {
		h.incarnation.Disk = new(disk.Image)
	}
	h.keys = keyring{spec: spec, self: life.Node}
	h.sent = make([]sendCount, spec.Clients+spec.NodeCount())
	h.view = nemesis.View{
		Self: life.Node, Model: spec.Model, Latency: spec.Latency, Routes: spec.Network.NewRoutes(life.Node), Random: nemesis.NewKeyedRand(spec.Seed),
		ClientsHaveNoLatency: spec.ClientsHaveNoLatency, Layers: spec.Layers, TookEffect: func(index int) { record.EffectiveFaults = append(record.EffectiveFaults, index) },
	}
	if h.detail.Full {
		h.detail.Messages, h.detail.Steps = true, true
	}
	h.detail.Messages = h.detail.Messages || h.detail.Sizes
	// A bandwidth limit needs the sizes of messages, and so does a cost for each byte.
	if spec.Network.HasBandwidthLimit() || spec.CPU.Kilobyte > 0 || slices.ContainsFunc(spec.Plan, func(f nemesis.Fault) bool { return f.Mode == nemesis.Bandwidth }) {
		h.detail.Encode = true
	}
	h.triggers.watchPlan(spec.Plan, life.Node)
	return h
}

// StepCount returns the number of the last step.
func (h *Host) StepCount() uint32 { return h.seq }

// TakeTransferredBytes returns how many encoded bytes the node has received and sent since the last call.
func (h *Host) TakeTransferredBytes() (bytes int) {
	bytes, h.transferredBytes = h.transferredBytes, 0
	return bytes
}

// A StepContext places a step in its run.
type StepContext struct {
	Now            time.Duration
	InjectedFaults []nemesis.InjectedFault // all so far, in order of their start
	// A step that follows a schedule takes its number and its lag from there.
	Seq uint32
	Lag time.Duration
}

// Step lets the node handle one input, which must not be stale. A host that
// has made a finding takes no more steps.
func (h *Host) Step(in *Input, at *StepContext) {
	if h.failed {
		return
	}
	h.now, h.seq = at.Now, max(h.seq+1, at.Seq)
	h.view.Advance(at.InjectedFaults, at.Now, at.Lag)
	if late := at.Now - in.Due; late > 0 {
		h.recordLateness(in, late)
	}
	h.digest.reset(h.detail.Full)

	// Copying a long trace takes seconds, which inside the step would pass for a
	// hang. And append would copy it again for each further quarter.
	if events := h.record.Trace; cap(events)-len(events) < len(events)/16 {
		h.record.Trace = slices.Grow(events, len(events))
	}

	h.beginFloodStep(in.Cause, at.InjectedFaults)
	h.runStepWithRecover(in)

	if h.detail.Steps {
		step := in.ToStep()
		step.Time, step.Seq, step.Lag, step.Digest = h.now, h.seq, at.Lag, h.digest.sum()
		h.record.Steps = append(h.record.Steps, step)
	}
	if len(h.triggers.pending) > 0 {
		h.signalTriggers()
	}
}

// handleInput runs the node's own code. It may panic.
func (h *Host) handleInput(in *Input) {
	h.countOutput()
	h.updateByzantineState()
	switch in.Cause {
	case Boot:
		if h.incarnation.Incarnation > 0 {
			h.record.Trace = append(h.record.Trace, newCrashEvent(h.incarnation.Node, h.now, false))
		}
		h.mountDisk()
		h.stack = newStack(h, h.incarnation.Disk, false)
		h.stack.start()
		h.byzantine.startTwin(h)
	case Receive:
		h.receiveMessage(in)
	case Timer:
		if !in.IsStale() { // a twin's is, if its Byzantine fault has just ended
			in.timer.expire()
		}
	case Crash:
	}
}

func (h *Host) receiveMessage(in *Input) {
	parcel := in.Parcel
	if loose, ok := parcel.Body.(DetachedDisk); ok {
		h.diskFailover.receive(loose)
		return
	}
	switch {
	case in.Bytes != nil:
		var err error
		if parcel.Body, err = h.spec.Codec.Decode(in.Bytes); err != nil {
			panic(newContractViolation("got a message from %v that does not decode: %v", in.From, err))
		}
		h.digest.addBytes(in.Bytes)
		h.transferredBytes += len(in.Bytes)
	case h.detail.Full:
		// Hashing it as it is now exposes a sender that went on changing it.
		h.digest.addBytes(h.encodeMessage(parcel.Body))
	}
	if overheard, ok := parcel.Body.(collusionMessage); ok {
		h.byzantine.observeCollusion(in.From, overheard)
		return
	}
	s := h.byzantine.selectStack(h, in.From)
	if in.From.IsClient() || h.incarnation.Node.IsClient() {
		s.top().Deliver(in.From, parcel)
	} else {
		s.bottom().Deliver(in.From, parcel)
	}
}

func (h *Host) recordLateness(in *Input, late time.Duration) {
	h.view.RecordPauseEffect(in.Due)
	if limit := h.spec.Model.MaxDelay; limit > 0 && late > limit && in.Cause != Receive && !h.incarnation.Node.IsClient() {
		h.record.LateEvents = append(h.record.LateEvents, LateEvent{h.incarnation.Node, in.Due, late})
	}
}

// getStepRand returns the generator for the current step.
func (h *Host) getStepRand() *rand.Rand {
	if h.random == nil {
		h.random = rand.New((*stepRandSource)(h))
	}
	return h.random
}

// stepRandSource rolls anew in each step, so a node may keep its generator and still
// draw the same numbers in a step when earlier steps are deleted.
type stepRandSource Host

func (d *stepRandSource) Uint64() uint64 {
	if d.stepRandSeq != d.seq {
		const nodeDice = 0x6e6f6465
		d.stepRandSeq, d.stepRand = d.seq, d.view.Random.Derive(nodeDice).Derive(uint64(uint32(d.incarnation.Node))<<32|uint64(d.seq))
	}
	return d.stepRand.Uint64()
}

func (h *Host) recordEvent(e trace.Event) {
	e.Time, e.Node = h.now, h.incarnation.Node
	h.record.Trace = append(h.record.Trace, e)
}
