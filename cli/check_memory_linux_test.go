//go:build !race

package cli_test

import (
	"bytes"
	"compress/gzip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// writeRepeatedGzip writes a file that expands to megabyteCount MiB of unit. A gzip file may have many members.
func writeRepeatedGzip(t *testing.T, path, unit string, megabyteCount int) {
	t.Helper()
	var member bytes.Buffer
	writer := gzip.NewWriter(&member)
	if _, err := writer.Write([]byte(strings.Repeat(unit, 1<<20/len(unit)))); err != nil {
		t.Fatal(err)
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, bytes.Repeat(member.Bytes(), megabyteCount), 0o666); err != nil {
		t.Fatal(err)
	}
}

// TestInputLargerThanMemoryGivesOneLine cannot run with the race detector, which needs unlimited address space.
func TestInputLargerThanMemoryGivesOneLine(t *testing.T) {
	directory := t.TempDir()
	const operation = `{"process":0,"type":"invoke","f":"read"}` + "\n" + `{"process":0,"type":"ok","f":"read"}` + "\n"
	event := `{"node":"a","kind":"internal","text":"` + strings.Repeat("x", 4000) + `"}` + "\n"
	writeRepeatedGzip(t, filepath.Join(directory, "large.jsonl.gz"), operation, 1200)
	writeRepeatedGzip(t, filepath.Join(directory, "small.jsonl.gz"), operation, 1)
	writeRepeatedGzip(t, filepath.Join(directory, "trace.gz"), event, 1200)
	writeRepeatedGzip(t, filepath.Join(directory, "trace.log.gz"), "a {\"a\":1}\ntext\n", 500)
	const check = "chaos check --model cas-register "
	for _, c := range []struct {
		command  string
		exitCode int
		expected string
	}{
		{"ulimit -v 2000000; " + check + "large.jsonl.gz", 254, "out of memory: the input needs more than"},
		{"ulimit -d 300000; cat large.jsonl.gz | " + check + "-", 254, "MB available (ulimit -d)"},
		{"ulimit -d 300000; chaos detect trace.gz fifo", 254, "out of memory"},
		{"ulimit -d 300000; chaos export trace.log.gz", 254, "out of memory"},
		{"ulimit -d 300000; " + check + "--out pictures small.jsonl.gz", 0, "pass"},
		{"ulimit -d 300000; " + check + "--initial 1 --json --out pictures - < small.jsonl.gz", 1, `"picture":"pictures/stdin.html"`},
	} {
		command := exec.CommandContext(t.Context(), "sh", "-c", c.command)
		command.Dir = directory
		output, _ := command.CombinedOutput()
		exitCode := command.ProcessState.ExitCode()
		if exitCode != c.exitCode || !bytes.Contains(output, []byte(c.expected)) || bytes.Count(output, []byte("\n")) != 1 {
			t.Errorf("%s: exit code %d, %.300s; expected %d and one line with %q", c.command, exitCode, output, c.exitCode, c.expected)
		}
	}
}
