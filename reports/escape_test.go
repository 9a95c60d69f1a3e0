package reports

import (
	"encoding/csv"
	"encoding/xml"
	"strings"
	"testing"

	"example.com/squall/checkers"
)

func TestCSVCellsAreNeverFormulas(t *testing.T) {
	for cell, want := range map[string]string{
		"=1+1": "'=1+1", " =A1": "' =A1", "+cmd": "'+cmd", "-2+3": "'-2+3", "@SUM(A1)": "'@SUM(A1)", "\t=1": "'\t=1",
		"-2.5": "-2.5", "+3.1%": "+3.1%", "-1e-06": "-1e-06", "a,\"b\"\n=c": "a,\"b\"\n=c", "<script>|": "<script>|",
	} {
		var text strings.Builder
		if err := writeCSV(&text, []string{cell}, [][]string{{cell}}); err != nil {
			t.Fatal(err)
		}
		records, err := csv.NewReader(strings.NewReader(text.String())).ReadAll()
		if err != nil || len(records) != 2 || records[0][0] != want || records[1][0] != want {
			t.Errorf("%q is read back as %q (%v), want %q", cell, records, err, want)
		}
	}
}

func TestMarkdownStaysText(t *testing.T) {
	var table strings.Builder
	if err := renderMarkdownTable(&table, []string{"a|b"}, [][]string{{"<script>\\|\n[x](y)"}}); err != nil {
		t.Fatal(err)
	}
	for _, c := range [][2]string{
		{table.String(), "| a\\|b |\n|---|\n| &lt;script&gt;\\\\\\|<br>\\[x\\](y) |\n"},
		{escapeMarkdown("=== *a*"), `\=== \*a\*`},
		{escapeMarkdown("    12. b"), `12\. b`},
		{escapeMarkdown("1.5 ms"), "1.5 ms"},
		{formatCodeBlock("```\n<b>"), "``````text\n```\n<b>\n``````\n"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestJUnitIsReadBack(t *testing.T) {
	const hostile = "<script>]]>&\"|"
	var text strings.Builder
	err := writeJUnit(&text, hostile, []testCase{
		{Name: "good", Verdict: checkers.Pass, Seconds: 1},
		{Name: hostile, Verdict: checkers.Fail, Message: hostile + "\nmore\x00", Seconds: 0.5},
		{Name: "unsure", Verdict: checkers.Unknown, Message: "why"},
	})
	if err != nil {
		t.Fatal(err)
	}
	var read struct {
		junitCounts
		Cases []junitCase `xml:"testsuite>testcase"`
	}
	if err := xml.Unmarshal([]byte(text.String()), &read); err != nil {
		t.Fatal(err)
	}
	if want := (junitCounts{hostile, 3, 1, 1, "1.500"}); read.junitCounts != want {
		t.Errorf("counts %v, want %v", read.junitCounts, want)
	}
	good, bad, unsure := read.Cases[0], read.Cases[1], read.Cases[2]
	if good.Failure != nil || good.Error != nil || bad.Name != hostile || bad.Failure.Message != hostile || unsure.Error.Text != "why" {
		t.Errorf("cases are wrong in\n%s", text.String())
	}
}
