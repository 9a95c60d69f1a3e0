package reports

import (
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"

	"example.com/squall/checkers"
	"example.com/squall/disk/storage"
	"example.com/squall/harness/compare"
	"example.com/squall/internal/plot"
	"example.com/squall/queueing"
)

// DiskFormats are those of [NewDiskPredictionReport].
var DiskFormats = []Format{FormatTable, FormatJSON, FormatMarkdown, FormatHTML}

// NewDiskPredictionReport returns the report of a disk model under a load.
func NewDiskPredictionReport(p *storage.Prediction) Report {
	title := fmt.Sprintf("%s: %v, at %v", p.Model.Name, &p.Workload, p.Load)
	prose := func(style documentStyle) func(io.Writer) error {
		return func(w io.Writer) error {
			d := &textDocument{documentStyle: style}
			d.writeHeading("%s", title)
			d.writeParagraph("%s", formatDiskConclusion(p))
			d.writePrediction(p)
			return d.writeTo(w)
		}
	}
	return Report{
		FormatTable: prose(terminalStyle), FormatMarkdown: prose(markdownStyle),
		FormatJSON: func(w io.Writer) error { return WriteJSONLines(w, buildDiskLines(p)...) },
		FormatHTML: func(w io.Writer) error {
			tables, top := &textDocument{documentStyle: htmlStyle}, heading{Title: title, Verdict: checkers.Pass, Badge: "stable"}
			tables.writePrediction(p)
			if tables.err != nil {
				return tables.err
			}
			top.Remarks = slices.Concat([]string{formatDiskConclusion(p)}, p.Warnings)
			if isUnstable(p) {
				top.Verdict, top.Badge = checkers.Unknown, "unstable"
			}
			return getPageTemplates().ExecuteTemplate(w, "disk.html", struct {
				heading
				Figures []pageChart
				Tables  template.HTML // htmlStyle has escaped all the text in it
			}{top, mapSlice(PlotDiskPrediction(p), toPageChart), template.HTML(tables.text.String())})
		},
	}
}

func isUnstable(p *storage.Prediction) bool {
	return slices.ContainsFunc(p.Answers, func(a storage.MethodResult) bool { return a.Unstable })
}

func formatDiskConclusion(p *storage.Prediction) string {
	switch last := p.Answers[len(p.Answers)-1]; {
	case math.IsInf(p.Capacity, 1):
		return "No phase limits the rate."
	case isUnstable(p):
		return fmt.Sprintf("The load is unstable: %s saturates at %s requests a second, and its queue grows without end.", last.Bottleneck, formatRate(last.Capacity))
	default:
		return fmt.Sprintf("The bottleneck is %s, which saturates at %s requests a second.", p.Bottleneck, formatRate(p.Capacity))
	}
}

func formatRate(rate float64) string { return formatQuantity(rate, "") }

func formatLatency(seconds float64) string {
	if math.IsInf(seconds, 1) {
		return "unbounded"
	}
	return formatQuantity(math.Round(seconds*1e9)/1e9, compare.Seconds)
}

func formatSignedPercent(share float64) string {
	if math.IsInf(share, 0) || math.IsNaN(share) {
		return "-"
	}
	return fmt.Sprintf("%+.1f%%", math.Round(1000*share)/10+0)
}

func appendMargin(text string, value, margin float64) string {
	if margin == 0 {
		return text
	}
	return fmt.Sprintf("%s ±%.1f%%", text, 100*margin/value)
}

func (d *textDocument) writePrediction(p *storage.Prediction) {
	var rows [][]string
	header, phases := []string{"phase"}, make([][]string, len(p.Answers[0].Phases))
	for _, a := range p.Answers {
		basis := "approximate: " + a.Basis
		if a.Exact {
			basis = "exact: " + a.Basis
		} else if a.Method == storage.Simulate && !a.Unstable {
			basis = fmt.Sprintf("approximate: %d requests", a.Jobs)
		}
		rows = append(rows, []string{
			string(a.Method), appendMargin(formatRate(a.Throughput), a.Throughput, a.ThroughputMargin), appendMargin(formatLatency(a.Latency.Mean), a.Latency.Mean, a.LatencyMargin),
			formatLatency(a.P50), formatLatency(a.P99), formatLatency(a.P999), basis,
		})
		header = append(header, "utilisation ("+string(a.Method)+")", "wait")
		for i, phase := range a.Phases {
			if phases[i] == nil {
				phases[i] = []string{phase.Name}
			}
			wait := formatLatency(phase.Wait)
			if a.Unstable && phase.Name != a.Bottleneck {
				wait = "-"
			}
			phases[i] = append(phases[i], formatQuantity(phase.Utilization, compare.Fraction), wait)
		}
	}
	d.writeRows([]string{"method", "IOPS", "mean", "p50", "p99", "p99.9", "the answer is"}, rows)
	if !isUnstable(p) {
		d.writeParagraph("± is a 95%% interval. Analytic percentiles are estimates, even beside an exact mean.")
	}
	d.writeHeading("Phases")
	d.writeRows(header, phases)
	if len(p.Levels) == 0 {
		return
	}
	d.writeHeading("Levels of detail")
	d.writeRows([]string{"level", "IOPS", "mean", "error", "p99", "error", "time to compute"}, mapSlice(buildLevelLines(p), func(l levelLine) []string {
		if l.Unstable {
			return []string{l.Name, formatRate(l.IOPS), "unstable", "-", "-", "-", formatLatency(l.ComputeSeconds)}
		}
		return []string{l.Name, formatRate(l.IOPS), formatLatency(*l.Mean), formatSignedPercent(*l.MeanError), formatLatency(*l.P99), formatSignedPercent(*l.P99Error), formatLatency(l.ComputeSeconds)}
	}))
	d.writeParagraph("Errors are against the simulation. All levels share a sample of the workload, which took %s.", formatLatency(p.Preparation.Seconds()))
}

// toFiniteOrNil is nil, and so null in JSON, for a figure that has no bound.
func toFiniteOrNil(value float64) *float64 {
	if math.IsInf(value, 0) || math.IsNaN(value) {
		return nil
	}
	return &value
}

type diskLine struct {
	Method         storage.Method `json:"method"`
	Model          string         `json:"model"`
	Exact          bool           `json:"exact"`
	Basis          string         `json:"basis"`
	Unstable       bool           `json:"unstable"`
	Bottleneck     string         `json:"bottleneck"`
	Saturation     *float64       `json:"saturation_iops"`
	IOPS           float64        `json:"iops"`
	IOPSMargin     float64        `json:"iops_margin,omitempty"`
	Mean           *float64       `json:"mean_seconds"`
	MeanMargin     float64        `json:"mean_margin_seconds,omitempty"`
	P50            *float64       `json:"p50_seconds"`
	P99            *float64       `json:"p99_seconds"`
	P999           *float64       `json:"p999_seconds"`
	Requests       int            `json:"requests,omitempty"`
	ComputeSeconds float64        `json:"compute_seconds"`
	Phases         []phaseLine    `json:"phases"`
	Levels         []levelLine    `json:"levels,omitempty"`
	Warnings       []string       `json:"warnings,omitempty"`
}

type phaseLine struct {
	Name        string   `json:"name"`
	Utilization float64  `json:"utilisation"`
	Wait        *float64 `json:"wait_seconds"`
	Service     float64  `json:"service_seconds"`
}

type levelLine struct {
	Name           string   `json:"name"`
	Unstable       bool     `json:"unstable"`
	IOPS           float64  `json:"iops"`
	Mean           *float64 `json:"mean_seconds"`
	MeanError      *float64 `json:"mean_error"`
	P99            *float64 `json:"p99_seconds"`
	P99Error       *float64 `json:"p99_error"`
	ComputeSeconds float64  `json:"compute_seconds"`
}

func buildDiskLines(p *storage.Prediction) []diskLine {
	return mapSlice(p.Answers, func(a storage.MethodResult) diskLine {
		line := diskLine{
			Method: a.Method, Model: p.Model.Name, Exact: a.Exact, Basis: a.Basis, Unstable: a.Unstable, Bottleneck: a.Bottleneck, Saturation: toFiniteOrNil(a.Capacity),
			IOPS: a.Throughput, IOPSMargin: a.ThroughputMargin, Mean: toFiniteOrNil(a.Latency.Mean), MeanMargin: a.LatencyMargin,
			P50: toFiniteOrNil(a.P50), P99: toFiniteOrNil(a.P99), P999: toFiniteOrNil(a.P999), Requests: a.Jobs, ComputeSeconds: a.Elapsed.Seconds(), Warnings: p.Warnings,
			Phases: mapSlice(a.Phases, func(r queueing.PhaseResult) phaseLine {
				return phaseLine{r.Name, r.Utilization, toFiniteOrNil(r.Wait), r.Service}
			}),
		}
		if a.Method == storage.Analytic {
			line.Levels = buildLevelLines(p)
		}
		return line
	})
}

func buildLevelLines(p *storage.Prediction) []levelLine {
	simulated := p.Answers[len(p.Answers)-1]
	// The clock of a simulation ticks in nanoseconds.
	off := func(value, from float64) *float64 { return toFiniteOrNil(value/max(from, 1e-9) - 1) }
	return mapSlice(p.Levels, func(l storage.Level) levelLine {
		return levelLine{
			l.Name, l.Unstable, l.Throughput, toFiniteOrNil(l.Latency.Mean), off(l.Latency.Mean, simulated.Latency.Mean), toFiniteOrNil(l.P99), off(l.P99, simulated.P99), l.Elapsed.Seconds(),
		}
	})
}

// PlotDiskPrediction returns the plot of latency against load, if any load was stable.
func PlotDiskPrediction(p *storage.Prediction) []Chart {
	var values []float64
	var rows [][]string
	for _, a := range p.Answers {
		for _, r := range a.Curve {
			values = append(values, r.Latency.Mean, r.P99)
			rows = append(rows, []string{string(a.Method), formatExact(r.Throughput), formatExact(r.Latency.Mean), formatExact(r.LatencyMargin), formatExact(r.P99)})
		}
	}
	if len(values) == 0 {
		return nil
	}
	y, factor := newValueAxis("latency", compare.Seconds, values)
	chart := &plot.Chart{Title: "Latency against load", Width: 640, Height: 340, X: plot.Axis{Label: "Requests a second"}, Y: y}
	for _, a := range p.Answers {
		for i, name := range []string{"mean", "p99"} {
			s := plot.Series{Name: fmt.Sprintf("%s (%s)", name, a.Method), Color: plot.SelectColor(i), LineStyle: plot.Solid}
			if a.Method == storage.Simulate {
				s.LineStyle, s.Marker = plot.NoLine, plot.SelectMarker(i)
			}
			for _, r := range a.Curve {
				point := plot.Point{X: r.Throughput, Y: r.P99 * factor}
				if mean := r.Latency.Mean; name == "mean" {
					point.Y, point.Low, point.High = mean*factor, (mean-r.LatencyMargin)*factor, (mean+r.LatencyMargin)*factor
				}
				s.Points = append(s.Points, point)
			}
			chart.Series = append(chart.Series, s)
		}
	}
	if last := p.Answers[len(p.Answers)-1]; !last.Unstable {
		asked := []plot.Point{{X: last.Throughput, Y: last.Latency.Mean * factor}}
		chart.Series = append(chart.Series, plot.Series{Name: "this load", Color: plot.TextColor, Marker: plot.Cross, Points: asked})
	}
	if !math.IsInf(p.Capacity, 1) {
		edge := []plot.Point{{X: p.Capacity, Y: slices.Min(values) * factor}, {X: p.Capacity, Y: slices.Max(values) * factor}}
		chart.Series = append(chart.Series, plot.Series{Name: "where an open load saturates", Color: plot.Gray, LineStyle: plot.Dashed, Points: edge})
	}
	caption := "Latency against load, from 5% to 95% of saturation."
	if p.Load.Depth > 0 {
		caption = "Latency against load, at depths 1, 2, 4 and so on."
	}
	return []Chart{{Name: "latency", Caption: caption, SVG: chart.SVG(), WriteSamples: func(w io.Writer) error {
		return writeCSV(w, []string{"method", "iops", "mean_seconds", "mean_margin_seconds", "p99_seconds"}, rows)
	}}}
}
