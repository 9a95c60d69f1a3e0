package harness_test

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"example.com/squall/checkers"
	"example.com/squall/cluster"
	"example.com/squall/cluster/udp"
	"example.com/squall/harness"
	"example.com/squall/impls"
	"example.com/squall/internal/testutil/testnodes"
)

var testbed = &harness.Testbed{
	Algorithms: slices.Concat(impls.All(), testnodes.All(), listFaultProbes(), listExploreFixtures()),
	Runtimes:   []cluster.Runtime{udp.Runtime{}},
}

func TestMain(m *testing.M) {
	testbed.Serve()
	os.Exit(m.Run())
}

func parseScenario(t *testing.T, text string) harness.Scenario {
	t.Helper()
	path := filepath.Join(t.TempDir(), "scenario.yaml")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	s, err := harness.LoadScenario(path)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// requireVerdict returns a function that takes what the testbed returns, and ends the test unless it has the verdict.
func requireVerdict(t *testing.T, want checkers.Verdict) func(*harness.Result, error) *harness.Result {
	return func(result *harness.Result, err error) *harness.Result {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		if result.Verdict != want {
			t.Fatalf("%s on %s, seed %d: got %v, want %v: %+v", result.Impl, result.On, result.Seed, result.Verdict, want, result.Checks)
		}
		return result
	}
}

// forEachRuntime runs the test for each runtime, side by side.
func forEachRuntime(t *testing.T, name, text string, test func(*testing.T, harness.Scenario)) {
	for _, on := range []string{"sim", "udp"} {
		t.Run(name+"/"+on, func(t *testing.T) {
			t.Parallel()
			s := parseScenario(t, text)
			s.On = on
			test(t, s)
		})
	}
}

// runAndReplay demands that a run passes, and that its replay has the same digest.
func runAndReplay(t *testing.T, s harness.Scenario) *harness.Result {
	t.Helper()
	result := requireVerdict(t, checkers.Pass)(testbed.Run(t.Context(), s, t.TempDir()))
	if replay := requireVerdict(t, checkers.Pass)(testbed.Replay(t.Context(), result.Dir, "")); replay.Digest != result.Digest {
		t.Fatalf("the replay's digest is %s, not %s", replay.Digest, result.Digest)
	} else if !reflect.DeepEqual(replay.Faults, result.Faults) {
		t.Fatalf("the replay's faults are %+v, not %+v", replay.Faults, result.Faults)
	}
	return result
}

func readTestFile(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
