package storage

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"example.com/squall/queueing"
)

var typicalWorkloads = []Workload{
	{Size: 4 << 10, ReadShare: 1}, {Size: 4 << 10, ReadShare: 0.7}, {Size: 4 << 10}, {Size: 64 << 10, ReadShare: 1},
	{Size: 128 << 10, ReadShare: 1, Sequential: true}, {Size: 128 << 10, Sequential: true},
}

// On these mixes of larger requests the formulas are known to fall short, by as much as docs/disk.md says.
var hardWorkloads = []Workload{{Size: 16 << 10, ReadShare: 0.5}, {Size: 64 << 10, ReadShare: 0.7}, {Size: 64 << 10, ReadShare: 0.7, Sequential: true}}

// computeRelativeErrors returns the errors of the formulas against a simulation, on the mean and on p99.
func computeRelativeErrors(t testing.TB, s *Analysis, load Load, requests int) (mean, p99 float64) {
	solved, err := s.Solve(load)
	if err != nil {
		t.Fatal(err)
	}
	simulated, err := s.Simulate(load, requests, 1)
	if err != nil {
		t.Fatal(err)
	}
	return solved.Latency.Mean/simulated.Latency.Mean - 1, solved.P99/simulated.P99 - 1
}

// newLoadAtUtilization returns the open load that keeps the busiest phase so busy.
func newLoadAtUtilization(s *Analysis, share float64) Load {
	return Load{Rate: queueing.Bisect(share*s.Capacity, func(rate float64) bool {
		r, _ := s.Solve(Load{Rate: rate})
		return !slices.ContainsFunc(r.Phases, func(p queueing.PhaseResult) bool { return p.Utilization > share && p.Name != cacheName })
	})}
}

// scaleRequestCount saves time on large requests, which have many pieces.
func scaleRequestCount(w Workload, requests int) int {
	if w.Size > 4<<10 {
		return requests / 4
	}
	return requests
}

func mustNewAnalysis(t testing.TB, m Model, w Workload) *Analysis {
	s, err := NewAnalysis(&m, w)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestFormulasFollowTheSimulationOnThePresets(t *testing.T) {
	for _, m := range Presets() {
		for _, w := range typicalWorkloads {
			s := mustNewAnalysis(t, m, w)
			if mean, _ := computeRelativeErrors(t, s, newLoadAtUtilization(s, 0.8), scaleRequestCount(w, 50_000)); !(math.Abs(mean) <= 0.1) {
				t.Errorf("%s, %v: the mean is off by %.1f%%", m.Name, &w, 100*mean)
			}
		}
	}
}

// BenchmarkAccuracy prints the errors that docs/disk.md gives. It measures no time.
func BenchmarkAccuracy(b *testing.B) {
	fmt.Println("Errors of the mean and of p99, in %: at utilisations 0.3, 0.6 and 0.8, at 0.8 of saturation, and at depths 1, 4, 16 and 64")
	for _, m := range Presets() {
		for _, w := range slices.Concat(typicalWorkloads, hardWorkloads) {
			s := mustNewAnalysis(b, m, w)
			if _, err := s.Solve(Load{Depth: 1}); err != nil {
				fmt.Printf("%-8s %-38v %v\n", m.Name, &w, err)
				continue
			}
			fmt.Printf("%-8s %-38v %7.0f/s", m.Name, &w, s.Capacity)
			for _, load := range []Load{
				newLoadAtUtilization(s, 0.3), newLoadAtUtilization(s, 0.6), newLoadAtUtilization(s, 0.8), {Rate: 0.8 * s.Capacity},
				{Depth: 1}, {Depth: 4}, {Depth: 16}, {Depth: 64},
			} {
				mean, p99 := computeRelativeErrors(b, s, load, scaleRequestCount(w, 100_000))
				fmt.Printf(" | %+5.1f %+4.0f", 100*mean, 100*p99)
			}
			fmt.Println()
		}
	}
}
