package txn_test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/squall/checkers"
	"example.com/squall/checkers/txn"
	"example.com/squall/internal/testutil/synthetic"
)

// expandScript turns "w x 1, r y nil; fail w x 2" into transactions that follow one another.
func expandScript(transactions string) string {
	var events []string
	for process, text := range strings.Split(transactions, "; ") {
		outcome := "ok"
		if word, rest, _ := strings.Cut(text, " "); word == "fail" || word == "info" {
			outcome, text = word, rest
		}
		events = append(events, fmt.Sprintf("%[1]d invoke txn [[:%[2]s]]; %[1]d %[3]s txn [[:%[2]s]]", process, strings.ReplaceAll(text, ", ", "] [:"), outcome))
	}
	return strings.Join(events, ";")
}

func checkEvents(t *testing.T, events string, level txn.Level) string {
	model := txn.RWRegister
	if strings.Contains(events, "append") {
		model = txn.ListAppend
	}
	report, err := txn.Check(t.Context(), synthetic.ParseScript(events), model, level, checkers.Budget{})
	return synthetic.FormatResult(report.Result, err)
}

func TestAnomalies(t *testing.T) {
	const interleavedBlindWrites = "w 1 1, w 2 1; w 1 2, w 2 2; r 1 1, r 2 2"
	for _, c := range []struct {
		transactions, name string
		breaks             txn.Level
		says               string
	}{
		{"append 1 1, append 2 1; append 1 2, append 2 2; r 1 [1 2], r 2 [2 1]", "G0", txn.ReadUncommitted, "T2 before T1: T2 appended 2 to key 2, and T1 appended 1 to key 2 after it"},
		{"w 1 1, w 2 1, r 1 2; w 1 2, w 2 2, r 2 1", "G0", txn.ReadUncommitted, "T1 wrote 1 to key 1, and T2 wrote 2 to key 1 later, since T1 went on to read 2"},
		{"w 0 1, r 0 10, w 0 2; r 0 1, w 0 10", "G0", txn.ReadUncommitted, "T1 wrote 2 to key 0 later, having read 10"},
		{"w 1 1; r 1 7", "garbage-read", txn.ReadUncommitted, "T1 read 7 from key 1, but nobody wrote 7 there"},
		{"append 1 1; r 1 [1 1]", "duplicate-elements", txn.ReadUncommitted, "holds an element twice"},
		{"r 1 1, w 1 1", "future-read", txn.ReadUncommitted, "and only later T1 wrote 1"},
		{"append 1 1, r 1 nil", "internal", txn.ReadUncommitted, "T1 appended 1 to key 1, but then T1 read [] from key 1"},
		{"append 1 1, append 1 2; r 1 [2 1]", "internal", txn.ReadUncommitted, "but T2 read [2,1]"},
		{"w 1 2; fail w 1 1; r 1 1", "G1a", txn.ReadCommitted, "T1 read 1 from key 1, though T2 wrote 1 to key 1 and failed"},
		{"append 1 1, append 1 2; r 1 [1]", "G1b", txn.ReadCommitted, "in the middle of a transaction"},
		{"w 1 1, r 2 1; w 2 1, r 1 1", "G1c", txn.ReadCommitted, "T1 before T2: T1 wrote 1 to key 1, and T2 read 1 from key 1"},
		{"append 1 1, r 1 [1]; append 1 2, r 1 [2]", "incompatible-order", txn.ReadCommitted, "neither list starts with the other"},
		{"append 1 1; append 1 12; r 1 [12]; r 1 [1]", "incompatible-order", txn.ReadCommitted, "neither list starts with the other"},
		{"r 1 nil, r 1 1; w 1 1", "internal", txn.SnapshotIsolation, "which its own writes do not explain"},
		{"r 1 nil, w 1 1; r 1 nil, w 1 2", "lost-update", txn.SnapshotIsolation, "so neither saw the other"},
		{"r 1 nil, append 1 1; r 1 nil, append 1 2", "lost-update", txn.SnapshotIsolation, "yet T1 appended 1 to key 1 and T2 appended 2"},
		{"info append 1 1, append 2 1; r 1 [1], r 2 nil", "G-single", txn.SnapshotIsolation, "T1 read [] from key 2, and did not see that T2 appended 1 to key 2"},
		{interleavedBlindWrites, "G-single", txn.SnapshotIsolation, "and so saw all of"},
		{"w 1 1; w 2 1; r 1 1, r 2 nil; r 1 nil, r 2 1", "G-nonadjacent", txn.SnapshotIsolation, "4 transactions"},
		{"append 1 1, append 2 1, r 3 nil; append 1 2, append 3 1, r 2 nil", "unorderable-writes", txn.SnapshotIsolation, "T1 appended 1 to key 1 and T2 appended 2 to key 1, and neither can have been first"},
		{"w 1 1, w 2 1, r 3 nil; w 1 2, w 3 1, r 2 nil", "unorderable-writes", txn.SnapshotIsolation, "if T2 was, there is a circle:\n    T1 before T2: T1 read null from key 3"},
		{"r 1 nil, w 2 1; r 2 nil, w 1 1", "G2", txn.Serializable, "T1 read null from key 1, and T2 wrote 1 to key 1 later"},
		{"append 1 1; r 1 nil", "G-single-realtime", txn.StrictSerializable, "T1 ended before T2 began"},
		{"w 1 100; w 1 200; r 1 200; r 1 100", "G0-realtime", txn.StrictSerializable, "since T2 wrote 200 to key 1 and ended, and only then T3 read 100 from key 1"},
		// There is a cycle of three through the first transaction, and one of two after it.
		{"w 1 1, r 3 1; r 1 1, w 2 1, r 4 1; r 2 1, w 3 1, w 4 1", "G1c", txn.ReadCommitted, "2 transactions"},
	} {
		for level := range txn.StrictSerializable + 1 {
			want, says := fmt.Sprintf("fail %s, so not %s: ", c.name, c.breaks), c.says
			if level < c.breaks {
				want, says = "pass", ""
			}
			if level == txn.ReadUncommitted && c.transactions == interleavedBlindWrites {
				want, says = "unknown", "(G0) could not have been seen"
			}
			if got := checkEvents(t, expandScript(c.transactions), level); !strings.HasPrefix(got, want) || !strings.Contains(got, says) {
				t.Errorf("%s, %v\ngot  %s\nwant %s%s", c.transactions, level, got, want, says)
			}
		}
	}
}

// The search would find these too, but real time gives a plainer witness. The read of key 1 is stale.
func TestRealTimeOrdersBlindWrites(t *testing.T) {
	const (
		first, reader   = "0 txn [[:w 1 1]]; ", "1 invoke txn [[:r 1 nil] [:r 3 nil]]; "
		rival, second   = "2 invoke txn [[:w 1 9]]; ", "3 invoke txn [[:w 1 2] [:w 2 1]]; "
		relayThenAnswer = "4 txn [[:r 2 1] [:w 3 1]]; 1 ok txn [[:r 1 1] [:r 3 1]]"
	)
	for _, events := range []string{reader + first + rival + second + relayThenAnswer + "; 2 ok txn [[:w 1 9]]", first + second + reader + relayThenAnswer} {
		if got := checkEvents(t, events, txn.StrictSerializable); !strings.HasPrefix(got, "fail G-single-realtime") {
			t.Errorf("%s\ngot %s", events, got)
		}
	}
}

func TestVacuousHistoriesAndBadInput(t *testing.T) {
	for events, want := range map[string]string{
		expandScript("fail w 1 1; w 1 1; fail w 1 1; r 1 1"):      "pass",
		expandScript("info w 1 1; r 1 nil; r 1 1"):                "pass",
		"0 invoke txn [[:w 1 1]]; 0 ok txn nil; 0 txn [[:R 1 1]]": "pass",
		"0 txn []; 0 txn [[:w 1 1]]; 0 txn []; 0 txn [[:r 1 1]]":  "pass",
		expandScript("w 1 1; r 2 nil"):                            "unknown no transaction that succeeded read a key that was written",
		expandScript("info w 1 1"):                                "unknown no operation succeeded",
		"0 invoke txn [[:w 1 1]]; 0 ok txn [[:w 1 2]]":            "fail malformed",
		"0 invoke txn [[:r 1 nil]]; 0 ok txn [[:r 2 nil]]":        "fail malformed",
		"0 invoke txn [[:r 1 nil]]; 0 ok txn nil":                 "fail malformed",
		"0 invoke txn [[:w 1 1]]; 0 ok txn [[:w 1 1] [:r 1 1]]":   "fail malformed",
		expandScript("append 1 1; r 1 1"):                         "fail malformed",
		expandScript("w 1 1; w 1 1"):                              "line 3: 1 is written to key 1 a second time",
		expandScript("w 1 nil"):                                   `line 1: ["w",1,null] writes null`,
		expandScript("append 1 1, w 1 2"):                         `line 1: a step of list-append is ["r", key, null] or ["append", key, value], not ["w",1,2]`,
		"0 txn 3":                                                 "line 1: a transaction is a list of steps, not 3",
		"0 cas [1 2]":                                             `line 1: unknown rw-register operation "cas"`,
	} {
		if got := checkEvents(t, events, txn.StrictSerializable); !strings.HasPrefix(got, want) {
			t.Errorf("%s\ngot  %s\nwant %s", events, got, want)
		}
	}
}
