package storage

import (
	"cmp"
	"fmt"
	"math"

	"example.com/squall/internal/quantity"
	"example.com/squall/queueing"
)

// A Kind is what a request asks for.
type Kind uint8

// The kinds.
const (
	Read Kind = iota
	Write
	Flush // ends once the writes before it are durable
)

// A Request has its offset and size in bytes. An offset past the end wraps round.
type Request struct {
	Kind         Kind
	Offset, Size int64
}

// A Workload says which requests are made: those of a trace, or else drawn ones.
type Workload struct {
	Size       quantity.DiskSize
	ReadShare  float64
	Sequential bool
	FlushEvery int // writes; 0 is never
	Trace      *Trace
}

// A Load says how fast they come: at a Rate a second, as a Poisson stream or a
// trace sped up to that, or with a Depth of them always under way.
type Load struct {
	Rate  float64
	Depth int
}

// Validate returns the first mistake, with the name of its flag as the key.
func (w *Workload) Validate() error {
	var c validator
	if w.Trace == nil {
		c.requireSize("size", w.Size, Sector, MaxRequest)
		c.require(w.ReadShare >= 0 && w.ReadShare <= 1, "read-share", "be from 0 to 1, as in 0.7")
		c.require(w.FlushEvery >= 0, "flush-every", "not be negative")
	}
	return c.err
}

// Validate returns the first mistake, with the name of its flag as the key.
func (l Load) Validate() error {
	var c validator
	c.require(l.Rate == 0 || l.Depth == 0, "depth", "be left out beside a rate, as a load is open or closed")
	c.require(l.Depth != 0 || l.Rate >= 0.001 && l.Rate <= 1e12, "rate", "be from 0.001 to 1e12 requests a second")
	c.require(l.Depth >= 0 && l.Depth <= queueing.MaxClients, "depth", fmt.Sprint("be from 1 to ", queueing.MaxClients))
	return c.err
}

func (w *Workload) String() string {
	if w.Trace != nil {
		return w.Trace.String()
	}
	text := fmt.Sprintf("%v random ", w.Size)
	if w.Sequential {
		text = fmt.Sprintf("%v sequential ", w.Size)
	}
	switch w.ReadShare {
	case 1:
		return text + "reads"
	case 0:
		text += "writes"
	default:
		text += fmt.Sprintf("requests, %g%% reads", math.Round(1000*w.ReadShare)/10)
	}
	if w.FlushEvery > 0 {
		text += fmt.Sprintf(", a flush for every %d written", w.FlushEvery)
	}
	return text
}

func (l Load) String() string {
	if l.Depth > 0 {
		return fmt.Sprintf("depth %d", l.Depth)
	}
	return fmt.Sprintf("%.6g a second", l.Rate)
}

// A stream gives requests, each with its pause at one request a second. It may run out.
type stream func() (r Request, pause float64, ok bool)

// openStream starts the workload on a disk of that capacity, or of none. Calling done ends it.
func (w *Workload) openStream(a *array, random *queueing.Random) (next stream, done func() error) {
	if w.Trace != nil {
		return w.Trace.openStream()
	}
	size, places := int64(w.Size), int64(1)
	if a != nil {
		places = a.capacity / size
	}
	offset, writes := int64(0), 0
	return func() (Request, float64, bool) {
		pause, kind := queueing.Exponential(1).Sample(random), Read
		if writes == cmp.Or(w.FlushEvery, -1) {
			writes = 0
			return Request{Kind: Flush}, pause, true
		}
		if w.ReadShare < 1 && random.Uniform() >= w.ReadShare {
			kind, writes = Write, writes+1
		}
		if !w.Sequential {
			return Request{kind, random.Int64N(places) * size, size}, pause, true
		}
		offset += size
		return Request{kind, offset - size, size}, pause, true
	}, func() error { return nil }
}
