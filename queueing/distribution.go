package queueing

import "math"

// A Distribution is that of a time, in seconds.
type Distribution interface {
	Sample(*Random) float64
	Moments() Moments
}

// Constant is always the same time.
type Constant float64

// Sample implements [Distribution].
func (d Constant) Sample(*Random) float64 { return float64(d) }

// Moments implements [Distribution].
func (d Constant) Moments() Moments { return Moments{1, 1, 1}.Scale(float64(d)) }

// Exponential is the memoryless distribution with that mean.
type Exponential float64

// Sample implements [Distribution].
func (d Exponential) Sample(r *Random) float64 { return float64(float64(d) * r.sampleExponential()) }

// Moments implements [Distribution].
func (d Exponential) Moments() Moments { return NewGammaMoments(float64(d), 1) }

// Erlang is the sum of equal exponential stages, at least one.
type Erlang struct {
	Mean   float64
	Stages int
}

// Sample implements [Distribution].
func (d Erlang) Sample(r *Random) float64 {
	sum := 0.0
	for range d.Stages {
		sum += r.sampleExponential()
	}
	return d.Mean * sum / float64(d.Stages)
}

// Moments implements [Distribution].
func (d Erlang) Moments() Moments { return NewGammaMoments(d.Mean, 1/float64(d.Stages)) }

// Hyperexponential is one of two exponentials, which each make up half of the mean.
// CV, the standard deviation over the mean, is at least 1.
type Hyperexponential struct{ Mean, CV float64 }

// computeSlowProbability returns the chance of the slower branch.
func (d Hyperexponential) computeSlowProbability() float64 {
	scv := float64(d.CV * d.CV)
	return float64((1 - math.Sqrt((scv-1)/(scv+1))) / 2)
}

// Sample implements [Distribution].
func (d Hyperexponential) Sample(r *Random) float64 {
	chance := d.computeSlowProbability()
	if r.Uniform() > chance {
		chance = 1 - chance
	}
	return Exponential(d.Mean / 2 / chance).Sample(r)
}

// Moments implements [Distribution].
func (d Hyperexponential) Moments() Moments {
	rare := d.computeSlowProbability()
	return NewGammaMoments(d.Mean/2/(1-rare), 1).Mix(NewGammaMoments(d.Mean/2/rare, 1), rare)
}

// LogNormal is a time whose logarithm is normal. CV is its standard deviation over its mean.
type LogNormal struct{ Mean, CV float64 }

// Sample implements [Distribution].
func (d LogNormal) Sample(r *Random) float64 {
	variance := log(1 + float64(d.CV*d.CV))
	return float64(d.Mean * Exp(float64(math.Sqrt(variance)*r.sampleNormal())-float64(variance/2)))
}

// Moments implements [Distribution].
func (d LogNormal) Moments() Moments {
	ratio := 1 + d.CV*d.CV
	return Moments{1, ratio, ratio * ratio * ratio}.Scale(d.Mean)
}

// Empirical is any one of these times, with equal chances.
type Empirical []float64

// Sample implements [Distribution].
func (d Empirical) Sample(r *Random) float64 { return d[r.Int64N(int64(len(d)))] }

// Moments implements [Distribution]. Those of no times are 0.
func (d Empirical) Moments() (m Moments) {
	share := 1 / float64(len(d))
	for _, t := range d {
		m = Moments{m.Mean + share*t, m.Square + share*t*t, m.Cube + share*t*t*t}
	}
	return m
}

// A Sum is one independent time after another.
type Sum [2]Distribution

// Sample implements [Distribution].
func (d Sum) Sample(r *Random) float64 { return d[0].Sample(r) + d[1].Sample(r) }

// Moments implements [Distribution].
func (d Sum) Moments() Moments { return d[0].Moments().Add(d[1].Moments()) }

func isMemoryless(d Distribution) bool {
	switch d := d.(type) {
	case Exponential:
		return true
	case Erlang:
		return d.Stages == 1
	case Hyperexponential:
		return d.CV == 1
	default:
		return false
	}
}
