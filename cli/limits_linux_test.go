//go:build !race

package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestOversizedInputsAreRefusedUnderMemoryLimit has a case for each reader. The race detector cannot run under a cap.
func TestOversizedInputsAreRefusedUnderMemoryLimit(t *testing.T) {
	const huge, endless = "8 GiB of zeros", "/dev/zero"
	const check, detect = "chaos check --model cas-register FILE", "chaos detect FILE fifo"
	many := strings.Repeat
	for _, c := range []struct{ command, file, text, want string }{
		{check, "h.jsonl", `{"value":` + many("[", 1000), "values nest more than 200 deep"},
		{detect, "t.jsonl", endless, "line 1: the line is over the limit of 64 MiB"},
		{detect, "t.log", huge, "over the limit of 512 MiB"},
		{"chaos run FILE", "s.yaml", endless, "over the limit of 64 MiB"},
		{"chaos run FILE", "s.yaml", "faults: [" + many("a,", 6_000_000), "over the limit of 5000000 keys and values"},
		{"chaos run FILE", "s.yaml", "impl: global/phases\non: sim\ntopology: n0-n1000000000", "takes from 1 to 1024 nodes"},
		{"chaos run kv/raft --network FILE", "n.yaml", "regions: &a [*a]", "over the limit of 4 MiB"},
		{"chaos test -w echo --bin cat --nodes-file FILE", "nodes", endless, "over the limit of 1 MiB"},
		{"bench compare FILE", "e.yaml", many("[", 20_000), "over the limit of 10000 deep"},
		{"bench disk model FILE --rate 1", "d.yaml", huge, "over the limit of 64 MiB"},
		{"bench disk model hdd --trace FILE", "b.trace", huge, "the line is over the limit of 64 KiB"},
		{"bench disk fit FILE", "fio.json", `{"jobs": [` + many("null,", 3_000_000), "over the limit of 2000000 values"},
		{"bench diff FILE FILE", "b.txt", huge, "over the limit of 256 MiB"},
		{"bench diff FILE FILE", "b.txt", many("\n", 5_000_000), "over the limit of 4000000 lines"},
		{"bench complexes FILE --want 1", "g.dot", "graph {" + many("a ", 9_000_000), "over the limit of 8000000 words"},
		{"bench assign FILE", "a.json", `{"exec": [` + many("[],", 13_000_000), "over the limit of 25000000 values"},
		{"bench schedule FILE --processors 2", "g.json", huge, "over the limit of 128 MiB"},
		{"bench schedule FILE --processors 2", "g.stg", "999999999\n0 0 0\n", "up to 199998"},
	} {
		dir := t.TempDir()
		var err error
		switch path := filepath.Join(dir, c.file); c.text {
		case endless:
			err = os.Symlink(endless, path)
		case huge:
			if err = os.WriteFile(path, nil, 0o666); err == nil {
				err = os.Truncate(path, 8<<30)
			}
		default:
			err = os.WriteFile(path, []byte(c.text), 0o666)
		}
		if err != nil {
			t.Fatal(err)
		}
		// One gibibyte of memory, and ten seconds of CPU.
		command := exec.CommandContext(t.Context(), "sh", "-c", "ulimit -d 1048576 && ulimit -t 10 && exec "+strings.ReplaceAll(c.command, "FILE", c.file))
		command.Dir = dir
		said, _ := command.CombinedOutput()
		if code := command.ProcessState.ExitCode(); code != 254 || !strings.Contains(string(said), c.want) {
			t.Errorf("%s with %.30q: exit %d, %.300s; want %s", c.command, c.text, code, said, c.want)
		}
	}
}
