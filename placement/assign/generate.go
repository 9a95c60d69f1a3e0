package assign

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"example.com/squall/trace"
)

// A GeneratorOptions says what kind of problem to draw.
type GeneratorOptions struct {
	Tasks, Processors int
	// AverageDegree is how many tasks each one talks to, on average.
	AverageDegree int
	// Unconstrained leaves out the limits of memory, the forbidden places and the exclusions.
	Unconstrained bool
	Seed          uint64
}

// Generate draws a problem: costs from 1 to 30, and volumes and sizes from 1 to 9. There is a fifth more
// memory than needed, a tenth of the tasks have a forbidden place, and there is an exclusion for every
// eight. The constraints are drawn around a hidden assignment, so that they can be met.
func Generate(r GeneratorOptions) (*Problem, error) {
	if r.AverageDegree < 0 || r.AverageDegree > MaxTasks {
		return nil, fmt.Errorf("a task cannot have %d partners", r.AverageDegree)
	}
	links := min(r.AverageDegree, r.Tasks-1) * min(r.Tasks, MaxTasks) / 2
	if err := checkSize(r.Tasks, links, r.Processors); err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(r.Seed, 0))
	p := &Problem{Name: fmt.Sprintf("generated from seed %d", r.Seed), Exec: newMatrix(r.Tasks, r.Processors)}
	for _, costs := range p.Exec {
		for k := range costs {
			costs[k] = float64(1 + random.IntN(30))
		}
	}
	for linked := map[[2]int]bool{}; len(p.Comm) < links; {
		if a, b := random.IntN(r.Tasks), random.IntN(r.Tasks); a < b && !linked[[2]int{a, b}] {
			linked[[2]int{a, b}], p.Comm = true, append(p.Comm, Link{a, b, float64(1 + random.IntN(9))})
		}
	}
	if !r.Unconstrained {
		p.addRandomConstraints(random)
	}
	return p, nil
}

func (p *Problem) addRandomConstraints(random *rand.Rand) {
	hidden, used, total := make([]int, p.TaskCount()), make([]float64, p.ProcessorCount()), 0.0
	for i := range hidden {
		size := float64(1 + random.IntN(9))
		hidden[i] = slices.Index(used, slices.Min(used))
		p.Memory, total = append(p.Memory, size), total+size
		used[hidden[i]] += size
		if k := random.IntN(p.ProcessorCount()); random.IntN(10) == 0 && k != hidden[i] {
			p.Exec[i][k] = infinity
		}
	}
	for _, amount := range used {
		p.Capacity = append(p.Capacity, max(amount, math.Ceil(1.2*total/float64(len(used)))))
	}
	for len(p.Exclusive) < p.TaskCount()/8 && p.ProcessorCount() > 1 {
		if a, b := random.IntN(p.TaskCount()), random.IntN(p.TaskCount()); a < b && hidden[a] != hidden[b] {
			p.Exclusive = append(p.Exclusive, [2]int{a, b})
		}
	}
}

// FromTrace makes a task of each node of a run. A link's volume is the number of the algorithm's messages
// between two nodes, and a task's cost is the number of messages that it received, from clients too.
// The processors are alike, and each holds an equal share of the nodes, rounded up.
func FromTrace(t trace.Trace, nodes, processors int) (*Problem, error) {
	if err := checkSize(nodes, 0, processors); err != nil {
		return nil, err
	}
	received, position := make([]float64, nodes), map[[2]int]int{}
	p := &Problem{
		Memory:   slices.Repeat([]float64{1}, nodes),
		Capacity: slices.Repeat([]float64{math.Ceil(float64(nodes) / float64(processors))}, processors),
	}
	for i := range t {
		e := &t[i]
		a, b := int(min(e.Msg.From, e.Msg.To)), int(max(e.Msg.From, e.Msg.To))
		switch {
		case e.Node.IsClient() || max(b, int(e.Node)) >= nodes:
		case e.Kind == trace.Recv && (e.Layer == trace.Algorithm || e.Layer == trace.Client):
			received[e.Node]++
		case e.Kind == trace.Send && e.Layer == trace.Algorithm && a >= 0 && a != b:
			if _, known := position[[2]int{a, b}]; !known {
				position[[2]int{a, b}], p.Comm = len(p.Comm), append(p.Comm, Link{A: a, B: b})
			}
			p.Comm[position[[2]int{a, b}]].Volume++
		}
	}
	if len(p.Comm) == 0 {
		return nil, errors.New("its trace has no messages between nodes")
	}
	p.Exec = mapSlice(received, func(count float64) []float64 { return slices.Repeat([]float64{count}, processors) })
	return p, nil
}
