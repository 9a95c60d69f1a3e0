package measure

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/squall/internal/suggest"
	"example.com/squall/internal/textfile"
	"example.com/squall/queueing"
)

// Limits of a file. A job of fio's takes about 300 values.
const (
	maxFileSize = 64 << 20
	maxValues   = 2_000_000
)

// A record is either what fio prints or one line of `bench disk measure --json`.
type record struct {
	Measurement
	Global map[string]string `json:"global options"`
	Jobs   []fioJob          `json:"jobs"`
}

type fioJob struct {
	Name        string            `json:"jobname"`
	Group       int               `json:"groupid"`
	Error       int               `json:"error"`
	Options     map[string]string `json:"job options"`
	Read, Write fioDirectionStats
}

type fioDirectionStats struct {
	Bytes      float64    `json:"io_bytes"`
	Requests   float64    `json:"total_ios"`
	IOPS       float64    `json:"iops"`
	Latency    fioLatency `json:"lat_ns"`
	Completion fioLatency `json:"clat_ns"`
}

type fioLatency struct {
	Mean       float64            `json:"mean"`
	Percentile map[string]float64 `json:"percentile"`
}

// Read returns the measurements in a file: fio's JSON, with one for each group of jobs, or the JSON lines of [Measurement].
func Read(path string) (all []Measurement, err error) {
	data, err := textfile.ReadFile(path, maxFileSize)
	if err != nil {
		return nil, err
	} else if bytes.Count(data, []byte(","))+bytes.Count(data, []byte("{")) > maxValues {
		return nil, fmt.Errorf("%s: over the limit of %d values", path, maxValues)
	}
	// Fio prints its notes before the JSON.
	found := regexp.MustCompile(`(?m)^\s*\{`).FindIndex(data)
	if found == nil {
		return nil, fmt.Errorf("%s: holds no JSON object; run fio with --output-format=json", path)
	}
	wrong := func(offset int64, err error) error {
		return fmt.Errorf("%s:%d: %w", path, 1+bytes.Count(data[:min(found[0]+int(offset), len(data))], []byte("\n")), err)
	}
	for decoder := json.NewDecoder(bytes.NewReader(data[found[0]:])); decoder.More(); {
		var r record
		start := decoder.InputOffset()
		err := decoder.Decode(&r)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, wrong(syntax.Offset, fmt.Errorf("not valid JSON: %w", err))
		} else if kind, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return nil, wrong(start+kind.Offset, fmt.Errorf("%s: a %s does not belong here", cmp.Or(kind.Field, "the file"), kind.Value))
		} else if err != nil {
			return nil, wrong(int64(len(data)), errors.New("the JSON is cut short"))
		}
		measurements, err := r.toMeasurements()
		for _, m := range measurements {
			m.Source, err = path, cmp.Or(err, m.validate())
			all = append(all, m)
		}
		if err != nil {
			return nil, wrong(start+1, err)
		}
	}
	return all, nil
}

func (m *Measurement) validate() error {
	w := m.Workload()
	switch busy := m.IOPS * m.Mean; {
	case !(m.IOPS > 0 && m.Mean >= 1e-8 && m.Mean <= 60 && m.P99 > 0):
		return errors.New("has no measurement: it needs fio's jobs, or iops, mean_seconds and p99_seconds")
	case m.Depth < 1 || m.Depth > queueing.MaxClients:
		return fmt.Errorf("the depth must be from 1 to %d", queueing.MaxClients)
	case busy < 0.6*float64(m.Depth) || busy > 1.4*float64(m.Depth):
		return fmt.Errorf("the depth is %d, but its IOPS and mean latency show %.2g requests under way; "+
			"measure with no rate limit, with --direct=1 and an asynchronous engine", m.Depth, busy)
	}
	return w.Validate()
}

func (r *record) getOption(job *fioJob, names ...string) string {
	for _, options := range []map[string]string{job.Options, r.Global} {
		for _, name := range names {
			if value, given := options[name]; given {
				return strings.ToLower(strings.TrimSpace(value))
			}
		}
	}
	return ""
}

func (r *record) toMeasurements() (all []Measurement, err error) {
	if len(r.Jobs) == 0 {
		return []Measurement{r.Measurement}, nil
	}
	for jobs := r.Jobs; len(jobs) > 0; {
		count := 1
		for count < len(jobs) && jobs[count].Group == jobs[0].Group {
			count++
		}
		m, err := r.aggregateJobs(jobs[:count])
		if err != nil {
			return nil, fmt.Errorf("job %q: %w", jobs[0].Name, err)
		}
		all, jobs = append(all, m), jobs[count:]
	}
	return all, nil
}

// aggregateJobs adds up jobs that ran together.
func (r *record) aggregateJobs(jobs []fioJob) (m Measurement, err error) {
	var requests, reads, moved float64
	var tails []fioDirectionStats
	for i := range jobs {
		job := &jobs[i]
		if job.Error != 0 {
			return m, fmt.Errorf("fio ended it with error %d", job.Error)
		}
		depth, _ := strconv.Atoi(cmp.Or(r.getOption(job, "iodepth"), "1"))
		if slices.Contains([]string{"", "sync", "psync", "vsync", "pvsync", "pvsync2", "mmap"}, r.getOption(job, "ioengine")) {
			depth = 1 // whatever was asked for
		}
		if clones, _ := strconv.Atoi(r.getOption(job, "numjobs")); len(jobs) == 1 && clones > 1 {
			depth *= clones // they were reported as one
		}
		pattern, _, _ := strings.Cut(cmp.Or(r.getOption(job, "rw", "readwrite"), "read"), ":")
		if known := []string{"read", "write", "rw", "readwrite", "randread", "randwrite", "randrw"}; !slices.Contains(known, pattern) {
			return m, suggest.NewUnknownNameError("pattern of reads and writes", pattern, known)
		}
		m.Depth, m.Sequential, reads = m.Depth+depth, !strings.HasPrefix(pattern, "rand"), reads+job.Read.Requests
		for _, side := range []fioDirectionStats{job.Read, job.Write} {
			if side.Requests > 0 {
				requests, moved, tails = requests+side.Requests, moved+side.Bytes, append(tails, side)
				m.IOPS, m.Mean = m.IOPS+side.IOPS, m.Mean+side.Requests*side.Latency.Mean/1e9
			}
		}
	}
	if requests == 0 {
		return m, errors.New("it made no read or write")
	}
	m.Mean, m.ReadShare, m.Size = m.Mean/requests, math.Round(100*reads/requests)/100, int64(math.Round(moved/requests/512))*512
	m.P99, err = computePooledP99(tails, requests)
	return m, err
}

// computePooledP99 is the least of the listed percentiles that no more than 1% of all the requests are known to pass.
func computePooledP99(sides []fioDirectionStats, requests float64) (float64, error) {
	type step struct{ latency, requests float64 } // so many lie between the percentile before and this one
	var steps []step
	for _, side := range sides {
		listed, submission := side.Latency.Percentile, 0.0
		if len(listed) == 0 {
			listed, submission = side.Completion.Percentile, side.Latency.Mean-side.Completion.Mean
		}
		var own []step
		for name, latency := range listed {
			if percent, err := strconv.ParseFloat(name, 64); err == nil {
				own = append(own, step{latency + submission, side.Requests * percent / 100})
			}
		}
		slices.SortFunc(own, func(a, b step) int { return cmp.Compare(a.requests, b.requests) })
		below := 0.0
		for _, s := range own {
			steps, below = append(steps, step{s.latency, s.requests - below}), s.requests
		}
	}
	slices.SortFunc(steps, func(a, b step) int { return cmp.Compare(a.latency, b.latency) })
	below := 0.0
	for _, s := range steps {
		below += s.requests
		if below >= 0.99*requests*(1-1e-9) {
			return s.latency / 1e9, nil
		}
	}
	return 0, errors.New("it has no 99th percentile of latency; leave fio's percentiles on")
}
