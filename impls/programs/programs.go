// Package programs describes an executable to the harness as an algorithm. Its
// name is a workload and a path, as in "lin-kv:./node.py".
package programs

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"example.com/squall/checkers/election"
	"example.com/squall/checkers/exclusion"
	"example.com/squall/cluster"
	"example.com/squall/cluster/stdio"
	"example.com/squall/harness"
	"example.com/squall/internal/child"
	"example.com/squall/internal/suggest"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/node/link"
	"example.com/squall/node/wire"
	"example.com/squall/workloads"
	"example.com/squall/workloads/maelstrom"
)

// FormatName returns the name under which a program runs a workload.
func FormatName(workload, path string) string { return workload + ":" + path }

// An algorithmBuilder is an algorithm in the making, with the program that its nodes run.
type algorithmBuilder struct {
	harness.Algorithm
	program stdio.Program
	// setup, if set, returns what nodes of these names are told after init.
	setup func(wire.Names) []stdio.Request
	// adapt, if set, stands between the program and a workload whose clients speak no JSON.
	adapt func(node.Factory) node.Factory
}

// nativeWorkloads are those that Maelstrom lacks. As in the catalogue, they run over reliable FIFO links.
var nativeWorkloads = map[string]func(*algorithmBuilder){
	"election": func(d *algorithmBuilder) {
		d.Workload, d.program.NeedsSteps, d.Tolerates.Roles = workloads.Election(), true, []string{election.Leader}
	},
	"agreement": func(d *algorithmBuilder) { d.Workload, d.program.NeedsSteps = workloads.Agreement(), true },
	"mutex": func(d *algorithmBuilder) {
		d.Workload, d.adapt, d.Tolerates.Roles = workloads.Mutex(), withMutexAdapter, []string{exclusion.Critical}
	},
}

// Resolve is for [harness.Testbed.Resolve].
func Resolve(s *harness.Scenario) (*harness.Algorithm, error) {
	workload, path, found := strings.Cut(s.Impl, ":")
	if !found {
		return nil, nil
	}
	if s.Channels == harness.IdealChannels {
		return nil, errors.New("a program cannot be explored, nor run over ideal channels; hunt it instead")
	}
	workload = strings.ToLower(workload)
	d := &algorithmBuilder{
		Name: FormatName(workload, path), Messages: []node.Message{wire.Message{}}, Options: programOptions, Tolerates: buildFaultModel(s),
	}
	if describe, own := nativeWorkloads[workload]; own {
		d.Layers, d.AnyTopology, d.Sizes.Default = link.FIFO(), true, 4
		describe(d)
	} else if !slices.Contains(maelstrom.Workloads, workload) {
		return nil, suggest.NewUnknownNameError("workload", workload, slices.AppendSeq(slices.Clone(maelstrom.Workloads), maps.Keys(nativeWorkloads)))
	} else if err := d.setMaelstromWorkload(workload, s); err != nil {
		return nil, err
	}
	var err error
	if d.program.Path, err = child.FindExecutable(path); err != nil {
		return nil, err
	}
	if listed, _ := parseNames(s.Set[NamesOption], 0); len(listed) > 0 { // configure reports a mistake in them
		d.Names = wire.AssignNodeNumbers(listed)
	}
	d.Configure = d.configure
	d.Prepare = func(_ harness.Config, site cluster.NodeConfig) error { return d.program.Prepare(site) }
	return &d.Algorithm, nil
}

// configure completes the program, now that the size of the cluster is known.
func (d *algorithmBuilder) configure(c harness.Config) (_ node.Factory, err error) {
	p := &d.program
	if p.Args, err = parseArguments(c.Options[ArgsOption]); err != nil {
		return nil, err
	}
	if p.Listed, err = parseNames(c.Options[NamesOption], c.Nodes); err != nil {
		return nil, err
	}
	p.Names = wire.AssignNodeNumbers(p.Listed)
	if d.setup != nil {
		p.Setup = d.setup(p.Listed)
	}
	const inputDice = 0x696e707574
	p.Inputs = nemesis.NewKeyedRand(c.Seed).Derive(inputDice).Rand().Perm(c.Nodes)
	if d.adapt != nil {
		return d.adapt(p.Node), nil
	}
	return p.Node, nil
}

// buildFaultModel takes a program to claim what the scenario asks of it: by default, the faults of a network.
func buildFaultModel(s *harness.Scenario) nemesis.Model {
	m := nemesis.Model{Kinds: nemesis.Net(), Restarts: true}
	for _, kind := range listRequestedKinds(s) {
		if kind != nemesis.None && !m.HasKind(kind) {
			m.Kinds = append(m.Kinds, kind)
		}
	}
	if m.HasKind(nemesis.Byzantine) && !slices.ContainsFunc(s.Plan, func(f nemesis.Fault) bool { return !f.Generated }) {
		m.Faulty = nemesis.Bound{Name: "under a third, or one", Of: func(n int) int { return max(1, nemesis.UnderAThird.Of(n)) }}
	}
	return m
}

func listRequestedKinds(s *harness.Scenario) []nemesis.Kind {
	kinds := slices.Clone(s.Faults)
	for i := range s.Plan {
		kinds = append(kinds, s.Plan[i].Kind)
	}
	if len(kinds) == 0 {
		return nemesis.Net()
	}
	return kinds
}
