package workloads

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/history"
	"example.com/squall/node"
	"example.com/squall/trace"
)

// The messages between a client and an employer in the jobs workload.
type (
	// A Job needs so much time on a workstation that does nothing else. Its ID is above 0.
	Job struct {
		ID   int
		Work time.Duration
	}
	// JobDone says that the job with this ID has run to its end.
	JobDone struct{ ID int }
)

// RunJob is the jobs workload's one operation. Its Value is the job's work, in milliseconds.
const RunJob = "run"

// DispatcherCount is how many nodes, from n0 up, are given jobs. The others are workstations.
const DispatcherCount = 2

// What a workstation exposes.
const (
	Running   = "running"   // the ID of the job that it runs, or 0
	Completed = "completed" // the ID of the job that it last ran to its end
	Owner     = "owner"     // whether its owner is at it
	Scratch   = "scratch"   // the bytes of its guests' files
)

// The work of a drawn job is about exponential. The bound lets a job that starts afresh at each eviction finish.
const meanWorkMillis, maxWorkMillis = 10, 40

// Jobs returns the workload in which clients give jobs to employers, which have them run on idle workstations.
func Jobs() Workload {
	return Workload{
		Name: "jobs", Duration: time.Second, Figures: jobMetrics,
		Checks: []Check{
			{Order: CausalOrder, Judge: checkJobsRan},
			{Order: CausalOrder, Judge: checkOwnerPriority},
			Always("cleaned-up", checkCleanedUp),
		},
		Clients: &Clients{
			Messages: []node.Message{Job{}, JobDone{}}, Functions: []string{RunJob}, Blocking: true, Draw: generateJobs,
			New: func(env node.Env, ops []Operation, load Load, record func(history.Event)) node.Node {
				return &jobClient{Env: env, operations: operationQueue{env, ops, load.Heal}, record: record, clientCount: load.Clients, jobID: env.ID().Index() + 1 - load.Clients}
			},
		},
	}
}

func generateJobs(load Load, random *rand.Rand) (ops []Operation) {
	add := func(at time.Duration) {
		work := 1
		for work < maxWorkMillis && random.IntN(meanWorkMillis) > 0 {
			work++
		}
		ops = append(ops, Operation{Client: len(ops) % load.Clients, At: at, Node: node.ID(random.IntN(DispatcherCount)), F: RunJob, Value: work})
	}
	generateArrivals(load, random, add)
	for range DispatcherCount {
		add(load.Heal)
	}
	return ops
}

// A jobClient records the job as the key. The value is its work, and how late it is called, both in microseconds.
type jobClient struct {
	node.Env
	operations  operationQueue
	record      func(history.Event)
	clientCount int
	jobID       int
	value       history.Value // "" between jobs
}

func (c *jobClient) Start() { c.operations.scheduleNext(c.beginOperation) }

func (c *jobClient) beginOperation(op Operation) {
	work := time.Duration(min(max(op.Value, 1), int(time.Hour.Milliseconds()))) * time.Millisecond
	c.jobID += c.clientCount
	c.value = history.Pair(history.Int(int(work.Microseconds())), history.Int(int(max(c.Now()-op.At, 0).Microseconds())))
	c.recordEvent(history.Invoke)
	c.Send(op.Node%DispatcherCount, Job{c.jobID, work})
}

func (c *jobClient) Receive(from node.ID, m node.Message) {
	if m != (JobDone{c.jobID}) || c.value == "" {
		panic(fmt.Sprintf("%v sent a client %T%+[2]v, which answers nothing", from, m))
	}
	c.recordEvent(history.OK)
	c.value = ""
	c.operations.scheduleNext(c.beginOperation)
}

func (c *jobClient) recordEvent(t history.Type) {
	c.record(history.Event{Process: c.ID().Index(), Type: t, F: RunJob, Key: history.Int(c.jobID), Value: c.value})
}

// checkJobsRan checks that each job reported done was completed by some workstation.
func checkJobsRan(_ context.Context, r *Run) checkers.Result {
	const name = "jobs-ran"
	completed := map[history.Value]bool{}
	for e := range r.Trace.IterateChanges(nil) {
		if job, ok := trace.Get[int64](e, Completed); ok {
			completed[history.Int(int(job))] = true
		}
	}
	if i := slices.IndexFunc(r.History, func(e history.Event) bool { return e.Type == history.OK && !completed[e.Key] }); i >= 0 {
		witness := checkers.NewWitness("job-not-completed").WithTimes(r.History[i].Time)
		return checkers.Failed(name, "job %s was reported done, and no workstation completed it", r.History[i].Key).WithWitness(witness)
	}
	if !slices.ContainsFunc(r.History, func(e history.Event) bool { return e.Type == history.OK }) {
		return checkers.Undecided(name, "no job was reported done")
	}
	return checkers.Passed(name)
}

// checkOwnerPriority checks that no job started on a workstation while its owner was at it.
func checkOwnerPriority(_ context.Context, r *Run) checkers.Result {
	const name = "owner-first"
	ownerPresent := map[node.ID]bool{}
	workstations := map[node.ID]bool{} // the nodes that started a job
	for e := range r.Trace.IterateChanges(nil) {
		if owner, ok := trace.Get[bool](e, Owner); ok {
			ownerPresent[e.Node] = owner
		}
		job, _ := trace.Get[int64](e, Running)
		if job == 0 {
			continue
		}
		if ownerPresent[e.Node] {
			witness := checkers.NewWitness("owner-present", e.Node).WithTimes(e.Time)
			return checkers.Failed(name, "at %s, %v started job %d while its owner was at it", trace.Clock(e.Time), e.Node, job).WithWitness(witness)
		}
		workstations[e.Node] = true
	}
	if len(workstations) == 0 {
		return checkers.Undecided(name, "no node exposed a job as %q", Running)
	}
	for _, id := range slices.Sorted(maps.Keys(workstations)) {
		if _, exposed := ownerPresent[id]; !exposed {
			return checkers.Undecided(name, "%v ran a job and never exposed %q", id, Owner)
		}
	}
	return checkers.Passed(name)
}

func checkCleanedUp(state State) error {
	for i, vars := range state {
		if left := vars.Int(Scratch); vars.Int(Running) == 0 && left > 0 {
			return fmt.Errorf("%v runs no guest, and holds %d bytes of one's files", node.ID(i), left)
		}
	}
	return nil
}
