package harness_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"example.com/squall/harness"
)

// A failure is found, shrunk and stored, and its replay is the same run. The testbed
// holds the catalogue's algorithms, and the program has called its Serve.
func ExampleTestbed_Hunt() {
	dir, err := os.MkdirTemp("", "squall")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	ctx := context.Background()
	found, err := testbed.Hunt(ctx, harness.Scenario{Impl: "kv/sequencer+arrival-order"}, harness.HuntOptions{Runs: 10_000, Dir: dir})
	if err != nil {
		fmt.Println(err)
		return
	}
	again, err := testbed.Replay(ctx, found.Dir, "")
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(found.Verdict, found.Worst().Name)
	fmt.Println("the same run:", again.Digest == found.Digest)
	// Output:
	// fail linearizable
	// the same run: true
}
