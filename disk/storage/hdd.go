package storage

import "math"

// A hardDisk has one head, over tracks that all hold the same number of bytes.
type hardDisk struct {
	*HDD
	rotationSeconds, trackBytes float64 // the seconds and the bytes of one rotation
	head                        int64   // the offset after the last that was served
	lastKind                    Kind    // of that, or Flush if one has ended since
}

func newHardDisk(h *HDD) *hardDisk {
	turn := 60 / float64(h.RPM)
	return &hardDisk{HDD: h, rotationSeconds: turn, trackBytes: turn / h.Transfer.TransferSeconds(1), lastKind: Flush}
}

func (d *hardDisk) splitRequest(r Request, first int, pieces []subrequest) []subrequest {
	return append(pieces, subrequest{Request: r, unit: first})
}

func (d *hardDisk) serveSubrequest(p *subrequest, now float64) float64 {
	from, transfer := d.head, d.Transfer.TransferSeconds(p.Size)
	// The drive reads ahead, and gathers cached writes, so a stream of either misses no turn.
	streams := p.Kind == d.lastKind && p.isSequentialAfter(from) && (p.Kind == Read || p.cached)
	d.head, d.lastKind = p.Offset+p.Size, p.Kind
	if streams {
		return transfer
	}
	seek := d.computeSeekTime(from, p.Offset)
	// Rounding must not cost a whole turn to a block that is just coming under the head.
	const slack = 1e-4
	turns := float64(p.Offset)/d.trackBytes - (now+seek)/d.rotationSeconds + slack
	return seek + float64(max(turns-math.Floor(turns)-slack, 0)*d.rotationSeconds) + transfer
}

// computeSeekTime grows with the root of the distance, as the arm speeds up for half of the way and brakes for the rest.
func (d *hardDisk) computeSeekTime(from, to int64) float64 {
	tracks := math.Abs(math.Floor(float64(to)/d.trackBytes) - math.Floor(float64(from)/d.trackBytes))
	if tracks == 0 {
		return 0
	}
	distance := min((tracks-1)*d.trackBytes/float64(d.Capacity), 1)
	return toSeconds(d.TrackSeek) + float64(toSeconds(d.FullSeek-d.TrackSeek)*math.Sqrt(distance))
}
