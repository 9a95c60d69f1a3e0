package reports

import (
	"fmt"
	"html"
	"html/template"
	"io"
	"strings"

	"example.com/squall/checkers"
	"example.com/squall/harness/compare"
)

var htmlStyle = documentStyle{
	heading: func(text string) string { return "<h3>" + html.EscapeString(text) + "</h3>\n" },
	paragraph: func(text string) string {
		if text == "" {
			return ""
		}
		return `<p class="note">` + html.EscapeString(text) + "</p>\n"
	},
	table: func(w io.Writer, header []string, rows [][]string) error {
		return getPageTemplates().ExecuteTemplate(w, "table", pageTable{header, rows})
	},
	maxMetricColumns: 5,
}

type comparisonSection struct {
	*compare.Comparison
	Anchor, Intervals                   string
	Marked                              []*compare.Cell
	Load, Scaling, Minor, Distributions []pageChart
	Incomplete                          bool
	Tables                              template.HTML // htmlStyle has escaped all the text in it
}

func writeComparisonsPage(w io.Writer, comparisons []*compare.Comparison, program string) error {
	p := struct {
		heading
		Sections []comparisonSection
	}{Title: "bench suite", Verdict: checkers.Pass}
	for i, g := range buildChartSets(comparisons) {
		c := comparisons[i]
		s := comparisonSection{
			Comparison: c, Anchor: fmt.Sprint("comparison-", i+1), Incomplete: g.Incomplete,
			Load: mapSlice(g.Load, toPageChart), Scaling: mapSlice(g.Scaling, toPageChart), Minor: mapSlice(g.Minor, toPageChart), Distributions: mapSlice(g.Distributions, toPageChart),
			Intervals: "Bars span the 95% interval of the median.",
		}
		for j := range c.Cells {
			cell := &c.Cells[j]
			if cell.Mark != "" {
				s.Marked = append(s.Marked, cell)
			}
			for _, f := range cell.Summaries {
				if f.Confidence < 0.95 {
					s.Intervals = "Bars span the 95% interval of the median or, where the runs are too few for that, their range."
				}
			}
		}
		// The page leads with the conclusion.
		tables, unconcluded := &textDocument{documentStyle: htmlStyle}, *c
		unconcluded.Conclusion = ""
		tables.writeComparison(&unconcluded, program)
		if tables.err != nil {
			return tables.err
		}
		s.Tables = template.HTML(tables.text.String())
		p.Sections, p.Verdict = append(p.Sections, s), max(p.Verdict, c.Verdict)
	}
	p.Badge = "checks: " + p.Verdict.String()
	if len(comparisons) == 1 {
		p.Title, p.Facts = comparisons[0].Name, []fact{{"variants", strings.Join(comparisons[0].Variants, ", ")}}
	}
	return getPageTemplates().ExecuteTemplate(w, "comparison.html", p)
}
