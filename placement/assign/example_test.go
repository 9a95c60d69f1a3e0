package assign_test

import (
	"context"
	"fmt"
	"log"

	"example.com/squall/placement/assign"
)

// Task 1 is cheaper on processor 1, but not by as much as it would cost to talk to task 0 from there.
func ExampleSolve() {
	p := &assign.Problem{
		Exec: [][]float64{{1, 9}, {4, 2}, {8, 1}},
		Comm: []assign.Link{{A: 0, B: 1, Volume: 5}, {A: 1, B: 2, Volume: 1}},
	}
	r, err := assign.Solve(context.Background(), p, assign.Options{Algorithms: []string{"exact"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(r.Best().Assignment, r.Best().Cost())
	// Output: [0 0 1] 7
}
