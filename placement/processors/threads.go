package processors

import (
	"cmp"
	"math"
	"slices"

	"example.com/squall/queueing"
)

// A Server is a process whose threads serve a Poisson stream of requests. A request computes and then
// waits, as for a disk, each for an exponential time. It keeps its thread through both.
type Server struct {
	Rate                float64
	Processors, Threads int
	Stages              int // of the pipeline, which share the threads and the work equally
	Compute, Wait       float64
	Dispatch            float64 // what the dispatcher computes for each request
	Kernel, User        Overheads
	// BlockingCalls makes the wait of a user-level thread stop its whole process.
	BlockingCalls bool
}

// Overheads are the processor time to switch to a thread, and to make a new one and start it.
type Overheads struct{ Switch, Create float64 }

// A ServerResult is how one organisation of threads fares under one kind of scheduling.
type ServerResult struct {
	Organization, Scheduling string
	queueing.Result
	// ProcessorUtilization is the share of all the machine's processor time that is in use.
	ProcessorUtilization float64
	Curve                []queueing.Result // under rising loads
}

// A stage is threads that each do a share of a request, after an overhead.
type stage struct {
	threads                int
	overhead, workFraction float64
}

const unlimited = math.MaxInt

// A design is one organisation under one kind of scheduling.
type design struct {
	organization, scheduling string
	stages                   []stage
	processors               int
	wakeUp                   float64 // the switch back to a thread that has waited
	waitHoldsProcessor       bool
}

// listDesigns lists them all. The kernel runs threads on every processor. A user-level runtime
// switches faster, but has only the one processor that the kernel gives its process.
func (s Server) listDesigns() (all []design) {
	for _, d := range []design{{scheduling: "kernel", processors: s.Processors}, {scheduling: "user", processors: 1, waitHoldsProcessor: s.BlockingCalls}} {
		cost := map[string]Overheads{"kernel": s.Kernel, "user": s.User}[d.scheduling]
		if s.Wait > 0 && !d.waitHoldsProcessor {
			d.wakeUp = cost.Switch
		}
		add := func(organisation string, stages ...stage) {
			d.organization, d.stages = organisation, stages
			all = append(all, d)
		}
		workers := stage{s.Threads, cost.Switch, 1}
		pipeline := make([]stage, min(s.Stages, s.Threads))
		for i := range pipeline {
			pipeline[i] = stage{(s.Threads + i) / len(pipeline), cost.Switch, 1 / float64(len(pipeline))}
		}
		add("dispatcher", stage{1, cost.Switch + s.Dispatch, 0}, workers)
		add("team", workers)
		add("pipeline", pipeline...)
		add("pop-up", stage{unlimited, cost.Create, 1})
	}
	return all
}

// computeDemand is the mean processor time of a request.
func (s Server) computeDemand(d design) float64 {
	demand := s.Compute
	if d.waitHoldsProcessor {
		demand += s.Wait
	}
	for _, stage := range d.stages {
		demand += stage.overhead
		if stage.workFraction > 0 {
			demand += d.wakeUp
		}
	}
	return demand
}

// A request has drawn its times on arrival, so that every design meets the same ones.
type request struct {
	stage         int
	compute, wait float64
}

// simulate runs an open load at the rate, or a closed one of so many clients.
func (s Server) simulate(d design, rate float64, clients int, run Simulation) queueing.Result {
	type job = queueing.Job[request]
	e := &queueing.Engine[request]{Random: queueing.NewRandom(run.Seed)}
	processors := e.AddPhase(queueing.Phase{Servers: d.processors})[0]
	disk := e.AddPhase(queueing.Phase{Servers: queueing.Unlimited, Service: queueing.Exponential(s.Wait)})[0]
	busy, mailboxes := make([]int, len(d.stages)), make([]queueing.FIFOQueue[*job], len(d.stages))
	deliver := func(j *job) {
		if i := j.Data.stage; i == len(d.stages) {
			e.Finish(j)
		} else if busy[i] == d.stages[i].threads {
			mailboxes[i].Push(j)
		} else {
			busy[i]++
			processors.Enter(j)
		}
	}
	disk.Serve = func(j *job) float64 { return d.stages[j.Data.stage].workFraction * j.Data.wait }
	disk.OnComplete = func(j *job) *queueing.Station[request] {
		if i := j.Data.stage; len(mailboxes[i].Items()) > 0 {
			processors.Enter(mailboxes[i].Pop())
		} else {
			busy[i]--
		}
		j.Data.stage++
		deliver(j)
		return nil
	}
	processors.Serve = func(j *job) float64 {
		stage := d.stages[j.Data.stage]
		return stage.overhead + float64(stage.workFraction*j.Data.compute) + float64(math.Ceil(stage.workFraction)*d.wakeUp)
	}
	processors.OnComplete = func(*job) *queueing.Station[request] { return disk }
	source := func(r *request) (pause float64, ok bool) {
		*r = request{compute: queueing.Exponential(s.Compute).Sample(e.Random), wait: queueing.Exponential(s.Wait).Sample(e.Random)}
		if d.waitHoldsProcessor {
			r.compute, r.wait = r.compute+r.wait, 0
		}
		if clients == 0 {
			pause = queueing.Exponential(1 / rate).Sample(e.Random)
		}
		return pause, true
	}
	r := e.Run(source, clients, queueing.Usual(run.Jobs, clients, run.Seed), deliver)
	r.Phases = nil
	return r
}

// measureCapacity is the most requests a second. The processors set a ceiling, and a fixed number of threads may
// keep them from it. That is measured with full mailboxes, and is the low end of its interval.
func (s Server) measureCapacity(d design, run Simulation) float64 {
	ceiling := float64(d.processors) / s.computeDemand(d)
	if slices.ContainsFunc(d.stages, func(s stage) bool { return s.threads == unlimited }) {
		return ceiling
	}
	full := s.simulate(d, 0, queueing.MaxClients, Simulation{100_000, run.Seed})
	if full.Throughput+2*full.ThroughputMargin >= ceiling {
		return ceiling
	}
	return full.Throughput - full.ThroughputMargin
}

func (s Server) validate() error {
	return cmp.Or(
		validateRange("rate", s.Rate, 1e-4, 1e9, ""), validateRange("processors", s.Processors, 1, 1024, ""), validateRange("threads", s.Threads, 1, 1024, ""),
		validateRange("stages", s.Stages, 1, 16, ""), validateRange("compute", s.Compute, 1e-6, 3600, "s"), validateDuration("wait", s.Wait), validateDuration("dispatch", s.Dispatch),
		validateDuration("kernel-switch", s.Kernel.Switch), validateDuration("kernel-create", s.Kernel.Create),
		validateDuration("user-switch", s.User.Switch), validateDuration("user-create", s.User.Create),
	)
}

// Compare answers for each organisation, under kernel-level and under user-level scheduling.
func (s Server) Compare(run Simulation) (answers []ServerResult, err error) {
	if err := cmp.Or(s.validate(), run.validate()); err != nil {
		return nil, err
	}
	for _, d := range s.listDesigns() {
		a, limit := ServerResult{Organization: d.organization, Scheduling: d.scheduling}, queueing.Saturation{Capacity: s.measureCapacity(d, run), Bottleneck: "threads"}
		if limit.Capacity*s.computeDemand(d) > 0.95*float64(d.processors) {
			limit.Bottleneck = "processors"
		}
		if !limit.IsSaturatedAt(s.Rate) {
			a.Result = s.simulate(d, s.Rate, 0, run)
			if a.Unstable {
				return nil, queueing.ErrBacklog
			}
		}
		a.Saturation = limit
		if limit.IsSaturatedAt(s.Rate) {
			a.SetUnstable()
		}
		a.ProcessorUtilization = min(s.Rate, limit.Capacity) * s.computeDemand(d) / float64(s.Processors)
		for _, load := range []float64{0.05, 0.2, 0.35, 0.5, 0.6, 0.7, 0.8, 0.9} {
			if point := s.simulate(d, load*limit.Capacity, 0, run.forCurvePoint()); !point.Unstable && point.Throughput > 0.9*load*limit.Capacity {
				a.Curve = append(a.Curve, point)
			}
		}
		answers = append(answers, a)
	}
	return answers, nil
}
