package reports

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"example.com/squall/checkers"
	"example.com/squall/harness"
)

var runsHeader = []string{
	"name", "expect", "verdict", "impl", "on", "seed", "nodes", "ops_ok", "ops_fail", "ops_info", "messages",
	"faults", "faults_took_effect", "fault_kinds", "run_seconds", "cpu_seconds", "peak_memory_bytes", "hunt_runs", "check", "explanation", "digest", "dir",
}

// writeRunsCSV writes a row for each run. A cell is empty where nothing was measured.
func writeRunsCSV(w io.Writer, entries []harness.Entry, expectations bool) error {
	var rows [][]string
	for _, e := range entries {
		cells := map[string]string{"name": e.Name, "verdict": checkers.Unknown.String(), "explanation": "not run"}
		if expectations {
			cells["expect"] = e.Expect.String()
		}
		if e.Result != nil {
			fillCells(cells, e.Result)
		}
		rows = append(rows, mapSlice(runsHeader, func(column string) string { return cells[column] }))
	}
	return writeCSV(w, runsHeader, rows)
}

func fillCells(cells map[string]string, r *harness.Result) {
	cells["verdict"], cells["impl"], cells["on"], cells["seed"] = r.Verdict.String(), r.Impl, r.On, fmt.Sprint(r.Seed)
	cells["explanation"] = ""
	if r.Verdict != checkers.Pass {
		cells["check"], cells["explanation"] = r.Worst().Name, r.Worst().Explanation
	}
	if r.Runs > 0 {
		cells["hunt_runs"] = strconv.Itoa(r.Runs)
	}
	if r.Dir == "" {
		return // a hunt that found nothing describes no run
	}
	count, kinds := countEffectiveFaults(r.Faults)
	for column, n := range map[string]int{
		"nodes": r.Nodes, "ops_ok": r.Ops.OK, "ops_fail": r.Ops.Fail, "ops_info": r.Ops.Info,
		"messages": r.Messages, "faults": len(r.Faults), "faults_took_effect": count,
	} {
		cells[column] = strconv.Itoa(n)
	}
	cells["fault_kinds"], cells["run_seconds"], cells["digest"], cells["dir"] = kinds, formatExact(r.Seconds), r.Digest, r.Dir
	if seconds, peak := sumUsage(r); len(r.Usage) > 0 {
		cells["cpu_seconds"], cells["peak_memory_bytes"] = fmt.Sprintf("%.6f", seconds), fmt.Sprint(peak)
	}
}

// listCheckCases makes a case of each check of one run.
func listCheckCases(r *harness.Result, program string) []testCase {
	return mapSlice(r.Checks, func(check checkers.Result) testCase {
		c := testCase{Class: r.Impl, Name: check.Name, Verdict: check.Verdict, Message: check.Explanation}
		if check.Verdict != checkers.Pass {
			c.Output = formatRunDetails(r, program)
		}
		return c
	})
}

// listEntryCases makes a case of each run of a suite. A flaw that was caught is a pass.
func listEntryCases(entries []harness.Entry, program string) []testCase {
	return mapSlice(entries, func(e harness.Entry) testCase {
		c := testCase{Class: "chaos suite", Name: e.Name, Verdict: e.ExpectationVerdict(), Message: FormatOutcome(&e)}
		if e.Result != nil {
			c.Message += ": " + formatWorstCheck(e.Result)
			c.Seconds, c.Output = e.Seconds, c.Message+"\n"+formatRunDetails(e.Result, program)
		}
		return c
	})
}

func formatRunDetails(r *harness.Result, program string) string {
	if r.Dir == "" {
		return formatHuntPass(r)
	}
	text := fmt.Sprintf("%s\non %s, seed %d, digest %s\n%s", strings.Join(r.Story, "\n"), r.On, r.Seed, r.Digest, formatReplayCommand(r, program))
	return strings.TrimSpace(text)
}

// writeRunsBenchmark writes a line of Go benchmark text for each run. The verdict is
// part of its name, so benchstat never sets a broken run against a correct one.
func writeRunsBenchmark(w io.Writer, entries []harness.Entry) error {
	var text strings.Builder
	text.WriteString("Unit ok-ops/run better=higher\nUnit conclusive-runs better=higher\n")
	for _, e := range entries {
		if e.Result == nil {
			continue
		}
		if e.Dir == "" {
			fmt.Fprintf(&text, "BenchmarkHunt/name=%s/verdict=%s 1 %d runs %d conclusive-runs\n", sanitizeBenchmarkName(e.Name), e.Verdict, e.Runs, e.Conclusive)
			continue
		}
		fmt.Fprintf(&text, "BenchmarkRun/name=%s/on=%s/nodes=%d/verdict=%s 1 %s sec/run %d msgs/run",
			sanitizeBenchmarkName(e.Name), sanitizeBenchmarkName(e.On), e.Nodes, e.Verdict, formatExact(e.Seconds), e.Messages)
		if e.Ops.OK > 0 {
			fmt.Fprintf(&text, " %d ok-ops/run %.4g msgs/op", e.Ops.OK, float64(e.Messages)/float64(e.Ops.OK))
		}
		if seconds, peak := sumUsage(e.Result); len(e.Usage) > 0 {
			fmt.Fprintf(&text, " %.6f cpu-sec/run %d peak-B", seconds, peak)
		}
		text.WriteString("\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}
