package queueing

// processorSharing is the state of servers that serve all their jobs at once. Those all gain
// service at the same pace, so one count of it tells when each is done.
type processorSharing[T any] struct {
	jobs              heap[T] // by the count at which they end
	served, updatedAt float64
	// completionEvent is a station's event for the next end. One that an arrival has outdated still rings, and is ignored.
	completionEvent *Job[T]
}

func (h *processorSharing[T]) addJob(job *Job[T], now float64, servers int) {
	h.served, h.updatedAt = h.served+(now-h.updatedAt)*float64(servers)/float64(max(len(h.jobs), servers)), now
	h.jobs.add(h.served+job.service, job)
}

func (h *processorSharing[T]) computeNextCompletion(servers int) float64 {
	left := maxBranchless(0, h.jobs[0].key-h.served)
	return h.updatedAt + float64(left*float64(max(len(h.jobs), servers))/float64(servers))
}

func (h *processorSharing[T]) completeJob(now float64, t *visitTotals) *Job[T] {
	h.served, h.updatedAt = h.jobs[0].key, now
	job := h.jobs.Pop()
	t.add(maxBranchless(0, now-job.EnteredAt-job.service), job.service)
	return job
}

func (s *Station[T]) startSharedService(job *Job[T]) {
	s.sharing.addJob(job, s.engine.now, s.serverCount)
	s.busyCount++
	s.scheduleCompletion()
}

// takeCompletedSharedJob returns the job that an alarm is for, or nil.
func (s *Station[T]) takeCompletedSharedJob(alarm *Job[T]) *Job[T] {
	h := s.sharing
	s.engine.Discard(alarm)
	if alarm != h.completionEvent {
		return nil
	}
	job := h.completeJob(s.engine.now, s.totals)
	h.completionEvent = nil
	if len(h.jobs) > 0 {
		s.scheduleCompletion()
	}
	return job
}

func (s *Station[T]) scheduleCompletion() {
	h := s.sharing
	h.completionEvent = s.engine.NewJob()
	h.completionEvent.station = s
	s.engine.events.add(h.computeNextCompletion(s.serverCount), h.completionEvent)
}
