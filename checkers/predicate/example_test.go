package predicate_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"example.com/squall/checkers"
	"example.com/squall/checkers/predicate"
	"example.com/squall/trace/computation"
)

// The two critical sections did not overlap, but no message kept them apart.
func ExampleDetect() {
	c, err := computation.ReadJSONL(strings.NewReader(`{"node": "p0", "kind": "internal", "vars": {"critical": true}}
{"node": "p0", "kind": "internal", "vars": {"critical": false}}
{"node": "p1", "kind": "internal", "vars": {"critical": true}}`), computation.View{})
	if err != nil {
		log.Fatal(err)
	}
	answer, err := predicate.Detect(context.Background(), c, "possibly(count(critical) >= 2)", checkers.Budget{})
	fmt.Println(answer.Holds, answer.Cut, err)
	// Output: true [1 1] <nil>
}
