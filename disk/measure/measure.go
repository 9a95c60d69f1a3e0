// Package measure measures real disks, reads fio's measurements, and fits a model to either.
package measure

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"example.com/squall/disk/storage"
	"example.com/squall/internal/quantity"
)

// A Measurement is a disk's behaviour with a number of requests always under way.
type Measurement struct {
	Depth int     `json:"depth"`
	IOPS  float64 `json:"iops"`
	Mean  float64 `json:"mean_seconds"`
	P99   float64 `json:"p99_seconds"`

	Size       int64   `json:"size_bytes"`
	ReadShare  float64 `json:"read_share"`
	Sequential bool    `json:"sequential"`

	Source string `json:"-"` // the file that it was read from
}

// Workload returns the requests that were measured.
func (m *Measurement) Workload() storage.Workload {
	return storage.Workload{Size: quantity.DiskSize(m.Size), ReadShare: m.ReadShare, Sequential: m.Sequential}
}

// Options say what to measure.
type Options struct {
	Workload storage.Workload // with no trace and no flushes
	Depths   []int
	Duration time.Duration // at each depth
	FileSize quantity.DiskSize
	Seed     uint64
}

// Limits of a measurement.
const (
	maxDepth   = 1024
	maxBuffers = 1 << 30
	fillSize   = 1 << 20
)

func (o *Options) validate() error {
	if err := o.Workload.Validate(); err != nil {
		return fmt.Errorf("--%w", err)
	}
	for _, depth := range o.Depths {
		if depth < 1 || depth > maxDepth || int64(depth)*int64(o.Workload.Size) > maxBuffers {
			return fmt.Errorf("--depth: must be from 1 to %d, with at most 1GiB of requests under way", maxDepth)
		}
	}
	if o.Duration < 10*time.Millisecond || o.Duration > time.Hour {
		return errors.New("--duration: must be from 10ms to 1h")
	}
	if o.FileSize < max(o.Workload.Size, fillSize) {
		return errors.New("--file-size: must be at least 1MiB, and hold one request")
	}
	return nil
}

// Run measures the disk that holds a folder, in a new file that loses its name at once: it
// is gone however the program ends. It calls starting before each depth, and with 0 before it fills the file.
func Run(ctx context.Context, dir string, o Options, starting func(depth int)) (all []Measurement, err error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder; name one on the disk, as no file or device that exists is ever touched", dir)
	}
	size := (int64(o.FileSize) + fillSize - 1) / fillSize * fillSize
	file, err := openTemporaryFile(dir, size)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// A hole would be read without asking the disk.
	starting(0)
	filled := int64(0)
	err = runAtQueueDepth(file, 4, fillSize, func() (storage.Request, bool) {
		filled += fillSize
		return storage.Request{Kind: storage.Write, Offset: filled - fillSize, Size: fillSize}, filled <= size && ctx.Err() == nil
	}, func(time.Duration) {})
	if err == nil {
		err = file.Sync()
	}
	for _, depth := range o.Depths {
		if err != nil || ctx.Err() != nil {
			break
		}
		starting(depth)
		var m Measurement
		m, err = o.measureAtDepth(ctx, file, depth)
		all = append(all, m)
	}
	if err != nil {
		return nil, fmt.Errorf("direct I/O in %s: %w", dir, err)
	}
	return all, ctx.Err()
}

func (o *Options) measureAtDepth(ctx context.Context, file *os.File, depth int) (Measurement, error) {
	w, random := &o.Workload, rand.New(rand.NewPCG(o.Seed, uint64(depth)))
	size, places, made := int64(w.Size), int64(o.FileSize/w.Size), int64(0)
	histogram, total := hdrhistogram.New(1, int64(time.Hour), 3), time.Duration(0)
	var start, end time.Time // of the requests alone: to set up and take down their queue takes tens of milliseconds
	err := runAtQueueDepth(file, depth, size, func() (storage.Request, bool) {
		end = time.Now()
		if made == 0 {
			start = end
		}
		r := storage.Request{Kind: storage.Read, Offset: made % places * size, Size: size}
		made++
		if !w.Sequential {
			r.Offset = random.Int64N(places) * size
		}
		if random.Float64() >= w.ReadShare {
			r.Kind = storage.Write
		}
		return r, end.Sub(start) < o.Duration && ctx.Err() == nil
	}, func(latency time.Duration) {
		total += latency
		_ = histogram.RecordValue(int64(min(latency, time.Hour))) // it is within the range
	})
	count := float64(histogram.TotalCount())
	return Measurement{
		Depth: depth, IOPS: count / end.Sub(start).Seconds(), Mean: total.Seconds() / count, P99: float64(histogram.ValueAtPercentile(99)) / 1e9,
		Size: size, ReadShare: w.ReadShare, Sequential: w.Sequential,
	}, err
}
