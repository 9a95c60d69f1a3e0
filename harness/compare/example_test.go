package compare_test

import (
	"context"
	"fmt"
	"log"

	"example.com/squall/harness"
	"example.com/squall/harness/compare"
	"example.com/squall/impls"
)

// A program calls the testbed's Serve first, in main or TestMain.
func ExampleExperiment_Run() {
	testbed := &harness.Testbed{Algorithms: impls.All()}
	e := compare.Experiment{Impl: []string{"election/lea", "election/hirschberg-sinclair"}, Count: new(2)}
	e.Nodes = []int{4, 8}
	c, err := e.Run(context.Background(), testbed, compare.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(c.Verdict, len(c.Cells), "cells, along", c.Axes)
	// Output: pass 4 cells, along [nodes]
}
