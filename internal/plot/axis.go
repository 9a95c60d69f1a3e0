package plot

import (
	"math"
	"strconv"
)

// An Axis says how values are laid along one side of a chart.
type Axis struct {
	Label string
	Log   bool // values that are not above 0 are then left out
	// Max, if it is not 0, ends a linear axis exactly there. Such an axis always starts at 0.
	Max float64
	// Ticks, if given, replace the round values that the axis would pick.
	Ticks []Tick
	// Groups, if it is not 0, makes the axis that many equal parts, around 0, 1, 2 and so on.
	Groups int
}

// A Tick is a value with its label. One without a label is a minor tick.
type Tick struct {
	Value float64
	Label string
}

// A scale is an axis fitted to its values and its place.
type scale struct {
	Axis
	low, high  float64 // after the logarithm, if any
	start, end float64 // in pixels
}

func (a Axis) canShow(value float64) bool {
	return !math.IsNaN(value) && !math.IsInf(value, 0) && (value > 0 || !a.Log)
}

func (a Axis) transform(value float64) float64 {
	if a.Log {
		return math.Log10(value)
	}
	return value
}

func (s *scale) toPixel(value float64) float64 {
	return s.start + (s.transform(value)-s.low)/(s.high-s.low)*(s.end-s.start)
}

// fitScale returns a scale that holds the values, with about that many ticks.
func (a Axis) fitScale(values []float64, ticks float64) *scale {
	s := &scale{Axis: a, low: math.Inf(1), high: math.Inf(-1)}
	for _, tick := range a.Ticks {
		values = append(values, tick.Value)
	}
	for _, value := range values {
		if a.canShow(value) {
			s.low, s.high = min(s.low, a.transform(value)), max(s.high, a.transform(value))
		}
	}
	if s.low > s.high {
		s.low, s.high = 0, 1
	}
	switch margin := (s.high - s.low) / 16; {
	case a.Groups > 0:
		s.low, s.high = -0.5, float64(a.Groups)-0.5
	case a.Ticks != nil && margin == 0:
		s.low, s.high = s.low-1, s.high+1
	case a.Ticks != nil:
		s.low, s.high = s.low-margin, s.high+margin
	case a.Log:
		s.fitDecades(ticks)
	default:
		s.fitSteps(ticks)
	}
	return s
}

func (s *scale) fitSteps(ticks float64) {
	s.low = min(s.low, 0)
	if s.Max > 0 {
		s.high = s.Max
	} else if s.high <= s.low {
		s.high = s.low + 1
	}
	step := RoundUpToNiceStep((s.high - s.low) / ticks)
	s.low = math.Floor(s.low/step) * step
	if s.Max == 0 {
		s.high = math.Ceil(s.high*1.02/step) * step
	}
	for i := math.Round(s.low / step); i*step <= s.high+step/1e6; i++ {
		s.Ticks = append(s.Ticks, Tick{i * step, FormatNumber(i*step, s.high)})
	}
}

// fitDecades ends the axis at 1, 2 or 5 times a power of ten, and labels as many of those as have room.
func (s *scale) fitDecades(ticks float64) {
	const slack = 1e-9
	s.low, s.high = -math.Log10(RoundUpToNiceStep(math.Pow(10, -s.low)*1.05)), math.Log10(RoundUpToNiceStep(math.Pow(10, s.high)*1.05))
	decades := s.high - s.low
	every := math.Ceil(decades / ticks)
	for decade := math.Floor(s.low); decade <= s.high+slack; decade++ {
		for factor := 1.0; factor < 10; factor++ {
			tick := Tick{Value: factor * math.Pow(10, decade)}
			if factor == 1 && math.Mod(decade, every) == 0 || (factor == 2 || factor == 5) && decades*2.4 <= ticks {
				tick.Label = FormatNumber(tick.Value, math.Pow(10, s.high))
			}
			if at := math.Log10(tick.Value); at >= s.low-slack && at <= s.high+slack && (every == 1 || factor == 1) {
				s.Ticks = append(s.Ticks, tick)
			}
		}
	}
}

// FormatNumber words a value of an axis, with k and M if the axis reaches large ones.
func FormatNumber(value, largest float64) string {
	suffix := ""
	if size := math.Abs(value); size >= 1e6 {
		value, suffix = value/1e6, "M"
	} else if size >= 1e3 && largest >= 1e4 {
		value, suffix = value/1e3, "k"
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 6, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64) + suffix
}
