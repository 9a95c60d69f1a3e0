//go:build linux && !portable

package program_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// listProcessStates returns the state of each process that works below a folder, such as "T" for one that is stopped.
func listProcessStates(dir string) (states []string) {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if cwd, _ := os.Readlink(link); strings.HasPrefix(cwd, dir) {
			stat, _ := os.ReadFile(filepath.Join(filepath.Dir(link), "stat"))
			_, state, _ := strings.Cut(string(stat), ") ")
			states = append(states, state[:min(1, len(state))])
		}
	}
	return states
}

func TestNothingOutlivesTheHarness(t *testing.T) {
	t.Parallel()
	scenario := writeScenarioFile(t, `
impl: wrapped
duration: 5m
plan: [{kind: pause, nodes: n1, start: 300ms}]
program:
  workload: kv
  client: [sh, -c, 'exec 3>/dev/null; echo ready; sleep 300; true']
  servers: [{command: [sh, -c, 'SELF store {{.Listen.peer}} n0 none sound; true'], ready: {log: serving}}]`)
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		self, _ := os.Executable()
		harness := exec.CommandContext(t.Context(), self, "-chaos.replay="+scenario)
		harness.Dir = t.TempDir()
		if err := harness.Start(); err != nil {
			t.Fatal(err)
		}
		await := func(what string, holds func(states []string) bool) {
			for deadline := time.Now().Add(time.Minute); !holds(listProcessStates(harness.Dir)); time.Sleep(50 * time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatalf("%v: %s; the processes are in the states %v", signal, what, listProcessStates(harness.Dir))
				}
			}
		}
		await("no node was paused", func(states []string) bool { return slices.Contains(states, "T") })
		if err := harness.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		await("something is left", func(states []string) bool { return len(states) == 0 })
		_ = harness.Wait() // the signal ended it
	}
}
