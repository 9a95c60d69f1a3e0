package compare

import (
	"testing"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/cluster"
	"example.com/squall/harness"
)

func TestExclusionReasons(t *testing.T) {
	saturated := func(m *harness.Measurement) { m.Saturated = "the processors were 99% busy" }
	idle := func(m *harness.Measurement) { m.VacuousReason = "no fault took effect" }
	checked := func(result checkers.Result) func(*harness.Measurement) {
		return func(m *harness.Measurement) { m.Worst = result }
	}
	for name, test := range map[string]struct {
		spoil   func(*harness.Measurement)
		spoiled int // of 8 runs
		mark    ExclusionReason
		verdict checkers.Verdict
		samples int
	}{
		"one unsafe run":       {checked(checkers.Failed("linearizable", "stale")), 1, Unsafe, checkers.Fail, 8},
		"one stuck run":        {checked(checkers.Failed("progress", "waiting")), 1, Stuck, checkers.Fail, 8},
		"one undecided run":    {checked(checkers.Undecided("linearizable", "out of time")), 1, Unchecked, checkers.Unknown, 8},
		"some idle runs":       {idle, 4, "", checkers.Pass, 8},
		"mostly idle runs":     {idle, 5, Unchecked, checkers.Unknown, 8},
		"a few saturated runs": {saturated, 2, "", checkers.Pass, 6},
		"more saturated runs":  {saturated, 3, Saturated, checkers.Unknown, 8},
		"every run saturated":  {saturated, 8, Saturated, checkers.Unknown, 8},
	} {
		c := &cell{resolved: harness.ResolvedScenario{Algorithm: &harness.Algorithm{Name: "kv/x"}}}
		for seed := range 8 {
			m := &harness.Measurement{
				Worst: checkers.Passed("all"), Window: time.Second, SuccessCount: 1, Latencies: []time.Duration{time.Millisecond},
				MessagesPerNode: []int{1}, Usage: make([]cluster.Usage, 1),
			}
			if seed < test.spoiled {
				test.spoil(m)
			}
			c.addRun(uint64(seed), m)
		}
		c.summarizeRuns(builtInMetrics)
		if samples := len(c.FindSummary(LatencyP50).Samples); c.Mark != test.mark || c.Verdict != test.verdict || samples != test.samples {
			t.Errorf("%s: mark %q, verdict %v and %d samples", name, c.Mark, c.Verdict, samples)
		}
	}
}

func TestBacklogDoesNotRaiseThroughput(t *testing.T) {
	for done, want := range map[int]float64{80: 80, 100: 100, 130: 100} {
		m := &harness.Measurement{Window: time.Second, SuccessCount: done, Latencies: make([]time.Duration, 100), MessagesPerNode: []int{1}}
		if got := computeMetricValues(m, &harness.Algorithm{})[Throughput]; got != want {
			t.Errorf("with %d done of 100 due, the throughput is %v", done, got)
		}
	}
}
