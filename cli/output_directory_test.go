package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/squall/internal/dirlock"
)

// The test holds the lock, as a command does that has written nothing yet.
func TestEveryCommandRefusesOutputDirectoryInUse(t *testing.T) {
	t.Parallel()
	directory := t.TempDir()
	lock, err := dirlock.TryAcquire(directory)
	if err != nil {
		t.Fatal(err)
	}
	defer lock.Release()
	for _, commandLine := range []string{
		"chaos run x", "chaos suite", "chaos hunt x", "chaos explore x", "chaos replay x", "chaos shrink x", "chaos check x",
		"chaos detect x y", "chaos report x", "chaos merge x", "chaos test", "bench compare x", "bench suite", "bench diff x y",
		"bench calibrate x", "bench disk model x", "bench disk measure x", "bench disk fit x", "bench assign", "bench schedule",
		"bench pool", "bench threads", "bench cosched", "bench complexes x",
	} {
		argv := append(strings.Fields(commandLine), "--out", directory)
		command := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
		output, _ := command.CombinedOutput()
		if command.ProcessState.ExitCode() != 254 || !strings.Contains(string(output), "is in use by another command") {
			t.Errorf("%s: %v: %s", commandLine, command.ProcessState, output)
		}
	}
}

func TestOnlyOneOfConcurrentCommandsGetsOutputDirectory(t *testing.T) {
	t.Parallel()
	directory := t.TempDir()
	// A killed command leaves an unlocked lock file, which must block nobody.
	if err := os.WriteFile(filepath.Join(directory, dirlock.FileName), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	var commands []*exec.Cmd
	for range 4 {
		command := exec.CommandContext(t.Context(), "bench", "compare", "election/lea", "--count", "20", "--out", directory)
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		commands = append(commands, command)
	}
	countByExitCode := map[int]int{}
	for _, command := range commands {
		_ = command.Wait()
		countByExitCode[command.ProcessState.ExitCode()]++
	}
	if countByExitCode[0] != 1 || countByExitCode[254] != 3 {
		t.Errorf("commands by exit code: %v", countByExitCode)
	}
}
