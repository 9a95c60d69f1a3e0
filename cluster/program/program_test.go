//go:build linux && !portable

package program_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/squall/chaostest"
	"example.com/squall/checkers"
	"example.com/squall/cluster"
	"example.com/squall/cluster/program"
	"example.com/squall/harness"
	"example.com/squall/nemesis"
)

var testbed = &harness.Testbed{Algorithms: fixtures, Runtimes: []cluster.Runtime{program.Runtime{}}}

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && helperPrograms[os.Args[1]] != nil {
		helperPrograms[os.Args[1]](os.Args[2:])
		return
	}
	chaostest.Main(m, fixtures...)
}

// formatStoreScenario returns the scenario's lines for the fixture of that name, in a mode, with more keys of its program.
func formatStoreScenario(mode, more string) string {
	return `
program:
  recovery: 10ms
  servers:
    - command: [SELF, store, '{{.Listen.peer}}', '{{.Name}}', '{{(index .Nodes 0).Address.peer}}', ` + mode + `]
      ready: {log: '^serving as {{.Name}}$', tcp: '{{.Listen.peer}}'}
  ` + strings.ReplaceAll(more, "; ", "\n  ") + "\n"
}

func writeScenarioFile(t *testing.T, text string) string {
	t.Helper()
	self, _ := os.Executable()
	path := filepath.Join(t.TempDir(), "s.yaml")
	if err := os.WriteFile(path, []byte(strings.ReplaceAll(text, "SELF", self)), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func loadScenario(t *testing.T, text string) harness.Scenario {
	t.Helper()
	s, err := harness.LoadScenario(writeScenarioFile(t, text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func run(t *testing.T, want checkers.Verdict, text string) *harness.Result {
	t.Helper()
	result, err := testbed.Run(t.Context(), loadScenario(t, text), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if result.Verdict != want {
		t.Fatalf("want %v, got %+v", want, result)
	}
	return result
}

func requireContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestCorrectServerPassesUnderEachFault(t *testing.T) {
	t.Parallel()
	result := run(t, checkers.Pass, `
impl: any-name
duration: 3s
rate: 20
clients: 4
plan:
  - {kind: latency, delay: 2ms}
  - {kind: partition, nodes: n2}
  - {kind: pause, nodes: n1, start: 1s, duration: 300ms}
  - {kind: crash, nodes: n0, start: 2s, duration: 200ms}`+formatStoreScenario("sound", "workload: kv; client: [SELF, client, '{{.Listen.peer}}']"))
	if !result.Unrepeatable || len(result.NotTested) != 1 || result.Ops.Info == 0 || result.Usage[0].PeakBytes == 0 {
		t.Errorf("%+v", result)
	}
	log, _ := os.ReadFile(filepath.Join(result.Dir, "node-logs", "n0.log"))
	if string(log) != "serving as n0\nserving as n0\n" {
		t.Errorf("n0 was to start twice, and printed %q", log)
	}
	timed, _ := os.ReadFile(filepath.Join(result.Dir, "logs", "n0.log"))
	requireContains(t, string(timed), "s serving as n0\n")
	if _, err := testbed.Replay(t.Context(), result.Dir, ""); err == nil || !strings.Contains(err.Error(), "cannot be replayed") {
		t.Errorf("a replay gave %v", err)
	}
}

func TestServerKilledFromOutsideIsUnknown(t *testing.T) {
	t.Parallel()
	result := run(t, checkers.Unknown, `
impl: killed
nodes: 1
faults: none
duration: 1m
program:
  workload: register
  servers:
    - command: [sh, -c, 'echo listening; while [ ! -e requested ]; do sleep 0.1; done; kill -KILL $$']
      ready: {log: listening}
  client: [sh, -c, 'echo ready; while read -r line; do touch requested; echo "{\"type\":\"fail\"}"; done']`)
	requireContains(t, result.Worst().Explanation+fmt.Sprint(result.Checks), "signal: killed")
}

func TestStaleReadsAreCaught(t *testing.T) {
	t.Parallel()
	result := run(t, checkers.Fail, "impl: store\nduration: 6s\nrate: 30\nclients: 6\nkeys: 1\nplan: [{kind: partition, nodes: n2, start: 2s}]"+formatStoreScenario("stale", "workload: register; timeout: 3s"))
	requireContains(t, result.Worst().Name, "linearizable")
}

// A failureRecorder is a test whose failure is looked at, and is not that of the test around it.
type failureRecorder struct {
	testing.TB
	failure string
}

func (s *failureRecorder) Fatalf(format string, args ...any) {
	s.failure = fmt.Sprintf(format, args...)
}

func TestATestShrinksItsFailureByRunningSmallerPlans(t *testing.T) {
	t.Parallel()
	test := &failureRecorder{TB: t}
	shrunk := chaostest.Run(test, loadScenario(t, `
impl: store
nodes: 2
duration: 1s
settle: 10ms
plan:
  - {kind: pause, duration: 50ms}
  - {kind: crash, target: one, start: 100ms, duration: 50ms}
program:
  workload: kv
  recovery: 10ms
  servers: [{command: [sh, -c, 'mkdir lock && echo up && sleep 60'], ready: {log: ^up}}]`))
	if s, err := harness.LoadScenario(shrunk.Regression); err != nil || len(s.Plan) != 1 || s.Plan[0].Kind != nemesis.Crash || len(s.Plan[0].Nodes) != 1 {
		t.Errorf("shrunk to %+v, %v", s.Plan, err)
	}
	requireContains(t, test.failure, "crashes.", "restarts", `"no-exit" fails`, "lock", "-chaos.replay="+shrunk.Regression)
}

func TestASetMustLoseNothing(t *testing.T) {
	t.Parallel()
	const scenario = "impl: store\nnodes: 1\nplan: [{kind: crash, start: 1s, duration: 10ms}]\nduration: 1500ms\nsettle: 1s"
	run(t, checkers.Pass, scenario+formatStoreScenario("sound", "workload: set; timeout: 10s"))
	requireContains(t, run(t, checkers.Fail, scenario+formatStoreScenario("forgetful", "workload: set; timeout: 10s")).Worst().Explanation, "is lost from client ", "'s final read")
}

func TestATimeoutIsNeverARefusal(t *testing.T) {
	t.Parallel()
	result := run(t, checkers.Unknown, "impl: refuses-late\nnodes: 1\nfaults: none\nduration: 100ms\nsettle: 100ms"+formatStoreScenario("sound", "workload: kv; timeout: 300ms"))
	if result.Ops.Info == 0 || result.Ops.OK+result.Ops.Fail > 0 {
		t.Errorf("%+v", result.Ops)
	}
	requireContains(t, strings.Join(result.Warnings, "\n"), "no answer in time")
}

func TestGoNodes(t *testing.T) {
	t.Parallel()
	const scenario = "impl: heartbeat\nduration: 3s\nprogram: {recovery: 10ms}\n"
	passed := chaostest.Run(t, loadScenario(t, scenario+"plan: [{kind: partition, nodes: n0, duration: 1s}, {kind: crash, target: leader, duration: 100ms}, {kind: loss, rate: 0.3}]"))
	requireContains(t, passed.Faults[1].Note, "n1")
	failed := run(t, checkers.Fail, scenario+"set: {grudge: yes}\nsettle: 500ms\nplan: [{kind: partition, nodes: n0, start: 1s}]")
	requireContains(t, failed.Worst().Explanation, "the last view of n0 is")
}

func TestNodeExitsAreReportedWithLog(t *testing.T) {
	t.Parallel()
	result := run(t, checkers.Fail, `
impl: store
nodes: 1
faults: none
program:
  workload: kv
  servers: [{command: [sh, -c, 'until [ -e go ]; do sleep 0.05; done; sleep 2; echo last words; exit 3'], ready: {command: [touch, go]}}]`)
	requireContains(t, result.Worst().Explanation, "n0 stopped by itself: sh ended (exit status 3)", "last words")

	result, err := testbed.Run(t.Context(), loadScenario(t, "{impl: heartbeat, set: {panic: n1}}"), t.TempDir())
	if err != nil { // it may die before its peers have started
		requireContains(t, err.Error(), "n1 stopped by itself", "panic: as asked")
	} else {
		requireContains(t, result.Worst().Explanation, "n1 stopped by itself", "panic: as asked")
	}
}

func TestAValueIsOneArgumentAndMeetsNoShell(t *testing.T) {
	t.Parallel()
	_, err := testbed.Run(t.Context(), loadScenario(t, `
impl: mine
nodes: 1
set: {word: 'a b; $(touch x) "c"'}
program:
  workload: kv
  client: [cat]
  servers:
    - command: [sh, -c, 'printf "[%s]" "$@" "$WHO"; cat conf/file', sh, '{{.Options.word}}', '']
      env: {WHO: '{{.Name}}'}
      files: {conf/file: 'index {{.Index}}'}
      ready: {log: never}`), t.TempDir())
	if err == nil {
		t.Fatal("a server that ended was taken for ready")
	}
	requireContains(t, err.Error(), `[a b; $(touch x) "c"][][n0]index 0`)
}

func TestInvalidScenariosAreRejected(t *testing.T) {
	t.Parallel()
	if _, err := harness.LoadScenario(writeScenarioFile(t, "program: {client: [a, {{.Name}}]}")); err == nil || !strings.Contains(err.Error(), "put the template in quotes") {
		t.Errorf("a bare template gave %v", err)
	}
	server := func(keys string) string {
		return "impl: store\nprogram:\n  workload: kv\n  servers:\n    - {" + keys + "}\n"
	}
	answering := func(answer string) string {
		return `  client: [sh, -c, 'echo ready; while read -r request; do echo "$0"; done', '` + answer + `']`
	}
	const sound = "command: [sleep, 60], ready: {command: [sleep, 0]}"
	for text, want := range map[string]string{
		server("command: [sh, -c, 'echo stuck; sleep 60'], ready: {tcp: '{{.Listen.peer}}', within: 2s}"): "ends:\n  stuck",
		server("command: [no-such-server], ready: {log: x}"):                                              "cannot be started: there is no file no-such-server",
		server("command: sleep 60, ready: {log: x}"):                                                      "write it as a list of words",
		server("command: [a, '{{.Listen.http}}'], ready: {log: x}"):                                       `s.yaml:5: program.servers[0].command[1]: at <.Listen.http>: map has no entry for key "http"`,
		server(`command: [a, '{{.Peers.Join "x"}}'], ready: {log: x}`):                                    "there is no port named x",
		server("command: [a]"):                                               "needs a readiness check",
		server("command: [a], ready: {log: '('}"):                            "ready.log: error parsing regexp",
		server("command: [a], ready: {http: /health}"):                       "must be a URL on loopback",
		server(sound + ", nodes: n0"):                                        "n1 has no command",
		server(sound + ", nodes: n7"):                                        "the nodes are n0 to n2",
		server(sound + ", files: {../x: y}"):                                 "inside the node's folder",
		server(sound) + "  ports: [8080]":                                    "Squall picks the numbers",
		server(sound) + "  client: [echo, hello]":                            `must first print the line "ready"`,
		server(sound) + "  client: [sh, -c, 'echo oops >&2']":                "ends:\n  oops",
		server(sound) + answering(`{"type":"ok","value":[1]}`):               `needs one integer as "value", not a list`,
		server(sound) + answering(`{"type":"ok","value":1,"mismatch":true}`): `only a cas can have "mismatch"`,
		server(sound) + "  client: [./missing]":                              "the client cannot be started",
		server(sound) + "  client: [sh, -c, 'echo ready; cat']":              `unknown field "f"`,
		server(sound) + "faults: disk":                                       "power loss is not tested",
		server(sound) + "plan: [{kind: clock, offset: 1s}]":                  "cannot be given clock faults",
		server(sound) + "plan: [{kind: crash, steps: 3}]":                    "give a start",
		server(sound) + "on: sim":                                            "cannot be simulated",
		strings.Replace(server(sound), "store", "panics", 1):                 "the client panicked: as asked",
		strings.Replace(server(sound), "store", "other", 1):                  "the workload needs a client",
		strings.Replace(server(sound), "workload: kv", "workload: kw", 1):    `"kv"`,
	} {
		if _, err := testbed.Run(t.Context(), loadScenario(t, text), t.TempDir()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngave %v, want %q", text, err, want)
		}
	}
}
