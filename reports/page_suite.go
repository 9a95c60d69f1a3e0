package reports

import (
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/internal/plot"
)

// Limits of the diagrams on a suite's page. They do not zoom, and each run's own page has more.
const (
	maxSuiteEvents       = 20_000
	maxSuiteDiagramBytes = 3 << 20 // bytes in all
	maxSuiteTraceSize    = 16 << 20
)

type suiteRow struct {
	runRow
	Judgement checkers.Verdict
	Anchor    string // of its section, if it has one
	Link      string // to its own page, if that is known
}

type suiteSection struct {
	suiteRow
	Witness, Replay string
	Diagram         *pageChart
	Missing         string // why there is no diagram
}

func writeSuitePage(w io.Writer, entries []harness.Entry, program, dir string) error {
	verdict := ComputeSuiteVerdict(entries)
	p := struct {
		heading
		Header   []string
		Rows     []suiteRow
		Note     string
		Sections []suiteSection
	}{Title: "chaos suite", Verdict: verdict, Badge: verdict.String(), Remarks: []string{formatSuiteCounts(entries)}, Header: runColumns, Note: formatHuntFootnote(entries)}

	anchors, size := map[*harness.Result]string{}, 0
	row := func(e harness.Entry) suiteRow {
		return suiteRow{newEntryRow(&e), e.ExpectationVerdict(), anchors[e.Result], getRunPageLink(e.Result, dir)}
	}
	for i, e := range listEntriesToExplain(entries) {
		anchors[e.Result] = fmt.Sprint("run-", i+1)
		s := suiteSection{suiteRow: row(e), Witness: plot.TruncateText(formatWorstCheck(e.Result), maxPageText), Replay: formatReplayCommand(e.Result, program)}
		switch traceSize, _ := harness.TraceSize(e.Dir); {
		case e.Dir == "" || e.Verdict != checkers.Fail:
		case size > maxSuiteDiagramBytes || traceSize > maxSuiteTraceSize:
			s.Missing = "This page has no room for its diagram; \"chaos report\" draws it."
		default:
			d, err := loadVisualization(e.Result)
			if err != nil {
				s.Missing = "It cannot be drawn: " + err.Error()
				break
			}
			s.Diagram = new(toPageChartWithoutSamples(d.buildDiagram(s.Anchor, maxSuiteEvents).renderChart(maxCompactMarks)))
			size += len(s.Diagram.SVG)
		}
		p.Sections = append(p.Sections, s)
	}
	p.Rows = mapSlice(entries, row)
	return getPageTemplates().ExecuteTemplate(w, "suite.html", p)
}

// getRunPageLink returns the address of a run's page as seen from dir, or "" if it has none.
func getRunPageLink(r *harness.Result, dir string) string {
	if r == nil || r.Dir == "" || dir == "" {
		return ""
	}
	page := filepath.Join(r.Dir, FormatHTML.FileName())
	path, err := filepath.Rel(dir, page)
	if _, missing := os.Stat(page); err != nil || missing != nil {
		return ""
	}
	return (&url.URL{Path: filepath.ToSlash(path)}).String()
}
