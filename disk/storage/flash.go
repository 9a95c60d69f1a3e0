package storage

import "example.com/squall/queueing"

// A flashDrive collects garbage as it goes: each write pays for its share of the copies and the erasing.
type flashDrive struct {
	*Flash
	read, write    queueing.Distribution
	random         *queueing.Random
	copiesPerWrite float64 // pages that are moved for each that is written out of order
	pendingCopies  float64 // copies that are yet to be made
	programmed     int64   // pages of the current block's worth
	eraseAt        int64   // the one among them that pays for an erase
	lastWriteEnd   int64   // where it ended
}

func newFlashDrive(f *Flash, random *queueing.Random) *flashDrive {
	d := &flashDrive{Flash: f, read: f.Read.toDistribution(), write: f.Write.toDistribution(), random: random}
	if f.GC != nil {
		d.copiesPerWrite = f.GC.Amplification() - 1
	}
	return d
}

// Amplification is how many pages are programmed for each that is written at random. The oldest block is
// collected. A page of it is still live if all the writes since have missed it, which gives the equation below.
func (gc *GC) Amplification() float64 {
	live := queueing.Bisect(1, func(live float64) bool { return live < queueing.Exp(float64((1+gc.Spare)*(live-1))) })
	return 1 / (1 - live)
}

func (d *flashDrive) splitRequest(r Request, first int, pieces []subrequest) []subrequest {
	page, channels := int64(d.Page), int64(d.Channels)
	start := r.Offset / page
	pages, orderly := (r.Offset+r.Size-1)/page-start+1, r.isSequentialAfter(d.lastWriteEnd)
	if r.Kind == Write {
		d.lastWriteEnd = r.Offset + r.Size
	}
	for i := range min(pages, channels) {
		size := (pages - i + channels - 1) / channels * page
		pieces = append(pieces, subrequest{Request: Request{r.Kind, (start + i) * page, size}, unit: first + int((start+i)%channels), isSequential: orderly})
	}
	return pieces
}

func (d *flashDrive) serveSubrequest(p *subrequest, _ float64) (time float64) {
	for left := p.Size; left > 0; left -= int64(d.Page) {
		if p.Kind == Read {
			time += d.read.Sample(d.random)
			continue
		}
		// Writes in order leave whole blocks dead, which need no copies.
		time += d.programPage()
		if !p.isSequential {
			d.pendingCopies += d.copiesPerWrite
		}
		for ; d.pendingCopies >= 1; d.pendingCopies-- {
			time += d.read.Sample(d.random) + d.programPage()
		}
	}
	return time
}

func (d *flashDrive) programPage() float64 {
	time := d.write.Sample(d.random)
	if d.GC == nil {
		return time
	}
	if d.programmed == 0 {
		d.eraseAt = d.random.Int64N(int64(d.GC.BlockPages)) // a fixed one would always fall to the same channel
	}
	if d.programmed == d.eraseAt {
		time += toSeconds(d.GC.Erase)
	}
	d.programmed = (d.programmed + 1) % int64(d.GC.BlockPages)
	return time
}
