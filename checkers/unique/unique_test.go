package unique_test

import (
	"strings"
	"testing"

	"example.com/squall/checkers/unique"
	"example.com/squall/internal/testutil/synthetic"
)

func TestCheck(t *testing.T) {
	for script, want := range map[string]string{
		`0 generate 1; 1 generate "1"; 0 generate [1]`:                         "pass",
		`0 generate 1; 0 generate 2; 1 invoke generate nil; 1 info generate 1`: "pass",
		`0 generate 1; 1 generate 2; 1 generate 1.0`:                           "fail the id 1 was handed out more than once; 3 answers hold only 2 different ids",
		`0 generate {:a 1 :b 2}; 1 generate {:b 2 :a 1}`:                       "fail the id {",
		`0 generate 1`:          "unknown only one id",
		`0 invoke generate nil`: "unknown no operation succeeded",
	} {
		report, err := unique.Check(synthetic.ParseScript(script))
		if got := synthetic.FormatResult(report.Result, err); !strings.HasPrefix(got, want) {
			t.Errorf("%s\ngot  %s\nwant %s", script, got, want)
		}
	}
}
