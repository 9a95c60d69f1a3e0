package queueing

// A Station is one copy of a phase in an [Engine].
type Station[T any] struct {
	// Serve returns how long a job takes. It is called as the service starts, or on
	// arrival if the discipline needs to know.
	Serve func(*Job[T]) float64
	// OnComplete is called as a service ends. It returns the job's next station, or nil if it has dealt with the job.
	OnComplete func(*Job[T]) *Station[T]
	// Queue may be replaced before the first job comes.
	Queue Queue[T]

	engine                  *Engine[T]
	phase                   *Phase
	totals                  *visitTotals
	serverCount             int
	busyCount, waitingCount int
	blocked                 FIFOQueue[blockedJob[T]]
	sharing                 *processorSharing[T]
	samplesOnArrival        bool
}

// A blockedJob has found no room, and keeps a server of the station that it is from, if any.
type blockedJob[T any] struct {
	job  *Job[T]
	from *Station[T]
}

// A phaseGroup is the copies of one phase, which are measured together.
type phaseGroup struct {
	phase  *Phase
	totals *visitTotals
}

// AddPhase returns a station for each copy of a phase. The caller sets their Serve and Then.
func (e *Engine[T]) AddPhase(p Phase) (stations []*Station[T]) {
	g := phaseGroup{&p, new(visitTotals)}
	e.groups = append(e.groups, g)
	for range p.copyCount() {
		s := &Station[T]{engine: e, phase: &p, totals: g.totals, serverCount: p.serverCount()}
		s.Queue, s.samplesOnArrival = newQueue[T](p.Discipline, e.Random), p.Discipline == ShortestFirst || p.Discipline == Sharing
		if p.Discipline == Sharing && p.Servers != Unlimited {
			s.sharing = new(processorSharing[T])
		}
		stations = append(stations, s)
	}
	return stations
}

// CountWaiting returns how many jobs are yet to start their service here.
func (s *Station[T]) CountWaiting() int { return s.waitingCount + len(s.blocked.Items()) }

func (s *Station[T]) isFull() bool {
	return s.phase.Limit > 0 && s.busyCount+s.waitingCount >= s.phase.Limit
}

// Enter brings a job to the station. If there is no room, it waits outside.
func (s *Station[T]) Enter(job *Job[T]) {
	job.EnteredAt = s.engine.now
	if s.isFull() {
		s.blocked.Push(blockedJob[T]{job, nil})
	} else {
		s.admitJob(job)
	}
}

func (s *Station[T]) admitJob(job *Job[T]) {
	job.station = s
	if s.samplesOnArrival {
		job.service = s.Serve(job)
	}
	switch {
	case s.sharing != nil:
		s.startSharedService(job)
	case s.busyCount < s.serverCount:
		s.startService(job)
	default:
		s.waitingCount++
		s.Queue.Push(job)
	}
}

func (s *Station[T]) startService(job *Job[T]) {
	e := s.engine
	s.busyCount++
	if !s.samplesOnArrival {
		job.service = s.Serve(job)
	}
	if s.phase.Slowdown != nil {
		job.service = float64(job.service * s.phase.Slowdown.factorAt(s.busyCount))
	}
	s.totals.add(e.now-job.EnteredAt, job.service)
	e.events.add(e.now+job.service, job)
}

// completeService handles the event that a service has ended.
func (s *Station[T]) completeService(job *Job[T]) {
	if s.sharing != nil {
		job = s.takeCompletedSharedJob(job)
		if job == nil {
			return
		}
	}
	next := s.OnComplete(job)
	if next != nil && next.isFull() {
		job.EnteredAt = s.engine.now
		next.blocked.Push(blockedJob[T]{job, s})
		return
	}
	s.releaseServer()
	if next != nil {
		job.EnteredAt = s.engine.now
		next.admitJob(job)
	}
}

// releaseServer frees a server, and with it a place.
func (s *Station[T]) releaseServer() {
	s.busyCount--
	if s.waitingCount > 0 {
		s.waitingCount--
		s.startService(s.Queue.Pop())
	}
	if len(s.blocked.Items()) > 0 {
		b := s.blocked.Pop()
		s.admitJob(b.job)
		if b.from != nil {
			b.from.releaseServer()
		}
	}
}
