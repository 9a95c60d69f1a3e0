package workloads

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/history"
	"example.com/squall/node"
)

// Numbers is both the request and the reply of the sorting workload.
type Numbers struct {
	Seq  int
	List []int64
}

func (n Numbers) String() string { return fmt.Sprintf("job %d: %.200s", n.Seq, fmt.Sprint(n.List)) }

const (
	// Sort is the sorting workload's one operation. Its Value is how many numbers it has, and its Key their seed.
	Sort = "sort"
	// Submitter is the node that is given every job.
	Submitter node.ID = 0

	surplusOutputFunction = "surplus-output"
	// maxSortNumbers fit in one message.
	maxSortNumbers = 1_500_000
)

// Sorting returns the workload in which clients give [Numbers] to the [Submitter], and wait to get them back in order.
func Sorting() Workload {
	return Workload{
		Name: "sort", Duration: time.Second,
		Checks: []Check{{Order: CausalOrder, Judge: func(_ context.Context, r *Run) checkers.Result { return checkSortedOnce(r.History) }}},
		Clients: &Clients{
			Messages: []node.Message{Numbers{}}, Functions: []string{Sort}, Blocking: true, Draw: generateSortOperations,
			New: func(env node.Env, ops []Operation, load Load, record func(history.Event)) node.Node {
				return &sortClient{Env: env, operations: operationQueue{env, ops, load.Heal}, record: record}
			},
		},
	}
}

func generateSortOperations(load Load, random *rand.Rand) (ops []Operation) {
	add := func(at time.Duration) {
		ops = append(ops, Operation{Client: random.IntN(load.Clients), At: at, F: Sort, Key: random.IntN(1000), Value: random.IntN(9)})
	}
	generateArrivals(load, random, add)
	add(load.Heal)
	return ops
}

// generateNumbers draws from a narrow range, so that keys are often equal, and now and then an extreme.
func generateNumbers(op Operation) []int64 {
	random := rand.New(rand.NewPCG(uint64(op.Key), 0))
	list := make([]int64, min(max(op.Value, 0), maxSortNumbers))
	for i := range list {
		list[i] = random.Int64N(int64(2*len(list))) - int64(len(list))
		if random.IntN(20) == 0 {
			list[i] = []int64{math.MinInt64, math.MaxInt64}[random.IntN(2)]
		}
	}
	return list
}

type sortClient struct {
	node.Env
	operations operationQueue
	record     func(history.Event)
	seq        int
	open       bool
}

func (c *sortClient) Start() { c.operations.scheduleNext(c.beginOperation) }

func (c *sortClient) beginOperation(op Operation) {
	c.seq, c.open = c.seq+1, true
	list := generateNumbers(op)
	c.recordEvent(c.ID().Index(), history.Invoke, Sort, list)
	c.Send(Submitter, Numbers{c.seq, list})
}

func (c *sortClient) Receive(_ node.ID, m node.Message) {
	reply := m.(Numbers)
	if !c.open || reply.Seq != c.seq {
		c.recordEvent(-1-c.ID().Index(), history.Invoke, surplusOutputFunction, reply.List)
		return
	}
	c.open = false
	c.recordEvent(c.ID().Index(), history.OK, Sort, reply.List)
	c.operations.scheduleNext(c.beginOperation)
}

func (c *sortClient) recordEvent(process int, t history.Type, f string, list []int64) {
	text, _ := json.Marshal(list) // integers always encode
	c.record(history.Event{Process: process, Type: t, F: f, Value: history.Value(text)})
}

// checkSortedOnce checks that each output is its input in order, and that no job had a second.
func checkSortedOnce(h history.History) checkers.Result {
	const name = "sorted"
	inputs := map[int]history.Value{}
	result := checkers.Undecided(name, "no job was answered")
	for _, e := range h {
		if e.F == surplusOutputFunction {
			witness := checkers.NewWitness("extra-output").WithTimes(e.Time)
			return checkers.Failed(name, "a client got the output %.200s, which answers no open job", e.Value).WithWitness(witness)
		}
		if e.Type == history.Invoke {
			inputs[e.Process] = e.Value
			continue
		}
		var input, output []int64
		if err := cmp.Or(json.Unmarshal([]byte(inputs[e.Process]), &input), json.Unmarshal([]byte(e.Value), &output)); err != nil {
			return checkers.Undecided(name, "the history has no list of numbers: %v", err)
		}
		slices.Sort(input)
		if !slices.Equal(input, output) {
			witness := checkers.NewWitness("wrong-output").WithTimes(e.Time)
			return checkers.Failed(name, "client %d gave %.200s and got %.200s", e.Process, inputs[e.Process], e.Value).WithWitness(witness)
		}
		result = checkers.Passed(name)
	}
	return result
}
