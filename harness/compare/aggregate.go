package compare

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"example.com/squall/checkers"
	"example.com/squall/checkers/progress"
	"example.com/squall/harness"
	"example.com/squall/topology"
)

// A runAggregate is what a cell keeps of its runs.
type runAggregate struct {
	runs []measuredRun
	// The latencies of all runs, in microseconds, and of those that saturated the machine apart.
	pooled, pooledSaturated *hdrhistogram.Histogram
	warnings                []string
}

// A measuredRun is a measurement without its latencies, and with its figures by metric.
type measuredRun struct {
	*harness.Measurement
	seed         uint64
	dueCount     int // operations, in the window
	metricValues map[string]float64
}

func (c *cell) addRun(seed uint64, m *harness.Measurement) {
	if c.pooled == nil {
		const longest, digits = 100 * time.Hour, 2
		c.pooled, c.pooledSaturated = hdrhistogram.New(1, longest.Microseconds(), digits), hdrhistogram.New(1, longest.Microseconds(), digits)
	}
	pool := c.pooled
	if m.Saturated != "" {
		pool = c.pooledSaturated
	}
	for _, latency := range m.Latencies {
		_ = pool.RecordValue(latency.Microseconds()) // no run is as long as its range
	}
	c.runs = append(c.runs, measuredRun{m, seed, len(m.Latencies), computeMetricValues(m, c.resolved.Algorithm)})
	c.Dir, m.Latencies = cmp.Or(c.Dir, m.Dir), nil
	if m.Warning != "" && !slices.Contains(c.warnings, m.Warning) {
		c.warnings = append(c.warnings, m.Warning)
	}
}

// computeMetricValues returns a value for each metric that applies to the run.
func computeMetricValues(m *harness.Measurement, a *harness.Algorithm) map[string]float64 {
	figures := map[string]float64{}
	ratio := func(metric string, amount float64, per int) {
		if per > 0 {
			figures[metric] = amount / float64(per)
		}
	}
	if n := len(m.Latencies); n > 0 {
		// To serve a backlog from the warm-up is no merit: the variant that started worse would win.
		figures[Throughput] = float64(min(m.SuccessCount, n)) / m.Window.Seconds()
		figures[FirstSuccess] = m.FirstSuccess.Seconds()
		for metric, thousandths := range map[string]int{LatencyP50: 500, LatencyP99: 990, LatencyP999: 999} {
			figures[metric] = m.Latencies[(n*thousandths+999)/1000-1].Seconds()
		}
	}
	if m.Finish > 0 {
		figures[Completion] = m.Finish.Seconds()
	}
	ratio(Messages, float64(m.AlgorithmTraffic.Messages), m.SuccessCount)
	ratio(MessageBytes, float64(m.AlgorithmTraffic.Bytes), m.SuccessCount)
	if len(a.Layers) > 0 {
		ratio(LinkMessages, float64(m.WireTraffic.Messages-m.AlgorithmTraffic.Messages), m.SuccessCount)
		ratio(LinkBytes, float64(m.WireTraffic.Bytes-m.AlgorithmTraffic.Bytes), m.SuccessCount)
	}
	if m.SuccessCount > 0 {
		figures[Chain] = m.Chain
	}
	ratio(BusiestNodeFraction, float64(slices.Max(m.MessagesPerNode)), sumInts(m.MessagesPerNode))
	ratio(Availability, float64(m.TimelyUnderFaultCount), m.DueUnderFaultCount)
	if m.HasFaults && len(m.Latencies) > 0 {
		figures[Recovery] = m.Recovery.Seconds()
	}
	var cpu time.Duration
	for _, usage := range m.Usage {
		cpu += usage.CPU
		if usage.PeakMemory > 0 {
			figures[Memory] = max(figures[Memory], float64(usage.PeakMemory))
		}
	}
	ratio(CPU, cpu.Seconds(), m.TotalSuccessCount)
	maps.Copy(figures, m.CustomMetrics)
	return figures
}

func sumInts(list []int) (total int) {
	for _, n := range list {
		total += n
	}
	return total
}

// summarizeRuns fills in the cell from its runs.
func (c *cell) summarizeRuns(metrics []Metric) {
	c.Summaries = []MetricSummary{}
	if len(c.runs) == 0 {
		c.Verdict, c.Mark, c.Explanation = checkers.Unknown, Unchecked, "no run was made"
		return
	}
	c.assignVerdict()
	kept := c.runs
	if saturated, how := c.countRunsWithReason(func(r measuredRun) string { return r.Saturated }); c.Mark != "" {
		c.pooled.Merge(c.pooledSaturated)
	} else if saturated > 0 {
		kept = slices.DeleteFunc(slices.Clone(kept), func(r measuredRun) bool { return r.Saturated != "" })
		c.Notes = append(c.Notes, "left out, as they saturated the machine: "+how)
	}
	costs := map[string]harness.Formula{Messages: c.resolved.Algorithm.Costs.Messages, Chain: c.resolved.Algorithm.Costs.Chain}
	for _, metric := range metrics {
		f := MetricSummary{Metric: metric.Name}
		for _, r := range kept {
			if value, applies := r.metricValues[metric.Name]; applies {
				f.Samples = append(f.Samples, value)
			}
		}
		if formula := costs[metric.Name]; formula.Of != nil {
			least, most := formula.Of(c.Nodes)
			f.TheoreticalCost = &TheoreticalCost{formula.Text, float64(least), float64(most)}
		}
		if len(f.Samples) > 0 {
			f.Summary = summarizeSamples(f.Samples)
			c.Summaries = append(c.Summaries, f)
		}
	}
	c.Latency, c.Usage = computeQuantiles(c.pooled), computeNodeUsage(kept)
	c.addCaveats(kept)
}

// countRunsWithReason counts the runs for which there is a reason, and words the first.
func (c *cell) countRunsWithReason(reason func(measuredRun) string) (count int, text string) {
	for _, r := range slices.Backward(c.runs) {
		if why := reason(r); why != "" {
			count, text = count+1, fmt.Sprintf("with seed %d, %s", r.seed, why)
		}
	}
	return count, fmt.Sprintf("%d of %d runs; %s", count, len(c.runs), text)
}

// assignVerdict gives the cell its verdict and, of the marks that apply, the gravest.
func (c *cell) assignVerdict() {
	checked := func(verdict checkers.Verdict, ofProgress ...bool) func(measuredRun) string {
		return func(r measuredRun) string {
			if r.Worst.Verdict != verdict || !slices.Contains(ofProgress, r.Worst.Name == progress.Name) {
				return ""
			}
			return r.Worst.Name + ": " + r.Worst.Explanation
		}
	}
	for _, rule := range []struct {
		mark      ExclusionReason
		verdict   checkers.Verdict
		tolerated int
		reason    func(measuredRun) string
	}{
		{Unsafe, checkers.Fail, 0, checked(checkers.Fail, false)},
		{Stuck, checkers.Fail, 0, checked(checkers.Fail, true)},
		{Unchecked, checkers.Unknown, 0, checked(checkers.Unknown, false, true)},
		// A drawn fault may come to nothing now and then, and the run is still a fair sample.
		{Unchecked, checkers.Unknown, len(c.runs) / 2, func(r measuredRun) string { return r.VacuousReason }},
		// To leave out more than a few would be to keep only the lucky ones.
		{Saturated, checkers.Unknown, len(c.runs) / 4, func(r measuredRun) string { return r.Saturated }},
	} {
		if count, why := c.countRunsWithReason(rule.reason); count > rule.tolerated {
			c.Verdict, c.Mark, c.Explanation = rule.verdict, rule.mark, why
			return
		}
	}
	c.Verdict = checkers.Pass
	if c.resolved.Algorithm.Expect() == checkers.Fail {
		c.Mark, c.Explanation = Flawed, "it has a known flaw, which these runs did not expose"
	}
}

func (c *cell) addCaveats(kept []measuredRun) {
	if count, how := c.countRunsWithReason(func(r measuredRun) string { return r.OutsideModel }); count > 0 {
		c.Notes = append(c.Notes, "outside its fault model in "+how)
	}
	due, done := 0, 0
	for _, r := range kept {
		due, done = due+r.dueCount, done+r.SuccessCount
	}
	c.Overloaded, c.UnderFaults = due > 0 && 10*done < 9*due, slices.ContainsFunc(kept, func(r measuredRun) bool { return r.HasFaults })
	if c.Overloaded && c.UnderFaults {
		c.Notes = append(c.Notes, "under 90% of the operations were served as they came, which may be due to the faults and not the load")
	} else if c.Overloaded {
		c.Notes = append(c.Notes, "under 90% of the operations were served as they came, so latency grows with the length of the run")
	}
	if each := due / len(kept); due > 0 && each < 1000 {
		c.Notes = append(c.Notes, "a run has under 1000 operations, so its p99.9 is its slowest; raise the duration or the rate")
	}
}

// computeQuantiles steps by hundredths, and then ever closer to the slowest operation.
func computeQuantiles(h *hdrhistogram.Histogram) (list []Quantile) {
	if h.TotalCount() == 0 {
		return nil
	}
	add := func(share float64) {
		list = append(list, Quantile{share, float64(max(h.ValueAtQuantile(100*share), h.Min())) / 1e6})
	}
	for percent := 1; percent < 99; percent++ {
		add(float64(percent) / 100)
	}
	for nines := 2.0; math.Pow(10, nines) <= float64(h.TotalCount()); nines += 0.25 {
		add(math.Round(1e9*(1-math.Pow(10, -nines))) / 1e9)
	}
	add(1)
	return list
}

func computeNodeUsage(runs []measuredRun) (usage []NodeUsage) {
	for _, id := range topology.Nodes(len(runs[0].Usage)) {
		median := func(of func(measuredRun) float64) float64 {
			var values []float64
			for _, r := range runs {
				values = append(values, of(r))
			}
			return summarizeSamples(values).Median
		}
		usage = append(usage, NodeUsage{
			Node: id.String(),
			MessageFraction: median(func(r measuredRun) float64 {
				return float64(r.MessagesPerNode[id]) / float64(max(sumInts(r.MessagesPerNode), 1))
			}),
			CPUSeconds: median(func(r measuredRun) float64 { return r.Usage[id].CPU.Seconds() }),
			PeakBytes:  median(func(r measuredRun) float64 { return float64(r.Usage[id].PeakMemory) }),
		})
	}
	return usage
}
