package reports

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"example.com/squall/harness/compare"
	"example.com/squall/internal/plot"
)

func capitalize(text string) string {
	if text == "" || text[0] < 'a' || text[0] > 'z' || strings.HasPrefix(text, "p9") {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// newValueAxis returns an axis for these values, and the factor that brings them into its unit.
func newValueAxis(title string, unit compare.Unit, values []float64) (axis plot.Axis, factor float64) {
	least, most := slices.Min(values), slices.Max(values)
	name, factor := "", 1.0
	switch {
	case unit == compare.Seconds && most < 1e-3:
		name, factor = "µs", 1e6
	case unit == compare.Seconds && most < 10:
		name, factor = "ms", 1e3
	case unit == compare.Seconds:
		name = "s"
	case unit == compare.Bytes && least >= 1<<20:
		name, factor = "MiB", 1.0/(1<<20)
	case unit == compare.PerSecond:
		name = "operations / s"
	case unit == compare.Fraction:
		name, factor = "%", 100
	}
	axis.Label, axis.Log = capitalize(title), least > 0 && most > 20*least && unit != compare.Fraction
	if name != "" {
		axis.Label += " (" + name + ")"
	}
	return axis, factor
}

// selectMeasuredCells returns the cells that have all these metrics, and their medians of the first.
func (s *sweep) selectMeasuredCells(metrics ...string) (cells []*compare.Cell, values []float64) {
	for _, cell := range s.cells {
		if !slices.ContainsFunc(metrics, func(name string) bool { return cell.FindSummary(name) == nil }) {
			cells, values = append(cells, cell), append(values, cell.FindSummary(metrics[0]).Median)
		}
	}
	return cells, values
}

// buildSeries returns one for each curve. Cells that are not ranked stand apart from it, as crosses.
func (s *sweep) buildSeries(cells []*compare.Cell, join plot.LineStyle, point func(*compare.Cell) plot.Point) (all []plot.Series) {
	for i, name := range s.curves {
		ranked := plot.Series{Name: name, Color: plot.SelectColor(i), LineStyle: join, Marker: plot.SelectMarker(i)}
		apart := plot.Series{Name: name + " (not ranked)", Color: plot.SelectColor(i), Marker: plot.Cross}
		for _, cell := range cells {
			if s.curveIndices[cell] == i && cell.Mark == "" {
				ranked.Points = append(ranked.Points, point(cell))
			} else if s.curveIndices[cell] == i {
				apart.Points = append(apart.Points, point(cell))
			}
		}
		all = append(all, ranked, apart)
	}
	return all
}

func newIntervalPoint(x float64, f *compare.MetricSummary, factor float64) plot.Point {
	return plot.Point{X: x, Y: f.Median * factor, Low: f.Low * factor, High: f.High * factor}
}

// plotScaling plots one metric along the sweep, if any cell has it.
func (s *sweep) plotScaling(metric compare.Metric) []Chart {
	cells, values := s.selectMeasuredCells(metric.Name)
	if len(cells) == 0 {
		return nil
	}
	x, place, isScale := s.buildXAxis()
	y, factor := newValueAxis(metric.Title, metric.Unit, values)
	chart := &plot.Chart{Title: capitalize(metric.Title), X: x, Y: y}
	if s.axis != "" {
		chart.Title += " by " + strings.TrimPrefix(s.axis, "set.")
	}
	join := plot.NoLine
	if isScale {
		join = plot.Solid
		slices.SortStableFunc(cells, func(a, b *compare.Cell) int { return cmp.Compare(place(a), place(b)) })
	}
	chart.Series = s.buildSeries(cells, join, func(cell *compare.Cell) plot.Point {
		return newIntervalPoint(place(cell), cell.FindSummary(metric.Name), factor)
	})
	if isScale {
		chart.Series = append(chart.Series, s.buildTheoreticalSeries(cells, metric.Name, place)...)
	}
	return s.renderChart(metric.Name, chart, newSampleWriter(cells, metric.Name))
}

// buildTheoreticalSeries returns each formula as a dashed line, or as two where it gives a range.
func (s *sweep) buildTheoreticalSeries(cells []*compare.Cell, metric string, place func(*compare.Cell) float64) (all []plot.Series) {
	for i := range s.curves {
		most := plot.Series{Color: plot.SelectColor(i), LineStyle: plot.Dashed}
		least := most
		for _, cell := range cells {
			if t := cell.FindSummary(metric).TheoreticalCost; s.curveIndices[cell] == i && t != nil {
				most.Name, most.Points = "textbook: "+t.Formula, append(most.Points, plot.Point{X: place(cell), Y: t.Max})
				least.Points = append(least.Points, plot.Point{X: place(cell), Y: t.Min})
			}
		}
		if most.Name == "" || slices.ContainsFunc(all, func(other plot.Series) bool {
			return other.Name == most.Name && slices.Equal(other.Points, most.Points)
		}) {
			continue
		}
		all = append(all, most)
		if !slices.Equal(least.Points, most.Points) {
			all = append(all, least)
		}
	}
	// One formula alone may stand for several curves, so it takes the colour of none.
	if len(all) > 0 && !slices.ContainsFunc(all[1:], func(other plot.Series) bool { return other.Name != "" }) {
		for i := range all {
			all[i].Color = plot.Gray
		}
	}
	return all
}

// plotLatencyByThroughput plots a latency against the throughput reached, with points joined in the order of the load offered.
func (s *sweep) plotLatencyByThroughput(metric compare.Metric) []Chart {
	latency, title := metric.Name, metric.Title
	cells, values := s.selectMeasuredCells(latency, compare.Throughput)
	if len(cells) == 0 {
		return nil
	}
	_, place, _ := s.buildXAxis()
	slices.SortStableFunc(cells, func(a, b *compare.Cell) int { return cmp.Compare(place(a), place(b)) })
	y, factor := newValueAxis(title, compare.Seconds, values)
	chart := &plot.Chart{Title: capitalize(title) + " against throughput, as the load rises", X: plot.Axis{Label: "Throughput (operations / s)"}, Y: y}
	chart.Series = s.buildSeries(cells, plot.Solid, func(cell *compare.Cell) plot.Point {
		return newIntervalPoint(cell.FindSummary(compare.Throughput).Median, cell.FindSummary(latency), factor)
	})
	return s.renderChart("load "+latency, chart, newSampleWriter(cells, compare.Throughput, latency))
}

// plotLatencyDistribution plots latency by percentile, on a scale that gives each further nine the same room.
func (s *sweep) plotLatencyDistribution() []Chart {
	cells := slices.DeleteFunc(slices.Clone(s.cells), func(cell *compare.Cell) bool { return len(cell.Latency) == 0 })
	if len(cells) == 0 {
		return nil
	}
	var values []float64
	var rows [][]string
	rarest := 100.0
	for _, cell := range cells {
		for _, q := range cell.Latency {
			rows = append(rows, []string{cell.Variant, cell.Point.String(), string(cell.Mark), formatExact(q.Fraction), formatExact(q.Seconds)})
			if q.Fraction < 1 {
				values, rarest = append(values, q.Seconds), max(rarest, 1/(1-q.Fraction))
			}
		}
	}
	y, factor := newValueAxis("latency", compare.Seconds, append(values, cells[0].Latency[0].Seconds))
	chart := &plot.Chart{Title: "Latency by percentile, over all runs", Y: y}
	chart.X = plot.Axis{Label: "Percentile", Log: true, Ticks: []plot.Tick{{Value: 1, Label: "0"}, {Value: 2, Label: "50"}}}
	for oneIn := 10.0; oneIn <= rarest*1.01; oneIn *= 10 {
		chart.X.Ticks = append(chart.X.Ticks, plot.Tick{Value: oneIn, Label: plot.FormatNumber(100-100/oneIn, 100)})
	}
	for i, cell := range cells {
		curve := plot.Series{Name: cell.Variant, Color: plot.SelectColor(i), LineStyle: plot.Solid}
		if s.axis != "" {
			curve.Name = compare.Point{s.getSetting(cell)}.String()
		}
		if cell.Mark != "" {
			curve.Name, curve.LineStyle = curve.Name+" (not ranked)", plot.Dashed
		}
		for _, q := range cell.Latency {
			curve.Points = append(curve.Points, plot.Point{X: 1 / (1 - q.Fraction), Y: q.Seconds * factor})
		}
		chart.Series = append(chart.Series, curve)
	}
	return s.renderChart("distribution", chart, func(w io.Writer) error {
		return writeCSV(w, []string{"variant", "point", "mark", "share", "latency_seconds"}, rows)
	})
}

func (s *sweep) renderChart(name string, chart *plot.Chart, samples func(io.Writer) error) []Chart {
	chart.Width, chart.Height = plotWidth, plotHeight
	if s.fixed != "" {
		chart.Title += ", at " + s.fixed
	}
	return []Chart{{Name: strings.ReplaceAll(name, "_seconds", "") + " " + s.fixed, Caption: chart.Title + ".", SVG: chart.SVG(), WriteSamples: samples}}
}

// newSampleWriter writes a row for each run and metric.
func newSampleWriter(cells []*compare.Cell, metrics ...string) func(io.Writer) error {
	return func(w io.Writer) error {
		var rows [][]string
		for _, cell := range cells {
			for _, metric := range metrics {
				for _, value := range cell.FindSummary(metric).Samples {
					rows = append(rows, []string{cell.Variant, cell.Point.String(), string(cell.Mark), metric, formatExact(value)})
				}
			}
		}
		return writeCSV(w, []string{"variant", "point", "mark", "metric", "value"}, rows)
	}
}
