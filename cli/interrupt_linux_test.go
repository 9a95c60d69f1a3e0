//go:build !portable

package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// startCommand starts a command in directory, in a process group of its own.
func startCommand(t *testing.T, directory string, argv ...string) *exec.Cmd {
	t.Helper()
	command := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	command.Dir = directory
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	return command
}

func waitForFile(t *testing.T, path string) {
	t.Helper()
	waitUntil(t, path, func() bool {
		_, err := os.Stat(path)
		return err == nil
	})
}

// timeout(1) signals the process and then its group. The delay keeps the kernel from merging the two signals.
func TestDuplicateSignalStillStoresRun(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			directory := t.TempDir()
			run := startCommand(t, directory, "chaos", "run", "kv/raft", "--nodes", "3", "--duration", "10m", "--out", "o")
			waitForFile(t, filepath.Join(directory, "o", "scenario.yaml"))
			time.Sleep(500 * time.Millisecond)
			_ = run.Process.Signal(signal)
			time.Sleep(2 * time.Millisecond)
			_ = syscall.Kill(-run.Process.Pid, signal)
			_ = run.Wait()
			_, err := os.Stat(filepath.Join(directory, "o", "result.json"))
			if err != nil || run.ProcessState.ExitCode() != 2 {
				t.Errorf("%v; result.json: %v", run.ProcessState, err)
			}
		})
	}
}

// Each command blocks in opening a named pipe. Only run needs a second signal.
func TestSignalsEndBlockedCommand(t *testing.T) {
	for _, c := range []struct {
		argv   []string
		repeat bool
	}{
		{[]string{"bench", "diff", "pipe.yaml", "pipe.yaml", "--out", "o"}, false},
		{[]string{"chaos", "check", "--model", "kv", "--format", "jsonl", "pipe.yaml", "--out", "o"}, false},
		{[]string{"chaos", "run", "pipe.yaml", "--out", "o"}, true},
	} {
		t.Run(c.argv[1], func(t *testing.T) {
			t.Parallel()
			directory := t.TempDir()
			if err := syscall.Mkfifo(filepath.Join(directory, "pipe.yaml"), 0o666); err != nil {
				t.Fatal(err)
			}
			command := startCommand(t, directory, c.argv...)
			waitForFile(t, filepath.Join(directory, "o", ".squall.lock"))
			time.Sleep(200 * time.Millisecond)
			_ = command.Process.Signal(syscall.SIGTERM)
			waitUntil(t, "the output directory to be removed", func() bool {
				if c.repeat {
					_ = command.Process.Signal(syscall.SIGTERM)
				}
				_, err := os.Stat(filepath.Join(directory, "o"))
				return err != nil
			})
			_ = command.Wait()
			if status := command.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGTERM {
				t.Errorf("it ended with %v", command.ProcessState)
			}
		})
	}
}
