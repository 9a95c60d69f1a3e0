package computation_test

import (
	"fmt"
	"strings"

	"example.com/squall/trace/computation"
)

func ExampleReadJSONL() {
	c, err := computation.ReadJSONL(strings.NewReader(`
{"node": "b", "kind": "recv", "msg": 1, "peer": "a", "vars": {"x": 7}}
{"node": "a", "kind": "send", "msg": 1, "peer": "b", "vars": {"x": 2}}`), computation.View{})
	if err != nil {
		panic(err)
	}
	for p, state := range c.InOrder() {
		fmt.Println(c.Nodes[p].Name, c.Value(p, state, "x"))
	}
	// Output:
	// a 2
	// b 7
}
