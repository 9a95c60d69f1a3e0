package processors_test

import (
	"fmt"
	"log"

	"example.com/squall/placement/processors"
)

// At half load, sharing a queue saves a third of the latency.
func ExamplePool_Compare() {
	answers, err := processors.Pool{Processors: 2, Rate: 5, ServiceRate: 10}.Compare(processors.Simulation{Jobs: 10_000, Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	for _, a := range answers {
		fmt.Printf("%s: %.0f ms\n", a.Arrangement, 1000*a.Analytic.Latency.Mean)
	}
	// Output:
	// separate: 200 ms
	// fast-server: 100 ms
	// shared: 133 ms
}
