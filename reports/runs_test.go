package reports

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/perf/benchfmt"

	"example.com/squall/checkers"
	"example.com/squall/harness"
)

// newMixedSuite has a pass, a flaw that was caught, one that was missed, and a run that was never reached.
func newMixedSuite() []harness.Entry {
	passed := &harness.Result{
		Impl: "kv/raft", On: "udp", Nodes: 5, Dir: "out/a", Verdict: checkers.Pass, Checks: []checkers.Result{checkers.Passed("x")},
		Messages: 1000, Seconds: 2.5, Ops: harness.Ops{OK: 250}, Usage: []harness.NodeUsage{{CPUSeconds: 0.25, PeakBytes: 3 << 20}, {CPUSeconds: 0.25}},
	}
	missed := &harness.Result{Impl: "kv/raft+x", On: harness.Sim, Verdict: checkers.Pass, Runs: 9, Conclusive: 8, Checks: passed.Checks}
	return []harness.Entry{
		{Name: "kv/raft", Expect: checkers.Pass, Result: passed},
		{Name: injectionText, Expect: checkers.Fail, Result: newInjectionRun().Result},
		{Name: "kv/raft+x", Expect: checkers.Fail, Result: missed, Hunted: true},
		{Name: "late", Expect: checkers.Pass},
	}
}

func TestUsersTextStaysText(t *testing.T) {
	for name, report := range map[string]Report{"run": OfRun(newInjectionRun().Result, "chaos"), "suite": NewSuiteReport(newMixedSuite(), "chaos", "")} {
		records, err := csv.NewReader(strings.NewReader(captureOutput(t, report[FormatCSV]))).ReadAll()
		if cells := slices.Concat(records...); err != nil || slices.Contains(cells, injectionText) || !slices.Contains(cells, "'"+injectionText) {
			t.Errorf("%s: the CSV has %q (%v)", name, records, err)
		}
		cases := listXMLElements(t, captureOutput(t, report[FormatJUnit]))
		if !slices.ContainsFunc(cases, func(e string) bool { return strings.Contains(e, " name="+injectionText+" ") }) || slices.Contains(cases, "script") {
			t.Errorf("%s: the JUnit report has %q", name, cases)
		}
		fence, bars := "", 0
		for line := range strings.Lines(captureOutput(t, report[FormatMarkdown])) {
			switch count := strings.Count(line, "|") - strings.Count(line, `\|`); {
			case fence != "":
				if strings.HasPrefix(line, fence) {
					fence = ""
				}
			case strings.HasPrefix(line, "```"):
				fence = strings.TrimSuffix(line, "text\n")
			case strings.Contains(line, "<script") || strings.Contains(line, "<img"):
				t.Errorf("%s: markup in %q", name, line)
			case !strings.HasPrefix(line, "|"):
				bars = 0
			case bars != 0 && count != bars:
				t.Errorf("%s: the row %q does not fit its table", name, line)
			default:
				bars = count
			}
		}
		if fence != "" {
			t.Errorf("%s: a block of code never ends", name)
		}
	}
}

func TestBenchstatReadsASuite(t *testing.T) {
	var results []*benchfmt.Result
	reader := benchfmt.NewReader(strings.NewReader(captureOutput(t, NewSuiteReport(newMixedSuite(), "chaos", "")[FormatBenchmark])), "suite")
	for reader.Scan() {
		switch record := reader.Result().(type) {
		case *benchfmt.SyntaxError:
			t.Error(record)
		case *benchfmt.Result:
			results = append(results, record.Clone())
		}
	}
	if len(results) != 3 || results[0].Name.String() != "Run/name=kv_raft/on=udp/nodes=5/verdict=pass" {
		t.Fatalf("read %v", results)
	}
	for unit, want := range map[string]float64{"sec/run": 2.5, "msgs/op": 4, "cpu-sec/run": 0.5, "peak-B": 3 << 20} {
		if got, _ := results[0].Value(unit); got != want {
			t.Errorf("%s is %v, want %v", unit, got, want)
		}
	}
}

func TestASuitesCasesFollowExpectations(t *testing.T) {
	got := mapSlice(listEntryCases(newMixedSuite(), "chaos"), func(c testCase) checkers.Verdict { return c.Verdict })
	if want := []checkers.Verdict{checkers.Pass, checkers.Pass, checkers.Fail, checkers.Unknown}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestASuiteIsReadBack(t *testing.T) {
	moved := t.TempDir()
	if err := os.Mkdir(filepath.Join(moved, "a"), 0o777); err != nil {
		t.Fatal(err)
	}
	entries, err := ReadSuite(strings.NewReader(captureOutput(t, NewSuiteReport(newMixedSuite(), "chaos", "")[FormatJSON])), moved)
	if err != nil || !slices.Equal(buildSuiteRows(entries), buildSuiteRows(newMixedSuite())) || !strings.HasPrefix(entries[0].Dir, moved) {
		t.Errorf("read %v, %v", entries, err)
	}
}

func TestTheSuitesTableFitsATerminal(t *testing.T) {
	entries := newMixedSuite()[:1]
	entries = append(entries, harness.Entry{Name: "mutex/ricart-agrawala+spurious-ack", Expect: checkers.Fail, Hunted: true, Result: newBusyRun(6, 1, formatPlainMessage).Result})
	for line := range strings.Lines(captureOutput(t, NewSuiteReport(entries, "chaos", "")[FormatTable])) {
		if utf8.RuneCountInString(line) > 101 {
			t.Errorf("too wide: %s", line)
		}
	}
}

func TestAJobSummaryStaysUnderGitHubsLimit(t *testing.T) {
	failed := &harness.Result{Verdict: checkers.Fail, Checks: []checkers.Result{checkers.Failed("x", "%s", strings.Repeat("y", 50_000))}}
	entries := slices.Repeat([]harness.Entry{{Name: "caught", Expect: checkers.Fail, Result: failed}}, 100)
	entries = append(entries, harness.Entry{Name: "surprise", Expect: checkers.Pass, Result: failed})
	if text := captureOutput(t, NewSuiteReport(entries, "chaos", "")[FormatMarkdown]); len(text) > 1<<20 || !strings.Contains(text, "<details open><summary>❌ surprise") {
		t.Errorf("%d bytes, or the surprise is left out", len(text))
	}
}
