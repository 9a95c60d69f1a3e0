package compare

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
)

// A Gap is something that the new file should have measured.
type Gap struct {
	// Benchmark names a benchmark or, for a failure, possibly a test, a package or the whole run.
	Benchmark string    `json:"benchmark"`
	Unit      string    `json:"unit,omitempty"`
	Reason    GapReason `json:"reason"`
}

// A GapReason says why a measurement is absent.
type GapReason string

// The reasons.
const (
	GapFailed     GapReason = "failed"
	GapMissing    GapReason = "missing"
	GapUnreadable GapReason = "unreadable"
)

func (g Gap) String() string {
	switch {
	case g.Reason == GapFailed:
		return g.Benchmark + " failed"
	case g.Reason == GapUnreadable:
		return g.Benchmark + " has no readable result"
	case g.Unit != "":
		return g.Benchmark + " has lost its " + g.Unit
	default:
		return g.Benchmark + " is missing"
	}
}

var (
	// A package that does not build has only a line of the second kind.
	namedFailurePattern = regexp.MustCompile(`--- FAIL: (\S+)|^FAIL[ \t]+(\S+)`)
	// A test binary that is run directly, or killed, names nothing. A crash may follow the name of its benchmark.
	unnamedFailurePattern = regexp.MustCompile(`^(?:Benchmark\S*\s+)?(panic:|fatal error:|signal: [a-z]|exit status [1-9]|FAIL\s*$)`)
	// crashKeys start lines of a crash that have the form of configuration.
	crashKeys = []string{"panic", "signal"}
)

// findFailures returns what the output of "go test" says has failed.
func findFailures(text []byte) (failures []Gap) {
	names := map[string]bool{}
	runFailed := false
	for line := range bytes.Lines(text) {
		if !canReportFailure(line) {
			continue
		}
		if match := namedFailurePattern.FindSubmatch(line); match != nil {
			names[string(match[1])+string(match[2])] = true
		}
		runFailed = runFailed || unnamedFailurePattern.Match(line)
	}
	if runFailed && len(names) == 0 {
		names["the run"] = true
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		failures = append(failures, Gap{Benchmark: name, Reason: GapFailed})
	}
	return failures
}

// canReportFailure spares most lines the regular expressions.
func canReportFailure(line []byte) bool {
	return bytes.Contains(line, []byte("FAIL")) || bytes.ContainsRune(line, ':') || bytes.HasPrefix(line, []byte("exit"))
}

// findGaps ignores what failed in before, which must not block the change that fixes it.
func findGaps(before, after *Benchmarks, label func(benchmarkID) string, allowRemoved bool) []Gap {
	gaps := slices.Clone(after.failures)
	measuredIDs, reportedNames := map[benchmarkID]bool{}, map[string]bool{}
	for _, s := range after.order {
		measuredIDs[s.benchmarkID] = true
		reportedNames[s.name] = true
	}
	for _, name := range after.unreadableNames {
		if !reportedNames[name] && len(after.failures) == 0 {
			reportedNames[name] = true
			gaps = append(gaps, Gap{Benchmark: name, Reason: GapUnreadable})
		}
	}
	if allowRemoved {
		return gaps
	}
	for _, s := range before.order {
		if measuredIDs[s.benchmarkID] && after.samples[s] == nil {
			gaps = append(gaps, Gap{Benchmark: label(s.benchmarkID), Unit: s.unit, Reason: GapMissing})
		}
	}
	for _, name := range listUnmatched(before, after, label) {
		gaps = append(gaps, Gap{Benchmark: name, Reason: GapMissing})
	}
	return gaps
}

// listUnmatched returns the labels of the benchmarks that file has and otherFile lacks.
func listUnmatched(file, otherFile *Benchmarks, label func(benchmarkID) string) (labels []string) {
	seen := map[benchmarkID]bool{}
	for _, s := range otherFile.order {
		seen[s.benchmarkID] = true
	}
	for _, s := range file.order {
		if !seen[s.benchmarkID] {
			seen[s.benchmarkID] = true
			labels = append(labels, label(s.benchmarkID))
		}
	}
	return labels
}
