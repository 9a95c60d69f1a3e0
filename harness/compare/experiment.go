package compare

import (
	"cmp"
	"errors"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/disk/storage"
	"example.com/squall/harness"
	"example.com/squall/internal/quantity"
	"example.com/squall/internal/strictyaml"
	"example.com/squall/nemesis"
	"example.com/squall/topology"
)

// An Experiment is variants of one workload, each run at every point of a sweep.
type Experiment struct {
	Name string `yaml:"name"`
	// Impl names algorithms, which are then the variants. Beside Variants it names one: their default.
	Impl []string `yaml:"impl"`
	// On is the runtime: by default, the simulator.
	On string `yaml:"on"`
	// Each cell is run Count times, with the seeds from Seed upward. Seed defaults to 1,
	// and Count to 10, or to 100 for a small cluster without clients.
	Count *int    `yaml:"count"`
	Seed  *uint64 `yaml:"seed"`
	// Settings hold for every variant that does not have its own. One with several values is swept.
	Settings `yaml:",inline"`
	Variants []Variant `yaml:"variants"`

	// ExpectFlaws keeps a flawed variant's failure out of the comparison's verdict.
	ExpectFlaws bool

	// operations replaces tailOperations.
	operations float64

	file  string
	lines map[string]int
}

// A Variant is an algorithm with some settings of its own, each with one value.
type Variant struct {
	Label    string `yaml:"label"`
	Impl     string `yaml:"impl"`
	Settings `yaml:",inline"`
}

// Settings are the keys of a [harness.Scenario], most of them as lists.
type Settings struct {
	Nodes    []int             `yaml:"nodes"`
	Topology []topology.Shape  `yaml:"topology"`
	Network  []nemesis.Network `yaml:"network"`
	Disk     []storage.Model   `yaml:"disk"`
	Latency  []nemesis.Delay   `yaml:"latency"`
	CPU      []cluster.CPU     `yaml:"cpu"`
	// Faults are none by default.
	Faults  []Faults        `yaml:"faults"`
	Faulty  []int           `yaml:"faulty"`
	Keys    []int           `yaml:"keys"`
	Payload []quantity.Size `yaml:"payload"`
	Clients []int           `yaml:"clients"`
	Rate    []float64       `yaml:"rate"`
	// Set holds the algorithms' own options. One that has an entry for each node takes a plain list as one value.
	Set map[string][]string `yaml:"set"`

	Plan       nemesis.Plan  `yaml:"plan"`
	Duration   time.Duration `yaml:"duration"`
	Settle     time.Duration `yaml:"settle"`
	FloodLimit int           `yaml:"flood_limit"`
}

// Faults are the kinds that one plan is drawn from, written as in "crash+partition".
type Faults struct {
	// Kinds is empty for "all": those that every variant tolerates.
	Kinds []nemesis.Kind
}

const allFaults = "all"

// UnmarshalText reads what String writes.
func (f *Faults) UnmarshalText(text []byte) error {
	f.Kinds = nil
	if strings.EqualFold(strings.TrimSpace(string(text)), allFaults) {
		return nil
	}
	for name := range strings.SplitSeq(string(text), "+") {
		var kind nemesis.Kind
		if err := kind.UnmarshalText([]byte(name)); err != nil {
			return err
		}
		f.Kinds = append(f.Kinds, kind)
	}
	return nil
}

func (f Faults) String() string {
	var names []string
	for _, kind := range f.Kinds {
		names = append(names, string(kind))
	}
	return cmp.Or(strings.Join(names, "+"), allFaults)
}

// Load reads an experiment file. Later errors about the experiment name their line in it.
func Load(path string) (*Experiment, error) {
	e := &Experiment{file: path}
	err := harness.LoadYAML(path, e, &e.lines)
	e.Name = cmp.Or(e.Name, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	return e, err
}

// Override replaces one key, as if the file had the given text for it.
func (e *Experiment) Override(key, text string) error {
	if strings.Trim(text, ",; ") == "" {
		return errors.New("has no value")
	}
	_, err := strictyaml.Decode([]byte(key+": "+strconv.Quote(text)), e)
	if wrong, ok := errors.AsType[*strictyaml.Error](err); ok {
		return wrong.Err
	}
	switch key {
	case "faults":
		e.Plan = nil
	case "network":
		// These paths start from the working folder, and not from the file's.
		return loadNetworks(e.Network, "")
	case "disk":
		return loadDisks(e.Disk, "")
	case "duration":
		if e.Duration <= 0 {
			return errNotPositive
		}
	}
	return err
}

var errNotPositive = errors.New("must be more than 0")

func loadNetworks(networks []nemesis.Network, dir string) error {
	for i := range networks {
		if networks[i].IsNameOnly() {
			loaded, err := harness.LoadNetwork(networks[i].Name, dir)
			if err != nil {
				return err
			}
			networks[i] = *loaded
		}
	}
	return nil
}

func loadDisks(disks []storage.Model, dir string) error {
	for i := range disks {
		if disks[i].IsNameOnly() {
			loaded, err := harness.LoadDisk(disks[i].Name, dir)
			if err != nil {
				return err
			}
			disks[i] = *loaded
		}
	}
	return nil
}

// noVariant stands for no variant in particular.
const noVariant = -1

// newKeyError returns the error for a key, at the variant's line for it if there is one.
func (e *Experiment) newKeyError(variant int, key string, err error) error {
	own := "variants[" + strconv.Itoa(variant) + "]"
	for around := key; around != ""; around = around[:max(strings.LastIndexAny(around, ".["), 0)] {
		if line := e.lines[own+"."+around]; line > 0 {
			return &harness.KeyError{Key: own + "." + key, File: e.file, Line: line, Err: err}
		} else if line := e.lines[around]; line > 0 {
			return &harness.KeyError{Key: key, File: e.file, Line: line, Err: err}
		}
	}
	return &harness.KeyError{Key: key, File: e.file, Line: cmp.Or(e.lines[own], e.lines[""]), Err: err}
}
