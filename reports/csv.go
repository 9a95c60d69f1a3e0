package reports

import (
	"encoding/csv"
	"io"
	"regexp"
	"slices"
)

// writeCSV writes rows under a header. A cell that a spreadsheet would take for a
// formula gets an apostrophe in front; numbers stay numbers.
func writeCSV(w io.Writer, header []string, rows [][]string) error {
	var records [][]string
	for _, row := range slices.Concat([][]string{header}, rows) {
		records = append(records, mapSlice(row, escapeCSVCell))
	}
	return csv.NewWriter(w).WriteAll(records)
}

var (
	formulaPattern      = regexp.MustCompile(`^\s*[=+\-@]`)
	signedNumberPattern = regexp.MustCompile(`^[+-]\d+(\.\d+)?([eE][+-]?\d+)?%?$`)
)

func escapeCSVCell(text string) string {
	text = Sanitize(text)
	if formulaPattern.MatchString(text) && !signedNumberPattern.MatchString(text) {
		return "'" + text
	}
	return text
}

func mapSlice[From, To any](list []From, f func(From) To) []To {
	result := make([]To, len(list))
	for i, item := range list {
		result[i] = f(item)
	}
	return result
}
