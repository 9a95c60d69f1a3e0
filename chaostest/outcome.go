package chaostest

import (
	"cmp"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"example.com/squall/checkers"
	"example.com/squall/harness"
)

// An outcome is a result, and the result that a test expects.
type outcome struct {
	name     string // of the algorithm, or of the file
	expected harness.Expectation
	*harness.Result
}

// requireExpectedOutcomes ends the test, with the account of each outcome that is not as wanted, if there is one.
func requireExpectedOutcomes(t testing.TB, outcomes ...outcome) {
	t.Helper()
	var complaints []string
	for _, o := range outcomes {
		switch {
		case slices.ContainsFunc(o.Checks, isDeterminismFailure):
			complaints = append(complaints, o.formatFailure("a node is not deterministic"))
		case o.Verdict == checkers.Unknown:
			complaints = append(complaints, o.formatFailure("the verdict is unknown, which passes no test"))
		case o.Verdict != o.expected.Expect:
			complaints = append(complaints, o.formatFailure(fmt.Sprintf("the verdict is %s, and should be %s", o.Verdict, o.expected.Expect)))
		case !o.expected.IsMetBy(o.Result):
			complaints = append(complaints, o.formatFailure(o.expected.DescribeWrongFailure(o.Result)))
		default:
			t.Logf("%s: %s, as expected (%s)", o.name, o.Verdict, o.describeRuns())
			for _, warning := range o.Warnings {
				t.Logf("warning: %s", warning)
			}
		}
	}
	if len(complaints) > 0 {
		t.Fatalf("%s", strings.Join(complaints, "\n"))
	}
}

func isDeterminismFailure(c checkers.Result) bool {
	return c.Name == "deterministic" && c.Verdict == checkers.Fail
}

func (o *outcome) describeRuns() string {
	switch {
	case o.Exploration != nil:
		return fmt.Sprintf("a %s exploration of %d runs", o.Exploration.Coverage, o.Exploration.Runs)
	case o.Runs == 0:
		return fmt.Sprintf("on %s, seed %d", o.On, o.Seed)
	case o.Verdict == checkers.Fail:
		return fmt.Sprintf("run %d of a hunt", o.Runs)
	default:
		return fmt.Sprintf("a hunt of %d runs", o.Runs)
	}
}

func (o *outcome) formatFailure(what string) string {
	text := fmt.Sprintf("%s: %s (%s)\n%s", o.name, what, o.describeRuns(), o.formatDetails())
	if o.Unrepeatable {
		return text + fmt.Sprintf("The run does not replay, and is stored in %s. The same plan again: go test %s -chaos.replay=%s",
			o.Dir, getTestedPackage(), filepath.ToSlash(cmp.Or(o.Regression, filepath.Join(o.Dir, "scenario.yaml"))))
	}
	if o.Dir != "" {
		// A regression runs to its end, so unlike the shrunk run it can pass once the bug is fixed.
		text += fmt.Sprintf("Replay: go test %s -chaos.replay=%s\n", getTestedPackage(), filepath.ToSlash(cmp.Or(o.Regression, o.Dir)))
	}
	if o.Regression != "" {
		text += "To keep it as a test, copy that file to a folder that chaostest.Replay runs.\n"
	}
	return strings.TrimSuffix(text, "\n")
}

// formatDetails returns the story or, if there is none, the checks that did not pass.
func (o *outcome) formatDetails() string {
	var text strings.Builder
	for _, line := range o.Story {
		fmt.Fprintln(&text, line)
	}
	for _, c := range o.Checks {
		if len(o.Story) == 0 && c.Verdict != checkers.Pass {
			fmt.Fprintf(&text, "%s %s: %s\n", c.Verdict, c.Name, c.Explanation)
		}
		if isDeterminismFailure(c) {
			break // it comes first, and the rest mean little without it
		}
	}
	if o.OutsideModel != "" {
		fmt.Fprintf(&text, "This run is outside the algorithm's fault model: %s.\n", o.OutsideModel)
	}
	for _, warning := range o.Warnings {
		fmt.Fprintln(&text, "warning:", warning)
	}
	return text.String()
}

// getTestedPackage returns the import path, by which the command works anywhere in the module.
func getTestedPackage() string {
	if build, ok := debug.ReadBuildInfo(); ok && build.Path != "" {
		return strings.TrimSuffix(build.Path, ".test")
	}
	return "."
}
