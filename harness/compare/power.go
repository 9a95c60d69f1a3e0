package compare

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// detectionProbability is how often a regression of the stated detectable size must not pass.
	detectionProbability = 0.95
	// confirmationProbability is how often the stated number of samples must confirm a real regression.
	confirmationProbability = 0.8
	// medianErrorFactor is the ratio of the standard errors of a median and a mean, for normal noise.
	medianErrorFactor = 1.2533
)

// estimateDetectableRegression returns the smallest relative regression that would, with [detectionProbability],
// make the row of t fail or unknown. It is nil if one sample on each side leaves the noise unknown.
// It assumes log-normal noise and ignores the pairing of seeds, which can only help.
func (t *differenceTest) estimateDetectableRegression(direction int, threshold float64, testCount int) *float64 {
	degreesOfFreedom := float64(len(t.base) + len(t.other) - 2)
	baseMedian := summarizeSamples(t.base).Median
	switch {
	case t.exact, baseMedian == 0, degreesOfFreedom == 0 && slices.Equal(t.base, t.other):
		return &threshold
	case degreesOfFreedom == 0:
		return nil
	}
	normalize := math.Log
	addMargin := func(limit, margin float64) float64 {
		sign := -float64(direction)
		return sign * ((1+sign*limit)*math.Exp(sign*margin) - 1)
	}
	if min(slices.Min(t.base), slices.Min(t.other)) <= 0 {
		normalize = func(value float64) float64 { return value / baseMedian }
		addMargin = func(limit, margin float64) float64 { return limit + margin }
	}
	pooledVariance := (sumSquaredDeviations(t.base, normalize) + sumSquaredDeviations(t.other, normalize)) / degreesOfFreedom
	standardError := math.Sqrt(pooledVariance * (1/float64(len(t.base)) + 1/float64(len(t.other))))
	student := distuv.StudentsT{Sigma: 1, Nu: degreesOfFreedom}
	margin := student.Quantile(detectionProbability) * medianErrorFactor * standardError

	detectable := addMargin(threshold, margin)
	if !t.tooFew {
		// Past the threshold, the median must also be confirmed by the test or exceed the tolerance.
		confirmed := addMargin(0, margin+student.Quantile(1-t.computeCorrectedAlpha(testCount)/2)*standardError)
		detectable = min(max(detectable, confirmed), addMargin(threshold+unconfirmedTolerance, margin))
	}
	if math.IsNaN(detectable) || math.IsInf(detectable, 0) {
		return nil
	}
	return &detectable
}

func sumSquaredDeviations(values []float64, normalize func(float64) float64) float64 {
	normalized := make([]float64, len(values))
	for i, value := range values {
		normalized[i] = normalize(value)
	}
	return stat.PopVariance(normalized, nil) * float64(len(values))
}

// computeCorrectedAlpha returns the strictest level that [runCorrectedTests] applies to t among testCount tests.
func (t *differenceTest) computeCorrectedAlpha(testCount int) float64 {
	alpha := Alpha / float64(max(testCount, 1))
	if t.isPairable() {
		return alpha / 2
	}
	return alpha
}

// estimateRequiredSamples returns how many samples on each side would confirm the difference that t shows.
// For overlapping samples it uses Noether's formula for the Mann-Whitney test.
func (t *differenceTest) estimateRequiredSamples(testCount int) int {
	required := max(getMinSampleCount(testCount), min(len(t.base), len(t.other))+1)
	if t.isDisjoint() {
		return required
	}
	// The floor keeps the count finite where the medians differ and the ranks hardly do.
	const minEffect = 0.05
	effect := max(math.Abs(float64(countRankExcess(t.base, t.other)))/float64(2*len(t.base)*len(t.other)), minEffect)
	z := distuv.UnitNormal.Quantile(1-t.computeCorrectedAlpha(testCount)/2) + distuv.UnitNormal.Quantile(confirmationProbability)
	return max(required, int(math.Ceil(z*z/(6*effect*effect))))
}

// getMinSampleCount returns the fewest samples on each side with which one of testCount tests can find a difference.
func getMinSampleCount(testCount int) int {
	count := 2
	for computeMinP(count, count)*float64(max(testCount, 1)) > Alpha {
		count++
	}
	if count >= minPairs && 2*computeMinP(count, count)*float64(testCount) > Alpha { // The better of two tests counts double.
		count++
	}
	return count
}
