// Package phases gives every node the sum of all the nodes' inputs (Bermond,
// König and Raynal).
//
// It assumes a connected graph of two-way FIFO links, of which a node knows only
// its own. Every node learns the value and halts. In each phase a node tells each
// neighbour what it learnt in the last, and a link closes when both ends say the
// same. That takes D+1 phases and at most 2e(D+1) messages, on a graph of diameter
// D with e links: 30 on a ring of 5.
package phases

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/squall/checkers/global"
	"example.com/squall/harness"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/node/link"
	"example.com/squall/topology"
	"example.com/squall/workloads"
)

const phaseVariable = "phase" // an exposed variable

// An item is one node's input.
type item struct {
	Owner node.ID
	Value int
}

// news is a set of items, in order.
type news struct{ Items []item }

type channel struct {
	peer           node.ID
	sent, received []item // in this phase, and in the last that is over
}

type process struct {
	node.Env
	rules
	input    int
	phase    int
	known    map[item]bool
	newItems []item // learnt in the last phase
	open     []*channel
	waiting  map[node.ID][]news // a neighbour may be a phase ahead
}

func (p *process) Start() {
	p.Expose(global.Input, []int{0, p.input})
	own := p.newItem(p.ID(), p.input)
	p.known, p.newItems, p.waiting = map[item]bool{own: true}, []item{own}, map[node.ID][]news{}
	for _, peer := range p.Peers() {
		p.open = append(p.open, &channel{peer: peer})
	}
	p.beginPhase()
}

func (p *process) beginPhase() {
	if p.isDone(p) {
		p.exposeResultAndHalt()
		return
	}
	p.phase++
	p.Expose(phaseVariable, p.phase)
	for _, c := range p.open {
		c.sent = subtractItems(p.newItems, c.received)
		p.Send(c.peer, news{c.sent})
	}
}

func (p *process) Receive(from node.ID, m node.Message) {
	if m, ok := m.(news); ok {
		p.waiting[from] = append(p.waiting[from], m)
	}
	for len(p.open) > 0 && !slices.ContainsFunc(p.open, func(c *channel) bool { return len(p.waiting[c.peer]) == 0 }) {
		p.endPhase()
		p.beginPhase()
	}
}

func (p *process) endPhase() {
	p.newItems = nil
	for _, c := range p.open {
		c.received, p.waiting[c.peer] = p.waiting[c.peer][0].Items, p.waiting[c.peer][1:]
		for _, it := range c.received {
			if !p.known[it] {
				p.known[it], p.newItems = true, append(p.newItems, it)
			}
		}
	}
	slices.SortFunc(p.newItems, compareItems)
	p.open = slices.DeleteFunc(p.open, func(c *channel) bool { return slices.Equal(c.sent, c.received) })
}

func (p *process) exposeResultAndHalt() {
	sum := 0
	for it := range p.known {
		sum += it.Value
	}
	p.open = nil
	p.Expose(global.Result, []int{0, sum})
	p.Halt()
}

func compareItems(a, b item) int {
	return cmp.Or(cmp.Compare(a.Owner, b.Owner), cmp.Compare(a.Value, b.Value))
}

func subtractItems(items, known []item) []item {
	return slices.DeleteFunc(slices.Clone(items), func(it item) bool {
		_, found := slices.BinarySearchFunc(known, it, compareItems)
		return found
	})
}

// rules are what a flaw may replace.
type rules struct {
	newItem func(owner node.ID, value int) item
	isDone  func(*process) bool
}

var correct = rules{
	newItem: func(owner node.ID, value int) item { return item{Owner: owner, Value: value} },
	isDone:  func(p *process) bool { return len(p.open) == 0 },
}

// Algorithm describes global/phases.
func Algorithm() harness.Algorithm {
	return harness.Algorithm{
		Name:      "global/phases",
		Summary:   "Every node learns the sum of all inputs, on any connected graph, by telling its neighbours what is new.",
		Configure: correct.configure,
		Options:   []harness.Option{{Name: "inputs", Help: "each node's input; drawn from 1 to n if not given", PerNode: true}},
		Messages:  []node.Message{news{}},
		Layers:    link.FIFO(),
		Sizes:     harness.Sizes{Default: 5, Max: 1024},
		Topology:  topology.TwoWayRing, AnyTopology: true, TwoWay: true,
		Hunted:    []topology.Shape{topology.TwoWayRing, topology.Line, topology.Star, topology.Tree, topology.Grid, topology.Complete, topology.Random},
		Tolerates: nemesis.Model{Kinds: nemesis.Net()},
		Workload:  workloads.GlobalFunction(global.Sum),
		Figures:   []workloads.Figure{workloads.NewMaxValueMetric(phaseVariable, "phases", "phases")},
		Costs:     harness.Costs{Messages: harness.Formula{Text: "at most 2e(D+1), in D+1 phases"}},
	}
}

// maxItems bounds the work of a run, in which each input may cross each link.
const maxItems = 20_000_000

func (r rules) configure(c harness.Config) (node.Factory, error) {
	if links := c.Graph.CountLinks(); links*c.Nodes > maxItems {
		return nil, &harness.KeyError{Key: "nodes", Err: fmt.Errorf("%d nodes times %d links is over the limit of %d; take fewer of either", c.Nodes, links/2, maxItems/2)}
	}
	inputs, err := c.Ints("inputs")
	for random := nemesis.NewKeyedRand(c.Seed).Rand(); len(inputs) < c.Nodes; {
		inputs = append(inputs, 1+random.IntN(c.Nodes))
	}
	return func(env node.Env) node.Node { return &process{Env: env, rules: r, input: inputs[env.ID()]} }, err
}
