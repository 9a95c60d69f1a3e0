//go:build !portable

package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// The wrapperScript has no exec. It leaves a child in its group, and an orphan in a session of its own.
const wrapperScript = "#!/bin/sh\nsleep 600 &\n(setsid tail -f /dev/null >/dev/null &)\nechonode\n"

func TestNoChildOfAWrapperOutlivesATest(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			if err := os.WriteFile(filepath.Join(dir, "node.sh"), []byte(wrapperScript), 0o777); err != nil {
				t.Fatal(err)
			}
			mark := fmt.Sprintf("WRAPPER_MARK=%d-%d.", os.Getpid(), signal)
			test := exec.CommandContext(t.Context(), "chaos", "test", "-w", "echo", "--bin", "node.sh", "--node-count", "2",
				"--nemesis", "pause", "--nemesis-interval", "1", "--time-limit", "300")
			test.Dir, test.Env = dir, append(os.Environ(), mark)
			if err := test.Start(); err != nil {
				t.Fatal(err)
			}
			waitUntil(t, "a paused node and both orphans", func() bool {
				states := fmt.Sprint(listMarkedProcessStates(mark))
				return strings.Contains(states, "(echonode)T") && strings.Count(states, "(tail)") == 2
			})
			_ = test.Process.Signal(signal)
			_ = test.Wait()
			waitUntil(t, "every process to end", func() bool { return len(listMarkedProcessStates(mark)) == 0 })
		})
	}
}
