package storage

import "example.com/squall/queueing"

const cacheName = "cache"

// An epoch is the writes between two flushes.
type epoch struct {
	dirtyCount int
	flush      *job // that ends it
}

type cache struct {
	*Cache
	system    *system
	usedBytes int64
	stalled   queueing.FIFOQueue[*job] // writes that found no room
	current   *epoch
	closed    queueing.FIFOQueue[*epoch]
	flusher   *queueing.Station[task]

	// Since the warm-up: the requests, their time stalled or waiting to flush, and the bytes held times the time.
	requestCount, totalWait, byteSeconds float64
	start, changedAt                     float64
}

func newCache(c *Cache, s *system) *cache {
	e, flush := s.engine, c.Flush.toDistribution()
	state := &cache{Cache: c, system: s, current: new(epoch)}
	state.flusher = e.AddPhase(queueing.Phase{Name: cacheName, Servers: queueing.Unlimited, Service: flush})[0]
	state.flusher.Serve = func(*job) float64 { return flush.Sample(e.Random) }
	state.flusher.OnComplete = func(j *job) *queueing.Station[task] {
		for _, d := range s.array.drives {
			if disk, ok := d.(*hardDisk); ok {
				disk.lastKind = Flush
			}
		}
		s.completeRequest(j)
		return nil
	}
	return state
}

// tryHandle reports whether the cache sees to a request. It leaves only the reads that miss.
func (c *cache) tryHandle(j *job) bool {
	c.requestCount++
	j.EnteredAt = c.system.engine.Now()
	switch j.Data.Kind {
	case Write:
		j.Data.epoch = c.current
		c.current.dirtyCount++
		c.stalled.Push(j)
	case Flush:
		c.current.flush = j
		c.closed.Push(c.current)
		c.current = new(epoch)
	default:
		if c.ReadHits == 0 || c.system.engine.Random.Uniform() >= c.ReadHits {
			return false
		}
		c.system.completeRequest(j)
	}
	c.processPending()
	return true
}

// completeWriteBack notes that a cached write is on the drives.
func (c *cache) completeWriteBack(j *job) {
	j.Data.epoch.dirtyCount--
	c.addUsedBytes(-j.Data.Size)
	c.system.engine.Discard(j)
	c.processPending()
}

// processPending lets in the writes that fit, and starts the flushes whose writes have landed.
func (c *cache) processPending() {
	s := c.system
	for len(c.stalled.Items()) > 0 && (c.usedBytes == 0 || c.usedBytes+c.stalled.Items()[0].Data.Size <= int64(c.Size)) {
		write, behind := c.stalled.Pop(), s.engine.NewJob()
		c.totalWait += s.engine.Now() - write.EnteredAt
		c.addUsedBytes(write.Data.Size)
		behind.Data = write.Data
		behind.Data.cached = true
		s.startNextStage(behind)
		s.completeRequest(write)
	}
	for len(c.closed.Items()) > 0 && c.closed.Items()[0].dirtyCount == 0 {
		flush := c.closed.Pop().flush
		c.totalWait += s.engine.Now() - flush.EnteredAt
		c.flusher.Enter(flush)
	}
}

func (c *cache) addUsedBytes(bytes int64) {
	now := c.system.engine.Now()
	c.byteSeconds += float64(min(c.usedBytes, int64(c.Size))) * (now - c.changedAt)
	c.usedBytes, c.changedAt = c.usedBytes+bytes, now
}

// buildResult counts how full the cache was as its utilisation.
func (c *cache) buildResult() queueing.PhaseResult {
	r := queueing.PhaseResult{Name: cacheName}
	c.addUsedBytes(0)
	if c.requestCount > 0 && c.changedAt > c.start {
		r.Utilization, r.Wait = c.byteSeconds/float64(c.Size)/(c.changedAt-c.start), c.totalWait/c.requestCount
	}
	return r
}
