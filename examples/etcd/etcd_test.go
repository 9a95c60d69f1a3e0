package etcd

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/squall/chaostest"
	"example.com/squall/checkers"
	"example.com/squall/harness"
)

func TestMain(m *testing.M) { chaostest.Main(m, Algorithm()) }

func TestLinkedVersion(t *testing.T) {
	linked, err := exec.Command("go", "list", "-m", "-f", "{{(or .Replace .).Version}}", library).Output()
	if strings.TrimSpace(string(linked)) != version {
		t.Fatalf("%s is linked at %q (%v)", library, linked, err)
	}
}

func TestStaleRead(t *testing.T) {
	for _, result := range chaostest.Replay(t, "testdata") {
		if worst := result.Worst(); worst.Name != "linearizable" || !strings.Contains(worst.Explanation, "is stale") {
			t.Errorf("the failure is not a stale read: %v", worst)
		}
	}
}

// The same faults do no harm once no context comes twice.
func TestGuardsRemoveTheCause(t *testing.T) {
	s, err := harness.LoadScenario("testdata/stale-read.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for _, g := range []guard{atRetry, atLeader} {
		s.Set, s.Expect = map[string]string{"guard": string(g)}, new(checkers.Pass)
		chaostest.Run(t, s)
	}
}

// The hunt is given only the name. That the guard cures what it finds shows that it is the same bug.
func TestHuntFindsIt(t *testing.T) {
	found := chaostest.Hunt(t, harness.Scenario{Impl: "kv/etcd", Expect: new(checkers.Fail)}, 50_000)
	s, err := harness.LoadScenario(filepath.Join(found.Dir, "scenario.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	s.Set, s.Expect = map[string]string{"guard": string(atLeader)}, new(checkers.Pass)
	chaostest.Run(t, s)
}

func TestGuardedStoreSurvivesAHunt(t *testing.T) {
	chaostest.Hunt(t, harness.Scenario{Impl: "kv/etcd", Set: map[string]string{"guard": string(atLeader)}}, 300)
}
