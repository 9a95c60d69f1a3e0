package compare

import (
	"bytes"
	"encoding"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v4"

	"example.com/squall/checkers"
	"example.com/squall/cluster"
	"example.com/squall/harness"
	"example.com/squall/impls/programs"
	"example.com/squall/internal/quantity"
	"example.com/squall/nemesis"
	"example.com/squall/topology"
	"example.com/squall/workloads/maelstrom"
)

// newFileWriter returns a function that replaces one file, and gives its path.
func newFileWriter(f *testing.F) func(*testing.T, []byte) string {
	path := filepath.Join(f.TempDir(), "fuzz.yaml")
	return func(t *testing.T, text []byte) string {
		if err := os.WriteFile(path, text, 0o666); err != nil {
			t.Fatal(err)
		}
		return path
	}
}

// FuzzExperiment demands the same cells, or the same error, of a file as Windows saves it.
func FuzzExperiment(f *testing.F) {
	f.Add("impl: kv/raft, kv/pbft\nnodes: [4, 7]\nfaults: none, crash+partition\nlatency: [1ms, pareto:2ms]\ncpu: 2us+1us/kB\nnetwork: wan\n")
	f.Add("count: 3\ndisk: [hdd, {phases: [{name: a, service: 1ms}]}]\nvariants:\n  - {label: a, impl: echo, payload: 4KiB}\n  - impl: echo\n    plan: [{kind: loss, rate: 0.1}]\n")
	save := newFileWriter(f)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.ContainsAny(text, "\r\uFEFF\uFFFD") || strings.Contains(text, "/dev") {
			return
		}
		describe := func(text string) string {
			e, err := Load(save(t, []byte(text)))
			if err != nil {
				return err.Error()
			}
			g, err := e.buildGrid(testbed)
			if err != nil {
				return err.Error()
			}
			return fmt.Sprint(len(g.cells), g.result.Variants, g.result.Axes, g.result.Count)
		}
		if clean, windows := describe(text), describe("\uFEFF"+strings.ReplaceAll(text, "\n", "\r\n")); clean != windows {
			t.Errorf("%s\nbecomes\n%s", clean, windows)
		}
	})
}

// FuzzNetwork demands that a valid network survives being stored.
func FuzzNetwork(f *testing.F) {
	f.Add([]byte("regions:\n- {name: a, round_trips: [1ms, 6ms]}\n- {name: b, round_trips: '6ms, 1ms', uplink: 2MB/s}\njitter: exponential:1us\nnodes: a, a, b\nclients: [b]\n"))
	save := newFileWriter(f)
	f.Fuzz(func(t *testing.T, text []byte) {
		network, err := harness.LoadNetwork(save(t, text), "")
		if err != nil {
			return
		}
		stored, _ := yaml.Marshal(network)
		again, err := harness.LoadNetwork(save(t, stored), "")
		if restored, _ := yaml.Marshal(again); err != nil || !bytes.Equal(stored, restored) || network.MaxOneWayDelay() < 0 {
			t.Errorf("stored as\n%s\nand then as\n%s\n%v", stored, restored, err)
		}
	})
}

// FuzzOptions gives each option of each algorithm any text. A mistake must be blamed on a key, never on Squall.
func FuzzOptions(f *testing.F) {
	var scenarios []harness.Scenario
	for _, a := range testbed.Algorithms {
		for _, o := range a.Options {
			if !strings.Contains(a.Name, "+") {
				f.Add(uint(len(scenarios)), o.Default)
				scenarios = append(scenarios, harness.Scenario{Impl: a.Name, On: harness.Sim, Set: map[string]string{o.Name: ""}})
			}
		}
	}
	f.Fuzz(func(t *testing.T, which uint, text string) {
		s := scenarios[which%uint(len(scenarios))]
		for name := range s.Set {
			s.Set = map[string]string{name: text}
		}
		if err := testbed.Validate(s); err != nil && (reflect.TypeOf(err) != reflect.TypeFor[*harness.KeyError]() || strings.Contains(err.Error(), "runtime error")) {
			t.Errorf("%s with %q: %v", s.Impl, s.Set, err)
		}
	})
}

// FuzzBenchmarks demands that no file is a regression against itself.
func FuzzBenchmarks(f *testing.F) {
	f.Add([]byte("pkg: p\nUnit x/op assume=exact\nBenchmarkA-2 1 2 ns/op 0 x/op\nBenchmarkA-2 1 3 ns/op -1 x/op 4 MB/s\n--- FAIL: BenchmarkB\n"))
	save := newFileWriter(f)
	f.Fuzz(func(t *testing.T, text []byte) {
		b, err := ReadBenchmarks(save(t, text))
		if err != nil || len(b.order) == 0 {
			return
		}
		d, err := NewDiff(b, b, DiffOptions{})
		if err == nil {
			_, err = json.Marshal(d)
		}
		if err != nil || d.Verdict == checkers.Fail || len(d.Rows) != len(b.order) {
			t.Errorf("%+v, %v", d, err)
		}
	})
}

// FuzzValues demands that what a flag or a key accepts means the same once it is written and read again.
func FuzzValues(f *testing.F) {
	for _, text := range []string{"Pareto:1.5ms", "20us + 3us/kB", "3/10", "1.5k", "2TB", "C3", "crash+partition", "partition/bridge", "0.5", "total"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		checkTextRoundTrip[nemesis.Delay](t, text)
		checkTextRoundTrip[cluster.CPU](t, text)
		checkTextRoundTrip[harness.Shard](t, text)
		checkTextRoundTrip[quantity.Size](t, text)
		checkTextRoundTrip[quantity.DiskSize](t, text)
		checkTextRoundTrip[topology.ID](t, text)
		checkTextRoundTrip[Faults](t, text)
		if v := new(nemesis.FaultType); v.UnmarshalText([]byte(text)) == nil && v.Kind != nemesis.None {
			if len(nemesis.GenerateAlternatingPlan(1, []nemesis.FaultType{*v}, 5, time.Second, time.Second, 10)) == 0 {
				t.Errorf("%q never strikes", text)
			}
		}
		if d, err := programs.ParseTime(text, time.Second); err == nil && (d < 0 || d > 24*time.Hour) {
			t.Errorf("%q is the time %v", text, d)
		}
		if share, err := maelstrom.ParseAvailability(text); err == nil && !(share >= 0 && share <= 1) {
			t.Errorf("%q is the share %v", text, share)
		}
	})
}

func checkTextRoundTrip[T any, P interface {
	*T
	encoding.TextUnmarshaler
}](t *testing.T, text string) {
	var read, again T
	if P(&read).UnmarshalText([]byte(text)) != nil {
		return
	}
	if err := P(&again).UnmarshalText(fmt.Append(nil, read)); err != nil || fmt.Sprint(again) != fmt.Sprint(read) {
		t.Errorf("%q is the %T %v, and then %v (%v)", text, read, read, again, err)
	}
}
