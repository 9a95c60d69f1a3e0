package harness

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"

	"example.com/squall/cluster"
	"example.com/squall/internal/child"
	"example.com/squall/internal/memlimit"
	"example.com/squall/trace"
)

// Simulations run in worker processes, since Go can neither stop an endless
// step nor survive a stack overflow.
const workerRole = "worker"

// A workerRequest is trials for a worker, which stops after the first that fails. An
// empty job interrupts the worker for good.
type workerRequest struct{ Simulations []simulationRequest }

// A workerResponse has an outcome for each simulationRequest that was made. Those before it have none: each tallies a step.
type workerResponse struct {
	Outcomes []simulationResult
	// Steps and Events count those of the last outcome's record. They follow in parts,
	// since one value would be held several times over on its way.
	Steps, Events int
	Chunk         *cluster.Packed
	// SimulationEnded, in an answer without outcomes, says that no step is to blame if the worker dies next.
	SimulationEnded bool
}

const chunkLength = 4096

func (t *Testbed) serveAsWorker() {
	if !child.HasRole(workerRole) {
		return
	}
	runtime.GOMAXPROCS(1) // there is a worker for each core
	memlimit.Get()        // it keeps its first result, which must precede any growth of the heap
	tuneGarbageCollector()
	ctx, interrupt := context.WithCancel(context.Background())
	defer interrupt()
	parent := child.Connect(func(_ *child.Parent[workerRequest, workerResponse], j workerRequest) {
		if len(j.Simulations) == 0 {
			interrupt()
		}
	})
	watchdog := cluster.StartWatchdog()
	for j := range parent.Incoming {
		if len(j.Simulations) > 0 {
			if tr := &j.Simulations[0]; tr.CountSteps {
				tr.reportStep = func() { parent.Send(workerResponse{}) }
				tr.reportEnd = func() { parent.Send(workerResponse{SimulationEnded: true}) }
			}
			t.handleWorkerRequest(ctx, j, watchdog).send(parent)
		}
	}
}

// tuneGarbageCollector collects seldom while the heap is small and short-lived, as in a hunt, and often once a long run fills it.
func tuneGarbageCollector() {
	const slack = 64 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(min(400, 50+100*slack/(1+live[0].Value.Uint64()))))
	runtime.AddCleanup(new([32]byte), func(struct{}) { tuneGarbageCollector() }, struct{}{}) // after the next collection
}

func (a workerResponse) send(parent *child.Parent[workerRequest, workerResponse]) {
	var steps []cluster.Step
	var events []trace.Event
	if r := a.Outcomes[len(a.Outcomes)-1].Record; r != nil {
		steps, events, r.Steps, r.Trace = r.Steps, r.Trace, nil, nil
	}
	a.Steps, a.Events = len(steps), len(events)
	parent.Send(a)
	for part := new(cluster.Packed); len(steps)+len(events) > 0; {
		someSteps, someEvents := takeFirst(steps, chunkLength), takeFirst(events, chunkLength)
		part.Pack(someSteps, someEvents)
		parent.Send(workerResponse{Chunk: part})
		steps, events = steps[len(someSteps):], events[len(someEvents):]
	}
}

// receiveResponse reads what send wrote, and counts the steps that were tallied before that.
func receiveResponse(process *child.Process[workerRequest, workerResponse]) (_ []simulationResult, tallied int, err error) {
	a, err := process.Receive()
	for err == nil && len(a.Outcomes) == 0 {
		tallied++
		if a.SimulationEnded {
			tallied = 0
		}
		a, err = process.Receive()
	}
	if err != nil || a.Steps+a.Events == 0 {
		return a.Outcomes, tallied, err
	}
	r := a.Outcomes[len(a.Outcomes)-1].Record
	r.Steps, r.Trace = make([]cluster.Step, 0, a.Steps), make(trace.Trace, 0, a.Events)
	for next := a; err == nil && (len(r.Steps) < a.Steps || len(r.Trace) < a.Events); {
		if next, err = process.Receive(); err == nil {
			err = next.Chunk.Unpack(r)
		}
	}
	return a.Outcomes, 0, err
}

func (t *Testbed) handleWorkerRequest(ctx context.Context, j workerRequest, watchdog *cluster.Watchdog) (a workerResponse) {
	for i := range j.Simulations {
		watchdog.SetShortTimeout(j.Simulations[i].ShortHangTimeout)
		o, err := t.executeSimulation(ctx, &j.Simulations[i], watchdog)
		if err != nil {
			o.Err = err.Error()
		}
		a.Outcomes = append(a.Outcomes, o)
		if err != nil || o.hasAnyFailure() || ctx.Err() != nil {
			break
		}
	}
	return a
}

// A worker is the parent's handle on a worker process, which is started when it is needed.
type worker struct {
	process *child.Process[workerRequest, workerResponse]
	// traceSteps says that a simulationRequest is likely to kill it, so the first try already counts the steps.
	traceSteps bool
}

func (w *worker) close() {
	if w.process != nil {
		w.process.End()
		w.process = nil
	}
}

// A workerExitError is a worker that ended in the middle of a job.
type workerExitError struct {
	child.Exit
	steps int // begun, if they were tallied
}

func (d *workerExitError) Error() string {
	if d.Signalled() {
		return fmt.Sprintf("a simulation was ended from outside (%v); is the machine out of memory?", d.State)
	}
	if d.isOutOfMemory() {
		return fmt.Sprintf("the simulation needs more than %v; %s", memlimit.Get(), outOfMemoryAdvice)
	}
	_, text := cluster.DiagnoseExit(d.State.String(), d.Printed)
	return "a simulation " + text
}

func (d *workerExitError) isOutOfMemory() bool {
	kind, text := cluster.DiagnoseExit(d.State.String(), d.Printed)
	return isOutOfMemory(cluster.NodeFailure{Kind: kind, Text: text})
}

const stepOutOfMemoryText = cluster.OutOfMemoryText + ": one step allocated most of what the process may use"

// findFatalStep returns the step that killed the worker, or nil if no node is to blame.
func (d *workerExitError) findFatalStep() *fatalStep {
	if d.Signalled() || d.steps == 0 {
		return nil
	}
	kind, text := cluster.DiagnoseExit(d.State.String(), d.Printed)
	if kind != cluster.LimitExceeded {
		return &fatalStep{Step: d.steps, Kind: kind, Text: text}
	}
	// The heap was under a third of the limit when the step began. Without a limit on this process
	// alone, other processes may have taken the memory, unless the allocation could never have fitted.
	inStep, size := cluster.ParseFailedAllocation(d.Printed)
	if d.isOutOfMemory() && inStep && (memlimit.HasAllocationLimit() || size > memlimit.Get().Bytes) {
		return &fatalStep{Step: d.steps, Kind: cluster.Panicked, Text: stepOutOfMemoryText}
	}
	return nil
}

// sendRequest has the worker do a job. Once ctx is done, the run in progress ends as interrupted.
func (w *worker) sendRequest(ctx context.Context, trials ...simulationRequest) ([]simulationResult, error) {
	if w.process == nil {
		memlimit.Get() // as in the worker
		var err error
		if w.process, err = child.Start[workerRequest, workerResponse](workerRole); err != nil {
			return nil, err
		}
	}
	process := w.process
	_ = process.Send(workerRequest{trials}) // if it has died, Receive says so
	var interrupting sync.WaitGroup
	interrupting.Add(1)
	stop := context.AfterFunc(ctx, func() {
		defer interrupting.Done()
		_ = process.Send(workerRequest{})
	})
	outcomes, steps, err := receiveResponse(process)
	if !stop() {
		interrupting.Wait()
		defer w.close()
	}
	if err != nil {
		w.process = nil
		return nil, &workerExitError{process.End(), steps}
	}
	if text := outcomes[len(outcomes)-1].Err; text != "" {
		return nil, errors.New(text)
	}
	return outcomes, nil
}

// simulateAll carries out trials in order, up to the first that fails.
func (w *worker) simulateAll(ctx context.Context, trials []simulationRequest) ([]simulationResult, error) {
	outcomes, err := w.sendRequest(ctx, trials...)
	died, ok := errors.AsType[*workerExitError](err)
	if !ok {
		return outcomes, err
	}
	for _, tr := range trials {
		tr.AttributeMemory = died.isOutOfMemory()
		o, err := w.simulateWithStepTrace(ctx, tr)
		outcomes = append(outcomes, o)
		if err != nil || o.Ending == cluster.Aborted || o.hasAnyFailure() || ctx.Err() != nil {
			return outcomes, err
		}
	}
	return nil, fmt.Errorf("%w\nIt did not happen when the runs were tried again", err)
}

// simulate carries out one simulationRequest.
func (w *worker) simulate(ctx context.Context, tr simulationRequest) (simulationResult, error) {
	if w.traceSteps {
		return w.simulateWithStepTrace(ctx, tr)
	}
	outcomes, err := w.simulateAll(ctx, []simulationRequest{tr})
	if err != nil {
		return simulationResult{}, err
	}
	return outcomes[0], nil
}

// simulateWithStepTrace carries out a simulationRequest that may kill the worker, and makes that a finding that names the node.
func (w *worker) simulateWithStepTrace(ctx context.Context, tr simulationRequest) (simulationResult, error) {
	tr.CountSteps = true
	outcomes, err := w.sendRequest(ctx, tr)
	var fatal *fatalStep
	if died, ok := errors.AsType[*workerExitError](err); ok {
		if died.isOutOfMemory() && !tr.AttributeMemory {
			tr.AttributeMemory = true
			return w.simulateWithStepTrace(ctx, tr)
		}
		fatal = died.findFatalStep()
	} else if err == nil {
		fatal = outcomes[0].Fatal
	}
	if fatal != nil {
		w.close() // its heap may be nearly full
		// Without haste, or on a busy machine a slow step before the fatal one could end this try too.
		tr.CountSteps, tr.AttributeMemory, tr.ShortHangTimeout, tr.FatalStep = false, false, false, fatal
		outcomes, err = w.sendRequest(ctx, tr)
	}
	if err != nil {
		return simulationResult{}, err
	}
	if fatal != nil {
		outcomes[0].Work += workerExitStepCost
	}
	return outcomes[0], nil
}
