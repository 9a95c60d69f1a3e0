package assign

import (
	"fmt"
	"slices"
)

// An Evaluation is what a valid assignment costs.
type Evaluation struct {
	Execution, Communication float64
	// Loads has the execution cost on each processor.
	Loads []float64
}

// Cost is the sum that the methods make small.
func (e Evaluation) Cost() float64 { return e.Execution + e.Communication }

// Balance is the greatest load over the mean load: 1 if all are equal.
func (e Evaluation) Balance() float64 {
	if e.Execution == 0 {
		return 1
	}
	return slices.Max(e.Loads) * float64(len(e.Loads)) / e.Execution
}

// addRoundingSlack allows for the rounding of sums such as 0.1 + 0.2. It adds less than 1 to the largest limit.
func addRoundingSlack(limit float64) float64 { return limit * (1 + 5e-13) }

func isWithinLimit(amount, limit float64) bool { return amount <= addRoundingSlack(limit) }

// Check is the validator of every answer. Given the processor of each task, it returns the cost
// or the first constraint that is broken. It shares no bookkeeping with the methods.
func (p *Problem) Check(assignment []int) (Evaluation, error) {
	e, used := Evaluation{Loads: make([]float64, p.ProcessorCount())}, make([]float64, p.ProcessorCount())
	if len(assignment) != p.TaskCount() {
		return e, fmt.Errorf("%d tasks are placed, of %d", len(assignment), p.TaskCount())
	}
	for i, k := range assignment {
		if k < 0 || k >= p.ProcessorCount() || p.Exec[i][k] == infinity {
			return e, fmt.Errorf("task %d may not go on processor %d", i, k)
		}
		e.Execution, e.Loads[k] = e.Execution+p.Exec[i][k], e.Loads[k]+p.Exec[i][k]
		if p.Memory != nil {
			used[k] += p.Memory[i]
		}
	}
	for k := range p.ProcessorCount() {
		if p.Capacity != nil && !isWithinLimit(used[k], p.Capacity[k]) {
			return e, fmt.Errorf("processor %d holds %v, over its capacity of %v", k, used[k], p.Capacity[k])
		} else if p.Deadline != nil && !isWithinLimit(e.Loads[k], p.Deadline[k]) {
			return e, fmt.Errorf("processor %d works for %v, past its deadline of %v", k, e.Loads[k], p.Deadline[k])
		}
	}
	for _, pair := range p.Exclusive {
		if k := assignment[pair[0]]; k == assignment[pair[1]] {
			return e, fmt.Errorf("tasks %d and %d exclude each other, and share processor %d", pair[0], pair[1], k)
		}
	}
	for _, link := range p.Comm {
		k, l := assignment[link.A], assignment[link.B]
		e.Communication += p.computeLinkCost(link.Volume, k, l)
		if e.Communication == infinity {
			return e, fmt.Errorf("tasks %d and %d cannot communicate between processors %d and %d", link.A, link.B, k, l)
		}
	}
	return e, nil
}
