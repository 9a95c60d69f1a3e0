package baselines

import (
	"path"
	"testing"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/impls"
)

var catalogTestbed = &harness.Testbed{Algorithms: impls.All()}

// maxHuntRuns is the number of runs that a hunt which finds nothing counts as.
const maxHuntRuns = 3000

// Each iteration hunts from another seed. The figure is the mean number of runs to the first failure, which no machine changes.
func BenchmarkStrategies(b *testing.B) {
	for _, s := range []struct {
		name string
		harness.Strategy
	}{
		{"plain", harness.Strategy{Plain: true}},
		{"swarm", harness.Strategy{}},
		{"aimed", harness.Strategy{Aimed: true}},
		{"late", harness.Strategy{Late: true}},
		{"priority", harness.Strategy{Priority: true}},
		{"guided", harness.Strategy{Guided: true}},
		{"default", harness.DefaultStrategy},
	} {
		for _, a := range catalogTestbed.Algorithms {
			if a.Expect() != checkers.Fail {
				continue
			}
			b.Run(s.name+"/"+path.Base(a.Name), func(b *testing.B) {
				var seed, runs, missed uint64
				for ; b.Loop(); seed++ {
					options := harness.HuntOptions{Runs: maxHuntRuns, Strategy: &s.Strategy, NoShrink: true, Dir: b.TempDir()}
					result, err := catalogTestbed.Hunt(b.Context(), harness.Scenario{Impl: a.Name, Seed: seed}, options)
					if err != nil {
						b.Fatal(err)
					}
					runs += uint64(result.Runs)
					if result.Verdict != checkers.Fail {
						missed++
					}
				}
				b.ReportMetric(float64(runs)/float64(seed), "runs")
				b.ReportMetric(float64(missed), "missed")
			})
		}
	}
}
