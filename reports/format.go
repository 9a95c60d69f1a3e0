package reports

import (
	"io"
	"os"
	"path/filepath"

	"example.com/squall/internal/atomicfile"
)

// A Format is one way to write a report.
type Format string

// The formats.
const (
	FormatTable     Format = "table" // for a terminal
	FormatJSON      Format = "json"
	FormatCSV       Format = "csv"
	FormatJUnit     Format = "junit"
	FormatMarkdown  Format = "markdown"
	FormatBenchmark Format = "benchmark" // Go's benchmark text, which benchstat reads
	FormatHTML      Format = "html"
)

// Formats lists them all.
var Formats = []Format{FormatTable, FormatJSON, FormatCSV, FormatJUnit, FormatMarkdown, FormatBenchmark, FormatHTML}

var fileNames = map[Format]string{
	FormatTable: "report.txt", FormatJSON: "report.jsonl", FormatCSV: "report.csv", FormatJUnit: "junit.xml",
	FormatMarkdown: "report.md", FormatBenchmark: "benchmark.txt", FormatHTML: "report.html",
}

// FileName returns the name of the format's file in a folder of output.
func (f Format) FileName() string { return fileNames[f] }

// A Report is one outcome, with a writer for each format that it has.
type Report map[Format]func(io.Writer) error

// SaveFile writes a file, in place of any that is there, and makes its folder if need be.
// A new file appears whole or not at all.
func SaveFile(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicfile.Write(path, write)
}
