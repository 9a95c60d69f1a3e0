package reports

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/internal/textfile"
)

// OfRun returns the report of a run, a replay, a shrink or a hunt. Program is how the user starts the chaos command.
func OfRun(r *harness.Result, program string) Report {
	alone := []harness.Entry{{Name: r.Impl, Result: r}}
	return Report{
		FormatTable:     func(w io.Writer) error { return writeRun(w, r, program) },
		FormatJSON:      func(w io.Writer) error { return WriteJSONLines(w, r) },
		FormatCSV:       func(w io.Writer) error { return writeRunsCSV(w, alone, false) },
		FormatJUnit:     func(w io.Writer) error { return writeJUnit(w, r.Impl, listCheckCases(r, program)) },
		FormatMarkdown:  func(w io.Writer) error { return writeRunMarkdown(w, r, program) },
		FormatBenchmark: func(w io.Writer) error { return writeRunsBenchmark(w, alone) },
		FormatHTML:      func(w io.Writer) error { return writeResultPage(w, r, program) },
	}
}

// NewSuiteReport returns the report of a suite. If dir is not "", it is the folder that
// the page goes into, and the page links to those of the runs.
func NewSuiteReport(entries []harness.Entry, program, dir string) Report {
	return Report{
		FormatTable:     func(w io.Writer) error { return writeSuite(w, entries, program) },
		FormatJSON:      func(w io.Writer) error { return writeSuiteJSON(w, entries) },
		FormatCSV:       func(w io.Writer) error { return writeRunsCSV(w, entries, true) },
		FormatJUnit:     func(w io.Writer) error { return writeJUnit(w, "chaos suite", listEntryCases(entries, program)) },
		FormatMarkdown:  func(w io.Writer) error { return writeSuiteMarkdown(w, entries, program) },
		FormatBenchmark: func(w io.Writer) error { return writeRunsBenchmark(w, entries) },
		FormatHTML:      func(w io.Writer) error { return writeSuitePage(w, entries, program, dir) },
	}
}

// writeSuiteJSON gives an entry that was not run a verdict too, so that a script which reads only that is not misled.
func writeSuiteJSON(w io.Writer, entries []harness.Entry) error {
	type line struct {
		harness.Entry
		Verdict checkers.Verdict `json:"verdict"`
	}
	return WriteJSONLines(w, mapSlice(entries, func(e harness.Entry) line {
		if e.Result == nil {
			return line{e, checkers.Unknown}
		}
		return line{e, e.Verdict}
	})...)
}

// ReadSuite reads the JSON report of a suite whose runs are now in dir.
func ReadSuite(r io.Reader, dir string) (entries []harness.Entry, err error) {
	for decoder := json.NewDecoder(textfile.Decode(r)); decoder.More(); {
		var e struct {
			harness.Entry
			Expect *checkers.Verdict `json:"expect"`
		}
		if err := decoder.Decode(&e); err != nil {
			return nil, fmt.Errorf("entry %d: %w", len(entries)+1, err)
		}
		if e.Expect == nil {
			return nil, errors.New("this is not the report of a chaos suite")
		}
		e.Entry.Expect = *e.Expect
		if e.Result == nil || e.Impl == "" {
			e.Result = nil
		} else if _, err := os.Stat(filepath.Join(dir, filepath.Base(e.Dir))); e.Dir != "" && err == nil {
			e.Dir = filepath.Join(dir, filepath.Base(e.Dir)) // those of a merged suite stay with their shards
		}
		entries = append(entries, e.Entry)
	}
	if len(entries) == 0 {
		return nil, errors.New("it lists no runs")
	}
	return entries, nil
}

// A runRow is a run as people see it in a table.
type runRow struct{ Name, On, Verdict, Faults, Ops, Messages, CPU, Memory string }

var runColumns = []string{"Run", "On", "Verdict", "Faults that took effect", "Ops ok/fail/info", "Messages", "CPU", "Memory"}

func (r runRow) listCells() []string {
	return []string{r.Name, r.On, r.Verdict, r.Faults, r.Ops, r.Messages, r.CPU, r.Memory}
}

// formatMessageCount is "-" for a program whose traffic is only bytes to Squall.
func formatMessageCount(r *harness.Result) string {
	if r.Unrepeatable && r.Messages+len(r.LayerMessages) == 0 {
		return "-"
	}
	return fmt.Sprint(r.Messages)
}

func newRunRow(name string, r *harness.Result) runRow {
	row := runRow{Name: name, On: r.On, Verdict: r.Verdict.String(), Ops: "-", Messages: formatMessageCount(r), CPU: "-", Memory: "-"}
	count, kinds := countEffectiveFaults(r.Faults)
	row.Faults = strings.TrimSuffix(fmt.Sprintf("%d of %d: %s", count, len(r.Faults), kinds), ": ")
	if r.Ops.Total() > 0 {
		row.Ops = fmt.Sprintf("%d/%d/%d", r.Ops.OK, r.Ops.Fail, r.Ops.Info)
	}
	if seconds, peak := sumUsage(r); len(r.Usage) > 0 {
		row.CPU, row.Memory = fmt.Sprintf("%.0f ms", 1000*seconds), fmt.Sprintf("%d MiB", peak>>20)
	}
	return row
}

func newEntryRow(e *harness.Entry) runRow {
	if e.Result == nil {
		return runRow{e.Name, "-", FormatOutcome(e), "-", "-", "-", "-", "-"}
	}
	row := newRunRow(e.Name, e.Result)
	row.Verdict = FormatOutcome(e)
	if e.Hunted {
		row.On = "sim*"
	}
	return row
}

// formatHuntFootnote explains the star of [newEntryRow], if any entry has one.
func formatHuntFootnote(entries []harness.Entry) string {
	if !slices.ContainsFunc(entries, func(e harness.Entry) bool { return e.Hunted }) {
		return ""
	}
	return "* The flaw did not show in one run, so this is the result of a hunt in the simulator."
}

func buildSuiteRows(entries []harness.Entry) []runRow {
	return mapSlice(entries, func(e harness.Entry) runRow { return newEntryRow(&e) })
}

// countEffectiveFaults counts the faults that took effect, and lists their kinds.
func countEffectiveFaults(faults []harness.FaultOutcome) (count int, kinds string) {
	var names []string
	for _, f := range faults {
		if f.TookEffect {
			names = append(names, string(f.Kind))
		}
	}
	slices.Sort(names)
	return len(names), strings.Join(slices.Compact(names), " ")
}

// formatFaultTime words when a fault was in force, or is "" if it took no effect.
func formatFaultTime(f harness.FaultOutcome) string {
	switch {
	case !f.TookEffect || f.Start == nil:
		return ""
	case f.End == nil:
		return fmt.Sprintf("from %.3fs", *f.Start)
	default:
		return fmt.Sprintf("%.3fs to %.3fs", *f.Start, *f.End)
	}
}

// sumUsage returns the CPU time of all nodes, and the most memory that any one took.
func sumUsage(r *harness.Result) (seconds float64, peak uint64) {
	for _, u := range r.Usage {
		seconds, peak = seconds+u.CPUSeconds, max(peak, u.PeakBytes)
	}
	return seconds, peak
}

// FormatOutcome words an entry's verdict against its expectation.
func FormatOutcome(e *harness.Entry) string {
	switch {
	case e.Result == nil:
		return "not run"
	case e.DescribeWrongFailure(e.Result) != "":
		return "fail, NOT AS EXPECTED: " + e.DescribeWrongFailure(e.Result)
	case e.Verdict == e.Expect && e.Verdict == checkers.Fail:
		return "fail, as expected"
	case e.Verdict == e.Expect:
		return e.Verdict.String()
	default:
		return fmt.Sprintf("%s, EXPECTED %s", e.Verdict, e.Expect)
	}
}

func formatSuiteCounts(entries []harness.Entry) string {
	counts := map[checkers.Verdict]int{}
	for i := range entries {
		counts[entries[i].ExpectationVerdict()]++
	}
	return fmt.Sprintf("%d as expected, %d not, %d unknown.", counts[checkers.Pass], counts[checkers.Fail], counts[checkers.Unknown])
}

// ComputeSuiteVerdict returns pass if every entry went as expected, and otherwise the worst judgement.
func ComputeSuiteVerdict(entries []harness.Entry) checkers.Verdict {
	verdict := checkers.Pass
	for i := range entries {
		verdict = max(verdict, entries[i].ExpectationVerdict())
	}
	return verdict
}

// listEntriesToExplain returns the entries that have something to explain: those that did not go as expected, then the other failures.
func listEntriesToExplain(entries []harness.Entry) []harness.Entry {
	entries = slices.DeleteFunc(slices.Clone(entries), func(e harness.Entry) bool {
		return e.Result == nil || e.Verdict == checkers.Pass && e.Expect == checkers.Pass
	})
	slices.SortStableFunc(entries, func(a, b harness.Entry) int { return int(b.ExpectationVerdict() - a.ExpectationVerdict()) })
	return entries
}

// formatWorstCheck words the check that decided a verdict.
func formatWorstCheck(r *harness.Result) string {
	if r.Verdict == checkers.Pass {
		return "every check passed"
	}
	return r.Worst().Name + ": " + r.Worst().Explanation
}

func formatHuntPass(r *harness.Result) string {
	return fmt.Sprintf("%d %s from seed %d, %d of them conclusive, and no failure.", r.Runs, english.PluralWord(r.Runs, "run", ""), r.Seed, r.Conclusive)
}

// listRemarks are what a reader should know besides the verdict.
func listRemarks(r *harness.Result) (sentences []string) {
	if r.OutsideModel != "" {
		sentences = append(sentences, fmt.Sprintf("This run is outside the algorithm's fault model: %s.", r.OutsideModel))
	}
	for _, what := range r.NotTested {
		sentences = append(sentences, "Not tested: "+what+".")
	}
	if r.KernelDrops > 0 {
		sentences = append(sentences, fmt.Sprintf("The kernel dropped %s, besides those that the nemesis did.", english.Plural(r.KernelDrops, "datagram", "")))
	}
	for i, f := range r.Failures {
		first, _, _ := strings.Cut(f.Explanation, "\n")
		shards := strings.Join(mapSlice(slices.Sorted(slices.Values(f.Shards)), strconv.Itoa), ",")
		sentences = append(sentences, fmt.Sprintf("Failure %d of %d (shard %s; stored in %s): %s: %s", i+1, len(r.Failures), shards, f.Dirs[0], f.Check, first))
	}
	return append(sentences, describeCosts(r)...)
}

const noReplayNotice = "The nodes have timers of their own, so the seed repeats the plan and the operations, but not the run itself."

// formatReplayCommand returns the command that replays a run, or "" if none is stored.
func formatReplayCommand(r *harness.Result, program string) string {
	if r.Dir == "" {
		return ""
	}
	if r.Unrepeatable {
		return formatPathCommand(program, "run", filepath.Join(r.Dir, "scenario.yaml"))
	}
	return formatPathCommand(program, "replay", r.Dir)
}

// FormatReportCommand returns the command that draws a stored run.
func FormatReportCommand(r *harness.Result, program string) string {
	return formatPathCommand(program, "report", r.Dir)
}
