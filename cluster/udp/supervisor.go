package udp

import (
	"encoding/gob"
	"errors"
	"fmt"
	"strings"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/disk"
	"example.com/squall/internal/child"
	"example.com/squall/nemesis"
	"example.com/squall/topology"
)

// A supervisor looks after one nodeProcess through all its incarnations. It does its
// tasks in order on a goroutine of its own, so a slow start delays no other fault.
type supervisor struct {
	run          *run
	processIndex int
	launcher     Launcher
	tasks        chan func() error

	incarnations   []cluster.IncarnationState
	process        *process // nil while down
	paused         bool
	injectedFaults []nemesis.InjectedFault
	sentFaultCount int            // how many of them the process knows
	unsentDisks    []detachedDisk // that it has yet to be told of
	crashCount     int

	record           cluster.Record
	knownFaultCounts []int // for each step of the record
	usage            cluster.Usage
	dropCount        int
}

// A process is the supervisor's side of one incarnation.
type process struct {
	Process
	requests *gob.Encoder
	journal  string
	ready    chan struct{}
	ended    chan struct{}
	// Its last words, set before ended is closed:
	failure string
	quit    bool
	usage   processUsage
}

func newSupervisor(r *run, station int, b Launcher) *supervisor {
	k := &supervisor{run: r, processIndex: station, launcher: b, tasks: make(chan func() error, 64+16*len(r.spec.Plan))}
	if station < r.spec.NodeCount() {
		k.incarnations = []cluster.IncarnationState{{Node: topology.ID(station), Disk: new(disk.Image)}}
	} else {
		for c := range r.spec.Clients {
			k.incarnations = append(k.incarnations, cluster.IncarnationState{Node: topology.Client(c), Disk: new(disk.Image)})
		}
	}
	return k
}

// runTasks does the tasks until there are no more, and leaves no process behind.
func (k *supervisor) runTasks() (err error) {
	for task := range k.tasks {
		if err == nil {
			if err = task(); err != nil {
				k.run.abort()
			}
		}
	}
	return errors.Join(err, k.stopProcess())
}

// launchProcess starts a process and waits until it is ready to boot.
func (k *supervisor) launchProcess(bootDue time.Duration) error {
	started, err := k.launcher.Start()
	if err != nil {
		return err
	}
	if local, ok := started.(*localProcess); ok && k.run.monitor != nil {
		k.run.monitor.AddProcessTree(local.PID())
	}
	p := &process{
		Process: started, requests: gob.NewEncoder(started), journal: fmt.Sprintf("%d-%d", k.processIndex, k.crashCount),
		ready: make(chan struct{}, 1), ended: make(chan struct{}),
	}
	k.process, k.sentFaultCount = p, 0
	go k.receiveResponses(p, k.crashCount)
	k.sendRequestAndWait(controlRequest{Setup: &processSetup{
		EncodedScenario: k.run.spec.EncodedScenario, Token: k.run.token, Addresses: k.run.addresses, ProcessIndex: k.processIndex,
		Incarnations: k.incarnations, Dir: k.run.dir, Journal: k.launcher.GetJournalPath(p.journal), BootDue: bootDue, NotBefore: k.getLastStepTime(),
	}})
	return nil
}

// receiveResponses passes on what a process reports, until it ends.
func (k *supervisor) receiveResponses(p *process, crashes int) {
	for reports := gob.NewDecoder(p); ; {
		var r controlResponse
		switch err := reports.Decode(&r); {
		case err != nil:
			close(p.ended)
			k.run.postEvent(processEvent{processIndex: k.processIndex, crashCount: crashes, signals: []cluster.Signal{{Kind: cluster.NodeFailed}}})
			return
		case r.Ready:
			p.ready <- struct{}{}
		case r.Usage != nil:
			p.usage = *r.Usage
		case r.Exiting:
			p.failure, p.quit = r.Failure, true
		default:
			k.run.postEvent(processEvent{processIndex: k.processIndex, crashCount: crashes, signals: r.Signals})
		}
	}
}

// sendRequest sends an order, with the strikes that the process has not heard of. If
// the process has died the send fails, and listen reports the death.
func (k *supervisor) sendRequest(o controlRequest) {
	if k.process != nil {
		o.InjectedFaults, k.sentFaultCount = k.injectedFaults[k.sentFaultCount:], len(k.injectedFaults)
		o.Disks, k.unsentDisks = k.unsentDisks, nil
		_ = k.process.requests.Encode(o)
	}
}

// sendRequestAndWait sends an order and waits for the answer.
func (k *supervisor) sendRequestAndWait(o controlRequest) {
	_ = k.process.requests.Encode(o)
	select {
	case <-k.process.ready:
	case <-k.process.ended:
	}
}

// updateFaults takes the strikes so far. A stopped process reads nothing, so it hears of them later.
func (k *supervisor) updateFaults(strikes []nemesis.InjectedFault) {
	k.injectedFaults = strikes
	if !k.paused {
		k.sendRequest(controlRequest{})
	}
}

// queueDetachedDisk takes another node's disk, which the process hears of as it does of a strike.
func (k *supervisor) queueDetachedDisk(d detachedDisk) error {
	k.unsentDisks = append(k.unsentDisks, d)
	k.updateFaults(k.injectedFaults)
	return nil
}

// applyState brings the nodeProcess to the state that the plan has wanted since the given time.
func (k *supervisor) applyState(state cluster.NodeState, strike int, since time.Duration) error {
	if state == cluster.Down {
		err := k.crashProcess(strike)
		if k.run.spec.SwitchedDisks {
			// The run may itself be waiting to give this supervisor a task.
			go k.run.postEvent(processEvent{processIndex: k.processIndex, detachedDisk: &detachedDisk{k.incarnations[0].DetachDisk(), max(k.run.now(), k.getLastStepTime()) + 1}})
		}
		return err
	}
	if k.process == nil {
		if err := k.launchProcess(since); err != nil {
			return err
		}
	}
	k.paused = state == cluster.Paused
	if k.paused {
		// Once it has confirmed, it knows of the pause, and can say what the pause kept back.
		k.sendRequest(controlRequest{})
		k.sendRequestAndWait(controlRequest{Confirm: true, Hold: !child.CanStop || k.launcher.IsSlow()})
		k.process.Stop()
	} else {
		k.process.Continue()
		k.setClock()
	}
	return nil
}

// setClock lets the process run by the run's clock, or holds it while that stands.
func (k *supervisor) setClock() {
	if !k.paused {
		k.sendRequest(k.run.clock.buildSyncRequest())
	}
}

func (k *supervisor) crashProcess(strike int) error {
	k.paused = false
	defer func() { k.crashCount++ }()
	if k.process == nil {
		return nil
	}
	k.process.kill()
	before, died := len(k.record.Steps), k.run.now()
	if err := k.collectResults(true); err != nil || len(k.record.Steps) == before {
		return err // an incarnation that took no step never was
	}
	k.record.AppendCrash(k.incarnations[0].Node, max(died, k.getLastStepTime()+1), strike, cluster.Detail{Steps: true})
	k.knownFaultCounts = append(k.knownFaultCounts, len(k.run.spec.Plan))
	k.incarnations[0].Incarnation++
	return nil
}

// stopProcess lets the process finish its step, which the watchdog ends if nothing else does.
func (k *supervisor) stopProcess() error {
	if k.process == nil {
		return nil
	}
	if k.paused {
		k.process.kill()
		return k.collectResults(true)
	}
	k.process.SampleUsage()
	_ = k.process.requests.Encode(controlRequest{Quit: true})
	<-k.process.ended
	return k.collectResults(false)
}

// kill returns when the process is dead.
func (p *process) kill() {
	p.SampleUsage()
	p.Kill()
	<-p.ended
}

// collectResults takes in all that the process left, once it has ended.
func (k *supervisor) collectResults(killed bool) error {
	p := k.process
	k.process = nil
	exit, err := p.End()
	k.usage.CPU += max(exit.Usage.CPU, p.usage.CPU)
	k.usage.PeakMemory = max(k.usage.PeakMemory, exit.Usage.PeakMemory, p.usage.PeakMemory)
	k.dropCount += p.usage.Drops
	id := k.incarnations[0].Node
	if err != nil {
		return fmt.Errorf("%v: %w", k.run.spec.Names.Of(id), err)
	}
	if p.failure != "" {
		return fmt.Errorf("the process of %v: %s", k.run.spec.Names.Of(id), p.failure)
	}
	if err := k.readJournal(p.journal); err != nil {
		return err
	}
	for line := range strings.Lines(exit.Printed) {
		k.record.Logs = append(k.record.Logs, cluster.LogLine{Time: k.getLastStepTime(), Node: id, Text: strings.TrimRight(line, "\r\n")})
	}
	switch {
	case p.quit || killed && (exit.Signalled || !child.CanStop):
	case exit.Signalled:
		return fmt.Errorf("the process of %v was ended from outside (%v); is the machine out of memory?", k.run.spec.Names.Of(id), exit.Status)
	default:
		kind, text := cluster.DiagnoseExit(exit.Status, exit.Printed)
		k.record.NodeFailures = append(k.record.NodeFailures, cluster.NodeFailure{Node: id, Time: k.getLastStepTime(), Kind: kind, Text: text})
	}
	return nil
}

func (k *supervisor) readJournal(name string) error {
	file, err := k.launcher.OpenJournal(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return readJournal(file, func(b *batch) {
		k.record.Append(b.Record)
		life := &k.incarnations[0]
		for _, e := range b.Disk {
			life.Disk.Apply(e)
		}
		for _, step := range b.Record.Steps {
			k.knownFaultCounts, life.StepCount = append(k.knownFaultCounts, b.KnownFaultCount), step.Seq
			if step.Cause == cluster.Boot {
				life.LastBoot = step.Time
			}
		}
	})
}

func (k *supervisor) getLastStepTime() time.Duration {
	if steps := k.record.Steps; len(steps) > 0 {
		return steps[len(steps)-1].Time
	}
	return 0
}
