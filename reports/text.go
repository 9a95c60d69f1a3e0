// Package reports shows results to people and to programs.
//
// A [Report] has a writer for each [Format]. [OfRun], [NewSuiteReport], [NewComparisonReport] and [NewDiffReport] make one, and a [Analysis] does
// so for the models and solvers. [NewVisualization] makes the page and the figures of a stored run. Users' text stays text in all.
package reports

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"
	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/tw"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/internal/textfile"
)

// WriteJSONLines writes each value as one line.
func WriteJSONLines[T any](w io.Writer, values ...T) error {
	for _, value := range values {
		line, err := json.Marshal(value)
		if err != nil {
			return err
		}
		// JSON requires no escape for the control characters above U+001F, which terminals also obey.
		if _, err := fmt.Fprintln(w, textfile.EscapeControls(string(line))); err != nil {
			return err
		}
	}
	return nil
}

// writeTable writes rows under a header.
func writeTable(w io.Writer, header []string, rows [][]string) error {
	// By default the library rewrites headers, and measures characters by the locale.
	table := tablewriter.NewTable(w, tablewriter.WithHeaderAutoFormat(tw.Off), tablewriter.WithEastAsian(tw.Off),
		tablewriter.WithHeaderAlignment(tw.AlignLeft), tablewriter.WithRowAutoWrap(tw.WrapNone))
	table.Header(header)
	for _, row := range rows {
		for i := range row {
			row[i] = Sanitize(row[i])
		}
	}
	if err := table.Bulk(rows); err != nil {
		return err
	}
	return table.Render()
}

// Sanitize replaces the control characters in a user's text, which a terminal would obey.
func Sanitize(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// WriteCatalog writes the algorithms as a table.
func WriteCatalog(w io.Writer, algorithms []harness.Algorithm) error {
	var rows [][]string
	for i := range algorithms {
		a := &algorithms[i]
		var about strings.Builder
		about.WriteString(a.Summary)
		if a.Expect() == checkers.Pass {
			about.WriteString("\nTolerates: " + a.Tolerates.String())
			for _, o := range a.Options {
				fmt.Fprintf(&about, "\n--set %s=%s: %s", o.Name, o.Default, o.Help)
			}
		}
		rows = append(rows, []string{a.Name, a.Expect().String(), about.String()})
	}
	return writeTable(w, []string{"Name", "Expect", "About"}, rows)
}

// writeRun writes one result. Program is how the user starts the chaos command.
func writeRun(w io.Writer, r *harness.Result, program string) error {
	var text strings.Builder
	if r.Dir == "" {
		fmt.Fprintf(&text, "%s: %s\n", r.Impl, formatHuntPass(r))
	} else {
		writeRuns(&text, "Algorithm", []runRow{newRunRow(r.Impl, r)})
	}
	if len(r.Failures) > 0 {
		fmt.Fprintf(&text, "The shards made %d runs. This is the shortest of their failures.\n", r.Runs)
	} else if r.Runs > 0 && r.Dir != "" {
		fmt.Fprintf(&text, "Run %d of the hunt failed.\n", r.Runs)
	}
	if len(r.Story) > 0 {
		fmt.Fprintf(&text, "The story, on %s:\n\n  %s\n\n", english.Plural(r.Nodes, "node", ""), indentLines(strings.Join(r.Story, "\n")))
	} else {
		writeFaults(&text, r.Faults)
		for _, check := range r.Checks {
			fmt.Fprintf(&text, "%-7s %s\n", check.Verdict, strings.TrimSuffix(check.Name+": "+indentLines(check.Explanation), ": "))
		}
	}
	for _, remark := range listRemarks(r) {
		fmt.Fprintln(&text, remark)
	}
	switch {
	case r.Dir == "":
		fmt.Fprintf(&text, "Verdict: %s\n", r.Verdict)
	case r.Verdict != checkers.Fail && r.Unrepeatable:
		fmt.Fprintf(&text, "Verdict: %s (seed %d), stored in %s\n", r.Verdict, r.Seed, r.Dir)
	case r.Verdict != checkers.Fail:
		fmt.Fprintf(&text, "Verdict: %s (seed %d, digest %s), stored in %s\n", r.Verdict, r.Seed, r.Digest, r.Dir)
	case r.Unrepeatable:
		fmt.Fprintf(&text, "Verdict: fail (seed %d), stored in %s\nAgain:   %s\n%s\n", r.Seed, r.Dir, formatReplayCommand(r, program), noReplayNotice)
		if r.Regression == "" {
			fmt.Fprintf(&text, "Shrink:  %s\n", formatPathCommand(program, "shrink", r.Dir))
		}
	default:
		fmt.Fprintf(&text, "Verdict: fail (seed %d, digest %s)\nReplay:  %s\n", r.Seed, r.Digest, formatPathCommand(program, "replay", r.Dir))
		if r.Regression != "" {
			fmt.Fprintf(&text, "Keep as a test: %s\n", r.Regression)
		} else {
			fmt.Fprintf(&text, "Shrink:  %s\n", formatPathCommand(program, "shrink", r.Dir))
		}
	}
	_, err := io.WriteString(w, Sanitize(text.String()))
	return err
}

func writeFaults(w io.Writer, faults []harness.FaultOutcome) {
	for _, f := range faults {
		fmt.Fprintf(w, "fault   %s: %s\n", cmp.Or(formatFaultTime(f), string(f.Kind)), f.Note)
	}
}

// writeSuite writes a table of a suite's runs, then the witness of each that did not pass.
func writeSuite(w io.Writer, entries []harness.Entry, program string) error {
	var text strings.Builder
	writeRuns(&text, "Run", buildSuiteRows(entries))
	if note := formatHuntFootnote(entries); note != "" {
		text.WriteString(note + "\n")
	}
	for _, e := range entries {
		if e.Result == nil || e.Verdict == checkers.Pass {
			continue
		}
		fmt.Fprintf(&text, "\n%s: %s\n  %s\n", e.Name, FormatOutcome(&e), indentLines(formatWorstCheck(e.Result)))
		if e.Dir != "" {
			fmt.Fprintf(&text, "  %s\n", formatReplayCommand(e.Result, program))
		}
	}
	fmt.Fprintf(&text, "\n%s\n", formatSuiteCounts(entries))
	_, err := io.WriteString(w, Sanitize(text.String()))
	return err
}

// writeRuns writes a table that fits in 100 columns: a run's faults are on a line below it.
func writeRuns(text *strings.Builder, first string, rows []runRow) {
	var table strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	fmt.Fprintf(columns, "%s\tOn\tVerdict\tok/fail/info\tMessages\tCPU\tMemory\n", first)
	for _, row := range rows {
		name := strings.Join(strings.Fields(Sanitize(row.Name)), " ")
		fmt.Fprintf(columns, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", name, row.On, row.Verdict, row.Ops, row.Messages, row.CPU, row.Memory)
	}
	_ = columns.Flush() // a Builder never fails
	lines := strings.Split(table.String(), "\n")
	rule := strings.Repeat("─", utf8.RuneCountInString(lines[0])) + "\n"
	text.WriteString(lines[0] + "\n" + rule)
	for i, row := range rows {
		fmt.Fprintf(text, "%s\n    faults that took effect: %s\n", lines[i+1], row.Faults)
	}
	text.WriteString(rule)
}

func indentLines(text string) string { return strings.ReplaceAll(text, "\n", "\n  ") }

var shellSafePattern = regexp.MustCompile(`^[A-Za-z0-9_@%+=:,./-]+$`)

// formatPathCommand returns the line that applies a verb to a path.
func formatPathCommand(program, verb, path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	return formatShellCommand(program, verb, path)
}

// formatShellCommand returns a line that a shell splits into exactly these words.
func formatShellCommand(words ...string) string {
	for i, word := range words {
		if i == 0 && strings.HasPrefix(word, "go run ") { // not a path, but how a program with none is started
			continue
		}
		if !shellSafePattern.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
