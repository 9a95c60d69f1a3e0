package reports_test

import (
	"io"
	"strings"
	"testing"

	"example.com/squall/reports"
)

func TestASuitesReportMayHaveAByteOrderMark(t *testing.T) {
	if entries, err := reports.ReadSuite(strings.NewReader("\ufeff{\"name\": \"a\", \"expect\": \"pass\"}\r\n\r\n"), t.TempDir()); len(entries) != 1 {
		t.Errorf("got %v, %v", entries, err)
	}
}

// Whatever is read as a suite can be written in every format.
func FuzzReadSuite(f *testing.F) {
	for _, seed := range []string{
		`{"name": "a", "expect": "pass"}`,
		`{"name": "a", "expect": "fail", "impl": "a", "verdict": "fail", "hunted": true}`,
		`{"name": "a", "expect": "pass", "impl": "a", "nodes": -1, "verdict": "pass", "faults": [{}], "usage": [{}], "rounds": {}, "exploration": {}}`,
		`{"name": "a", "expect": "pass", "impl": "a", "dir": "01-a", "names": ["x"], "verdict": "fail", "story": [""], "failures": [{}],
		  "checks": [{"name": "progress", "verdict": "fail", "explanation": "at 1s, n7"}]}`,
	} {
		f.Add(seed)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		entries, err := reports.ReadSuite(strings.NewReader(text), dir)
		if err != nil {
			return
		}
		for format, write := range reports.NewSuiteReport(entries, "chaos", dir) {
			if err := write(io.Discard); err != nil {
				t.Errorf("%s: %v", format, err)
			}
		}
	})
}
