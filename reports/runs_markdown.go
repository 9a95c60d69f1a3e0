package reports

import (
	"fmt"
	"html"
	"io"
	"strings"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/internal/plot"
)

// GitHub drops a step's summary if it is over 1 MiB.
const (
	maxSummaryBytes = 900 << 10
	maxSummaryBlock = 20_000 // characters
)

var verdictIcons = map[checkers.Verdict]string{checkers.Pass: "✅", checkers.Unknown: "⚠️", checkers.Fail: "❌"}

func writeRunMarkdown(w io.Writer, r *harness.Result, program string) error {
	var text strings.Builder
	fmt.Fprintf(&text, "## %s %s: %s\n\n", verdictIcons[r.Verdict], escapeMarkdown(r.Impl), r.Verdict)
	if r.Dir == "" {
		fmt.Fprintf(&text, "%s\n\n", formatHuntPass(r))
	} else {
		writeMarkdownTable(&text, runColumns, [][]string{newRunRow(r.Impl, r).listCells()})
	}
	for _, remark := range listRemarks(r) {
		fmt.Fprintf(&text, "%s\n\n", escapeMarkdown(remark))
	}
	if r.Verdict != checkers.Pass {
		writeMarkdownWitness(&text, r, program)
	}
	writeMarkdownTable(&text, []string{"Check", "Verdict"}, mapSlice(r.Checks, func(c checkers.Result) []string {
		return []string{c.Name, verdictIcons[c.Verdict] + " " + c.Verdict.String()}
	}))
	if len(r.Faults) > 0 {
		text.WriteString("<details><summary>Faults</summary>\n\n")
		writeMarkdownTable(&text, faultColumns, mapSlice(r.Faults, formatFaultCells))
		text.WriteString("</details>\n\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}

var faultColumns = []string{"Fault", "In force", "What it did"}

func formatFaultCells(f harness.FaultOutcome) []string {
	return []string{strings.TrimSuffix(string(f.Kind)+"/"+string(f.Mode), "/"), formatFaultTime(f), f.Note}
}

func writeSuiteMarkdown(w io.Writer, entries []harness.Entry, program string) error {
	var text strings.Builder
	fmt.Fprintf(&text, "## %s chaos suite: %s\n\n", verdictIcons[ComputeSuiteVerdict(entries)], strings.TrimSuffix(formatSuiteCounts(entries), "."))
	writeMarkdownTable(&text, runColumns, mapSlice(entries, func(e harness.Entry) []string {
		row := newEntryRow(&e)
		row.Verdict = verdictIcons[e.ExpectationVerdict()] + " " + row.Verdict
		return row.listCells()
	}))
	if note := formatHuntFootnote(entries); note != "" {
		fmt.Fprintf(&text, "%s\n\n", escapeMarkdown(note))
	}
	explained := listEntriesToExplain(entries)
	for i, e := range explained {
		if text.Len() > maxSummaryBytes {
			fmt.Fprintf(&text, "The witnesses of %d more runs are left out, to fit a job summary.\n\n", len(explained)-i)
			break
		}
		open := " open"
		if e.ExpectationVerdict() == checkers.Pass {
			open = ""
		}
		// Within HTML, Markdown's escapes would show, and a blank line would end the element.
		name := html.EscapeString(strings.Join(strings.Fields(Sanitize(e.Name)), " "))
		fmt.Fprintf(&text, "<details%s><summary>%s %s: %s</summary>\n\n", open, verdictIcons[e.ExpectationVerdict()], name, FormatOutcome(&e))
		writeMarkdownWitness(&text, e.Result, program)
		text.WriteString("</details>\n\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func writeMarkdownWitness(text *strings.Builder, r *harness.Result, program string) {
	block := formatWorstCheck(r)
	if len(r.Story) > 0 {
		block = strings.Join(r.Story, "\n")
	}
	text.WriteString(formatCodeBlock(plot.TruncateText(block, maxSummaryBlock)) + "\n")
	if r.Dir != "" {
		fmt.Fprintf(text, "Seed %d. To replay it:\n\n%s\n", r.Seed, formatCodeBlock(formatReplayCommand(r, program)))
	}
}

func writeMarkdownTable(text *strings.Builder, header []string, rows [][]string) {
	_ = renderMarkdownTable(text, header, rows) // a Builder never fails
	text.WriteString("\n")
}
