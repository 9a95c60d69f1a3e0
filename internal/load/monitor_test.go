package load

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestStallsMatchBruteForce(t *testing.T) {
	const unit, unitCount = minStall, 60
	rapid.Check(t, func(t *rapid.T) {
		var stalls Stalls
		var isStalled [unitCount]bool
		for _, end := range slices.Sorted(slices.Values(rapid.SliceOfN(rapid.IntRange(1, unitCount), 0, 8).Draw(t, "ends"))) {
			length := rapid.IntRange(0, min(end, 12)).Draw(t, "length")
			stalls = stalls.add(time.Duration(end)*unit, time.Duration(length)*unit)
			for i := end - length; i < end; i++ {
				isStalled[i] = true
			}
		}
		to := rapid.IntRange(0, unitCount).Draw(t, "to")
		from := rapid.IntRange(0, to).Draw(t, "from")
		earliest := rapid.IntRange(0, from).Draw(t, "earliest")
		stalledCount, expected := 0, false
		for start := to - 1; start >= earliest; start-- {
			if isStalled[start] {
				stalledCount++
			}
			if start == from && stalls.Sum(time.Duration(from)*unit, time.Duration(to)*unit) != time.Duration(stalledCount)*unit {
				t.Fatalf("Sum of %v is not %d units", stalls, stalledCount)
			}
			expected = expected || start <= from && 3*stalledCount > to-start
		}
		if actual := stalls.IsStarved(time.Duration(earliest)*unit, time.Duration(from)*unit, time.Duration(to)*unit); actual != expected {
			t.Fatalf("IsStarved of %v is %v, expected %v", stalls, actual, expected)
		}
	})
}

func TestComputeStallIgnoresContentionAmongSpinningNodes(t *testing.T) {
	const interval, cpuCount = 100, 2
	for name, c := range map[string]struct {
		nodeCount int
		times     threadTimes
		expected  time.Duration
	}{
		"one spinning node":              {1, threadTimes{running: 100}, 0},
		"one node with spinning threads": {1, threadTimes{running: 200, waiting: 100}, 0},
		"five spinning nodes":            {5, threadTimes{running: 40, waiting: 60}, 0},
		"other processes use the CPUs":   {2, threadTimes{running: 40, waiting: 60}, 60},
		"too many nodes for the CPUs":    {25, threadTimes{running: 8, waiting: 92}, 92},
	} {
		clients := threadTimes{running: 1, waiting: c.times.waiting / 2}
		nodes := append(slices.Repeat([]threadTimes{c.times}, c.nodeCount), clients)
		if actual := computeStall(nodes, interval, cpuCount); actual != c.expected {
			t.Errorf("%s: stall is %d, expected %d", name, actual, c.expected)
		}
	}
}
