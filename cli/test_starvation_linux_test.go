package cli_test

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// On an idle CPU the two nodes replicate after 1 s of the 2 s that they have. Beside the busy loops they need over 3 s.
func TestStarvedNodesAreUnknown(t *testing.T) {
	const busyLoopCount = 5
	node := getTestNodePrefix(t, findPython(t))
	if _, err := exec.LookPath("taskset"); err != nil {
		t.Skip("there is no taskset")
	}
	var allowedCPUs unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowedCPUs); err != nil {
		t.Fatal(err)
	}
	cpu := 0
	for !allowedCPUs.IsSet(cpu) {
		cpu++
	}
	newPinnedCommand := func(args ...string) *exec.Cmd {
		return exec.CommandContext(t.Context(), "taskset", append([]string{"-c", strconv.Itoa(cpu)}, args...)...)
	}
	for range busyLoopCount {
		busyLoop := newPinnedCommand("sh", "-c", "ulimit -t 10; while :; do :; done")
		if err := busyLoop.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = busyLoop.Wait() }) // the end of t.Context kills it
	}
	test := newPinnedCommand(strings.Fields("chaos test -w g-set --node-count 2 --time-limit 1 --recovery 1 --rate 20 --seed 1 " + node + "cpu_bound_set.py 0.5")...)
	test.Dir = t.TempDir()
	output, err := test.CombinedOutput()
	if test.ProcessState.ExitCode() != 2 || !strings.Contains(string(output), "nodes were starved of CPU") {
		t.Errorf("expected exit code 2 and starvation, got %v:\n%s", err, output)
	}
}
