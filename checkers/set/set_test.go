package set_test

import (
	"strings"
	"testing"

	"example.com/squall/checkers/set"
	"example.com/squall/internal/testutil/synthetic"
)

func TestCheck(t *testing.T) {
	for script, want := range map[string]string{
		"0 add 1; 0 add 2; 1 read [2 1]":                                     "pass",
		"0 add 1; 1 read []; 1 read [1]":                                     "pass",
		"0 add 1; 0 invoke add 2; 0 info add 2; 1 read [1]":                  "pass",
		"0 add 1; 0 invoke add 2; 1 read #{1 2}":                             "pass",
		"0 add 1; 1 invoke read nil; 0 add 2; 1 ok read [1]":                 "pass",
		"0 invoke add 1; 0 fail add 1; 0 add 1; 1 read [1]":                  "pass",
		"0 add 1; 0 add 2; 1 read [1 2]; 1 read [2]":                         "fail add 1 (line 2) is lost from the final read [2] (line 8)",
		"0 add 1; 1 read nil":                                                "fail add 1 (line 2) is lost",
		"0 add 1; 1 read [1 7]; 1 read [1]":                                  "fail read [1,7] (line 4) holds 7, which nobody added",
		"0 add 1; 0 invoke add 2; 0 fail add 2; 1 read [1 2]":                "fail read [1,2] (line 6) holds 2, whose add had failed",
		"1 read [1]; 0 add 1; 1 read [1]":                                    "fail read [1] (line 2) holds 1",
		"0 add 1; 1 invoke read nil":                                         "unknown the set was never read",
		"1 read []; 0 add 1":                                                 "unknown no add had succeeded",
		"0 add 1; 1 read 1":                                                  "line 4: a read of a set returns a list",
		"0 add 1; 1 read [1]; 0 invoke remove 1; 0 fail remove 1; 1 read []": `line 5: unknown set operation "remove"`,
	} {
		if got := synthetic.FormatResult(set.Check(synthetic.ParseScript(script))); !strings.HasPrefix(got, want) {
			t.Errorf("%s\ngot  %s\nwant %s", script, got, want)
		}
	}
}
