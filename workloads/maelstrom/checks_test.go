package maelstrom

import (
	"fmt"
	"strings"
	"testing"

	"example.com/squall/internal/testutil/synthetic"
	"example.com/squall/workloads"
)

func TestEveryWorkloadGivesItsVerdicts(t *testing.T) {
	for _, c := range []struct {
		options      Options
		script, want string
	}{
		{Options{Workload: "echo"}, "0 invoke echo 1; 0 ok echo 2", "echo fail"},
		{Options{Workload: "echo"}, "0 ping 1", "echo unknown the history does not fit"},
		{Options{Workload: "unique-ids"}, "0 generate 1; 1 generate 1", "unique-ids fail"},
		{Options{Workload: "broadcast"}, "0 broadcast 1; 0 " + finalRead + " []", "set fail"},
		{Options{Workload: "broadcast"}, "0 broadcast 1; 0 read [2]", "set fail"},
		{Options{Workload: "pn-counter"}, "0 add -1; 0 " + finalRead + " 0", "counter fail"},
		{Options{Workload: "kafka"}, `0 invoke poll [[:poll]]; 0 ok poll [[:poll {"k" [[0 1]]}]]`, "kafka fail"},
		{Options{Workload: "lin-kv"}, "0 write 1; 0 read 2", "linearizable fail"},
		{Options{Workload: "lin-kv"}, "0 push 1", "lin-kv unknown"},
		{Options{Workload: "lin-kv"}, `0 write 1; 0 invoke cas [1 2]; 0 fail cas nil ! precondition-failed`, "refusals fail"},
		{Options{Workload: "lin-kv"}, `0 write 1; 0 read 1; 0 invoke cas [1 2]; 0 fail cas nil ! abort`, "linearizable pass"},
		{Options{Workload: "txn-list-append"}, "0 txn [[:append 1 1]]; 0 txn [[:r 1 nil]]", "strict-serializable fail"},
		{Options{Workload: "txn-rw-register", ConsistencyModels: []string{"serializable"}}, "0 txn [[:w 1 1]]; 0 txn [[:r 1 nil]]", "serializable pass"},
		{Options{Workload: "lin-kv"}, `0 invoke read nil; 0 fail read nil ! malformed-reply`, "replies fail"},
		{Options{Workload: "lin-kv"}, "0 write 1; 0 invoke read nil", "stats unknown no read succeeded"},
		{Options{Workload: "lin-kv", Availability: 0.5}, "0 write 1; 0 invoke write 2; 0 info write nil", "availability pass"},
		{Options{Workload: "lin-kv", Availability: 0.5}, "", "availability unknown"},
		{Options{Workload: "lin-kv", Availability: 0.6}, "0 write 1; 0 invoke write 2; 0 info write nil", "availability fail"},
		{Options{Workload: "lin-kv", Availability: 0.5}, "1 invoke write 1; 0 invoke write 2; 0 info write nil", "availability unknown the run ended"},
	} {
		test, err := New(c.options)
		if err != nil {
			t.Fatal(err)
		}
		run, got := &workloads.Run{}, ""
		script, why, failed := strings.Cut(c.script, " ! ") // what follows is the last event's error
		if script != "" {
			run.History = synthetic.ParseScript(script)
		}
		if failed {
			run.History[len(run.History)-1].Value = failure{name: why}.toValue()
		}
		for _, check := range test.buildChecks() {
			result := check.Judge(t.Context(), run)
			got += fmt.Sprintln(result.Name, result.Verdict, result.Explanation)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s\ngot %swant %s", c.script, got, c.want)
		}
	}
}
