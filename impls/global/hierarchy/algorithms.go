package hierarchy

import (
	"strings"

	"example.com/squall/checkers/global"
	"example.com/squall/harness"
	"example.com/squall/internal/suggest"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/node/link"
	"example.com/squall/topology"
	"example.com/squall/workloads"
)

// maxNodes keeps the N steps of a run to a quarter of a million messages.
const maxNodes = 512

// RevolvingTree describes global/revolving-tree.
func RevolvingTree() harness.Algorithm {
	a := newAlgorithm("global/revolving-tree", "A sum in every step, gathered up a tree in which the nodes revolve, so that all have the same load.")
	a.Configure = func(c harness.Config) (node.Factory, error) {
		return newRevolvingTree(c.Nodes).newNodeFactory(c.Seed), nil
	}
	a.Sizes = harness.Sizes{Default: 7, Min: 3, Max: maxNodes, Only: harness.FullTrees}
	a.Checks = []workloads.Check{workloads.FairPositions()}
	a.Costs.Messages = harness.Exactly("n(n+1)/2 in n steps", func(n int) int { return n * (n + 1) / 2 })
	return a
}

// Tournament describes global/tournament.
func Tournament() harness.Algorithm {
	names := []string{"snext", "n_snext2"}
	a := newAlgorithm("global/tournament", "A sum in every step, gathered by a revolving tournament in which a node gets at most one message a step.")
	a.Options = []harness.Option{{Name: "next", Default: "n_snext2", Help: "how nodes move: snext, or n_snext2, with which each sends to only log n others", Compared: names}}
	a.Configure = func(c harness.Config) (node.Factory, error) {
		switch name := strings.ToLower(strings.TrimSpace(c.Options["next"])); name {
		case "snext":
			return newTournament(c.Nodes, snext).newNodeFactory(c.Seed), nil
		case "n_snext2":
			return newTournament(c.Nodes, nSnext2).newNodeFactory(c.Seed), nil
		default:
			return nil, suggest.NewUnknownNameError("way to move", name, names)
		}
	}
	a.Sizes = harness.Sizes{Default: 8, Min: 2, Max: maxNodes, Only: harness.PowersOfTwo}
	a.Checks = []workloads.Check{workloads.FairPositions()}
	a.Costs.Messages = harness.Exactly("n²/2 in n steps", func(n int) int { return n * n / 2 })
	return a
}

// StaticTree describes global/static-tree.
func StaticTree() harness.Algorithm {
	a := newAlgorithm("global/static-tree", "A sum in every step, gathered up a fixed binary tree, whose inner nodes have three times a leaf's load.")
	a.Configure = func(c harness.Config) (node.Factory, error) {
		return newStaticTree(c.Nodes).newNodeFactory(c.Seed), nil
	}
	a.Sizes, a.Topology = harness.Sizes{Default: 7, Max: maxNodes}, topology.Tree
	a.Costs.Messages = harness.Exactly("n(n-1) in n steps", func(n int) int { return n * (n - 1) })
	return a
}

func newAlgorithm(name, summary string) harness.Algorithm {
	return harness.Algorithm{
		Name: name, Summary: summary,
		Messages:  []node.Message{report{}},
		Layers:    link.Reliable(),
		Tolerates: nemesis.Model{Kinds: nemesis.Net()},
		Workload:  workloads.RepeatedFunction(global.Sum),
	}
}

// newNodeFactory draws the inputs from the seed, so that they are the same in every schedule.
func (s *scheme) newNodeFactory(seed uint64) node.Factory {
	return func(env node.Env) node.Node {
		inputs := nemesis.NewKeyedRand(seed).Derive(uint64(env.ID())).Rand()
		return &process{Env: env, scheme: s, inputs: inputs, partialSums: map[int]partial{}, reports: map[int][]report{}}
	}
}
