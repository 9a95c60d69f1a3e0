package queueing

// maxBacklog bounds the jobs under way, and so the memory of a run.
const maxBacklog = 1 << 20

// A Job moves between stations, with the user's Data.
type Job[T any] struct {
	Data T
	// EnteredAt is when it came to the station where it is.
	EnteredAt float64

	createdAt float64
	service   float64
	station   *Station[T] // nil while it is yet to arrive
}

// A jobPool reuses jobs.
type jobPool[T any] struct {
	freeJobs       []*Job[T]
	allocatedCount int
}

// NewJob returns a job that is no part of the load, such as one piece of another.
func (p *jobPool[T]) NewJob() *Job[T] {
	last := len(p.freeJobs) - 1
	if last < 0 {
		p.allocatedCount++
		return new(Job[T])
	}
	job := p.freeJobs[last]
	p.freeJobs = p.freeJobs[:last]
	return job
}

// Discard takes back a job from NewJob. Its Data may still be there when it is next handed out.
func (p *jobPool[T]) Discard(job *Job[T]) { p.freeJobs = append(p.freeJobs, job) }

// An Engine simulates stations, one event at a time. Its memory follows the jobs under way, and not those done.
type Engine[T any] struct {
	Random *Random
	// OnMeasure, if set, is called when the warm-up ends.
	OnMeasure func()

	now    float64
	events heap[T]
	groups []phaseGroup
	jobPool[T]

	source      Source[T]
	clientCount int
	collector   *latencyCollector
	lostCount   int
}

// A Source fills in the next job, and returns the time before it: since the last
// arrival under an open load, or since its client's last job under a closed one. It may run out.
type Source[T any] func(data *T) (pause float64, ok bool)

// Now returns the simulated time.
func (e *Engine[T]) Now() float64 { return e.now }

// Finish ends a job of the load, and records its latency. Outside Run it only discards it.
func (e *Engine[T]) Finish(job *Job[T]) {
	e.Discard(job)
	if e.collector == nil {
		return
	}
	if e.collector.recordJob(e.now-job.createdAt, e.now) {
		e.beginMeasuring()
	}
	if e.clientCount > 0 {
		e.scheduleArrival()
	}
}

func (e *Engine[T]) beginMeasuring() {
	for _, g := range e.groups {
		*g.totals = visitTotals{}
	}
	e.lostCount = 0
	if e.OnMeasure != nil {
		e.OnMeasure()
	}
}

// scheduleArrival schedules the next arrival.
func (e *Engine[T]) scheduleArrival() {
	job := e.NewJob()
	if pause, ok := e.source(&job.Data); ok {
		job.station, job.createdAt = nil, e.now+pause
		e.events.add(job.createdAt, job)
	} else {
		e.Discard(job)
	}
}

// Run puts a load through the stations, once: a closed one of so many clients, or with 0 an open one.
// It passes each job that arrives to enter. The result is Unstable if a million jobs pile up.
func (e *Engine[T]) Run(source Source[T], clients int, options Options, enter func(*Job[T])) Result {
	e.source, e.clientCount, e.collector = source, clients, newLatencyCollector(options)
	for range max(clients, 1) {
		e.scheduleArrival()
	}
	for len(e.events) > 0 && !e.collector.isDone() && e.allocatedCount < maxBacklog {
		e.now = e.events[0].key
		job := e.events.Pop()
		if job.station != nil {
			job.station.completeService(job)
			continue
		}
		if clients == 0 {
			e.scheduleArrival()
		}
		enter(job)
	}
	r := e.collector.buildResult()
	for _, g := range e.groups {
		r.Phases = append(r.Phases, g.totals.buildResult(g.phase, e.collector.elapsed()))
	}
	r.Lost, r.Unstable = float64(e.lostCount)/float64(max(e.lostCount+r.Jobs, 1)), e.allocatedCount >= maxBacklog
	return r
}

// Drain runs until every station is idle, and then lets the clock reach the given time.
func (e *Engine[T]) Drain(until float64) {
	for len(e.events) > 0 {
		e.now = e.events[0].key
		job := e.events.Pop()
		job.station.completeService(job)
	}
	e.now = max(e.now, until)
}

// Connect adds the phases of a valid network, and returns the way into them. A job that has been through
// them goes to exit. If extra is not nil, it gives a time to add to a job's service in a phase.
func (e *Engine[T]) Connect(n Network, extra func(phase int, data *T) float64, exit func(*Job[T])) (first func() *Station[T]) {
	all := make([][]*Station[T], len(n))
	pick := func(phase int) *Station[T] {
		if len(all[phase]) == 1 {
			return all[phase][0]
		}
		return all[phase][e.Random.Int64N(int64(len(all[phase])))]
	}
	for i := range n {
		service, routes := n[i].Service, n.getRoutes(i)
		serve := func(*Job[T]) float64 { return service.Sample(e.Random) }
		if extra != nil {
			serve = func(job *Job[T]) float64 { return service.Sample(e.Random) + extra(i, &job.Data) }
		}
		then := func(job *Job[T]) *Station[T] {
			lot := 0.0
			if len(routes) > 0 && routes[0].Probability < 1 {
				lot = e.Random.Uniform()
			}
			for _, route := range routes {
				lot -= route.Probability
				if lot < 0 {
					return pick(route.To)
				}
			}
			exit(job)
			return nil
		}
		all[i] = e.AddPhase(n[i])
		for _, s := range all[i] {
			s.Serve, s.OnComplete = serve, then
		}
	}
	return func() *Station[T] { return pick(0) }
}
