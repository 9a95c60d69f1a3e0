package reports

import (
	"encoding/xml"
	"io"
	"strconv"
	"strings"

	"example.com/squall/checkers"
)

// A testCase is one test case of a JUnit report.
type testCase struct {
	Class, Name string
	// Fail is written as a failure, and Unknown as an error: CI must not show it as a pass.
	Verdict checkers.Verdict
	// Message says why the case did not pass. Its first line is the headline.
	Message string
	Output  string
	Seconds float64
}

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

// writeJUnit writes the cases as one test suite of JUnit XML.
func writeJUnit(w io.Writer, name string, cases []testCase) error {
	var root struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suite struct {
			junitCounts
			Cases []junitCase `xml:"testcase"`
		} `xml:"testsuite"`
	}
	format := func(seconds float64) string { return strconv.FormatFloat(seconds, 'f', 3, 64) }
	counts, seconds := junitCounts{Name: name, Tests: len(cases)}, 0.0
	for _, c := range cases {
		written := junitCase{Class: c.Class, Name: c.Name, Time: format(c.Seconds), Output: c.Output}
		headline, _, _ := strings.Cut(c.Message, "\n")
		switch problem := (&junitProblem{headline, c.Verdict.String(), c.Message}); c.Verdict {
		case checkers.Fail:
			written.Failure, counts.Failures = problem, counts.Failures+1
		case checkers.Unknown:
			written.Error, counts.Errors = problem, counts.Errors+1
		case checkers.Pass:
		}
		root.Suite.Cases, seconds = append(root.Suite.Cases, written), seconds+c.Seconds
	}
	counts.Time = format(seconds)
	root.junitCounts, root.Suite.junitCounts = counts, counts
	text, err := xml.MarshalIndent(root, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	}
	return err
}
