package multicomplex

import (
	"math/rand/v2"

	"example.com/squall/harness"
	"example.com/squall/impls/agree/eig"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/placement/complexes"
	"example.com/squall/workloads"
)

// Single describes agree/complex.
func Single() harness.Algorithm { return correct.newSingleAlgorithm() }

// Algorithm describes agree/multi-complex.
func Algorithm() harness.Algorithm { return correct.newMultiAlgorithm() }

func (r rules) newSingleAlgorithm() harness.Algorithm {
	a := r.newAlgorithm("m, relays included", harness.Option{Name: wantOption, Default: "1..2", Help: "the range of the complex's tolerance m"})
	a.Name, a.Summary = "agree/complex", "Byzantine agreement over one-way links, through relays that may be traitors too."
	a.Sizes.Default, a.Sizes.Min, a.TopologyOf = 6, 4, buildOneComplexGraph
	return a
}

func (r rules) newMultiAlgorithm() harness.Algorithm {
	a := r.newAlgorithm("m in each complex, b between them",
		harness.Option{Name: wantOption, Default: "1..2 1..2", Help: "the range of each complex's tolerance m"},
		harness.Option{Name: betweenOption, Default: "0..1", Help: "the range of the links' tolerance b"})
	a.Name, a.Summary = "agree/multi-complex", "Byzantine agreement within each complex, then an exchange between them, ending in one vector."
	a.Sizes.Default, a.Sizes.Min, a.TopologyOf = 12, 8, buildTwoComplexGraph
	return a
}

func (r rules) newAlgorithm(traitors string, options ...harness.Option) harness.Algorithm {
	systems := &systemCache{rules: r}
	layout := harness.Option{Name: layoutOption, Help: "the complexes, as in 'n0 n1 n2 n3 + n4 / n5 n6 n7 n8' with relays after a plus; searched for if not given"}
	return harness.Algorithm{
		Place: func(c harness.Config) (harness.Placement, error) {
			s, err := systems.get(c)
			return s.Placement, err
		},
		Configure: func(c harness.Config) (node.Factory, error) {
			s, err := systems.get(c)
			if err != nil {
				return nil, err
			}
			values, err := c.Ints(eig.ValuesOption.Name)
			return func(env node.Env) node.Node { return &process{Env: env, routingSchedule: s.schedule, values: values} }, err
		},
		Options:     append(options, layout, eig.ValuesOption),
		Messages:    []node.Message{parcel{}},
		Sizes:       harness.Sizes{Max: complexes.MaxVertices, WhyMin: "each complex takes 3m+1 nodes for m traitors"},
		AnyTopology: true,
		Tolerates: nemesis.Model{
			Kinds: []nemesis.Kind{nemesis.Byzantine, nemesis.Latency}, Faulty: nemesis.Bound{Name: traitors}, MaxDelay: eig.MaxDelay,
			Traitors: map[nemesis.Mode]func(nemesis.Plot) nemesis.Traitor{"collude": func(plot nemesis.Plot) nemesis.Traitor { return colluder(plot) }},
		},
		Workload: workloads.Agreement(),
	}
}

// A colluder tells each parcel's last receiver the same lie as its accomplices
// do, and so outvotes the truth wherever that can be done. Random liars seldom agree.
type colluder nemesis.Plot

func (colluder) Hear(_, _ node.ID, _ node.Message) {}

func (c colluder) Betray(_ node.ID, m node.Message) []node.Message {
	lie := m.(parcel)
	// A route's name ends with its receiver.
	receiver := uint64(lie.Route[len(lie.Route)-1])
	story := 1 + rand.New(rand.NewPCG(c.Secret, receiver)).IntN(2)
	for i := range lie.Values {
		lie.Values[i] = story
	}
	return []node.Message{lie}
}
