package set_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/squall/checkers/set"
	"example.com/squall/history"
	"example.com/squall/internal/testutil/synthetic"
)

func TestEventual(t *testing.T) {
	for script, want := range map[string]string{
		"0 broadcast 1; 1 read []; 1 add 2 | 0 read [2 1]; 1 read [1 2]": "pass",
		"0 add 1; 1 read [1]; 2 read [] | 2 read [1]":                    "pass",
		"0 add 1; 2 invoke add 2 | 0 read [1]; 1 read [1]":               "pass",
		"0 add 1; 1 add 2 | 0 read [1]; 1 read [1 2]":                    "fail 2 is lost: it was in add 2 (line 4), but is not in the final read [1] (line 6); lost in all: 1 of 2",
		"0 add 1; 2 invoke add 2; 1 read [2] | 0 read [1]":               "fail 2 is lost: it was in read [2]",
		"0 add 1; 2 invoke add 2 | 0 read [1]; 1 read [1 2]":             "fail 2 is lost",
		"0 add 1; 1 read [1 1] | 0 read [1]":                             "fail read [1,1] (line 4) holds 1 twice",
		"0 add 1; 1 read [7] | 0 read [1]":                               "fail read [7] (line 4) holds 7, which nobody added",
		"1 read [1]; 0 add 1 | 0 read [1]":                               "fail read [1] (line 2) holds 1, whose add had failed or had not",
		"0 add 1; 0 invoke add 2; 0 fail add 2 | 0 read [1 2]":           "fail read [1,2] (line 6) holds 2, whose add had failed",
		"0 add 1; 0 read 1 | 0 read [1]":                                 "fail read 1 (line 4) is not a list",
		"0 read nil; 0 add 1 | 0 read [1]":                               "pass",
		"0 add 1; 0 read [1]":                                            "unknown there was no final read",
		"0 add 1 | 0 read [1]; 1 invoke read nil":                        "unknown 1 of 2 final reads did not succeed",
		"0 invoke add 1 | 1 read []":                                     "unknown no element",
	} {
		report, err := set.CheckEventual(synthetic.ParsePhasedScript(script))
		if got := synthetic.FormatResult(report.Result, err); !strings.HasPrefix(got, want) {
			t.Errorf("%s\ngot  %s\nwant %s", script, got, want)
		}
	}
}

func TestStableLatenciesFollowTheirDefinition(t *testing.T) {
	const elements, step = 12, 700 * time.Microsecond
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var h history.History
		record := func(f string, argument, result history.Value) {
			now := time.Duration(len(h)) * step
			h = append(h, history.Event{F: f, Value: argument, Time: now}, history.Event{Type: history.OK, F: f, Value: result, Time: now + step})
		}
		var known, want []time.Duration
		for len(known) < elements {
			record("add", history.Int(len(known)), "")
			known, want = append(known, h[len(h)-1].Time), append(want, 0)
			var held []string
			for e := range known {
				if len(known) == elements || random.IntN(4) > 0 {
					held = append(held, string(history.Int(e)))
				} else {
					want[e] = (time.Duration(len(h))*step - known[e]).Truncate(time.Millisecond)
				}
			}
			record("read", "", history.Value("["+strings.Join(held, ",")+"]"))
		}
		slices.Sort(want)
		report, err := set.CheckEventual(h, len(h)-2)
		if err != nil || !slices.Equal(report.StableLatencies, want) || report.StableLatency(0.5) != want[6] || report.StableLatency(1) != want[11] ||
			len(report.Stale) != len(slices.DeleteFunc(want, func(d time.Duration) bool { return d == 0 })) {
			t.Fatal(seed, report, want, err)
		}
	}
}
