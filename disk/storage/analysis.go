package storage

import (
	"errors"
	"math"
	"slices"

	"example.com/squall/queueing"
)

// An Analysis is a model with a workload, ready to be solved or simulated under any load.
type Analysis struct {
	Model    *Model
	Workload Workload
	queueing.Saturation

	phases                 queueing.Network // with the time for bytes
	phaseSaturation        queueing.Saturation
	phaseLatency           queueing.Moments // with no waiting
	drives                 *profile         // nil without a drive
	needsSample            bool             // the requests differ in a way that only a sample tells
	isEstimateInaccurate   bool             // the formulas put the saturation far from where a simulation does
	hasFlushes             bool
	writtenBytesPerRequest float64 // bytes for each request
}

// NewAnalysis checks a model and a workload, and finds where they saturate.
func NewAnalysis(m *Model, w Workload) (*Analysis, error) {
	if err := errors.Join(m.Validate(), w.Validate()); err != nil {
		return nil, err
	}
	s := &Analysis{Model: m, Workload: w, phases: m.toNetwork(), needsSample: w.Trace != nil || w.FlushEvery > 0 && w.ReadShare < 1}
	sample, err := s.sampleWorkload()
	if err != nil {
		return nil, err
	}
	sizes := make(queueing.Empirical, len(sample))
	for i, r := range sample {
		sizes[i], s.hasFlushes = float64(r.Size), s.hasFlushes || r.Kind == Flush
		if r.Kind == Write {
			s.writtenBytesPerRequest += float64(r.Size) / float64(len(sample))
		}
	}
	for i, p := range m.Phases {
		if perByte := p.Bandwidth.TransferSeconds(1); perByte > 0 {
			times := slices.Clone(sizes)
			if !s.needsSample {
				times = times[:1]
			}
			for j := range times {
				times[j] *= perByte
			}
			s.phases[i].Service = queueing.Sum{s.phases[i].Service, momentsOnly(times.Moments())}
		}
		s.phaseLatency = s.phaseLatency.Add(s.phases[i].Service.Moments())
	}
	s.phaseSaturation.Capacity = math.Inf(1)
	if s.phaseLatency.Mean > 0 {
		s.phaseSaturation = s.phases.ComputeSaturation()
	}
	s.Saturation = s.phaseSaturation
	if m.hasDrive() {
		s.drives = newProfile(m, sample)
		s.Saturation = s.computeSaturation(s.drives)
		err = s.probeSaturation()
	}
	return s, err
}

func (s *Analysis) sampleWorkload() (sample []Request, err error) {
	var a *array
	size := maxSampleRequests
	if s.Model.hasDrive() {
		a = newArray(s.Model, nil)
	} else if !s.needsSample {
		size = 1
	}
	next, done := s.Workload.openStream(a, queueing.NewRandom(0))
	// A long trace may change as it goes, so it is sampled all along, in runs that keep its streams whole.
	const run = 256
	stride := 1
	if t := s.Workload.Trace; t != nil {
		stride = (t.Requests + size - 1) / size
	}
	for i := 0; len(sample) < size; i++ {
		r, _, ok := next()
		if !ok {
			break
		}
		if i/run%stride == 0 {
			sample = append(sample, r)
		}
	}
	if err = done(); err == nil && !slices.ContainsFunc(sample, func(r Request) bool { return r.Kind != Flush }) {
		err = errors.New("the workload starts with no read or write")
	}
	return sample, err
}

// Simulate runs so many requests after a warm-up. A trace has no warm-up, and stops at its end.
func (s *Analysis) Simulate(load Load, requests int, seed uint64) (r queueing.Result, err error) {
	if err := load.Validate(); err != nil {
		return r, err
	} else if requests < 1 {
		return r, errors.New("a simulation needs at least one request")
	}
	options := queueing.Usual(requests, load.Depth, seed)
	if s.drives == nil && !s.needsSample {
		return s.phases.Simulate(queueing.Load{Rate: load.Rate, Clients: load.Depth}, options)
	}
	if s.IsSaturatedAt(load.Rate) {
		return s.newUnstableResult(load.Rate), nil
	}
	trace := s.Workload.Trace
	if trace != nil {
		options.Jobs, options.WarmUp = min(requests, trace.Requests), 0
	} else if c := s.Model.Cache; c != nil && s.writtenBytesPerRequest > 0 && load.Depth > 0 {
		// Until the cache has filled, writes are faster than they can stay.
		options.WarmUp += int(min(4*float64(c.Size)/s.writtenBytesPerRequest, 1e7))
	}
	r, backlog, err := s.runSimulation(s.Model, load, options)
	r.Saturation = s.Saturation
	if trace != nil { // one pass over a trace is no sample of a steady state
		r.LatencyMargin, r.ThroughputMargin, r.Unconverged = 0, 0, false
	}
	// A trace may end in a burst, so its backlog counts only if the whole of it was served too slowly.
	if load.Rate > 0 && s.drives != nil && s.isBacklogGrowing(backlog, load.Rate, options.Jobs) && (trace == nil || r.Throughput < 0.9*load.Rate) {
		r.Saturation = queueing.Saturation{Capacity: min(r.Capacity, r.Throughput), Bottleneck: s.Model.driveName()}
		r.SetUnstable()
	} else if r.Unstable {
		err = errors.Join(err, queueing.ErrBacklog)
	}
	return r, err
}

// runSimulation puts the workload through a model. The backlog is the requests with no answer at the last arrival.
func (s *Analysis) runSimulation(m *Model, load Load, options queueing.Options) (r queueing.Result, backlog int, err error) {
	system := newSystem(m, options.Seed)
	next, done := s.Workload.openStream(system.array, system.engine.Random)
	meanPause := 0.0
	if load.Rate > 0 {
		meanPause = 1 / load.Rate
	}
	r = system.engine.Run(func(t *task) (float64, bool) {
		request, pause, ok := next()
		*t, backlog = task{Request: request}, system.openCount
		return pause * meanPause, ok
	}, load.Depth, options, system.submitRequest)
	system.fillCacheResults(r.Phases)
	return r, backlog, done()
}

// isBacklogGrowing catches a drive that saturates sooner than its estimate says. Even
// at the very brink, a backlog grows only as the root of the requests.
func (s *Analysis) isBacklogGrowing(backlog int, rate float64, requests int) bool {
	inService := rate * (s.phaseLatency.Mean + s.drives.idleLatency.Mean)
	return float64(backlog) > 500+3*inService+5*math.Sqrt(float64(requests))
}
