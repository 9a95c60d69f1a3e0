package topology_test

import (
	"fmt"
	"log"

	"example.com/squall/topology"
)

func ExampleNew() {
	g, err := topology.New("n0-n1 n1-n2 n2>n0", 3)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(g.Peers(0), g.Peers(2), g.Diameter())
	// Output: [n1] [n0 n1] 2
}
