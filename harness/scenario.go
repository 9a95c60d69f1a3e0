package harness

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"example.com/squall/checkers"
	"example.com/squall/cluster"
	"example.com/squall/disk/storage"
	"example.com/squall/internal/quantity"
	"example.com/squall/internal/strictyaml"
	"example.com/squall/internal/textfile"
	"example.com/squall/nemesis"
	"example.com/squall/topology"
	"example.com/squall/workloads"
)

// A Scenario describes one run. Only Impl is required: what is left out takes
// the algorithm's default in a run, and is drawn for each seed in a hunt.
type Scenario struct {
	Impl     string            `yaml:"impl"`
	On       string            `yaml:"on,omitempty"` // "sim", or the name of a runtime
	Seed     uint64            `yaml:"seed"`
	Nodes    int               `yaml:"nodes,omitempty"`
	Topology topology.Shape    `yaml:"topology,omitempty"`
	Set      map[string]string `yaml:"set,omitempty"` // the algorithm's own options
	// Program describes nodes that were not written for Squall. Impl is then any name, or that of its Go code.
	Program *cluster.Program `yaml:"program,omitempty"`

	// Faults are the kinds that the plan is drawn from: by default, those of the algorithm's model.
	Faults []nemesis.Kind `yaml:"faults,omitempty,flow"`
	// Faulty replaces the model's bound on nodes that are down or traitors at once.
	Faulty  int           `yaml:"faulty,omitempty"`
	Latency nemesis.Delay `yaml:"latency,omitempty"`
	// Network adds to Latency, which is then none by default. One that has only a name is a preset or a file.
	Network *nemesis.Network `yaml:"network,omitempty"`
	// Disk times the nodes' syncs, which otherwise take 1ms. One that has only a name is a preset or a file.
	Disk *storage.Model `yaml:"disk,omitempty"`
	// Channels is [IdealChannels] to run without the link layers, as exploration does.
	Channels string `yaml:"channels,omitempty"`
	// CPU is what a step costs a simulated node.
	CPU cluster.CPU `yaml:"cpu,omitempty"`
	// Limits confine the nodes' containers.
	Limits []Limit `yaml:"limits,omitempty"`

	// Duration is when the run heals. It then has Settle to finish.
	Duration time.Duration `yaml:"duration,omitempty"`
	Settle   time.Duration `yaml:"settle,omitempty"`

	Clients    int           `yaml:"clients,omitempty"`
	Rate       float64       `yaml:"rate,omitempty"` // operations a second, over all clients
	Keys       int           `yaml:"keys,omitempty"`
	Payload    quantity.Size `yaml:"payload,omitempty"` // bytes added to each request that has a value
	FloodLimit int           `yaml:"flood_limit,omitempty"`

	// Invariants are questions, as "chaos detect" takes them, that must be true of every run.
	Invariants []string `yaml:"invariants,omitempty"`
	// Expect is the verdict that a suite wants: by default pass, or fail for a flawed variant.
	Expect *checkers.Verdict `yaml:"expect,omitempty"`
	// ExpectCheck names the check that must fail when the expected verdict is fail.
	ExpectCheck string `yaml:"expect_check,omitempty"`

	// Plan and Operations take the place of those that the seed would draw.
	Plan       nemesis.Plan          `yaml:"plan,omitempty"`
	Operations []workloads.Operation `yaml:"operations,omitempty"`
	// Schedule lists steps for the simulator to take first, where they apply. Then the run goes on by itself.
	Schedule []cluster.Step `yaml:"schedule,omitempty"`

	file  string
	lines map[string]int
}

// maxScenarioSize holds a schedule of a million steps.
const maxScenarioSize = 64 << 20

// LoadScenario reads a scenario file. Later errors about the scenario name their line in it.
func LoadScenario(path string) (Scenario, error) {
	s := Scenario{file: path}
	if err := LoadYAML(path, &s, &s.lines); err != nil {
		return s, err
	}
	if len(s.Plan)+len(s.Faults) == 0 && s.lines["plan"]+s.lines["faults"] > 0 {
		s.setPlan(nil) // an empty list asks for none
	}
	return s, s.rejectZeroValues()
}

// rejectZeroValues catches a key that is given the value which stands for its
// default: a loss at the rate 0 would lose everything.
func (s *Scenario) rejectZeroValues() error {
	isZero := map[string]bool{
		"nodes": s.Nodes == 0, "faulty": s.Faulty == 0, "duration": s.Duration == 0, "settle": s.Settle == 0,
		"clients": s.Clients == 0, "rate": s.Rate == 0, "keys": s.Keys == 0, "operations": len(s.Operations) == 0,
	}
	for i, f := range s.Plan {
		for _, key := range f.ListZeroKeys() {
			isZero[fmt.Sprintf("plan[%d].%s", i, key)] = true
		}
	}
	for _, key := range slices.Sorted(maps.Keys(isZero)) {
		if isZero[key] && s.lines[key] > 0 {
			return s.newKeyError(key, nemesis.ErrZero)
		}
	}
	return nil
}

// LoadYAML reads a file that a person typed into a struct, and notes the line of each key.
func LoadYAML(path string, target any, lines *map[string]int) error {
	data, err := textfile.ReadFile(path, maxScenarioSize)
	if err != nil {
		return err
	}
	*lines, err = strictyaml.Decode(data, target)
	if wrong, ok := errors.AsType[*strictyaml.Error](err); ok {
		return fmt.Errorf("%s:%d: %w", path, wrong.Line, wrong)
	}
	return err
}

// File returns the path that the scenario was loaded from, or "".
func (s *Scenario) File() string { return s.file }

// YAML returns the scenario as a file that [LoadScenario] reads.
func (s *Scenario) YAML() []byte { return marshalYAML(s) }

// marshalYAML writes each fault and operation on one line.
func marshalYAML(value any) []byte {
	var root yaml.Node
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := root.Encode(value)
	for _, field := range root.Content {
		if field.Value == "on" {
			field.Style = 0 // the library quotes it, as YAML 1.1 took it for true
		}
		for _, item := range field.Content {
			if field.Kind == yaml.SequenceNode && item.Kind == yaml.MappingNode {
				item.Style = yaml.FlowStyle
			}
		}
	}
	if err := errors.Join(err, encoder.Encode(&root), encoder.Close()); err != nil {
		panic(err) // every field is of a type that encodes
	}
	return text.Bytes()
}

// A KeyError is a mistake in one key of a scenario.
type KeyError struct {
	Key  string // as in "nodes" or "plan[2].rate"
	File string // with Line, if the scenario was loaded from a file
	Line int
	Err  error
}

func (e *KeyError) Error() string {
	if e.File == "" {
		return e.Key + ": " + e.Err.Error()
	}
	return fmt.Sprintf("%s:%d: %s: %v", e.File, e.Line, e.Key, e.Err)
}

// newKeyError returns the error for a key. One that the file lacks gets the line of the nearest key around it.
func (s *Scenario) newKeyError(key string, err error) error {
	around := key
	for around != "" && s.lines[around] == 0 {
		around = around[:max(strings.LastIndexAny(around, ".["), 0)]
	}
	return &KeyError{key, s.file, s.lines[around], err}
}
