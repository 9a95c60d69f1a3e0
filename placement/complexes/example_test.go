package complexes_test

import (
	"context"
	"fmt"
	"log"

	"example.com/squall/placement/complexes"
	"example.com/squall/topology"
)

// Seven nodes that are all linked can bear two traitors.
func ExampleSolve() {
	g, _ := topology.New(topology.Complete, 7)
	r, err := complexes.Solve(context.Background(), complexes.Problem{Graph: g, Want: []complexes.Range{{Min: 1, Max: 3}}}, complexes.Options{})
	if err != nil {
		log.Fatal(err)
	}
	c := r.Placement.Complexes[0]
	fmt.Println(c.M, c.Main)
	// Output: 2 [n0 n1 n2 n3 n4 n5 n6]
}
