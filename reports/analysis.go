package reports

import (
	"html/template"
	"io"
	"strconv"
)

// AnalysisFormats are those of a [Analysis].
var AnalysisFormats = []Format{FormatTable, FormatJSON, FormatMarkdown, FormatHTML}

// An Analysis is a few answers to one question: a conclusion, a table and plots.
type Analysis struct {
	Charts   []Chart
	Warnings []string

	heading   // its Remarks are the conclusion
	header    []string
	rows      [][]string
	notes     []string // below the table
	writeJSON func(io.Writer) error
}

// BuildReport returns the study in each of its formats.
func (s *Analysis) BuildReport() Report {
	body := func(d *textDocument) {
		d.writeRows(s.header, s.rows)
		for _, note := range s.notes {
			d.writeParagraph("%s", note)
		}
	}
	prose := func(style documentStyle) func(io.Writer) error {
		return func(w io.Writer) error {
			d := &textDocument{documentStyle: style}
			d.writeHeading("%s", s.Title)
			for _, remark := range s.Remarks {
				d.writeParagraph("%s", remark)
			}
			body(d)
			return d.writeTo(w)
		}
	}
	return Report{
		FormatTable: prose(terminalStyle), FormatMarkdown: prose(markdownStyle), FormatJSON: s.writeJSON,
		FormatHTML: func(w io.Writer) error {
			tables := &textDocument{documentStyle: htmlStyle}
			s.writeWarnings(tables)
			body(tables)
			if tables.err != nil {
				return tables.err
			}
			return getPageTemplates().ExecuteTemplate(w, "study.html", struct {
				heading
				Figures []pageChart
				Tables  template.HTML // htmlStyle has escaped all the text in it
			}{s.heading, mapSlice(s.Charts, toPageChart), template.HTML(tables.text.String())})
		},
	}
}

func (s *Analysis) writeWarnings(d *textDocument) {
	for _, warning := range s.Warnings {
		d.writeParagraph("Warning: %s.", warning)
	}
}

func (s *Analysis) addChart(name, caption, svg string, header []string, rows [][]string) {
	s.Charts = append(s.Charts, Chart{Name: name, Caption: caption, SVG: svg, WriteSamples: func(w io.Writer) error { return writeCSV(w, header, rows) }})
}

func newJSONLinesWriter[T any](lines []T) func(io.Writer) error {
	return func(w io.Writer) error { return WriteJSONLines(w, lines...) }
}

// formatDecimal words a cost or a time in the user's own unit, without the noise of rounding.
func formatDecimal(value float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 13, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// computeGap is the share by which a value passes a bound, or nil if that is not finite.
func computeGap(value, bound float64, optimal bool) *float64 {
	if optimal {
		return new(0.0)
	}
	return toFiniteOrNil(value/bound - 1)
}

func formatGap(gap *float64) string {
	switch {
	case gap == nil:
		return "-"
	case *gap == 0:
		return "optimal"
	case *gap < 0.0005:
		return "under 0.1%"
	default:
		return formatSignedPercent(*gap)
	}
}
