package udp

import (
	"cmp"
	"errors"
	"io/fs"
	"math/rand/v2"
	"slices"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/disk"
	"example.com/squall/internal/child"
	"example.com/squall/nemesis"
	"example.com/squall/topology"
)

const (
	maxBatch = 256 // steps between two writes of the journal
	maxReads = 256 // datagrams between two batches
	// maxWait is short because the kernel lets a wait run over by a thousandth of its length.
	maxWait = 10 * time.Millisecond
	// fragmentPause lets the receiver keep up with a long message.
	fragmentPause = 50 * time.Microsecond
)

// A nodeProcess is the event loop of one process: it hosts one node, or all the clients.
type nodeProcess struct {
	*processSetup
	parent      *child.Parent[controlRequest, controlResponse]
	socket      *socket
	filterState *filterState // nil on loopback, where the hosts drop what a partition cuts off
	journal     *journal
	hosts       map[topology.ID]*cluster.Host

	epoch           time.Time
	harnessEpoch    time.Time // the epoch as the harness gave it
	stepContext     cluster.StepContext
	eventQueue      cluster.EventQueue
	suspended       bool // not yet started, or paused
	awaitingTrigger bool // waiting for the answer to a cue
	batch           batch
	signals         []cluster.Signal
	callbacks       chan func() // from other goroutines

	assembler        assembler
	buffer           []byte
	outboxes         []outbox // by nodeProcess
	nonEmptyOutboxes []int    // the outboxes that are not empty
	bundleCount      uint64
}

// An outbox holds what waits for one nodeProcess, as bundles that each fit a
// datagram, unless they hold one long message.
type outbox struct {
	data []byte
	ends []int // of all bundles but the last
}

func newNodeProcess(parent *child.Parent[controlRequest, controlResponse], setup *processSetup, join NetworkSetupFunc, build func([]byte) (*cluster.Spec, error)) (*nodeProcess, error) {
	spec, err := build(setup.EncodedScenario)
	if err != nil {
		return nil, err
	}
	spec.Detail, spec.Watchdog = cluster.Detail{Full: true, Encode: true, RealSignatures: true}, cluster.StartWatchdog()
	// No replay can fill in what a program's messages were.
	spec.Detail.Sizes, spec.Detail.Text = spec.Prepare != nil, spec.Prepare != nil
	s := &nodeProcess{
		processSetup: setup, parent: parent, hosts: map[topology.ID]*cluster.Host{}, suspended: true, callbacks: make(chan func(), maxBatch),
		batch:       batch{Record: new(cluster.Record)},
		stepContext: cluster.StepContext{Now: setup.NotBefore, InjectedFaults: make([]nemesis.InjectedFault, 0, len(spec.Plan))},
		assembler:   assembler{setup.Token, map[uint64][]byte{}},
		buffer:      make([]byte, maxDatagram), outboxes: make([]outbox, len(setup.Addresses)), bundleCount: rand.Uint64(),
	}
	spec.UsesPacketFilter = join != nil
	if spec.UsesPacketFilter {
		s.filterState = new(filterState)
		if s.filterState.filter, err = join(setup.Addresses[setup.ProcessIndex], setup.Addresses); err != nil {
			return nil, err
		}
	}
	for _, life := range setup.Incarnations {
		life.Disk = cmp.Or(life.Disk, new(disk.Image))
		life.Disk.Journal = func(e disk.Event) { s.batch.Disk = append(s.batch.Disk, e) }
		s.hosts[life.Node] = cluster.NewHost(spec, life, s, s.batch.Record)
		s.eventQueue.Push(&cluster.Input{Due: setup.BootDue, To: life.Node, Cause: cluster.Boot})
	}
	if s.journal, err = createJournal(setup.Journal); err != nil {
		return nil, err
	}
	if id := setup.Incarnations[0].Node; spec.Prepare != nil && !id.IsClient() {
		if err := spec.Prepare(cluster.NodeConfig{Node: id, Dir: setup.Dir}); err != nil {
			return nil, err
		}
	} else if id.IsClient() && spec.PrepareClients != nil {
		spec.PrepareClients()
	}
	s.socket, err = openSocket(setup.Addresses[setup.ProcessIndex])
	return s, err
}

// wakeEventLoop ends the loop's wait with a datagram to itself. If that is lost, the socket was not idle.
func (s *nodeProcess) wakeEventLoop() { _ = s.socket.send([]byte{0}, s.Addresses[s.ProcessIndex]) }

// Enqueue implements [cluster.CallbackQueue].
func (s *nodeProcess) Enqueue(call func()) {
	s.callbacks <- call
	s.wakeEventLoop()
}

func (s *nodeProcess) runEventLoop() error {
	for {
		for s.suspended || s.awaitingTrigger || len(s.parent.Incoming) > 0 {
			o := <-s.parent.Incoming
			if o.Quit {
				return nil
			}
			s.applyRequest(o)
		}
		for len(s.callbacks) > 0 {
			(<-s.callbacks)()
		}
		if err := s.takeSteps(); err != nil {
			return err
		}
		if err := s.flush(); err != nil {
			return err
		}
		s.awaitingTrigger, s.signals = hasTrigger(s.signals), s.signals[:0]
		if !s.awaitingTrigger {
			s.pollSocket()
		}
	}
}

func (s *nodeProcess) applyRequest(o controlRequest) {
	s.stepContext.InjectedFaults = append(s.stepContext.InjectedFaults, o.InjectedFaults...)
	for _, d := range o.Disks {
		s.eventQueue.Push(d.Disk.ToInput(s.Incarnations[0].Node, max(d.Since, s.BootDue)))
	}
	if !o.Epoch.IsZero() && !o.Epoch.Equal(s.harnessEpoch) {
		// Until the run's clock stops, only the monotonic clock is read.
		now := time.Now()
		s.epoch, s.harnessEpoch = now.Add(o.Epoch.Sub(now)), o.Epoch
	}
	s.suspended, s.awaitingTrigger = o.Hold || s.suspended && o.Epoch.IsZero(), s.awaitingTrigger && !o.Resume
}

// pollSocket waits until something may be due, and takes in what has arrived.
func (s *nodeProcess) pollSocket() {
	timeout := maxWait
	if due, ok := s.eventQueue.PeekDue(); ok {
		timeout = min(timeout, due-time.Since(s.epoch))
	}
	if timeout > 0 {
		s.socket.wait(timeout)
	}
	var in cluster.Input
	for range maxReads {
		datagram := s.socket.receive(s.buffer)
		if datagram == nil {
			return
		}
		for rest, ok := readPacket(s.assembler.add(datagram), &in); ok; rest, ok = readPacket(rest, &in) {
			if s.hosts[in.To] != nil {
				in.Due = max(in.Due, s.BootDue) // nothing comes before the start
				s.eventQueue.Push(&in)
			}
		}
	}
}

// takeSteps handles what is due. It stops for an order, and after a step that has news.
func (s *nodeProcess) takeSteps() error {
	var in cluster.Input
	for range maxBatch {
		due, ok := s.eventQueue.PeekDue()
		if !ok || len(s.parent.Incoming) > 0 || len(s.signals) > 0 {
			return nil
		}
		now := max(time.Since(s.epoch), s.stepContext.Now+1)
		if strikes := s.stepContext.InjectedFaults; len(strikes) > 0 {
			now = max(now, strikes[len(strikes)-1].Start) // the harness's clock may be a little ahead
		}
		if due > now {
			return nil
		}
		if !s.filterState.isUpToDate(s.stepContext.InjectedFaults, now) {
			if len(s.batch.Record.Steps) > 0 {
				return nil // their output must first pass the filter as it is
			}
			if err := s.updateFilter(now); err != nil {
				return err
			}
		}
		s.eventQueue.Pop(&in)
		if !in.IsStale() {
			s.stepContext.Now = now
			s.hosts[in.To].Step(&in, &s.stepContext)
		}
	}
	return nil
}

// flush journals the batch, and only then lets its output go.
func (s *nodeProcess) flush() error {
	if len(s.batch.Record.Steps) == 0 {
		return nil
	}
	s.batch.KnownFaultCount = len(s.stepContext.InjectedFaults)
	if err := s.journal.write(&s.batch); err != nil {
		return err
	}
	s.batch.Record.Reset()
	s.batch.Disk = s.batch.Disk[:0]
	for _, to := range s.nonEmptyOutboxes {
		box, start := &s.outboxes[to], 0
		for _, end := range append(box.ends, len(box.data)) {
			if err := s.sendBundle(box.data[start:end], to); err != nil {
				return err
			}
			start = end
		}
		box.data, box.ends = box.data[:0], box.ends[:0]
	}
	s.nonEmptyOutboxes = s.nonEmptyOutboxes[:0]
	if len(s.signals) > 0 {
		s.parent.Send(controlResponse{Signals: s.signals})
	}
	return nil
}

func (s *nodeProcess) sendBundle(bundle []byte, to int) error {
	s.bundleCount++
	h := header{token: s.Token, bundle: s.bundleCount, fragmentCount: uint16((len(bundle) + fragmentSize - 1) / fragmentSize)}
	for piece := range slices.Chunk(bundle, fragmentSize) {
		err := s.socket.send(append(h.appendTo(s.buffer[:0]), piece...), s.Addresses[to])
		if s.filterState != nil && errors.Is(err, fs.ErrPermission) {
			s.filterState.dropCount++
		} else if err != nil {
			return err
		}
		h.fragmentIndex++
		if h.fragmentIndex%8 == 0 {
			time.Sleep(fragmentPause)
		}
	}
	return nil
}

// Post implements [cluster.Transport].
func (s *nodeProcess) Post(in *cluster.Input) {
	if in.Cause != cluster.Receive {
		s.eventQueue.Push(in)
		return
	}
	to := toProcessIndex(in.To, len(s.Addresses)-1)
	box := &s.outboxes[to]
	before, start := len(box.data), 0
	if before == 0 {
		s.nonEmptyOutboxes = append(s.nonEmptyOutboxes, to)
	} else if len(box.ends) > 0 {
		start = box.ends[len(box.ends)-1]
	}
	box.data = appendPacket(box.data, in)
	if len(box.data)-start > fragmentSize && before > start {
		box.ends = append(box.ends, before)
	}
}

// Signal implements [cluster.Transport].
func (s *nodeProcess) Signal(signal cluster.Signal) { s.signals = append(s.signals, signal) }

// toProcessIndex returns which nodeProcess hosts id in a cluster of n nodes.
func toProcessIndex(id topology.ID, n int) int {
	if id.IsClient() {
		return n
	}
	return int(id)
}
