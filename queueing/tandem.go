package queueing

import (
	"math"
	"slices"
)

// jobsPerBlock is how many jobs go through one phase before the next is looked at.
const jobsPerBlock = 256

// A tandemJob is a job on its way from one phase to the next.
type tandemJob struct{ createdAt, at float64 }

// A tandemStage is a phase of an open tandem of single servers. Nothing later acts on it, so it
// needs no events: it turns its arrivals, in order of time, into its departures, in order of time.
type tandemStage struct {
	*Phase
	visitTotals
	jobPool[struct{}]
	freeAt       float64 // when the server is
	queue        Queue[struct{}]
	waitingCount int
	sharing      processorSharing[struct{}]
}

func (n Network) isPlainTandem() bool {
	return !slices.ContainsFunc(n, func(p Phase) bool { return p.serverCount() > 1 || p.copyCount() > 1 || p.Limit > 0 || p.Routes != nil })
}

func (n Network) runTandem(load Load, options Options) Result {
	random, meter, pauses := NewRandom(options.Seed), newLatencyCollector(options), load.getDelayDistribution()
	stages := make([]tandemStage, len(n))
	for i := range n {
		stages[i] = tandemStage{Phase: &n[i], queue: newQueue[struct{}](n[i].Discipline, random)}
	}
	var jobs, spare []tandemJob
	var times []float64
	for now := 0.0; !meter.isDone(); {
		size := min(jobsPerBlock, meter.remainingJobs)
		if meter.warmUp > 0 {
			size = min(jobsPerBlock, meter.warmUp)
		}
		times, jobs = sampleTimes(times, size, pauses, random), slices.Grow(jobs[:0], size)[:size]
		for j, pause := range times {
			now += pause
			jobs[j] = tandemJob{now, now}
		}
		for i := range stages {
			s := &stages[i]
			times = sampleTimes(times, len(jobs), s.Service, random)
			switch s.Discipline {
			case FIFO:
				s.serveFIFO(jobs, times)
			case Sharing:
				jobs, spare = s.serveShared(jobs, times, spare[:0]), jobs
			default:
				jobs, spare = s.serveFromQueue(jobs, times, spare[:0]), jobs
			}
		}
		for _, job := range jobs {
			if !meter.isDone() && meter.recordJob(job.at-job.createdAt, job.at) {
				for i := range stages {
					stages[i].visitTotals = visitTotals{}
				}
			}
		}
	}
	r := meter.buildResult()
	for i := range stages {
		r.Phases = append(r.Phases, stages[i].buildResult(&n[i], meter.elapsed()))
	}
	return r
}

// serveFIFO is Lindley's recursion: a job starts when both it and the server are free. It is written so that
// no job's sums wait for the last one's: the server is free after all the work so far, plus the time that it has not worked.
func (s *tandemStage) serveFIFO(jobs []tandemJob, services []float64) {
	work, waits, rest := 0.0, 0.0, s.freeAt
	for j, service := range services[:len(jobs)] {
		lead := jobs[j].at - work
		rest = maxBranchless(rest, lead)
		jobs[j].at += rest - lead + service
		work, waits = work+service, waits+(rest-lead)
	}
	s.freeAt, s.visitTotals = rest+work, visitTotals{s.visits + float64(len(jobs)), s.wait + waits, s.service + work}
}

func (s *tandemStage) serveFromQueue(jobs []tandemJob, services []float64, done []tandemJob) []tandemJob {
	for j, next := range jobs {
		for ; s.waitingCount > 0 && s.freeAt <= next.at; s.waitingCount-- {
			job := s.queue.Pop()
			s.add(s.freeAt-job.EnteredAt, job.service)
			s.freeAt += job.service
			done = append(done, tandemJob{job.createdAt, s.freeAt})
			s.Discard(job)
		}
		if s.freeAt <= next.at {
			s.add(0, services[j])
			s.freeAt = next.at + services[j]
			done = append(done, tandemJob{next.createdAt, s.freeAt})
		} else {
			s.queue.Push(s.newQueuedJob(next, services[j]))
			s.waitingCount++
		}
	}
	return done
}

func (s *tandemStage) serveShared(jobs []tandemJob, services []float64, done []tandemJob) []tandemJob {
	h := &s.sharing
	for j, next := range jobs {
		for len(h.jobs) > 0 {
			end := h.computeNextCompletion(1)
			if end > next.at {
				break
			}
			job := h.completeJob(end, &s.visitTotals)
			done = append(done, tandemJob{job.createdAt, end})
			s.Discard(job)
		}
		h.addJob(s.newQueuedJob(next, services[j]), next.at, 1)
	}
	return done
}

func (s *tandemStage) newQueuedJob(p tandemJob, service float64) *Job[struct{}] {
	job := s.NewJob()
	job.createdAt, job.EnteredAt, job.service = p.createdAt, p.at, service
	return job
}

// maxBranchless is max with no branch. Its first time must not be negative, so that the bits are in the same order.
func maxBranchless(a, b float64) float64 {
	return math.Float64frombits(uint64(max(int64(math.Float64bits(a)), int64(math.Float64bits(b)))))
}

// sampleTimes returns so many times, in the room of the last ones.
func sampleTimes(times []float64, count int, d Distribution, random *Random) []float64 {
	times = slices.Grow(times[:0], count)[:count]
	if mean, ok := d.(Exponential); ok {
		random.fillExponentials(times, float64(mean))
		return times
	}
	for i := range times {
		times[i] = d.Sample(random)
	}
	return times
}
