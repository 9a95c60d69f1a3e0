package reports

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"example.com/squall/checkers"
	"example.com/squall/harness/compare"
	"example.com/squall/internal/plot"
	"example.com/squall/placement/processors"
	"example.com/squall/queueing"
)

// A responseLine is what the lines of all three models have.
type responseLine struct {
	Unstable   bool     `json:"unstable"`
	Throughput float64  `json:"per_second"`
	Mean       *float64 `json:"mean_seconds"`
	MeanMargin float64  `json:"mean_margin_seconds,omitempty"`
	P99        *float64 `json:"p99_seconds"`
}

func newResponseLine(r queueing.Result) responseLine {
	return responseLine{r.Unstable, r.Throughput, toFiniteOrNil(r.Latency.Mean), r.LatencyMargin, toFiniteOrNil(r.P99)}
}

func formatMeanLatency(r queueing.Result) string {
	if r.Unstable {
		return "unstable"
	} else if r.LatencyMargin < 0.0005*r.Latency.Mean {
		return formatLatency(r.Latency.Mean)
	}
	return appendMargin(formatLatency(r.Latency.Mean), r.Latency.Mean, r.LatencyMargin)
}

func newModelAnalysis(title string, header ...string) *Analysis {
	return &Analysis{Title: title, Verdict: checkers.Pass, Badge: "stable", header: header, notes: []string{"± is a 95% interval."}}
}

// recordInstability notes a result that is unstable, or whose run was too short.
func (s *Analysis) recordInstability(name string, r queueing.Result) {
	if r.Unstable {
		s.Verdict, s.Badge = checkers.Unknown, "unstable"
	} else if r.Unconverged {
		s.Warnings = append(s.Warnings, name+": the simulation had not settled, so its interval is too narrow; give more --requests")
	}
}

// plotMeans adds a plot of series whose Y is a time in seconds.
func (s *Analysis) plotMeans(name, caption string, x plot.Axis, xColumn, what string, series []plot.Series) {
	var values []float64
	var rows [][]string
	for _, line := range series {
		for _, p := range line.Points {
			values, rows = append(values, p.Y), append(rows, []string{line.Name, formatExact(p.X), formatExact(p.Y)})
		}
	}
	if values == nil {
		return
	}
	y, factor := newValueAxis(what, compare.Seconds, values)
	for _, line := range series {
		for i, p := range line.Points {
			line.Points[i] = plot.Point{X: p.X, Y: p.Y * factor, Low: p.Low * factor, High: p.High * factor}
		}
	}
	chart := &plot.Chart{Title: caption, Width: plot.TimelineWidth, Height: 400, X: x, Y: y, Series: series}
	s.addChart(name, caption, chart.SVG(), []string{"series", xColumn, "mean_seconds"}, rows)
}

func newMeanPoint(x float64, r queueing.Result) plot.Point {
	return plot.Point{X: x, Y: r.Latency.Mean, Low: r.Latency.Mean - r.LatencyMargin, High: r.Latency.Mean + r.LatencyMargin}
}

// NewPoolAnalysis returns the study of the three ways to arrange a pool.
func NewPoolAnalysis(p processors.Pool, answers []processors.PoolResult) *Analysis {
	type line struct {
		Arrangement string  `json:"arrangement"`
		Method      string  `json:"method"`
		Utilisation float64 `json:"utilisation"`
		responseLine
	}
	load := p.Rate / p.ServiceRate
	s := newModelAnalysis(fmt.Sprintf("%d processors, each given %v jobs a second and able to serve %v", p.Processors, p.Rate, p.ServiceRate),
		"arrangement", "utilisation", "mean, by formula", "mean, simulated", "p99, simulated")
	var lines []line
	var series []plot.Series
	simulated := plot.Series{Name: "simulated at this load", Color: plot.TextColor, Marker: plot.Cross}
	for i, a := range answers {
		s.recordInstability(a.Arrangement, a.Simulated)
		lines = append(lines, line{a.Arrangement, "analytic", load, newResponseLine(a.Analytic)}, line{a.Arrangement, "simulate", load, newResponseLine(a.Simulated)})
		s.rows = append(s.rows, []string{a.Arrangement, formatQuantity(load, compare.Fraction), formatMeanLatency(a.Analytic), formatMeanLatency(a.Simulated), formatLatency(a.Simulated.P99)})
		points := mapSlice(a.Curve, func(r queueing.Result) plot.Point { return newMeanPoint(100*r.Phases[0].Utilization, r) })
		series = append(series, plot.Series{Name: a.Arrangement, Color: plot.SelectColor(i), LineStyle: plot.Solid, Points: points})
		if !a.Simulated.Unstable {
			simulated.Points = append(simulated.Points, newMeanPoint(100*load, a.Simulated))
		}
	}
	s.writeJSON, s.Remarks = newJSONLinesWriter(lines), []string{"Jobs come at least as fast as they can be served, so every queue grows without end."}
	if separate := answers[0].Analytic; !separate.Unstable {
		s.Remarks = []string{fmt.Sprintf("One server %d times as fast divides the response time by %[1]d. One queue for the same processors divides it by %.3g.",
			p.Processors, separate.Latency.Mean/answers[2].Analytic.Latency.Mean)}
	}
	s.plotMeans("response", "Mean response time against load, by formula.", plot.Axis{Label: "Utilisation (%)", Max: 100}, "utilisation_percent", "mean response time", append(series, simulated))
	return s
}

// NewThreadsAnalysis returns the study of the organisations of a server's threads.
func NewThreadsAnalysis(server processors.Server, answers []processors.ServerResult) *Analysis {
	type line struct {
		Organisation string `json:"organisation"`
		Scheduling   string `json:"scheduling"`
		responseLine
		Utilisation float64 `json:"utilisation"`
		Saturation  float64 `json:"saturation_per_second"`
		Bottleneck  string  `json:"bottleneck"`
	}
	s := newModelAnalysis(fmt.Sprintf("%s on %s, at %v requests a second", english.Plural(server.Threads, "thread", ""), english.Plural(server.Processors, "processor", ""), server.Rate),
		"organisation", "scheduling", "mean", "p99", "processors busy", "saturates at", "for want of")
	var lines []line
	var series []plot.Series
	name := func(a processors.ServerResult) string { return a.Organization + " (" + a.Scheduling + ")" }
	for i, a := range answers {
		s.recordInstability(name(a), a.Result)
		lines = append(lines, line{a.Organization, a.Scheduling, newResponseLine(a.Result), a.ProcessorUtilization, a.Capacity, a.Bottleneck})
		s.rows = append(s.rows, []string{a.Organization, a.Scheduling, formatMeanLatency(a.Result), formatLatency(a.P99), formatQuantity(a.ProcessorUtilization, compare.Fraction), formatRate(a.Capacity) + "/s", a.Bottleneck})
		kind, join := i%(len(answers)/2), []plot.LineStyle{plot.Solid, plot.Dashed}[2*i/len(answers)]
		points := mapSlice(a.Curve, func(r queueing.Result) plot.Point { return plot.Point{X: r.Throughput, Y: r.Latency.Mean} })
		series = append(series, plot.Series{Name: name(a), Color: plot.SelectColor(kind), LineStyle: join, Marker: plot.SelectMarker(kind), Points: points})
	}
	most := slices.MaxFunc(answers, func(a, b processors.ServerResult) int { return cmp.Compare(a.Capacity, b.Capacity) })
	s.writeJSON, s.Remarks = newJSONLinesWriter(lines), []string{fmt.Sprintf("None serves more than %s, which saturates at %s requests a second.", name(most), formatRate(most.Capacity))}
	if !most.Unstable && s.Verdict != checkers.Pass {
		s.Badge = "partly unstable"
	}
	s.plotMeans("response", "Mean response time against load, up to 90% of each one's saturation.", plot.Axis{Label: "Requests a second"}, "per_second", "mean response time", series)
	return s
}

// NewCoschedAnalysis returns the study of remote calls under the three policies for time slices.
func NewCoschedAnalysis(c processors.Calls, answers []processors.CallsResult) *Analysis {
	type line struct {
		Policy string `json:"policy"`
		responseLine
		Served      float64 `json:"first_served_seconds"`
		Seen        float64 `json:"first_seen_seconds"`
		Preemptions float64 `json:"preemptions_per_second"`
		Overhead    float64 `json:"overhead"`
	}
	s := newModelAnalysis(fmt.Sprintf("Remote calls between two processors, each with %s and slices of %v", english.Plural(c.Processes, "process", ""), c.Slice),
		"policy", "first served", "first seen", "mean", "p99", "calls/s", "pre-emptions/s", "overhead")
	var lines []line
	var series []plot.Series
	for i, a := range answers {
		s.recordInstability(a.Policy, a.Result)
		lines = append(lines, line{a.Policy, newResponseLine(a.Result), a.FirstServed.Seconds(), a.FirstSeen.Seconds(), a.Preemptions, a.Overhead})
		s.rows = append(s.rows, []string{
			a.Policy, a.FirstServed.String(), a.FirstSeen.String(), formatMeanLatency(a.Result), formatLatency(a.P99), formatRate(a.Throughput), formatRate(a.Preemptions), formatQuantity(a.Overhead, compare.Fraction),
		})
		points := mapSlice(a.Curve, func(p processors.SlicePoint) plot.Point {
			return plot.Point{X: p.Slice.Seconds() * 1000, Y: p.Latency.Mean}
		})
		series = append(series, plot.Series{Name: a.Policy, Color: plot.SelectColor(i), LineStyle: plot.Solid, Marker: plot.SelectMarker(i), Points: points})
	}
	s.writeJSON, s.Remarks = newJSONLinesWriter(lines), []string{fmt.Sprintf("Beside independent slices, co-scheduling makes %.3g times as many calls, and pre-emption %.3g times.",
		answers[1].Throughput/answers[0].Throughput, answers[2].Throughput/answers[0].Throughput)}
	s.notes = append(s.notes, "The first call is made at time 0. Overhead is the share of the callee's processor that goes to extra switches.")
	s.plotMeans("round-trip", "Mean time from a call until its reply is seen, against the length of a slice.", plot.Axis{Label: "Slice (ms)", Log: true}, "slice_ms", "mean round trip", series)
	return s
}
