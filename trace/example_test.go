package trace_test

import (
	"fmt"
	"log"
	"strings"

	"example.com/squall/trace"
)

func ExampleReadJSONL() {
	events, err := trace.ReadJSONL(strings.NewReader(`
{"node": "n0", "kind": "init", "vars": {"leader": false}}
{"node": "n0", "kind": "internal", "vars": {"leader": true}, "time_seconds": 0.25}`))
	if err != nil {
		log.Fatal(err)
	}
	for _, e := range events {
		if leader, _ := trace.Get[bool](&e, "leader"); leader {
			fmt.Println(e.Node, "leads from", e.Time)
		}
	}
	// Output: n0 leads from 250ms
}
