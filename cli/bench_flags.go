package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"example.com/squall/harness/compare"
)

// An experimentFlag replaces the experiment's key of the same name.
type experimentFlag struct{ name, help string }

var (
	runFlags = []experimentFlag{
		{"on", "the `runtime`: sim, whose figures are exact for a seed (the default), udp or docker"},
		{"count", "how many `runs` of each variant at each point (default 10, or 100 for up to 10 nodes without clients)"},
		{"seed", "the first `seed`; each run takes the next (default 1)"},
	}
	sweepFlags = []experimentFlag{
		{"nodes", "the `sizes` of the cluster"},
		{"faults", "the `faults`: none (the default), a kind, kinds joined as in crash+partition, or all that the variants tolerate"},
		{"faulty", "the `numbers` of nodes that may be down or traitors at once"},
		{"latency", "the `delays` of every message: 2ms, or uniform:2ms, exponential:2ms or pareto:2ms (default uniform:1ms)"},
		{"network", "the `networks`: lan, wan or a file"},
		{"disk", "the `models` that time each node's syncs: hdd, sata-ssd, nvme or a file (default: 1ms for each)"},
		{"cpu", "the `costs` of a simulated node's work: 20us for each step, or 20us+3us/kB (default 2us)"},
		{"topology", "the `shapes`: " + shapesHelp},
		{"rate", "the `rates` of operations a second, over all clients (default 200)"},
		{"clients", "the `numbers` of clients (default 100)"},
		{"keys", "the `numbers` of keys that the operations use (default 2)"},
		{"payload", "the `sizes` that each write carries, such as 512 or 4KiB (default 0)"},
		{"duration", "the `time` for which load and faults go on"},
	}
)

// experimentFlags hold what was given. A list that is given twice is the two joined.
type experimentFlags struct {
	names   []string
	values  map[string][]string
	options map[string][]string
}

func addExperimentFlags(flags *pflag.FlagSet, groups ...[]experimentFlag) *experimentFlags {
	f := &experimentFlags{values: map[string][]string{}, options: map[string][]string{}}
	flags.SortFlags = false
	for _, flag := range slices.Concat(groups...) {
		f.names = append(f.names, flag.name)
		flags.Func(flag.name, flag.help, func(text string) error {
			f.values[flag.name] = append(f.values[flag.name], text)
			return nil
		})
	}
	return f
}

func (f *experimentFlags) addOption(text string) error {
	key, values, found := strings.Cut(text, "=")
	if !found {
		return fmt.Errorf("%q is not KEY=VALUE", text)
	}
	for value := range strings.SplitSeq(values, ",") {
		f.options[key] = append(f.options[key], strings.TrimSpace(value))
	}
	return nil
}

func (f *experimentFlags) applyTo(e *compare.Experiment) error {
	for _, name := range f.names {
		if given := f.values[name]; given != nil {
			if err := e.Override(name, strings.Join(given, ",")); err != nil {
				return fmt.Errorf("--%s: %w", name, err)
			}
		}
	}
	if e.Set == nil {
		e.Set = map[string][]string{}
	}
	maps.Copy(e.Set, f.options)
	return nil
}
