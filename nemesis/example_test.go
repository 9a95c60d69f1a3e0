package nemesis_test

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"example.com/squall/nemesis"
)

// A plan is data, and follows from its seed.
func ExampleGeneratePlan() {
	model := nemesis.Model{Kinds: nemesis.Net(nemesis.Partition)}
	brief := nemesis.PlanOptions{Kinds: []nemesis.Kind{nemesis.Partition}, Model: &model, NodeCount: 5, FaultPhaseEnd: 2 * time.Second}
	plan := nemesis.GeneratePlan(7, brief)
	fmt.Println("first:", plan[0].Kind)
	fmt.Println("healed in time:", !slices.ContainsFunc(plan, func(f nemesis.Fault) bool { return f.Start+f.Duration > brief.FaultPhaseEnd }))
	fmt.Println("the same again:", reflect.DeepEqual(plan, nemesis.GeneratePlan(7, brief)))
	// Output:
	// first: partition
	// healed in time: true
	// the same again: true
}
