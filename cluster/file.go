package cluster

import (
	"math/rand/v2"
	"slices"
	"time"

	"example.com/squall/disk"
	"example.com/squall/nemesis"
	"example.com/squall/node"
)

// defaultSyncDuration is how long a sync takes in a run with no model of a disk.
const defaultSyncDuration = time.Millisecond

// mountDisk readies the disk for this incarnation, with the damage of the faults that brought the last one down.
func (h *Host) mountDisk() {
	downtime := h.view.ListCrashesSince(h.incarnation.LastBoot)
	var tear *rand.Rand
	for _, s := range downtime {
		if s.Mode == nemesis.PowerLoss {
			tear = h.getStepRand()
		}
	}
	h.incarnation.Disk.Restart(tear)
	for _, s := range downtime {
		if s.Mode == nemesis.Corrupt && h.incarnation.Disk.FlipBit(h.getStepRand()) {
			h.view.RecordEffect(s.Index)
		}
	}
}

// A file adds time, faults and recording to a [disk.File].
type file struct {
	*disk.File
	env                *layerEnv
	name               string
	timer              string // with fire, ends a sync; both are made once, since syncs are many
	fire               func()
	syncs              []pendingSync // under way, oldest first
	coveredChangeCount int           // how many unsynced changes those cover
}

type pendingSync struct {
	changeCount int
	done        func(error)
}

func (p *layerEnv) Open(name string) node.File {
	s, key := p.stack, p.prefix+name
	if s.files == nil {
		s.files = map[string]*file{}
	}
	if s.files[key] == nil {
		f := &file{File: s.image.Open(key), env: p, name: key, timer: "sync:" + key}
		f.fire, s.files[key] = f.endSync, f
	}
	return s.files[key]
}

func (f *file) WriteAt(data []byte, offset int64) (int, error) {
	if err := f.recordChange(offset, data); err != nil {
		return 0, err
	}
	return f.File.WriteAt(data, offset)
}

func (f *file) Truncate(size int64) error {
	if err := f.recordChange(size, nil); err != nil {
		return err
	}
	return f.File.Truncate(size)
}

// recordChange records a change, and refuses one that would grow the file on a full disk.
func (f *file) recordChange(offset int64, data []byte) error {
	h := f.env.host
	h.countOutput()
	if offset > disk.MaxFileSize-int64(len(data)) {
		panic(exceededLimit("grew file %q past Squall's limit of %d bytes", f.name, disk.MaxFileSize))
	}
	h.digest.addString(f.name)
	h.digest.addInt(offset)
	h.digest.addBytes(data)
	if offset+int64(len(data)) > f.Size() && h.view.GetDiskFault(nemesis.Full) != nil {
		return disk.ErrFull
	}
	return nil
}

func (f *file) Sync(done func(error)) {
	changes := len(f.Unsynced()) - f.coveredChangeCount
	f.coveredChangeCount += changes
	f.syncs = append(f.syncs, pendingSync{changes, done})
	if len(f.syncs) == 1 {
		f.beginSync()
	}
}

func (f *file) beginSync() {
	h, takes := f.env.host, defaultSyncDuration
	if h.spec.NewDevice != nil {
		if h.device == nil {
			h.device = h.spec.NewDevice(h.getStepRand())
		}
		takes = h.device.Sync(h.now, f.Unsynced()[:f.syncs[0].changeCount])
	}
	if slow := h.view.GetDiskFault(nemesis.Slow); slow != nil {
		takes += slow.Delay
	}
	f.env.setTimer(f.timer, takes, f.fire)
}

func (f *file) endSync() {
	finished := f.syncs[0]
	var err error
	if f.env.host.view.GetDiskFault(nemesis.FailedSync) != nil {
		err = disk.ErrSyncFailed
	}
	f.Settle(finished.changeCount, err != nil)
	f.syncs, f.coveredChangeCount = slices.Delete(f.syncs, 0, 1), f.coveredChangeCount-finished.changeCount
	if len(f.syncs) > 0 {
		f.beginSync()
	}
	if finished.done != nil {
		finished.done(err)
	}
}
