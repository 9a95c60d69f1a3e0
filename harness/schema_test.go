package harness_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"

	"example.com/squall/checkers"
	"example.com/squall/cluster"
	"example.com/squall/disk/storage"
	"example.com/squall/harness"
	"example.com/squall/nemesis"
	"example.com/squall/workloads"
)

const (
	schemaFile = "../docs/scenario.schema.json"
	examples   = "../examples/scenarios"
)

func TestSchemaHasExactlyTheKeysThatAreRead(t *testing.T) {
	type object struct {
		Properties map[string]json.RawMessage
		Defs       map[string]object `json:"$defs"`
	}
	var schema object
	if err := json.Unmarshal([]byte(readTestFile(t, schemaFile)), &schema); err != nil {
		t.Fatal(err)
	}
	for kind, described := range map[reflect.Type]object{
		reflect.TypeFor[harness.Scenario]():    schema,
		reflect.TypeFor[harness.Limit]():       schema.Defs["limit"],
		reflect.TypeFor[nemesis.Fault]():       schema.Defs["fault"],
		reflect.TypeFor[workloads.Operation](): schema.Defs["operation"],
		reflect.TypeFor[cluster.Program]():     schema.Defs["program"],
		reflect.TypeFor[cluster.Server]():      schema.Defs["server"],
		reflect.TypeFor[cluster.Readiness]():   schema.Defs["ready"],
		reflect.TypeFor[nemesis.Network]():     schema.Defs["network"],
		reflect.TypeFor[nemesis.Region]():      schema.Defs["region"],
		reflect.TypeFor[storage.Model]():       schema.Defs["disk"],
		reflect.TypeFor[storage.Phase]():       schema.Defs["phase"],
		reflect.TypeFor[storage.Service]():     schema.Defs["service"],
		reflect.TypeFor[storage.Cache]():       schema.Defs["cache"],
		reflect.TypeFor[storage.RAID]():        schema.Defs["raid"],
		reflect.TypeFor[storage.Scheduler]():   schema.Defs["scheduler"],
		reflect.TypeFor[storage.HDD]():         schema.Defs["hdd"],
		reflect.TypeFor[storage.Flash]():       schema.Defs["flash"],
	} {
		var keys []string
		for field := range kind.Fields() {
			if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "" {
				keys = append(keys, key)
			}
		}
		slices.Sort(keys)
		if !slices.Equal(keys, slices.Sorted(maps.Keys(described.Properties))) {
			t.Errorf("%v has the keys %v, and %s has others", kind, keys, schemaFile)
		}
	}
}

func TestSchemaAcceptsWhatIsShippedAndStored(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(schemaFile)
	if err != nil {
		t.Fatal(err)
	}
	validate := func(text string) error {
		var document any
		if err := yaml.Unmarshal([]byte(text), &document); err != nil {
			t.Fatal(err)
		}
		return schema.Validate(document)
	}
	stored := requireVerdict(t, checkers.Pass)(testbed.Run(t.Context(), parseScenario(t, "{impl: kv/raft, on: sim, network: lan, disk: nvme, payload: 100, cpu: 5us}"), t.TempDir()))
	shrunk := requireVerdict(t, checkers.Fail)(testbed.Hunt(t.Context(), harness.Scenario{Impl: "kv/raft+no-sync"}, harness.HuntOptions{Runs: 1000, Dir: t.TempDir()}))
	files, _ := filepath.Glob(examples + "/*.yaml")
	for _, file := range append(files, filepath.Join(stored.Dir, "scenario.yaml"), shrunk.Regression) {
		if err := validate(readTestFile(t, file)); err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
	for _, wrong := range []string{"nodes: 3", "{impl: a, node: 3}", "{impl: a, duration: 5}", "{impl: a, plan: [{kind: loss, rate: 2}]}"} {
		if validate(wrong) == nil {
			t.Errorf("%s is accepted", wrong)
		}
	}
}

func TestShippedScenariosMeetTheirExpectations(t *testing.T) {
	options := harness.SuiteOptions{ScenarioDirectory: examples, Dir: t.TempDir(), Adjust: func(s *harness.Scenario) { s.On = harness.Sim }}
	suite, err := testbed.Suite(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range suite.Entries {
		if e.ExpectationVerdict() != checkers.Pass {
			t.Errorf("%s: %+v", e.Name, e.Checks)
		}
	}
}

// Whatever loads and is valid must mean the same once it is written again.
func FuzzScenario(f *testing.F) {
	files, _ := filepath.Glob(examples + "/*.yaml")
	for _, file := range files {
		data, _ := os.ReadFile(file)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		path := filepath.Join(t.TempDir(), "fuzz.yaml")
		if err := os.WriteFile(path, data, 0o666); err != nil {
			t.Fatal(err)
		}
		s, err := harness.LoadScenario(path)
		if err != nil || s.Nodes > 64 || testbed.Validate(s) != nil {
			return
		}
		if again := parseScenario(t, string(s.YAML())); !bytes.Equal(again.YAML(), s.YAML()) {
			t.Fatalf("wrote\n%s\nand then\n%s", s.YAML(), again.YAML())
		}
	})
}
