package queueing

import (
	"math"

	"github.com/HdrHistogram/hdrhistogram-go"
)

// Intervals come from the means of batches of jobs, which are nearly independent where single jobs are not.
const (
	batchCount = 20
	studentT   = 2.093 // for 95% and 19 degrees of freedom
)

// maxLatencyNanoseconds is the longest latency that percentiles tell apart, in nanoseconds: over a year.
const maxLatencyNanoseconds = 1 << 55

// A latencyCollector measures the jobs that end after a warm-up.
type latencyCollector struct {
	warmUp, remainingJobs int // jobs to go
	batchSize             int
	start, last           float64
	histogram             *hdrhistogram.Histogram

	jobCount, batchJobCount    int
	sum, batchSum              float64
	batchStart                 float64
	batchMeans, batchDurations []float64 // of each whole batch
}

func newLatencyCollector(o Options) *latencyCollector {
	return &latencyCollector{warmUp: o.WarmUp, remainingJobs: o.Jobs, batchSize: o.Jobs / batchCount, histogram: hdrhistogram.New(1, maxLatencyNanoseconds, 3)}
}

func (m *latencyCollector) isDone() bool     { return m.remainingJobs <= 0 }
func (m *latencyCollector) elapsed() float64 { return m.last - m.start }

// recordJob notes a job that ends now, and reports whether that ends the warm-up.
func (m *latencyCollector) recordJob(latency, now float64) (warmed bool) {
	if m.warmUp > 0 {
		m.warmUp, m.start, m.batchStart, m.last = m.warmUp-1, now, now, now
		return m.warmUp == 0
	}
	_ = m.histogram.RecordValue(min(int64(latency*1e9+0.5), maxLatencyNanoseconds)) // it is within the range
	m.remainingJobs, m.jobCount, m.batchJobCount, m.last = m.remainingJobs-1, m.jobCount+1, m.batchJobCount+1, now
	m.batchSum += latency
	if m.batchJobCount == m.batchSize && len(m.batchMeans) < batchCount {
		m.batchMeans, m.batchDurations = append(m.batchMeans, m.batchSum/float64(m.batchJobCount)), append(m.batchDurations, now-m.batchStart)
		m.sum, m.batchSum, m.batchJobCount, m.batchStart = m.sum+m.batchSum, 0, 0, now
	}
	return false
}

func (m *latencyCollector) buildResult() Result {
	r := Result{Basis: "simulation", Jobs: m.jobCount}
	if m.jobCount == 0 {
		return r
	}
	percentile := func(p float64) float64 { return float64(m.histogram.ValueAtPercentile(p)) / 1e9 }
	r.Latency.Mean, r.P50, r.P99, r.P999 = (m.sum+m.batchSum)/float64(m.jobCount), percentile(50), percentile(99), percentile(99.9)
	if m.elapsed() > 0 {
		r.Throughput = float64(m.jobCount) / m.elapsed()
	}
	if len(m.batchMeans) == batchCount && m.elapsed() > 0 {
		r.LatencyMargin = computeMargin(m.batchMeans)
		r.ThroughputMargin = r.Throughput * computeMargin(m.batchDurations) / Empirical(m.batchDurations).Moments().Mean
		r.Unconverged = r.LatencyMargin > 1e-3*r.Latency.Mean && isAutocorrelated(m.batchMeans)
	}
	return r
}

func computeMargin(values Empirical) float64 {
	m := values.Moments()
	return studentT * m.Mean * math.Sqrt(m.SCV()/(batchCount-1))
}

// isAutocorrelated is von Neumann's test that neighbours are more alike than independent values would be, at about 0.1%.
func isAutocorrelated(values Empirical) bool {
	m, steps := values.Moments(), 0.0
	for i, value := range values[1:] {
		steps += (value - values[i]) * (value - values[i])
	}
	return steps < 0.75*batchCount*m.SCV()*m.Mean*m.Mean
}

// A visitTotals sums the visits to a phase.
type visitTotals struct{ visits, wait, service float64 }

func (t *visitTotals) add(wait, service float64) {
	t.visits, t.wait, t.service = t.visits+1, t.wait+wait, t.service+service
}

func (t *visitTotals) buildResult(p *Phase, elapsed float64) PhaseResult {
	r := PhaseResult{Name: p.Name}
	if t.visits == 0 || elapsed == 0 {
		return r
	}
	r.Wait, r.Service = t.wait/t.visits, t.service/t.visits
	r.Utilization = t.service / elapsed / float64(p.serverCount()) / float64(p.copyCount())
	if p.Servers == Unlimited {
		r.Utilization = t.visits / elapsed / p.computeCapacity()
	}
	r.Utilization = min(r.Utilization, 1) // the last services reach past the end
	return r
}
