package abd

import (
	"example.com/squall/harness"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/workloads"
)

var algorithm = harness.Algorithm{
	Name:      "abd",
	Summary:   "Registers that any node reads and writes through majorities, with no leader.",
	Node:      correct.node,
	Messages:  []node.Message{query{}, found{}, store{}, stored{}},
	Workload:  workloads.Registers().Workload(),
	Tolerates: nemesis.Model{Kinds: nemesis.Net(nemesis.Crash), Faulty: nemesis.UnderHalf, Restarts: true},
}

// Algorithms returns ABD and its flawed variants.
func Algorithms() []harness.Algorithm {
	return []harness.Algorithm{algorithm, noWriteBack(), noSync()}
}
