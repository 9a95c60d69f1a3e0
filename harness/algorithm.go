package harness

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/cluster"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/node/rounds"
	"example.com/squall/node/wire"
	"example.com/squall/topology"
	"example.com/squall/workloads"
)

// An Algorithm describes itself to the harness. Name, Workload, and either Node
// or Configure are required.
type Algorithm struct {
	// Name is as in "kv/raft". A flawed variant's name is as in "kv/raft+no-sync".
	Name    string
	Summary string

	Node node.Factory
	// Configure takes the place of Node in an algorithm that has Options. Its error
	// is about those, unless it is a [*KeyError] that names another key of the scenario.
	Configure func(Config) (node.Factory, error)
	Options   []Option
	// Place, if set, comes before Configure. It is for an algorithm whose nodes
	// take their parts from the graph. It may return a [KeyError] to blame another key than "set".
	Place func(Config) (Placement, error)
	// Prepare is for nodes that stand for programs. It starts one, in the process that will host its node.
	Prepare func(Config, cluster.NodeConfig) error
	// Names is what reports call such nodes, if not n0, n1 and so on.
	Names wire.Names
	// Program and Code take the place of Node for nodes that were not written for Squall: see cluster/program.
	// A scenario's program replaces this one.
	Program *cluster.Program
	Code    cluster.Code
	// Messages holds one value of each type that nodes send to each other.
	Messages []node.Message
	// Layers are the link layers that it stands on, the highest first.
	Layers []node.Layer
	// SwitchedDisks lets a node call TakeOver.
	SwitchedDisks bool

	Sizes Sizes
	// Topology is the graph that it runs on: complete, if empty. With
	// AnyTopology that is only the default.
	Topology    topology.Shape
	AnyTopology bool
	// TopologyOf, with AnyTopology, makes the default graph for each size, where no named shape will do.
	TopologyOf func(nodes int) topology.Shape
	// TwoWay refuses a graph with a one-way link, and makes "ring" the two-way ring.
	TwoWay bool
	// Hunted lists the shapes that a hunt draws from, if it is given none.
	Hunted []topology.Shape

	Tolerates nemesis.Model
	// WaitsOutFaults says that it may serve nobody under a fault, so an operation that met one and succeeded later is evidence.
	WaitsOutFaults bool
	// MaxCompletionTime is how long its clients may rightly need after the run heals, if that is more than a moment.
	MaxCompletionTime time.Duration
	// AllowsIneffectiveFaults lets a run pass even if its faults met nothing.
	AllowsIneffectiveFaults bool
	Workload                workloads.Workload
	// Checks and Figures are applied as well as the workload's.
	Checks  []workloads.Check
	Figures []workloads.Figure
	Costs   Costs
	// ExploredOperations replaces the number that each client does in an exploration that names none, if that many are too many to finish.
	ExploredOperations int

	roundPlan func(n int) rounds.Plan // set by InRounds
}

// Flawed returns a variant of the algorithm that is expected to fail. The caller then replaces a rule.
func (a Algorithm) Flawed(flaw, summary string) Algorithm {
	a.Name, a.Summary = a.Name+"+"+flaw, summary
	return a
}

// Expect returns the verdict that a hunt should give: fail for a flawed variant, otherwise pass.
func (a *Algorithm) Expect() checkers.Verdict {
	if name, _, _ := strings.Cut(a.Name, ":"); strings.Contains(name, "+") { // a program's path follows the colon
		return checkers.Fail
	}
	return checkers.Pass
}

// validate catches the mistakes in a description that would otherwise show as a panic, or in a file that does not load.
func (a *Algorithm) validate() error {
	model, clients := &a.Tolerates, a.Workload.Clients
	for _, mode := range slices.Concat(slices.Sorted(maps.Keys(model.Rules)), slices.Sorted(maps.Keys(model.Traitors))) {
		if name := string(mode); name == "" || name != strings.ToLower(name) {
			return fmt.Errorf("a rule or a traitor needs a name in lower case, not %q", name)
		}
	}
	switch {
	case !a.isProgram() && (a.Node == nil) == (a.Configure == nil):
		return errors.New("set either Node or Configure")
	case model.HasKind(nemesis.Custom) && len(model.Rules) == 0:
		return errors.New("it tolerates custom faults, and has no Rules")
	case clients != nil && (clients.Draw == nil || clients.New == nil):
		return errors.New("a Service needs Draw, and other Clients need Draw and New")
	case slices.ContainsFunc(a.ListCustomMetrics(), isMetricInvalid):
		return errors.New("a Figure needs a Name such as delay_seconds, a Title, an Of, and a Better from -1 to 1")
	default:
		return nil
	}
}

func (a *Algorithm) listChecks() []workloads.Check { return slices.Concat(a.Workload.Checks, a.Checks) }

// An Option is a setting of one algorithm, given as --set NAME=VALUE.
type Option struct {
	Name, Default, Help string
	// PerNode says that the value is a list with an entry for each node, and so gives the cluster's size.
	PerNode bool
	// Compared lists the values that "bench suite" sets side by side.
	Compared []string
	// Explored lists the values that exploration tries, unless the option is set. With PerNode it tries them at each node.
	Explored []string
}

// Config is what an algorithm is configured with.
type Config struct {
	Nodes int
	Graph topology.Graph
	Seed  uint64
	// Latency is the mean delay of a message, for timeouts to scale with.
	Latency time.Duration
	// Options holds every option's value, or its default.
	Options map[string]string
}

// Int returns an option that is an integer of at least the given size.
func (c Config) Int(name string, least int) (int, error) {
	n, err := strconv.Atoi(strings.TrimSpace(c.Options[name]))
	if err != nil || n < least {
		return 0, fmt.Errorf("%s must be an integer of at least %d, not %q", name, least, c.Options[name])
	}
	return n, nil
}

// Ints returns an option that is a list of integers, or nil if it is empty.
func (c Config) Ints(name string) ([]int, error) {
	var list []int
	for _, field := range splitList(c.Options[name]) {
		n, err := strconv.Atoi(field)
		if err != nil {
			return nil, fmt.Errorf("%s must be a list of integers such as 1,8,3, not %q", name, c.Options[name])
		}
		list = append(list, n)
	}
	return list, nil
}

func splitList(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ';' || r == ' ' })
}
