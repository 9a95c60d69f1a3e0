package reports_test

import (
	"log"
	"os"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/reports"
)

func ExampleOfRun() {
	hunt := &harness.Result{Impl: "kv/raft", Seed: 1, Runs: 500, Conclusive: 480, Verdict: checkers.Pass}
	if err := reports.OfRun(hunt, "chaos")[reports.FormatTable](os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// kv/raft: 500 runs from seed 1, 480 of them conclusive, and no failure.
	// Verdict: pass
}
