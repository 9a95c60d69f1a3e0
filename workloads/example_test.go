package workloads_test

import (
	"context"
	"errors"
	"fmt"

	"example.com/squall/node"
	"example.com/squall/trace"
	"example.com/squall/workloads"
)

// An algorithm lists such checks, and the harness calls them with each run.
func ExampleAlways() {
	check := workloads.Always("one-holder", func(s workloads.State) error {
		if s[0].Bool("token") && s[1].Bool("token") {
			return errors.New("both hold the token")
		}
		return nil
	})
	takes := func(id node.ID) trace.Event {
		return trace.Event{Node: id, Kind: trace.Internal, Layer: trace.Algorithm, Vars: []trace.Var{{Name: "token", Value: true}}}
	}
	result := check.Judge(context.Background(), &workloads.Run{Nodes: 2, Trace: trace.Trace{takes(0), takes(1)}})
	fmt.Println(result.Verdict, result.Explanation)
	// Output: fail at 0s, after a step of n1: both hold the token
}
