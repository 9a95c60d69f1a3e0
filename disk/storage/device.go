package storage

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/cespare/xxhash/v2"

	"example.com/squall/disk"
)

// blockSize is what a file system writes at the least.
const blockSize = 4 << 10

// A device times a node's syncs. It does one at a time.
type device struct {
	*system
	writes []Request
}

// NewDevice returns an idle disk of a valid model, for one incarnation of a node.
func (m *Model) NewDevice(random *rand.Rand) disk.Device {
	return &device{system: newSystem(m, random.Uint64())}
}

// Sync writes the blocks that changed and, if there is a cache, then flushes it.
func (d *device) Sync(now time.Duration, changes []disk.Change) time.Duration {
	d.writes = d.writes[:0]
	for _, c := range changes {
		d.addChange(c)
	}
	return d.commitWrites(now)
}

func (d *device) commitWrites(now time.Duration) time.Duration {
	d.engine.Drain(toSeconds(now))
	d.runRequests(d.writes...)
	if d.cache != nil {
		d.runRequests(Request{Kind: Flush})
	}
	return max(time.Duration(math.Round(d.engine.Now()*1e9))-now, 0)
}

// addChange joins a change to the last write if they touch. Each file lies in one piece, at a place that its name gives.
func (d *device) addChange(c disk.Change) {
	const places = 1 << 10
	base := int64(xxhash.Sum64String(c.File)%places) * disk.MaxFileSize
	from, to := base+c.Offset/blockSize*blockSize, base+(c.Offset+max(int64(len(c.Data)), 1)+blockSize-1)/blockSize*blockSize
	if n := len(d.writes); n > 0 {
		if last := &d.writes[n-1]; from >= last.Offset && from <= last.Offset+last.Size {
			last.Size = max(last.Size, to-last.Offset)
			return
		}
	}
	d.writes = append(d.writes, Request{Write, from, to - from})
}

func (d *device) runRequests(requests ...Request) {
	for _, r := range requests {
		j := d.engine.NewJob()
		j.Data = task{Request: r}
		d.submitRequest(j)
	}
	d.engine.Drain(0)
}

// EstimateSyncTime is about how long it takes to sync an append of that many bytes, for timeouts to scale with.
func (m *Model) EstimateSyncTime(bytes int) time.Duration {
	const syncs = 8
	d, now := &device{system: newSystem(m, 1)}, time.Duration(0)
	for i := range int64(syncs) {
		d.writes = append(d.writes[:0], Request{Write, i * int64(bytes) / blockSize * blockSize, int64(bytes/blockSize+1) * blockSize})
		now += d.commitWrites(now)
	}
	return now / syncs
}
