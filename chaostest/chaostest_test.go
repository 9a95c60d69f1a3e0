package chaostest_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"testing"

	"example.com/squall/chaostest"
	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/nemesis"
	"example.com/squall/node"
)

func TestMain(m *testing.M) { chaostest.Main(m, listTestAlgorithms()...) }

// A failureRecorder is a test whose failure is looked at, and is not that of the test around it.
type failureRecorder struct {
	testing.TB
	failure string
}

func (s *failureRecorder) Failed() bool { return s.failure != "" }

func (s *failureRecorder) Fatalf(format string, args ...any) {
	s.failure = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

// requireFailure returns the message with which a test fails, which must match the patterns.
func requireFailure(t *testing.T, test func(testing.TB), patterns ...string) string {
	t.Helper()
	s, done := &failureRecorder{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		test(s)
	}()
	<-done
	if !s.Failed() {
		t.Fatal("the test passed")
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(s.failure) {
			t.Errorf("no %q in:\n%s", pattern, s.failure)
		}
	}
	return s.failure
}

// forEachRunMode runs a subtest for each way to try a scenario, in a folder of its own.
func forEachRunMode(t *testing.T, s harness.Scenario, subtest func(t *testing.T, test func(testing.TB))) {
	on := func(runtime string) func(testing.TB) {
		s := s
		s.On = runtime
		return func(t testing.TB) { chaostest.Run(t, s) }
	}
	for name, test := range map[string]func(testing.TB){
		"hunt": func(t testing.TB) { chaostest.Hunt(t, s, 20) }, "sim": on("sim"), "udp": on("udp"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			subtest(t, test)
		})
	}
}

var eavesdropScenario = harness.Scenario{Impl: "deal", Plan: nemesis.Plan{{Kind: nemesis.Byzantine, Mode: "eavesdrop", Nodes: []node.ID{1, 2}}}}

var replayLinePattern = regexp.MustCompile(`(?m)^Replay: go test example.com/squall/chaostest -chaos.replay=(\S+)$`)

func TestATestThatPassesKeepsNothing(t *testing.T) {
	forEachRunMode(t, harness.Scenario{Impl: "deal"}, func(t *testing.T, test func(testing.TB)) {
		t.Run("passes", func(t *testing.T) { test(t) })
		if kept, _ := filepath.Glob("out/*"); len(kept) > 0 {
			t.Errorf("kept %v", kept)
		}
	})
}

func TestFailureHasCounterexampleAndReplays(t *testing.T) {
	forEachRunMode(t, eavesdropScenario, func(t *testing.T, test func(testing.TB)) {
		var failure string
		t.Run("fails", func(t *testing.T) {
			failure = requireFailure(t, test, "the verdict is fail, and should be pass", `(?m)^\d+\. .*the traitor n\d tells n0 number`,
				`"own-numbers" fails`, "outside the algorithm's fault model", replayLinePattern.String())
		})
		if t.Failed() {
			return
		}
		regression := replayLinePattern.FindStringSubmatch(failure)[1]
		for _, path := range []string{regression, filepath.Dir(regression)} {
			requireFailure(t, func(t testing.TB) { chaostest.Replay(t, path) }, "fail own-numbers")
		}
	})
}

func TestAnExpectedFailurePasses(t *testing.T) {
	s := eavesdropScenario
	s.Expect = new(checkers.Fail)
	forEachRunMode(t, s, func(t *testing.T, test func(testing.TB)) { test(t) })
}

func TestAFlawThatIsNotFoundFails(t *testing.T) {
	forEachRunMode(t, harness.Scenario{Impl: "deal+harmless"}, func(t *testing.T, test func(testing.TB)) {
		requireFailure(t, test, "the verdict is pass, and should be fail")
	})
}

func TestUnknownNeverPasses(t *testing.T) {
	for _, s := range []harness.Scenario{{Impl: "idle"}, {Impl: "idle+flaw"}, {Impl: "idle", Expect: new(checkers.Unknown)}} {
		forEachRunMode(t, s, func(t *testing.T, test func(testing.TB)) {
			requireFailure(t, test, "the verdict is unknown", "unknown never: it never happened")
		})
	}
}

func TestMapOrderNondeterminismNamesTheEvent(t *testing.T) {
	for _, impl := range []string{"map", "map+flaw"} {
		forEachRunMode(t, harness.Scenario{Impl: impl}, func(t *testing.T, test func(testing.TB)) {
			requireFailure(t, test, "a node is not deterministic", `first differ at event \d+ \(\S+ n0#1 boot\)`, "the order of a map")
		})
	}
}

func writeTestFiles(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for path, content := range files {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func TestReplayChecksEachScenarioInDirectory(t *testing.T) {
	const traitors = "impl: deal\non: sim\nplan: [{kind: byzantine, mode: eavesdrop, nodes: [n1, n2]}]\n"
	writeTestFiles(t, map[string]string{
		"good/plain.yaml": "impl: deal\n", "good/traitors.yml": traitors + "expect: fail\n",
		"bad/plain.yaml": "impl: deal\n", "bad/traitors.yaml": traitors,
		"bad/too-late.yaml": "impl: deal\non: sim\nplan: [{kind: pause, start: 900ms}]\n",
	})
	var verdicts []checkers.Verdict
	for _, result := range chaostest.Replay(t, "good") {
		verdicts = append(verdicts, result.Verdict)
	}
	if !slices.Equal(verdicts, []checkers.Verdict{checkers.Pass, checkers.Fail}) {
		t.Errorf("the verdicts are %v", verdicts)
	}
	requireFailure(t, func(t testing.TB) { chaostest.Replay(t, "bad") },
		`^bad.too-late.yaml: the verdict is unknown`, "did not fire", `bad.traitors.yaml: the verdict is fail`)
}

func TestUsageErrorsAreReported(t *testing.T) {
	writeTestFiles(t, map[string]string{"empty/notes.txt": "", "typo.yaml": "impl: deal\nnodez: 4\n"})
	for pattern, test := range map[string]func(testing.TB){
		`"dael".*deal`:         func(t testing.TB) { chaostest.Run(t, harness.Scenario{Impl: "dael"}) },
		"at least one run":     func(t testing.TB) { chaostest.Hunt(t, harness.Scenario{Impl: "deal"}, 0) },
		"empty holds no .yaml": func(t testing.TB) { chaostest.Replay(t, "empty") },
		"missing":              func(t testing.TB) { chaostest.Replay(t, "missing") },
		"typo.yaml:2:.*nodes":  func(t testing.TB) { chaostest.Replay(t, "typo.yaml") },
	} {
		requireFailure(t, test, pattern)
	}
}

func TestFlagsReachTheRuns(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for flag, pattern := range map[string]string{
		"-chaos.seed=42":    `on udp, seed 42`,
		"-chaos.budget=1ns": `no run finished within the budget`,
	} {
		output, _ := exec.Command(self, "-test.v", "-test.run=^TestATestThatPassesKeepsNothing$", flag).CombinedOutput()
		if !regexp.MustCompile(pattern).Match(output) {
			t.Errorf("%s: no %q in:\n%s", flag, pattern, output)
		}
	}
}
