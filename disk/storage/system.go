package storage

import "example.com/squall/queueing"

// A task is a request, or one piece of it.
type task struct {
	subrequest
	parent              *job   // that a piece belongs to
	stage, pendingCount int    // of a request: the next stage, and the pieces of this one that are under way
	epoch               *epoch // of a write in the cache
}

type job = queueing.Job[task]

// A system is a model at work in a simulation.
type system struct {
	engine           *queueing.Engine[task]
	pickFirstStation func() *queueing.Station[task] // nil without phases
	cache            *cache                         // may be nil
	array            *array                         // may be nil
	units            []*queueing.Station[task]
	subrequests      []subrequest
	openCount        int // requests that have had no answer

	// Since the warm-up: the pieces that a request waited for, and their time in the units' queues.
	foregroundCount, totalWait float64
}

func newSystem(m *Model, seed uint64) *system {
	e := &queueing.Engine[task]{Random: queueing.NewRandom(seed)}
	s := &system{engine: e}
	e.OnMeasure = s.beginMeasuring
	if len(m.Phases) > 0 {
		s.pickFirstStation = e.Connect(m.toNetwork(), func(phase int, t *task) float64 { return m.Phases[phase].Bandwidth.TransferSeconds(t.Size) }, s.dispatchToDrive)
	}
	if m.Cache != nil {
		s.cache = newCache(m.Cache, s)
	}
	if m.hasDrive() {
		s.array = newArray(m, e.Random)
		s.units = e.AddPhase(queueing.Phase{Name: m.driveName(), Copies: s.array.countUnits()})
		for i, unit := range s.units {
			unit.Queue, unit.Serve, unit.OnComplete = newUnitQueue(m, s.array.drives[i/s.array.unitsPerDrive], e.Now), s.serveJob, s.completeSubrequest
		}
	}
	return s
}

func (s *system) submitRequest(j *job) {
	s.openCount++
	if s.pickFirstStation != nil {
		s.pickFirstStation().Enter(j)
	} else {
		s.dispatchToDrive(j)
	}
}

func (s *system) completeRequest(j *job) {
	s.openCount--
	s.engine.Finish(j)
}

func (s *system) dispatchToDrive(j *job) {
	switch {
	case s.cache != nil && s.cache.tryHandle(j):
	case s.array == nil || j.Data.Kind == Flush: // without a cache, every write that was answered is durable
		s.completeRequest(j)
	default:
		s.startNextStage(j)
	}
}

// startNextStage starts a request's next stage that has any pieces, or else ends it.
func (s *system) startNextStage(whole *job) {
	t := &whole.Data
	for t.stage < stageCount {
		s.subrequests = s.array.appendSubrequests(t.Request, t.stage, s.subrequests[:0])
		t.stage, t.pendingCount = t.stage+1, len(s.subrequests)
		for _, p := range s.subrequests {
			j := s.engine.NewJob()
			p.cached = t.cached
			j.Data = task{subrequest: p, parent: whole}
			s.units[p.unit].Enter(j)
		}
		if t.pendingCount > 0 {
			return
		}
	}
	if t.cached {
		s.cache.completeWriteBack(whole)
	} else {
		s.completeRequest(whole)
	}
}

func (s *system) serveJob(j *job) float64 {
	now := s.engine.Now()
	if !j.Data.cached {
		s.foregroundCount, s.totalWait = s.foregroundCount+1, s.totalWait+(now-j.EnteredAt)
	}
	return s.array.serveSubrequest(&j.Data.subrequest, now)
}

func (s *system) beginMeasuring() {
	s.foregroundCount, s.totalWait = 0, 0
	if s.cache != nil {
		c, now := s.cache, s.engine.Now()
		c.requestCount, c.totalWait, c.byteSeconds, c.start, c.changedAt = 0, 0, 0, now, now
	}
}

// fillCacheResults puts in what the engine cannot know: the state of the cache, and that nobody waits for its writes.
func (s *system) fillCacheResults(phases []queueing.PhaseResult) {
	if s.cache != nil {
		phases[len(phases)-2] = s.cache.buildResult()
		phases[len(phases)-1].Wait = s.totalWait / max(s.foregroundCount, 1)
	}
}

func (s *system) completeSubrequest(j *job) *queueing.Station[task] {
	whole := j.Data.parent
	s.engine.Discard(j)
	whole.Data.pendingCount--
	if whole.Data.pendingCount == 0 {
		s.startNextStage(whole)
	}
	return nil
}
