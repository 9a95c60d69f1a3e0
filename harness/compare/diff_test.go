package compare

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"example.com/squall/checkers"
)

// A noiseModel generates files of benchmarks whose samples are normal, with a relative standard deviation.
type noiseModel struct {
	benchmarkCount, sampleCount int
	deviation                   float64
	unit                        string
}

// generateFile multiplies the samples of the first benchmark by factor.
func (m noiseModel) generateFile(random *rand.Rand, factor float64) *Benchmarks {
	b := &Benchmarks{samples: map[series][]float64{}, configurations: map[string]map[string]string{}}
	for i := range m.benchmarkCount {
		s := series{benchmarkID{name: fmt.Sprint("B", i)}, m.unit}
		b.order = append(b.order, s)
		for range m.sampleCount {
			b.samples[s] = append(b.samples[s], factor*(1+m.deviation*random.NormFloat64()))
		}
		factor = 1
	}
	return b
}

func (m noiseModel) generateDiff(t *testing.T, random *rand.Rand, factor float64) *Diff {
	t.Helper()
	d, err := NewDiff(m.generateFile(random, 1), m.generateFile(random, factor), DiffOptions{Threshold: 0.05})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestOrdinaryNoisePasses(t *testing.T) {
	const trialCount = 500
	random := rand.New(rand.NewPCG(1, 2))
	model := noiseModel{30, 12, 0.06, "sec/op"}
	passCount := 0
	for range trialCount {
		if model.generateDiff(t, random, 1).Verdict == checkers.Pass {
			passCount++
		}
	}
	t.Logf("%d of %d diffs passed", passCount, trialCount)
	if passCount < trialCount*95/100 {
		t.Fail()
	}
}

// Each trial plants the regression that a passing diff states, in new samples, and one of half that size.
func TestStatedDetectableRegressionDoesNotPass(t *testing.T) {
	const trialCount = 200
	for _, model := range []noiseModel{
		{10, 12, 0.06, "sec/op"}, {10, 12, 0.06, "B/s"}, {10, 8, 0.01, "sec/op"}, {10, 3, 0.03, "sec/op"}, {1, 10, 0.2, "sec/op"},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		sign := map[string]float64{"sec/op": +1, "B/s": -1}[model.unit]
		missCount, halfSizeMissCount := 0, 0
		for range trialCount {
			var stated *float64
			for stated == nil {
				stated = model.generateDiff(t, random, 1).Rows[0].DetectableRegression
			}
			if model.generateDiff(t, random, 1+sign**stated).Rows[0].Verdict == checkers.Pass {
				missCount++
			}
			if model.generateDiff(t, random, 1+sign**stated/2).Rows[0].Verdict == checkers.Pass {
				halfSizeMissCount++
			}
		}
		t.Logf("%+v: of %d, missed %d at the stated size and %d at half of it", model, trialCount, missCount, halfSizeMissCount)
		// 5% is expected; 8% is two standard deviations more.
		if missCount > trialCount*8/100 || halfSizeMissCount < trialCount*20/100 {
			t.Fail()
		}
	}
}

// Samples are redrawn from those that gave the unknown: a tripled median, and one old outlier in six.
func TestRequiredSamplesUsuallyDecide(t *testing.T) {
	const trialCount = 200
	random := rand.New(rand.NewPCG(1, 2))
	observed := &differenceTest{base: []float64{1013, 1014, 1001, 992, 3500, 989}, other: []float64{3001, 2969, 2957, 3006, 3004, 3016}}
	sampleCount := observed.estimateRequiredSamples(1)
	confirmedCount := 0
	for range trialCount {
		repeated := new(differenceTest)
		for range sampleCount {
			repeated.base = append(repeated.base, observed.base[random.IntN(6)]+random.Float64())
			repeated.other = append(repeated.other, observed.other[random.IntN(6)]+random.Float64())
		}
		runCorrectedTests([]*differenceTest{repeated})
		if repeated.sign == +1 {
			confirmedCount++
		}
	}
	if confirmedCount < trialCount*confirmationProbability {
		t.Errorf("%d samples confirmed the regression in %d of %d trials", sampleCount, confirmedCount, trialCount)
	}
}
