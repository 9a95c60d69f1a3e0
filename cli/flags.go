package cli

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"

	"github.com/spf13/pflag"

	"example.com/squall/harness"
	"example.com/squall/nemesis"
	"example.com/squall/topology"
)

const shapesHelp = "complete, ring, two-way-ring, line, star, tree, grid, random, a DOT file, or links such as 'n0-n1 n1>n2'"

// scenarioFlags are the flags that describe a run. Those that are given replace a file's keys.
type scenarioFlags struct {
	flags     *pflag.FlagSet
	overrides harness.Scenario
	limit     harness.Limit
}

func addScenarioFlags(flags *pflag.FlagSet) *scenarioFlags {
	f := &scenarioFlags{flags: flags, overrides: harness.Scenario{Set: map[string]string{}}}
	s := &f.overrides
	flags.SortFlags = false
	flags.StringVar(&s.On, "on", "", "the `runtime`: udp, a process for each node (the default), sim, or docker, a container for each")
	flags.IntVar(&s.Nodes, "nodes", 0, "the size of the cluster")
	flags.Func("faults", "the `kinds` of fault to draw, such as crash,partition, or none (default: those that the algorithm tolerates)", f.addFaults)
	flags.IntVar(&s.Faulty, "faulty", 0, "how many nodes may be down or traitors at once (default: as many as the algorithm tolerates)")
	flags.Func("latency", "the `delay` of every message: 2ms, or uniform:2ms, exponential:2ms or pareto:2ms by its mean (default uniform:1ms)",
		func(text string) error { return s.Latency.UnmarshalText([]byte(text)) })
	flags.Func("network", "regions with round trips, jitter and bandwidth: lan, wan or a `file`; --latency then adds to it",
		func(name string) (err error) { s.Network, err = harness.LoadNetwork(name, ""); return err })
	flags.Func("disk", "the `model` that times each node's syncs: hdd, sata-ssd, nvme or a file (default: 1ms for each)",
		func(name string) (err error) { s.Disk, err = harness.LoadDisk(name, ""); return err })
	flags.Func("cpu", "the `cost` of a simulated node's work: 20us for each step, or 20us+3us/kB (default 2us)",
		func(text string) error { return s.CPU.UnmarshalText([]byte(text)) })
	flags.Float64Var(&f.limit.CPUs, "cpu-limit", 0, "on docker, the `cores` that each node may use, such as 0.5")
	flags.Func("memory-limit", "on docker, the `size` of each node's memory, such as 64MiB",
		func(text string) error { return f.limit.Memory.UnmarshalText([]byte(text)) })
	flags.Uint64Var(&s.Seed, "seed", 0, "what every random choice is drawn from (default: a new one)")
	flags.DurationVar(&s.Duration, "duration", 0, "how long faults and load go on before the run heals")
	flags.Func("topology", "the `shape`: "+shapesHelp,
		func(text string) (err error) { s.Topology, err = topology.Shape(text).Load(); return err })
	flags.IntVar(&s.Clients, "clients", 0, "how many clients (default 3)")
	flags.Float64Var(&s.Rate, "rate", 0, "operations a second, over all clients (default 200)")
	flags.IntVar(&s.Keys, "keys", 0, "how many keys the operations use (default 2)")
	flags.Func("payload", "the `size` that each write carries, such as 512 or 4KiB (default 0)",
		func(text string) error { return s.Payload.UnmarshalText([]byte(text)) })
	flags.Func("set", "one of the algorithm's own options, as `KEY=VALUE`; may be repeated", f.addOption)
	return f
}

// hideFlags keeps flags out of the help of a command that they do nothing for.
func (f *scenarioFlags) hideFlags(names ...string) {
	for _, name := range names {
		f.flags.Lookup(name).Hidden = true
	}
}

// hideRuntimeFlags is for a command that makes no real runs.
func (f *scenarioFlags) hideRuntimeFlags() { f.hideFlags("on", "cpu-limit", "memory-limit") }

func (f *scenarioFlags) addFaults(list string) error {
	for name := range strings.SplitSeq(list, ",") {
		var kind nemesis.Kind
		if err := kind.UnmarshalText([]byte(name)); err != nil {
			return err
		}
		f.overrides.Faults = append(f.overrides.Faults, kind)
	}
	return nil
}

func (f *scenarioFlags) addOption(text string) error {
	key, value, found := strings.Cut(text, "=")
	if !found {
		return fmt.Errorf("%q is not KEY=VALUE", text)
	}
	f.overrides.Set[key] = value
	return nil
}

// buildScenario returns the algorithm or the file that the argument names, with the flags applied.
func (f *scenarioFlags) buildScenario(argument string) (s harness.Scenario, err error) {
	// Seeds that are picked here are short, to be easy to pass on.
	s = harness.Scenario{Impl: argument, Seed: rand.Uint64N(1_000_000)}
	if harness.IsScenarioFile(argument) {
		if s, err = harness.LoadScenario(argument); err != nil {
			return s, err
		}
	}
	given := &f.overrides
	f.flags.Visit(func(flag *pflag.Flag) {
		// In a scenario, 0 stands for the default.
		positive := func(value float64) {
			if !(value > 0) {
				err = errors.Join(err, fmt.Errorf("--%s: must be more than 0", flag.Name))
			}
		}
		switch flag.Name {
		case "on":
			s.On = given.On
		case "nodes":
			s.Nodes = given.Nodes
			positive(float64(s.Nodes))
		case "faults":
			s.Faults, s.Plan = given.Faults, nil
		case "faulty":
			s.Faulty = given.Faulty
			positive(float64(s.Faulty))
		case "latency":
			s.Latency = given.Latency
		case "network":
			s.Network = given.Network
		case "disk":
			s.Disk = given.Disk
		case "cpu":
			s.CPU = given.CPU
		case "cpu-limit":
			s.Limits = append(s.Limits, harness.Limit{CPUs: f.limit.CPUs})
			positive(f.limit.CPUs)
		case "memory-limit":
			s.Limits = append(s.Limits, harness.Limit{Memory: f.limit.Memory})
			positive(float64(f.limit.Memory))
		case "payload":
			s.Payload = given.Payload
		case "seed":
			s.Seed = given.Seed
		case "duration":
			s.Duration = given.Duration
			positive(float64(s.Duration))
		case "topology":
			s.Topology = given.Topology
		case "clients":
			s.Clients = given.Clients
			positive(float64(s.Clients))
		case "rate":
			s.Rate = given.Rate
			positive(s.Rate)
		case "keys":
			s.Keys = given.Keys
			positive(float64(s.Keys))
		case "set":
			options := map[string]string{}
			maps.Copy(options, s.Set)
			maps.Copy(options, given.Set)
			s.Set = options
		}
	})
	return s, err
}
