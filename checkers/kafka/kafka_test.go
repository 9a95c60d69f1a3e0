package kafka_test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/squall/checkers/kafka"
	"example.com/squall/internal/testutil/synthetic"
)

func send(process int, message string, offset any) string {
	return fmt.Sprintf(`%[1]d invoke send [[:send "k" :%[2]s]]; %[1]d ok send [[:send "k" [%[3]v :%[2]s]]]`, process, message, offset)
}

func poll(process int, records string) string {
	return fmt.Sprintf(`%[1]d invoke poll [[:poll]]; %[1]d ok poll [[:poll {"k" [%[2]s]}]]`, process, records)
}

func formatPollFrom(offset int, records string) string {
	return strings.Replace(poll(9, records), "[:poll]", fmt.Sprintf(`[:poll {"k" %d}]`, offset), 1)
}

func formatOffsetListing(offset string) string {
	return `3 invoke assign ["k"]; 3 ok assign {"k" ` + offset + "}"
}

func TestCheck(t *testing.T) {
	three := send(0, "a", 0) + ";" + send(0, "b", 5) + ";" + send(1, "c", 9) + ";"
	all := poll(2, "[0 :a] [5 :b] [9 :c]")
	for script, want := range map[string]string{
		three + all: "pass",
		three + poll(1, "[0 :a]") + ";" + poll(1, "") + ";" + poll(1, "[5 :b] [9 :c]"):            "pass",
		three + all + `; 2 assign ["k"];` + poll(2, "[5 :b]"):                                     "pass",
		three + formatPollFrom(1, "[5 :b] [9 :c]") + ";" + formatPollFrom(0, "[0 :a]"):            "pass",
		`0 invoke send [[:send 7 :a]]; 1 invoke poll [[:poll]]; 1 ok poll [[:poll {7 [[3 :a]]}]]`: "pass",
		send(0, "a", 1<<62) + ";" + poll(1, "[4611686018427387904 :a]"):                           "pass",
		three + all + `; 2 commit {"k" 0};` + formatOffsetListing("5"):                            "pass",
		three + all + ";" + formatOffsetListing("-1"):                                             "pass",

		three + all + `; 2 commit {"k" 0};` + formatOffsetListing("6") + `; 2 commit {"k" 9}`: `fail committed-ahead (1 found): key k: the committed offset was given as 6, but nobody had committed "b" at offset 5`,
		three + all + ";" + formatOffsetListing(":x"):                                         "fail malformed",
		send(0, "a", 0) + ";" + send(1, "b", 0):                                               `fail inconsistent-offsets (1 found): key k: offset 0 holds both "a" and "b"`,
		send(0, "a", 0) + ";" + poll(1, "[0 :a] [1 :a]"):                                      `fail duplicate (1 found): key k: "a" was sent once, but is at offsets 0 and 1`,
		send(0, "a", 3) + ";" + send(0, "b", 2):                                               "fail nonmonotonic-send",
		send(0, "a", -1):                                                                      "fail bad-offset (1 found): key k: the offset -1 is not",
		send(0, "a", "99999999999999999999"):                                                  "fail bad-offset",
		send(0, "a", "9223372036854775807"):                                                   "fail bad-offset",
		send(0, "a", "nil"):                                                                   "fail bad-offset",
		poll(0, "[0 :a]"):                                                                     "fail invented",
		poll(0, "[0 :a]") + ";" + send(0, "a", 0):                                             "fail invented",
		poll(0, "7"): "fail malformed",
		"0 invoke poll [[:poll]]; 0 ok poll [[:poll 3]]":                                          "fail malformed",
		`0 invoke send [[:send "k" :a]]; 0 fail send nil;` + poll(1, "[0 :a]"):                    "fail G1a",
		three + all + ";" + poll(1, "[0 :a] [9 :c]"):                                              `fail int-poll-skip (1 found): key k: a poll went on from offset 1 and returned offset 9, skipping "b" at offset 5`,
		three + all + ";" + poll(1, "[0 :a]") + ";" + poll(1, "[9 :c]"):                           "fail poll-skip",
		three + all + ";" + formatPollFrom(0, "[5 :b]"):                                           "fail poll-skip",
		three + all + ";" + poll(1, "[5 :b] [5 :b]"):                                              "fail int-nonmonotonic-poll",
		three + all + ";" + poll(2, "[9 :c]"):                                                     "fail nonmonotonic-poll",
		three + all + ";" + formatPollFrom(6, "[5 :b] [9 :c]"):                                    "fail nonmonotonic-poll",
		three + poll(1, "[5 :b] [9 :c]"):                                                          `fail lost-write (1 found): key k: "a" was acknowledged at offset 0 and never polled, though offset 5 was`,
		three + `1 assign ["k"] |` + poll(1, "[0 :a] [5 :b]") + ";" + poll(1, ""):                 `fail unseen (1 found): key k: "c"`,
		three + `1 assign ["k"] |` + poll(1, "[0 :a] [5 :b]"):                                     "unknown the final polls did not reach",
		three + poll(1, "[0 :a] [5 :b]") + ";" + poll(1, ""):                                      "unknown the final polls did not reach",
		three + "3 invoke poll [[:poll]];" + poll(1, "[5 :b] [9 :c]"):                             "unknown the final polls did not reach",
		three + all + `; 2 commit {"k" 9};` + formatOffsetListing("10"):                           "pass",
		send(0, "a", 0) + `; 1 invoke poll [[:poll]]; 1 ok poll [[:poll {"k" [[0 :a]] "j" nil}]]`: "pass",
		send(0, "a", 3) + ";" + send(0, "b", 3):                                                   "fail inconsistent-offsets (1 found): key k: offset 3 holds both \"a\" and \"b\"\n  lines 1-2  process 0: send [[\"send\",\"k\",[3,\"a\"]]]\n  lines 3-4  process 0: send [[\"send\",\"k\",[3,\"b\"]]]\nnonmonotonic-send",
		`0 invoke send [[:send "k" :a]]; 0 ok send [[:send "j" [0 :a]]]`:                          "fail malformed (1 found): key k: the answer to a send has another key",
		`0 invoke send [[:send "k" :a]]; 0 ok send [[:send "k"]]`:                                 "fail malformed (1 found): key k: the answer to a send has another key",
		`0 invoke send [[:send "k" :a]]; 0 ok send [[:send "k" [0 :b]]]`:                          "fail malformed (1 found): key k: the answer to a send of",
		"0 invoke poll [[:poll]]; 0 ok poll [[:poll]]":                                            "fail malformed",
		`0 invoke poll [[:poll]]; 0 ok poll [[:poll {"k" 7}]]`:                                    "fail malformed (1 found): key k: 7 is not a list",
		send(0, "b", 5) + ";" + poll(1, "[5 :b]") + ";" + send(2, "a", 0):                         "unknown the final polls did not reach",
		send(0, "a", 0) + "|" + poll(1, "[0 :a]") + ";" + poll(1, "") + ";" + send(0, "b", 1):     "unknown the final polls did not reach",
		poll(1, ""):                             "unknown no message",
		send(0, "a", 0) + ";" + send(1, "a", 1): `line 3: "a" is sent to key "k" a second time`,
		"0 send 1":                              "line 1: send needs",
	} {
		report, err := kafka.Check(synthetic.ParsePhasedScript(script))
		if got := synthetic.FormatResult(report.Result, err); !strings.HasPrefix(got, want) {
			t.Errorf("%s\ngot  %s\nwant %s", script, got, want)
		}
	}
}
