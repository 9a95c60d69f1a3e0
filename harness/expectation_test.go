package harness

import (
	"testing"

	"example.com/squall/checkers"
)

func TestExpectedFailureMustHaveTheExpectedCause(t *testing.T) {
	for _, test := range []struct {
		expectCheck  string
		failedChecks []string
		messageCount int
		isMet        bool
	}{
		{"", []string{"linearizable"}, 0, true},
		{"", []string{"no-exit"}, 9, false},
		{"", []string{"no-exit", "linearizable"}, 9, true},
		{"", []string{"deterministic"}, 9, false},
		{"", []string{"no-panic"}, 0, false},
		{"", []string{"no-panic"}, 9, true},
		{"", nil, 9, false},
		{"no-panic", []string{"no-panic"}, 0, true},
		{"progress", []string{"linearizable"}, 9, false},
		{"Progress", []string{"linearizable", "progress"}, 9, true},
	} {
		result := &Result{Messages: test.messageCount}
		result.addCheck(checkers.Passed("progress"))
		for _, name := range test.failedChecks {
			result.addCheck(checkers.Failed(name, "failed"))
		}
		if isMet := (Expectation{checkers.Fail, test.expectCheck}).IsMetBy(result); isMet != test.isMet {
			t.Errorf("%+v: IsMetBy returned %v", test, isMet)
		}
	}
}
