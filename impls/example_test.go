package impls_test

import (
	"fmt"
	"strings"

	"example.com/squall/impls"
)

// Give the catalogue to cli.Bench beside an algorithm of your own, to compare them.
func ExampleAll() {
	for _, a := range impls.All() {
		if strings.HasPrefix(a.Name, "kv/sequencer") {
			fmt.Println(a.Name, "must", a.Expect())
		}
	}
	// Output:
	// kv/sequencer must pass
	// kv/sequencer+arrival-order must fail
}
