package reports

import (
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"example.com/squall/history"
	"example.com/squall/internal/plot"
	"example.com/squall/trace"
)

const (
	runPlotHeight = 220
	maxIntervals  = 100 // into which a run is cut, to count what happens in each
	// With fewer operations in an interval, its quantiles would only repeat the points.
	minOperationsForQuantiles = 20
)

// renderPlots returns those over the whole run, on the same axis of time as the diagram.
func (d *Visualization) renderPlots() (figures []Chart) {
	if slices.ContainsFunc(d.operations, func(op history.Operation) bool { return op.Completion >= 0 }) {
		figures = append(figures, d.plotLatency(), d.plotThroughput())
	}
	if slices.ContainsFunc(d.Record.Trace, func(e trace.Event) bool { return e.Kind == trace.Send }) {
		figures = append(figures, d.plotTraffic())
	}
	return figures
}

// toAxisUnit returns a time in the unit of the axis.
func (d *Visualization) toAxisUnit(t time.Duration) float64 {
	unit, _ := plot.SelectTimeUnit(d.end)
	return float64(t) / float64(unit)
}

func (d *Visualization) newTimeChart(title string, y plot.Axis) *plot.Chart {
	_, label := plot.SelectTimeUnit(d.end)
	c := &plot.Chart{Title: title, Width: plot.TimelineWidth, Height: runPlotHeight, X: plot.Axis{Label: label, Max: d.toAxisUnit(d.end)}, Y: y}
	for _, s := range d.Record.InjectedFaults {
		c.Bands = append(c.Bands, plot.Band{From: d.toAxisUnit(min(s.Start, d.end)), To: d.toAxisUnit(min(s.End, d.end)), Label: string(s.Kind)})
	}
	if at, named := d.violation.getLastTime(); named {
		c.Rules = []plot.Rule{{At: d.toAxisUnit(at), Name: "violation"}}
	}
	return c
}

// computeBucketWidth returns a round length that cuts the run into parts with a few of that many things in each.
func (d *Visualization) computeBucketWidth(things int) time.Duration {
	return time.Duration(math.Round(plot.RoundUpToNiceStep(float64(d.end) / float64(min(max(things/4, 20), maxIntervals)))))
}

var completionTypes = []history.Type{history.OK, history.Fail, history.Info}

func (d *Visualization) plotLatency() Chart {
	c := d.newTimeChart("Latency of each operation, at the time of its call", plot.Axis{Label: "Latency (ms)", Log: true})
	h, interval := d.Record.History, d.computeBucketWidth(len(d.operations))
	points, byInterval := map[history.Type][]plot.Point{}, make([][]float64, d.end/interval+1)
	for _, op := range d.operations {
		if op.Completion < 0 {
			continue
		}
		call := h[op.Call].Time
		latency := float64(max(h[op.Completion].Time-call, 1)) / float64(time.Millisecond)
		points[h.Outcome(op)] = append(points[h.Outcome(op)], plot.Point{X: d.toAxisUnit(call), Y: latency})
		if h.Outcome(op) == history.OK && call >= 0 && call <= d.end {
			byInterval[call/interval] = append(byInterval[call/interval], latency)
		}
	}
	busy := len(points[history.OK]) >= minOperationsForQuantiles*len(byInterval)
	for _, ending := range completionTypes {
		s := plot.Series{Name: outcomeStyles[ending].name, Color: outcomeStyles[ending].line, Marker: plot.Dot, Points: points[ending]}
		if ending == history.OK && busy {
			s.Color = outcomeStyles[ending].fill // so that the lines stand out
		} else if ending != history.OK && len(s.Points) < maxMarks {
			s.Marker = map[history.Type]plot.Marker{history.Fail: plot.Cross, history.Info: plot.SelectMarker(2)}[ending]
		}
		c.Series = append(c.Series, s)
	}
	caption := c.Title + "."
	if busy {
		median, tail := plot.Series{Name: "median", Color: plot.SelectColor(0), LineStyle: plot.Solid}, plot.Series{Name: "p99", Color: plot.TextColor, LineStyle: plot.Dashed}
		for i, latencies := range byInterval {
			slices.Sort(latencies)
			if len(latencies) > 0 {
				x := d.toAxisUnit(min(time.Duration(i)*interval+interval/2, d.end))
				median.Points = append(median.Points, plot.Point{X: x, Y: latencies[(len(latencies)-1)/2]})
				tail.Points = append(tail.Points, plot.Point{X: x, Y: latencies[(len(latencies)*99+99)/100-1]})
			}
		}
		c.Series = append(c.Series, median, tail)
		caption += fmt.Sprintf(" The lines are over the successful ones of each %v.", interval)
	}
	return Chart{Name: "latency", Caption: caption, SVG: c.SVG(), WriteSamples: d.writeOperations}
}

func (d *Visualization) writeOperations(w io.Writer) error {
	h := d.Record.History
	return writeCSV(w, []string{"call_seconds", "latency_seconds", "process", "f", "key", "outcome"}, mapSlice(d.operations, func(op history.Operation) []string {
		call, latency := &h[op.Call], ""
		if op.Completion >= 0 {
			latency = formatExact(toSeconds(h[op.Completion].Time - call.Time))
		}
		return []string{formatExact(toSeconds(call.Time)), latency, fmt.Sprint(call.Process), call.F, string(call.Key), h.Outcome(op).String()}
	}))
}

// toSeconds is rounded once, so it prints with at most nine decimals.
func toSeconds(t time.Duration) float64 { return float64(t) / 1e9 }

// eventSeries are a series that is still to be cut into intervals.
type eventSeries struct {
	name, color string
	times       []time.Duration
}

func (d *Visualization) plotThroughput() Chart {
	all := mapSlice(completionTypes, func(ending history.Type) eventSeries {
		o := eventSeries{name: outcomeStyles[ending].name, color: outcomeStyles[ending].line}
		for _, e := range d.Record.History {
			if e.Type == ending {
				o.times = append(o.times, e.Time)
			}
		}
		return o
	})
	return d.plotRates("throughput", "Operations completed", "Operations / s", all)
}

func (d *Visualization) plotTraffic() Chart {
	var all []eventSeries
	for i := range d.Record.Trace {
		if e := &d.Record.Trace[i]; e.Kind == trace.Send {
			layer := slices.IndexFunc(all, func(o eventSeries) bool { return o.name == e.Layer })
			if layer < 0 {
				layer, all = len(all), append(all, eventSeries{name: e.Layer})
			}
			all[layer].times = append(all[layer].times, e.Time)
		}
	}
	for i := range all {
		all[i].color = map[string]string{trace.Algorithm: messageColors[0], trace.Client: "#a3aab4"}[all[i].name]
		if all[i].color == "" {
			all[i].color = messageColors[1+i%(len(messageColors)-1)]
		}
	}
	return d.plotRates("messages", "Messages sent by each layer", "Messages / s", all)
}

func (d *Visualization) plotRates(name, title, label string, all []eventSeries) Chart {
	c, total := d.newTimeChart(title, plot.Axis{Label: label}), 0
	for _, o := range all {
		total += len(o.times)
	}
	// What is left over at the end joins the last interval: alone it could be too short to give a rate.
	interval := d.computeBucketWidth(total)
	count := max(d.end/interval, 1)
	var rows [][]string
	for _, o := range all {
		if len(o.times) == 0 {
			continue
		}
		counts := make([]int, count)
		for _, at := range o.times {
			counts[min(max(at/interval, 0), count-1)]++
		}
		s := plot.Series{Name: o.name, Color: o.color, LineStyle: plot.Stairs}
		for i, n := range counts {
			from, to := time.Duration(i)*interval, time.Duration(i+1)*interval
			if i == len(counts)-1 {
				to = d.end
			}
			rate := float64(n) / toSeconds(to-from)
			s.Points = append(s.Points, plot.Point{X: d.toAxisUnit(from), Y: rate})
			rows = append(rows, []string{o.name, formatExact(toSeconds(from)), formatExact(toSeconds(to)), fmt.Sprint(n), fmt.Sprintf("%.6g", rate)})
		}
		s.Points = append(s.Points, plot.Point{X: d.toAxisUnit(d.end), Y: s.Points[count-1].Y})
		c.Series = append(c.Series, s)
	}
	return Chart{
		Name: name, Caption: fmt.Sprintf("%s, counted over each %v.", title, interval), SVG: c.SVG(),
		WriteSamples: func(w io.Writer) error {
			return writeCSV(w, []string{"series", "from_seconds", "to_seconds", "count", "per_second"}, rows)
		},
	}
}
