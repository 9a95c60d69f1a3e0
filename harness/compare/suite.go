package compare

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/cluster"
	"example.com/squall/harness"
	"example.com/squall/internal/quantity"
	"example.com/squall/nemesis"
)

// suiteCPU is of the order that calibration gives on udp. It is fixed, so that the suite's figures are the same on any machine.
var suiteCPU = cluster.CPU{Step: 20 * time.Microsecond, Kilobyte: 5 * time.Microsecond}

// slowCPU saturates a node with a fifth of the operations, which are what a load sweep costs to simulate.
var slowCPU = cluster.CPU{Step: 5 * suiteCPU.Step, Kilobyte: 5 * suiteCPU.Kilobyte}

// suiteOperations keeps the suite's runs short, at the price of its tail latencies.
const suiteOperations = 200

// BuildStandardSuite returns the suite's experiments: the algorithms of each workload
// side by side over size, network, faults, load and payload; then each one's options, and its flaws.
func BuildStandardSuite(algorithms []harness.Algorithm) (suite []*Experiment) {
	var workloads []string
	correct := map[string][]*harness.Algorithm{}
	for i := range algorithms {
		if a := &algorithms[i]; a.Expect() == checkers.Pass {
			name := strings.TrimSpace(a.Workload.Name + " " + a.Workload.Task)
			correct[name] = append(correct[name], a)
			if !slices.Contains(workloads, name) {
				workloads = append(workloads, name)
			}
		}
	}
	for _, workload := range workloads {
		suite = append(suite, buildSweepExperiments(workload, correct[workload])...)
		for _, a := range correct[workload] {
			suite = append(suite, buildVariantExperiments(a, algorithms)...)
		}
	}
	for _, e := range suite {
		e.operations = suiteOperations
	}
	return suite
}

// selectSweepSizes returns 3, 5, 7 and 9 or the nearest that fit, and goes on where those come to fewer than four.
func selectSweepSizes(common []harness.Sizes) (sizes []int) {
	for n := 3; n <= 15 && len(sizes) < 4; n += 2 {
		sizes = slices.Compact(append(sizes, harness.FindNearestSize(n, common...)))
	}
	return sizes
}

func buildSweepExperiments(workload string, rivals []*harness.Algorithm) (suite []*Experiment) {
	// Algorithms that have no size in common are compared in groups that do.
	var names []string
	var common []harness.Sizes
	var fitting, rest []*harness.Algorithm
	for _, a := range rivals {
		if len(common) > 0 && harness.FindNearestSize(1, append(slices.Clip(common), a.Sizes)...) == 0 {
			rest = append(rest, a)
		} else {
			names, common, fitting = append(names, a.Name), append(common, a.Sizes), append(fitting, a)
		}
	}
	if len(rest) > 0 {
		return append(buildSweepExperiments(workload, fitting), buildSweepExperiments(rest[0].Name, rest)...)
	}
	add := func(over string, s Settings) {
		suite = append(suite, &Experiment{Name: workload + " by " + over, Impl: names, Settings: s})
	}
	clients, sizes, networks := rivals[0].Workload.Clients, Settings{Nodes: selectSweepSizes(common)}, Settings{Network: slices.Clone(nemesis.Presets)}
	if clients != nil {
		sizes.Rate = []float64{100}
		networks.Rate = []float64{10} // what takes turns across an ocean manages little more
	}
	add("size", sizes)
	add("network", networks)
	faults := []Faults{{[]nemesis.Kind{nemesis.None}}}
	for _, kind := range []nemesis.Kind{nemesis.Crash, nemesis.Partition, nemesis.Loss, nemesis.Byzantine} {
		var survivors []string
		for _, a := range rivals {
			if a.Tolerates.HasKind(kind) {
				survivors = append(survivors, a.Name)
			}
		}
		// A fault that only some survive is set beside none for just those.
		if one := (Faults{[]nemesis.Kind{kind}}); len(survivors) == len(rivals) {
			faults = append(faults, one)
		} else if len(survivors) > 0 {
			suite = append(suite, &Experiment{Name: workload + " under " + one.String(), Impl: survivors, Faults: []Faults{faults[0], one}})
		}
	}
	if len(faults) > 1 {
		add("fault", Settings{Faults: faults})
	}
	if clients != nil {
		load := Settings{Rate: []float64{100, 300, 1000, 3000}, CPU: []cluster.CPU{slowCPU}, Duration: time.Second}
		if !clients.OnePerNode {
			load.Clients = []int{24} // more would queue for longer than a timeout, and the sweep would measure a storm of retries
		}
		add("load", load)
		if clients.HasPayloads {
			// Where messages overtake each other, resends would swamp the cost of the payload itself.
			inOrder := []nemesis.Delay{{Shape: nemesis.Constant, Mean: time.Millisecond}}
			add("payload", Settings{Payload: []quantity.Size{0, 1000, 8000}, Rate: []float64{100}, CPU: []cluster.CPU{suiteCPU}, Latency: inOrder, Duration: time.Second})
		}
	}
	return suite
}

// buildVariantExperiments runs under faults, which is where options and flaws tend to matter.
func buildVariantExperiments(a *harness.Algorithm, algorithms []harness.Algorithm) (suite []*Experiment) {
	for _, option := range a.Options {
		e := &Experiment{Name: a.Name + " by " + option.Name, Impl: []string{a.Name}}
		for _, value := range option.Compared {
			e.Variants = append(e.Variants, Variant{Label: option.Name + "=" + value, Set: map[string][]string{option.Name: {value}}})
		}
		e.Faults = []Faults{{[]nemesis.Kind{nemesis.None}}, {}}
		if len(e.Variants) > 1 {
			suite = append(suite, e)
		}
	}
	flaws := &Experiment{Name: a.Name + " and its flaws", Impl: []string{a.Name}, Faults: []Faults{{}}}
	for i := range algorithms {
		if flawed := &algorithms[i]; strings.HasPrefix(flawed.Name, a.Name+"+") && flawed.Sizes == a.Sizes {
			flaws.Impl = append(flaws.Impl, flawed.Name)
		}
	}
	if len(flaws.Impl) > 1 {
		suite = append(suite, flaws)
	}
	return suite
}

// LoadDirectory reads every experiment file in a folder.
func LoadDirectory(dir string) (suite []*Experiment, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if entry.IsDir() || strings.HasPrefix(entry.Name(), ".") || !harness.IsScenarioFile(entry.Name()) {
			continue
		}
		e, err := Load(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(suite, func(other *Experiment) bool { return other.Name == e.Name }); i >= 0 {
			return nil, e.newKeyError(noVariant, "name", fmt.Errorf("%s is also named %q", suite[i].file, e.Name))
		}
		suite = append(suite, e)
	}
	if len(suite) == 0 {
		return nil, fmt.Errorf("%s has no .yaml file", dir)
	}
	return suite, nil
}
