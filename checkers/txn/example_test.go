package txn_test

import (
	"context"
	"fmt"
	"log"

	"example.com/squall/checkers"
	"example.com/squall/checkers/txn"
	"example.com/squall/history"
)

// Each transaction misses the other's write: a write skew.
func ExampleCheck() {
	h := history.History{
		{Process: 0, Type: history.Invoke, F: "txn", Value: `[["r","x",null],["w","y",1]]`},
		{Process: 1, Type: history.Invoke, F: "txn", Value: `[["r","y",null],["w","x",1]]`},
		{Process: 0, Type: history.OK, F: "txn", Value: `[["r","x",null],["w","y",1]]`},
		{Process: 1, Type: history.OK, F: "txn", Value: `[["r","y",null],["w","x",1]]`},
	}
	for _, level := range []txn.Level{txn.SnapshotIsolation, txn.Serializable} {
		report, err := txn.Check(context.Background(), h, txn.RWRegister, level, checkers.Budget{})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(level, report.Verdict)
	}
	// Output:
	// snapshot-isolation pass
	// serializable fail
}
