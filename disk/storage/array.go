package storage

import (
	"cmp"

	"example.com/squall/queueing"
)

// A subrequest is the part of a request that one unit serves: a hard disk's head, or a channel of flash.
type subrequest struct {
	Request
	unit         int
	cached       bool // nobody waits for it
	isSequential bool // it follows the drive's last write
}

// isSequentialAfter reports whether a request belongs to a stream that has reached that offset.
// It may be a few places out of order, as phases with several servers let requests overtake.
func (r Request) isSequentialAfter(reached int64) bool {
	return max(r.Offset-reached, reached-r.Offset) <= 8*r.Size
}

// A drive is the state of one hard disk or flash drive. Its times must be the same on
// every processor, so float64(a*b) keeps each product from being fused with a sum.
type drive interface {
	// splitRequest appends the pieces of a request, for units that count from first.
	splitRequest(r Request, first int, pieces []subrequest) []subrequest
	serveSubrequest(p *subrequest, now float64) float64
}

// An array is the drives, with the layout that spreads requests over them.
type array struct {
	drives        []drive
	unitsPerDrive int // units
	level         int
	stripe        int64
	capacity      int64

	extents     []extent
	lastExtents []int // for each drive, 1 more than the index of its last extent
}

// An extent is a request to one drive.
type extent struct {
	Request
	drive int
}

// The stageCount of a request. A write needs the first only to work out parity.
const (
	stageRead = iota
	stageWrite
	stageCount
)

func (m *Model) driveName() string {
	if m.HDD != nil {
		return "hdd"
	}
	return "flash"
}

func newArray(m *Model, random *queueing.Random) *array {
	a, count := &array{unitsPerDrive: 1, level: 1}, 1 // one drive is a mirror of one
	if r := m.RAID; r != nil {
		count, a.level, a.stripe = r.Drives, *r.Level, int64(cmp.Or(r.Stripe, 64<<10))
	}
	for range count {
		if m.HDD != nil {
			a.drives, a.capacity = append(a.drives, newHardDisk(m.HDD)), int64(m.HDD.Capacity)
		} else {
			a.drives, a.capacity, a.unitsPerDrive = append(a.drives, newFlashDrive(m.Flash, random)), int64(m.Flash.Capacity), m.Flash.Channels
		}
	}
	a.capacity *= int64(a.countDataDrives())
	a.lastExtents = make([]int, count)
	return a
}

func (a *array) countUnits() int { return len(a.drives) * a.unitsPerDrive }

func (a *array) countDataDrives() int {
	switch a.level {
	case 0:
		return len(a.drives)
	case 5:
		return len(a.drives) - 1
	default:
		return 1
	}
}

func (a *array) serveSubrequest(p *subrequest, now float64) float64 {
	return a.drives[p.unit/a.unitsPerDrive].serveSubrequest(p, now)
}

// appendSubrequests appends what one stage of a read or a write asks of the units.
func (a *array) appendSubrequests(r Request, stage int, pieces []subrequest) []subrequest {
	if r.Kind == Read && stage == stageWrite || r.Kind == Write && stage == stageRead && a.level != 5 {
		return pieces
	}
	if r.Offset >= a.capacity {
		r.Offset %= a.capacity
	}
	a.extents = a.extents[:0]
	switch {
	case a.level != 1:
		a.addStripedExtents(r, stage)
	case r.Kind == Write:
		for i := range a.drives {
			a.extents = append(a.extents, extent{r, i})
		}
	default:
		// Each mebibyte is read from one mirror, picked by a hash so as not to fall in step with the channels.
		a.extents = append(a.extents, extent{r, int(hashIndex(uint64(r.Offset>>20)) % uint64(len(a.drives)))})
	}
	for _, x := range a.extents {
		pieces = a.drives[x.drive].splitRequest(x.Request, x.drive*a.unitsPerDrive, pieces)
	}
	return pieces
}

func hashIndex(n uint64) uint64 { return n * 0x9e3779b97f4a7c15 >> 32 }

// addStripedExtents lays a request out row by row. At level 5 the parity moves back one drive with each row, and
// the data follows it. A write of less than a row must first read the old data and the old parity.
func (a *array) addStripedExtents(r Request, stage int) {
	clear(a.lastExtents)
	count, kind := int64(len(a.drives)), [stageCount]Kind{Read, Write}[stage]
	width := a.stripe * int64(a.countDataDrives())
	for from, end := r.Offset, r.Offset+r.Size; from < end; {
		row := from / width
		to, parity := min(end, (row+1)*width), count-1
		if a.level == 5 {
			parity -= row % count
		}
		if r.Kind == Write && stage == stageRead && to-from == width {
			from = to
			continue
		}
		if r.Kind == Write && a.level == 5 {
			if from/a.stripe == (to-1)/a.stripe {
				a.addExtent(int(parity), Request{kind, row*a.stripe + from%a.stripe, to - from})
			} else {
				a.addExtent(int(parity), Request{kind, row * a.stripe, a.stripe})
			}
		}
		for from < to {
			size := min(to-from, a.stripe-from%a.stripe)
			a.addExtent(int((parity+1+from%width/a.stripe)%count), Request{kind, row*a.stripe + from%a.stripe, size})
			from += size
		}
	}
}

// addExtent joins an extent to the drive's last one if it goes on from there.
func (a *array) addExtent(drive int, r Request) {
	if i := a.lastExtents[drive] - 1; i >= 0 && a.extents[i].Offset+a.extents[i].Size == r.Offset {
		a.extents[i].Size += r.Size
		return
	}
	a.extents = append(a.extents, extent{r, drive})
	a.lastExtents[drive] = len(a.extents)
}
