package plot

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAxesContainTheirValuesAndAreLabeled(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		axis := Axis{Log: rapid.Bool().Draw(t, "log")}
		values := rapid.SliceOf(rapid.OneOf(rapid.Float64Range(1e-6, 1e12), rapid.SampledFrom([]float64{0, -3, math.NaN(), math.Inf(1)}))).Draw(t, "values")
		s := axis.fitScale(values, 5)
		s.end = 100
		for _, value := range values {
			if at := s.toPixel(value); axis.canShow(value) && !(at > -1e-6 && at < 100+1e-6) {
				t.Fatalf("%v is at %v, off the axis", value, at)
			}
		}
		labels := map[string]bool{}
		for _, tick := range s.Ticks {
			labels[tick.Label] = true
		}
		delete(labels, "")
		if len(labels) < 2 || len(labels) > 12 {
			t.Fatalf("the ticks are %v", s.Ticks)
		}
	})
}

func TestPointsAreWhereTheirValuesAre(t *testing.T) {
	chart := Chart{
		Width: marginLeft + 100 + marginRight, Height: 16 + 100 + marginBottom, X: Axis{Max: 10}, Y: Axis{Max: 4},
		Series: []Series{{LineStyle: Solid, Points: []Point{{X: 0, Y: 4}, {X: 5, Y: 1, Low: 0, High: 2}, {X: 6, Y: math.NaN()}}}},
	}
	svg := chart.SVG()
	for _, want := range []string{`d="M62 16L112 91"`, `d="M109 116h6m-3 0V66m-3 0h6"`} {
		if !strings.Contains(svg, want) {
			t.Errorf("no %s in\n%s", want, svg)
		}
	}
}

func TestLargeScatterPlotStaysSmall(t *testing.T) {
	cloud := Series{Marker: Dot}
	for i := range 300_000 {
		cloud.Points = append(cloud.Points, Point{X: float64(i), Y: float64(i * 7919 % 1000)})
	}
	chart := Chart{Width: TimelineWidth, Height: 220, Series: []Series{cloud}}
	if size := len(chart.SVG()); size > 600<<10 {
		t.Errorf("the picture has %d bytes", size)
	}
}
