package queueing

import (
	"math"

	"github.com/aclements/go-moremath/mathx"
)

// Moments are the means of a time, of its square and of its cube.
type Moments struct{ Mean, Square, Cube float64 }

// NewGammaMoments returns the moments of the gamma distribution with that mean and squared coefficient of variation.
func NewGammaMoments(mean, scv float64) Moments {
	return Moments{1, 1 + scv, (1 + scv) * (1 + 2*scv)}.Scale(mean)
}

// SCV is the squared coefficient of variation: 0 for a constant, 1 for an exponential.
func (m Moments) SCV() float64 {
	if m.Mean == 0 {
		return 0
	}
	return max(m.Square/(m.Mean*m.Mean)-1, 0)
}

// Scale returns the moments of a multiple of the time.
func (m Moments) Scale(f float64) Moments {
	return Moments{f * m.Mean, f * f * m.Square, f * f * f * m.Cube}
}

// Add returns the moments of the sum with an independent time.
func (m Moments) Add(o Moments) Moments {
	return Moments{m.Mean + o.Mean, m.Square + 2*m.Mean*o.Mean + o.Square, m.Cube + 3*m.Square*o.Mean + 3*m.Mean*o.Square + o.Cube}
}

// Mix returns the moments of a time that is the other one with that chance.
func (m Moments) Mix(o Moments, chance float64) Moments {
	return Moments{m.Mean + chance*(o.Mean-m.Mean), m.Square + chance*(o.Square-m.Square), m.Cube + chance*(o.Cube-m.Cube)}
}

// Quantile is that of the shifted gamma distribution with these moments.
func (m Moments) Quantile(q float64) float64 {
	if m.SCV() < 1e-9 {
		return m.Mean
	}
	deviation := m.Mean * math.Sqrt(m.SCV())
	skew := (m.Cube - 3*m.Mean*m.Square + 2*m.Mean*m.Mean*m.Mean) / (deviation * deviation * deviation)
	// With less skew than this it is all but normal, and the library's series would not end.
	skew = max(skew, 0.15)
	shape := 4 / (skew * skew)
	x := Bisect(shape+20*math.Sqrt(shape)+20, func(x float64) bool { return mathx.GammaInc(shape, x) < q })
	return max(m.Mean+deviation*(x-shape)/math.Sqrt(shape), 0)
}

// Bisect returns the point between 0 and high up to which below holds.
func Bisect(high float64, below func(float64) bool) float64 {
	low := 0.0
	for range 40 {
		if middle := (low + high) / 2; below(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}
