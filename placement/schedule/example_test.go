package schedule_test

import (
	"context"
	"fmt"
	"log"

	"example.com/squall/placement/schedule"
)

// Running task 0 on both processors is quicker than sending its result.
func ExampleSolve() {
	g := &schedule.Graph{Time: []float64{1, 5, 5}, Edges: []schedule.Edge{{From: 0, To: 1, Delay: 3}, {From: 0, To: 2, Delay: 3}}}
	r, err := schedule.Solve(context.Background(), g, schedule.Options{Processors: 2})
	if err != nil {
		log.Fatal(err)
	}
	for _, a := range r.Answers {
		fmt.Println(a.Algorithm, a.Makespan)
	}
	// Output:
	// cluster 6
	// list 9
}
