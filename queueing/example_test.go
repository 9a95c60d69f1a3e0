package queueing_test

import (
	"fmt"
	"log"

	"example.com/squall/queueing"
)

func ExampleNetwork_Solve() {
	network := queueing.Network{
		{Name: "parse", Service: queueing.Exponential(0.001)},
		{Name: "store", Servers: 2, Service: queueing.Exponential(0.002)},
	}
	result, err := network.Solve(queueing.Load{Rate: 500})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("mean %.2f ms, exact: %v\n", 1000*result.Latency.Mean, result.Exact)
	// Output: mean 4.67 ms, exact: true
}
