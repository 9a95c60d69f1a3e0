package storage_test

import (
	"fmt"
	"log"
	"time"

	"example.com/squall/disk/storage"
)

// One server that is busy half of the time doubles a request's latency.
func ExamplePredict() {
	model := &storage.Model{Phases: []storage.Phase{{Name: "controller", Service: storage.Service{Exponential: new(time.Millisecond)}}}}
	p, err := storage.Predict(storage.Question{
		Model: model, Workload: storage.Workload{Size: 4096, ReadShare: 1}, Load: storage.Load{Rate: 500}, Method: storage.Analytic,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f ms\n", 1000*p.Answers[0].Latency.Mean)
	// Output: 2.0 ms
}
