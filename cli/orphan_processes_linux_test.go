//go:build !portable

package cli_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// listMarkedProcessStates returns the state of each live process whose environment holds the mark, by its command's name.
func listMarkedProcessStates(mark string) (states []string) {
	environments, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range environments {
		if environment, _ := os.ReadFile(path); bytes.Contains(environment, []byte(mark)) {
			stat, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "stat"))
			if fields := strings.Fields(string(stat)); len(fields) > 2 {
				states = append(states, fields[1]+fields[2])
			}
		}
	}
	return states
}

func waitUntil(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

// n1 starts a shell that starts a sleep, and is then stopped with them.
func TestNoProcessOutlivesTheHarness(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			scenario := "impl: testnode/wrapper\nduration: 5m\nplan: [{kind: pause, nodes: [n1], steps: 300}]"
			if err := os.WriteFile(filepath.Join(dir, "s.yaml"), []byte(scenario), 0o666); err != nil {
				t.Fatal(err)
			}
			mark := fmt.Sprintf("LEFTOVER_MARK=%d-%d.", os.Getpid(), signal)
			var output bytes.Buffer
			harness := exec.CommandContext(t.Context(), "testnodes", "run", "s.yaml", "--out", "run")
			harness.Dir, harness.Env, harness.Stdout = dir, append(os.Environ(), mark), &output
			if err := harness.Start(); err != nil {
				t.Fatal(err)
			}
			waitUntil(t, "a stopped node and its stopped grandchild", func() bool {
				states := fmt.Sprint(listMarkedProcessStates(mark))
				return strings.Contains(states, "(testnodes)T") && strings.Contains(states, "(sleep)T")
			})
			_ = harness.Process.Signal(signal)
			_ = harness.Wait()
			waitUntil(t, "every process to end", func() bool { return len(listMarkedProcessStates(mark)) == 0 })

			replayed, _ := exec.Command("testnodes", "replay", filepath.Join(dir, "run")).CombinedOutput()
			if signal == syscall.SIGKILL {
				if left, _ := filepath.Glob(filepath.Join(dir, "run", "[^.]*")); len(left) != 1 {
					t.Errorf("more than the scenario is left: %v", left)
				}
				if !bytes.Contains(replayed, []byte("was cut off")) {
					t.Errorf("the replay says:\n%s", replayed)
				}
				return
			}
			for _, text := range []string{output.String(), string(replayed)} {
				if !strings.Contains(text, "pass    talked") || !strings.Contains(text, "the run was interrupted") || harness.ProcessState.ExitCode() != 2 {
					t.Errorf("exit code %d:\n%s", harness.ProcessState.ExitCode(), text)
				}
			}
		})
	}
}

func TestARunNeedsNothingOnThePath(t *testing.T) {
	run := exec.Command("chaos", "run", "election/lea", "--seed", "1")
	run.Dir, run.Env = t.TempDir(), []string{"PATH="}
	if output, err := run.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, output)
	}
}
