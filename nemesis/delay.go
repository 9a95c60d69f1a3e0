package nemesis

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// MaxDelay bounds the mean of any injected delay.
const MaxDelay = time.Hour

// paretoMaxFactor is the longest heavy-tailed delay, in means.
const paretoMaxFactor = 100

// A Delay is a distribution of delays. Its text is "2ms" for a constant one, or
// as in "exponential:2ms". The zero Delay stands for "not chosen".
type Delay struct {
	Shape Mode // Constant, Uniform (from 0 to twice the mean), Exponential or Pareto
	Mean  time.Duration
}

func (d Delay) String() string {
	if d.Shape == Constant || d.Shape == "" {
		return d.Mean.String()
	}
	return fmt.Sprintf("%s:%v", d.Shape, d.Mean)
}

// IsZero reports whether no delay was chosen.
func (d Delay) IsZero() bool { return d == Delay{} }

// MarshalText writes the same as String.
func (d Delay) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads what String writes.
func (d *Delay) UnmarshalText(text []byte) error {
	shape, mean, found := strings.Cut(strings.ToLower(string(text)), ":")
	if !found {
		shape, mean = string(Constant), shape
	}
	if err := validateName("distribution", shape, toStrings([]Mode{Constant, Uniform, Exponential, Pareto})); err != nil {
		return err
	}
	parsed, err := time.ParseDuration(strings.TrimSpace(mean))
	if err != nil || parsed < 0 || parsed > MaxDelay {
		return fmt.Errorf("%q is not a delay from 0 to %v; write 2ms or exponential:2ms", text, MaxDelay)
	}
	*d = Delay{Mode(shape), parsed}
	return nil
}

// Sample returns one delay. It avoids logarithms and sums of products, whose
// last bits differ between processors.
func (d Delay) Sample(dice *KeyedRand) time.Duration {
	switch d.Shape {
	case Uniform:
		return dice.SampleDuration(2 * d.Mean)
	case Exponential:
		return sampleExponential(d.Mean, dice)
	case Pareto:
		// Shape 2, so the variance would be infinite but for the cut-off.
		u := float64(dice.Uint64()>>11+1) / (1 << 53)
		return time.Duration(float64(d.Mean) * min(0.5/math.Sqrt(u), paretoMaxFactor))
	default:
		return d.Mean
	}
}

// sampleExponential is von Neumann's method, which needs only comparisons: a uniform
// number is accepted if the falling run that it starts has an odd length.
func sampleExponential(mean time.Duration, dice *KeyedRand) time.Duration {
	for whole := time.Duration(0); ; whole++ {
		first := dice.Uint64()
		odd := true
		for last, next := first, dice.Uint64(); next < last; last, next = next, dice.Uint64() {
			odd = !odd
		}
		if odd {
			return whole*mean + scaleDuration(mean, first)
		}
	}
}

// UpperBound returns a delay that a draw never exceeds, or all but never.
func (d Delay) UpperBound() time.Duration {
	switch d.Shape {
	case Uniform:
		return 2 * d.Mean
	case Exponential:
		return 20 * d.Mean
	case Pareto:
		return paretoMaxFactor * d.Mean
	default:
		return d.Mean
	}
}
