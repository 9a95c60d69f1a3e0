package counter_test

import (
	"strings"
	"testing"

	"example.com/squall/checkers/counter"
	"example.com/squall/internal/testutil/synthetic"
)

func TestCheck(t *testing.T) {
	for script, want := range map[string]string{
		"0 add 1; 0 add -3; 1 read 8":                                    "pass",
		"0 invoke add 5; 0 info add 5; 1 read 15; 1 read 10":             "pass",
		"1 invoke read nil; 0 add 2; 0 add -7; 1 ok read 3":              "pass",
		"1 invoke read nil; 0 add 2; 0 add -7; 1 ok read 2":              "fail read 2 (line 6) is out of bounds: the adds by then allow only 3 to 12",
		"0 add 1; 1 read 10":                                             "fail read 10 (line 4) is out of bounds: the adds by then allow only 11 to 11",
		"1 read 11; 0 add 1":                                             "fail read 11",
		"0 invoke add 1; 1 read 11; 0 fail add 1":                        "fail read 11",
		"0 add 1; 1 invoke read nil; 1 info read nil":                    "unknown the counter was never read",
		"0 add 1; 1 read [1]":                                            "line 4: a counter's read has a whole number",
		"0 add 4000000000000000000; 0 add 4000000000000000000; 1 read 0": "line 3: the adds come to more than",
	} {
		if got := synthetic.FormatResult(counter.Check(synthetic.ParseScript(script), 10)); !strings.HasPrefix(got, want) {
			t.Errorf("%s\ngot  %s\nwant %s", script, got, want)
		}
	}
}
