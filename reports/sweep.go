package reports

import (
	"cmp"
	"slices"
	"strings"

	"example.com/squall/harness/compare"
	"example.com/squall/internal/plot"
)

// A sweep is the cells of one plot. Those of one curve differ only along the axis, if there is one.
type sweep struct {
	axis         string
	fixed        string // the settings that all the cells share
	cells        []*compare.Cell
	curves       []string // their names
	curveIndices map[*compare.Cell]int
}

// groupSweeps returns a sweep for each setting of the other axes, with a curve for each variant.
func groupSweeps(c *compare.Comparison, axis string) (all []sweep) {
	for i := range c.Cells {
		cell := &c.Cells[i]
		fixed := slices.DeleteFunc(slices.Clone(cell.Point), func(s compare.Setting) bool { return s.Axis == axis }).String()
		at := slices.IndexFunc(all, func(s sweep) bool { return s.fixed == fixed })
		if at < 0 {
			at, all = len(all), append(all, sweep{axis: axis, fixed: fixed, curves: c.Variants, curveIndices: map[*compare.Cell]int{}})
		}
		all[at].cells, all[at].curveIndices[cell] = append(all[at].cells, cell), slices.Index(c.Variants, cell.Variant)
	}
	return all
}

// overlaySweeps puts sweeps into one plot, if their curves are few enough to tell apart.
func overlaySweeps(all []sweep) []sweep {
	const mostCurves = 6
	if len(all) < 2 || len(all)*len(all[0].curves) > mostCurves {
		return all
	}
	one := sweep{axis: all[0].axis, curveIndices: map[*compare.Cell]int{}}
	for _, s := range all {
		for _, cell := range s.cells {
			one.cells, one.curveIndices[cell] = append(one.cells, cell), len(one.curves)+s.curveIndices[cell]
		}
		if len(s.curves) == 1 {
			one.curves = append(one.curves, s.fixed)
		} else {
			one.curves = append(one.curves, mapSlice(s.curves, func(variant string) string { return variant + " " + s.fixed })...)
		}
	}
	return []sweep{one}
}

func (s *sweep) getSetting(cell *compare.Cell) compare.Setting {
	if i := slices.IndexFunc(cell.Point, func(p compare.Setting) bool { return p.Axis == s.axis }); i >= 0 {
		return cell.Point[i]
	}
	return compare.Setting{}
}

var axisLabels = map[string]string{"rate": "Offered load (operations / s)", "payload": "Payload (bytes)", "latency": "Message delay"}

// buildXAxis returns the axis, and where each cell lies on it. Only on a true scale may points be joined.
func (s *sweep) buildXAxis() (axis plot.Axis, place func(*compare.Cell) float64, isScale bool) {
	curve := func(cell *compare.Cell) float64 { return float64(s.curveIndices[cell]) }
	if s.axis == "" {
		return plot.Axis{Label: "Variant", Groups: len(s.curves)}, curve, false
	}
	axis.Label = axisLabels[s.axis]
	if axis.Label == "" {
		axis.Label = capitalize(strings.TrimPrefix(s.axis, "set."))
	}
	var settings []compare.Setting
	var numbers []float64
	for _, cell := range s.cells {
		if at := s.getSetting(cell); !slices.ContainsFunc(settings, func(other compare.Setting) bool { return other.Value == at.Value }) {
			settings = append(settings, at)
			if at.Number != nil && !slices.Contains(numbers, *at.Number) {
				numbers = append(numbers, *at.Number)
			}
		}
	}
	if len(numbers) == len(settings) {
		slices.SortFunc(settings, func(a, b compare.Setting) int { return cmp.Compare(*a.Number, *b.Number) })
		axis.Ticks = mapSlice(settings, func(at compare.Setting) plot.Tick {
			if at.Value == formatExact(*at.Number) {
				return plot.Tick{Value: *at.Number, Label: plot.FormatNumber(*at.Number, slices.Max(numbers))}
			}
			return plot.Tick{Value: *at.Number, Label: at.Value}
		})
		axis.Log = len(numbers) > 2 && slices.Min(numbers) > 0 && slices.Max(numbers) >= 8*slices.Min(numbers)
		return axis, func(cell *compare.Cell) float64 { return *s.getSetting(cell).Number }, true
	}
	axis.Groups = len(settings)
	for i, at := range settings {
		axis.Ticks = append(axis.Ticks, plot.Tick{Value: float64(i), Label: plot.TruncateText(at.Value, 44/len(settings)+1)})
	}
	return axis, func(cell *compare.Cell) float64 {
		group := slices.IndexFunc(settings, func(at compare.Setting) bool { return at.Value == s.getSetting(cell).Value })
		n := float64(len(s.curves))
		return float64(group) + (curve(cell)-(n-1)/2)*min(0.6/n, 0.15)
	}, false
}
