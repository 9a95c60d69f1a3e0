package counter_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"example.com/squall/checkers"
	"example.com/squall/checkers/counter"
	"example.com/squall/internal/testutil/synthetic"
)

func TestEventual(t *testing.T) {
	for script, want := range map[string]string{
		"0 add 3; 1 read 0; 1 add -5; 1 read -5 | 0 read -2; 1 read -2": "pass",
		"0 add 3; 1 invoke add 4; 1 fail add 4 | 0 read 3":              "pass",
		"0 add 3; 1 add -5 | 0 read 3":                                  "fail the final read 3 (line 6) is wrong: the adds come to -2",
		"0 add 3; 1 invoke add 4 | 0 read 5":                            "fail the final read 5 (line 5) is wrong: the adds that succeeded come to 3, and no choice",
		"0 add 3; 1 invoke add 4 | 0 read 3; 2 read 7":                  "fail the final reads disagree",
		"0 add 3; 1 read 4; 0 add 1 | 0 read 4":                         "fail read 4 (line 4) is out of bounds: the adds by then allow only 0 to 3",
		"0 add 3 | 0 read 3.5":                                          "fail read 3.5 (line 4) is not a whole number",
		"0 add 3; 0 read 3":                                             "unknown there was no final read",
		"0 add 3 | 0 read 3; 1 invoke read nil":                         "unknown 1 of 2 final reads",
		"0 add 3; 1 read -1 | 0 read 3":                                 "fail read -1 (line 4) is out of bounds",
		"0 add 1; 0 add -1; 1 invoke add 99999999 | 0 read 100000000":   "fail the final read 100000000 (line 7) is wrong",
		"0 add 1; 1 invoke add 99999999 | 0 read 1":                     "pass",
		"0 add 1; 1 invoke add 99999999":                                "unknown there was no final read",
		"0 add 0 | 0 read 0":                                            "unknown no add",
		"0 add 1; 1 invoke add 99999999 | 0 read 7":                     "unknown the adds whose outcome is unknown come to more than",
	} {
		if got := synthetic.FormatResult(counter.CheckEventual(synthetic.ParsePhasedScript(script))); !strings.HasPrefix(got, want) {
			t.Errorf("%s\ngot  %s\nwant %s", script, got, want)
		}
	}
}

func TestEventualAllowsExactlyTheSubsetSums(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 25 {
		script, sums := "0 add 1", map[int]bool{1: true}
		amounts := []int{random.IntN(11) - 5, random.IntN(11) - 5}
		for process := range random.IntN(9) {
			amount, more := amounts[random.IntN(2)], map[int]bool{}
			script += fmt.Sprintf("; %d invoke add %d", process+1, amount)
			for sum := range sums {
				more[sum], more[sum+amount] = true, true
			}
			sums = more
		}
		for read := -42; read <= 42; read++ {
			result, err := counter.CheckEventual(synthetic.ParsePhasedScript(fmt.Sprintf("%s | 0 read %d", script, read)))
			if err != nil || result.Verdict == checkers.Unknown || (result.Verdict == checkers.Pass) != sums[read] {
				t.Fatal(script, read, result, err)
			}
		}
	}
}
