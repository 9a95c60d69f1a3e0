//go:build unix

package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// glomersArguments has the arguments of each of the Gossip Glomers challenges.
var glomersArguments = map[string]string{
	"1":      "-w echo --node-count 1 --time-limit 10",
	"2":      "-w unique-ids --time-limit 30 --rate 1000 --node-count 3 --availability total --nemesis partition",
	"3a":     "-w broadcast --node-count 1 --time-limit 20 --rate 10",
	"3b":     "-w broadcast --node-count 5 --time-limit 20 --rate 10",
	"3c":     "-w broadcast --node-count 5 --time-limit 20 --rate 10 --nemesis partition",
	"3d-3e":  "-w broadcast --node-count 25 --time-limit 20 --rate 100 --latency 100",
	"4":      "-w g-counter --node-count 3 --rate 100 --time-limit 20 --nemesis partition",
	"5a":     "-w kafka --node-count 1 --concurrency 2n --time-limit 20 --rate 1000",
	"5b":     "-w kafka --node-count 2 --concurrency 2n --time-limit 20 --rate 1000",
	"6a":     "-w txn-rw-register --node-count 1 --time-limit 20 --rate 1000 --concurrency 2n --consistency-models read-uncommitted --availability total",
	"6b":     "-w txn-rw-register --node-count 2 --concurrency 2n --time-limit 20 --rate 1000 --consistency-models read-uncommitted",
	"6b-cut": "-w txn-rw-register --node-count 2 --concurrency 2n --time-limit 20 --rate 1000 --consistency-models read-uncommitted --availability total --nemesis partition",
	"6c":     "-w txn-rw-register --node-count 2 --concurrency 2n --time-limit 20 --rate 1000 --consistency-models read-committed --availability total --nemesis partition",
}

// A commandCase is a command line of "chaos test", its exit code, and something that it prints.
type commandCase struct {
	args string
	exit int
	says string
}

// runCommandCases runs several at once, as they mostly wait.
func runCommandCases(t *testing.T, trials map[string]commandCase) {
	var all sync.WaitGroup
	turns := make(chan struct{}, 5)
	for name, c := range trials {
		all.Go(func() {
			turns <- struct{}{}
			defer func() { <-turns }()
			t.Run(name, func(t *testing.T) {
				command := exec.CommandContext(t.Context(), "chaos", append([]string{"test", "--seed", "1"}, strings.Fields(c.args)...)...)
				command.Dir, command.Env = t.TempDir(), append(os.Environ(), "PYTHONDONTWRITEBYTECODE=1")
				if printed, err := command.CombinedOutput(); command.ProcessState.ExitCode() != c.exit || !strings.Contains(string(printed), c.says) {
					t.Errorf("chaos test %s: %v; want %d and %s\n%s", c.args, err, c.exit, c.says, printed)
				}
			})
		})
	}
	all.Wait()
}

// SQUALL_GLOMERS=full runs each challenge for its whole time.
func TestGoExamples(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "node")
	if printed, err := exec.Command("go", "build", "-o", program, "../examples/maelstrom/go").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, printed)
	}
	const (
		twoNodes = " --node-count 2 --rate 200 --time-limit 2 --recovery 0.1"
		killed   = " --node-count 1 --rate 200 --time-limit 8 --nemesis kill --nemesis-interval 1.5 --timeout 0.2"
	)
	bin := " --bin " + program + " "
	trials := map[string]commandCase{
		"local-lists":     {"-w txn-list-append" + twoNodes + bin + "txn-list-append+local", 1, "incompatible-order"},
		"local-logs":      {"-w kafka" + twoNodes + bin + "kafka+local", 1, "inconsistent-offsets"},
		"raft-killed":     {"-w lin-kv" + killed + bin + "lin-kv", 0, ":info-count"},
		"raft-forgetting": {"-w lin-kv" + killed + bin + "lin-kv+in-memory", 1, `"linearizable" {:valid? false`},
	}
	for name, args := range glomersArguments {
		if os.Getenv("SQUALL_GLOMERS") != "full" {
			args += " --time-limit 2 --nemesis-interval 0.5"
		}
		trials[name] = commandCase{args + bin + strings.Fields(args)[1], 0, "Everything looks good!"}
	}
	runCommandCases(t, trials)
}

// findInterpreter returns the path that command prints: that of the interpreter itself, since a version manager's
// wrapper is slow. If command fails it skips the test, unless the environment variable requiredVariable is set.
func findInterpreter(t *testing.T, requiredVariable string, command *exec.Cmd) string {
	path, err := command.Output()
	if err != nil && os.Getenv(requiredVariable) == "" {
		t.Skip("there is no " + command.Args[0])
	} else if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(path))
}

// getExamplePrefix returns the arguments that run an example of a directory, up to its file name.
func getExamplePrefix(t *testing.T, directory, interpreter string) string {
	dir, err := filepath.Abs("../examples/maelstrom/" + directory)
	if err != nil {
		t.Fatal(err)
	}
	return "--node-count 2 --rate 100 --time-limit 2 --bin " + interpreter + " " + dir + "/"
}

func TestPythonExamples(t *testing.T) {
	t.Parallel()
	run := getExamplePrefix(t, "python", findPython(t))
	runCommandCases(t, map[string]commandCase{
		"echo":      {run + "echo.py -w echo", 0, ""},
		"counter":   {run + "pn_counter.py -w pn-counter --nemesis partition --nemesis-interval 0.5", 0, ":final-reads ("},
		"grow-only": {run + "broken_pn_counter.py -w pn-counter", 1, `"counter" {:valid? false`},
	})
}

func TestJavaScriptExamples(t *testing.T) {
	t.Parallel()
	run := getExamplePrefix(t, "js", findNodeJS(t))
	runCommandCases(t, map[string]commandCase{
		"shared": {run + "lin_kv.js", 0, ""},
		"local":  {run + "broken_lin_kv.js", 1, `"linearizable" {:valid? false`},
	})
}
