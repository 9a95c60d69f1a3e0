package harness_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/reports"
	"example.com/squall/workloads"
)

func replaceInFile(t *testing.T, path, pattern, replacement string) {
	t.Helper()
	if err := os.WriteFile(path, regexp.MustCompile(pattern).ReplaceAll([]byte(readTestFile(t, path)), []byte(replacement)), 0o666); err != nil {
		t.Fatal(err)
	}
}

func storeElectionRun(t *testing.T) string {
	return requireVerdict(t, checkers.Pass)(testbed.Run(t.Context(), harness.Scenario{Impl: "election/lea", On: "sim"}, t.TempDir())).Dir
}

// updateChecksums makes an edited run look as if it had been stored so, which lets a test reach the readers behind the checksums.
func updateChecksums(t *testing.T, dir string) string {
	t.Helper()
	if err := harness.UpdateChecksums(dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestRunWithoutChecksumsIsRefused(t *testing.T) {
	dir := storeElectionRun(t)
	replaceInFile(t, filepath.Join(dir, "run.yaml"), `(?m)^(seals:\n(  .*\n)+|checksum: .*\n)`, "")
	if _, err := harness.Open(dir); err == nil || !strings.Contains(err.Error(), "cut off or changed") {
		t.Errorf("got %v", err)
	}
}

func TestReplayOnAnotherBuildWarns(t *testing.T) {
	dir := storeElectionRun(t)
	replaceInFile(t, filepath.Join(dir, "run.yaml"), `build: .*`, "build: another")
	result := requireVerdict(t, checkers.Pass)(testbed.Replay(t.Context(), updateChecksums(t, dir), ""))
	if len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0], "stored by another build") {
		t.Errorf("got %q", result.Warnings)
	}
	// The digest comes from running the nodes: other code gives another.
	replaceInFile(t, filepath.Join(dir, "scenario.yaml"), `election/lea`, "election/lea+no-halt")
	changed := requireVerdict(t, checkers.Fail)(testbed.Replay(t.Context(), updateChecksums(t, dir), ""))
	if changed.Digest == result.Digest || !strings.Contains(changed.Warnings[0], "first differ at event") {
		t.Errorf("got %q", changed.Warnings)
	}
}

func TestADamagedRunSaysWhatIsWrong(t *testing.T) {
	for _, c := range []struct{ file, pattern, replacement, want string }{
		{"run.yaml", `format: 1`, "format: 2\nnovelty: true", "has format 2"},
		{"run.yaml", `planned: .*`, "planned: [99]", "do not match the plan"},
		{"schedule.txt", `\n.*\n$`, "\n", "was cut off or changed"},
		{"schedule.txt", `#1 boot`, "#1 bo", "schedule.txt:1: "},
		{"schedule.txt", `^`, strings.Repeat("x", 2<<20), "schedule.txt:1: the line is over the limit"},
	} {
		dir := storeElectionRun(t)
		replaceInFile(t, filepath.Join(dir, c.file), c.pattern, c.replacement)
		if _, err := testbed.Replay(t.Context(), updateChecksums(t, dir), ""); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func storeMutexRun(t testing.TB) string {
	result, err := testbed.Run(t.Context(), harness.Scenario{Impl: "mutex/central", On: "sim", Nodes: 2, Rate: 30, Duration: 200 * time.Millisecond}, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return result.Dir
}

// listFileReaders gives, for each file of a run, what depends on it.
func listFileReaders(ctx context.Context, dir string) map[string]func() error {
	replay := func() error { _, err := testbed.Replay(ctx, dir, ""); return err }
	open := func() error { _, err := harness.Open(dir); return err }
	return map[string]func() error{
		"run.yaml": replay, "scenario.yaml": replay, "schedule.txt": replay, "trace.jsonl": open, "result.json": open,
		"history.jsonl": func() error { _, err := harness.FindHistoryFile(dir); return err },
	}
}

func TestEveryCutAndChangeIsNoticed(t *testing.T) {
	dir := storeMutexRun(t)
	for file, use := range listFileReaders(t.Context(), dir) {
		whole := readTestFile(t, dir, file)
		try := func(content string) error {
			if err := os.WriteFile(filepath.Join(dir, file), []byte(content), 0o666); err != nil {
				t.Fatal(err)
			}
			return use()
		}
		for at := 0; at < len(whole)-1; at += 1 + len(whole)/40 {
			damaged := []string{whole[:at], whole[:strings.LastIndex(whole[:at], "\n")+1]}
			if file != "result.json" { // which is written after the fileChecksums
				damaged = append(damaged, whole[:at]+"~"+whole[at+1:])
			}
			for _, content := range damaged {
				if err := try(content); err == nil || !strings.Contains(err.Error(), file) || !strings.Contains(err.Error(), "changed") {
					t.Fatalf("%s, damaged at byte %d of %d: got %v", file, at, len(whole), err)
				}
			}
		}
		if err := try("\ufeff" + strings.ReplaceAll(whole, "\n", "\r\n") + "\r\n"); err != nil {
			t.Errorf("%s as Windows would save it: %v", file, err)
		}
		if err := try(strings.ReplaceAll(whole, "\n", "\r")); err != nil {
			t.Errorf("%s with carriage returns alone: %v", file, err)
		}
	}
}

// The fileChecksums would turn nearly every input away before a reader saw it.
func FuzzStoredRun(f *testing.F) {
	stored := storeMutexRun(f)
	files := []string{"run.yaml", "scenario.yaml", "schedule.txt", "history.jsonl", "trace.jsonl", "result.json", "logs/n0.log"}
	for i, file := range files {
		content, err := os.ReadFile(filepath.Join(stored, file))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(uint8(i), content[:min(len(content), 2000)])
	}
	f.Fuzz(func(t *testing.T, file uint8, content []byte) {
		dir := t.TempDir()
		if err := os.CopyFS(dir, os.DirFS(stored)); err != nil {
			t.Fatal(err)
		}
		name := files[int(file)%len(files)]
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o666); err != nil {
			t.Fatal(err)
		}
		if recording, err := harness.Open(updateChecksums(t, dir)); err == nil {
			if drawing, err := reports.NewVisualization(recording, reports.Window{}); err == nil {
				_ = drawing.WritePage(io.Discard, "chaos") // only a panic is wrong
			}
		}
		if name == "run.yaml" || name == "schedule.txt" {
			if _, err := testbed.Replay(t.Context(), dir, ""); err != nil && strings.Contains(err.Error(), "a simulation") {
				t.Error(err)
			}
		}
	})
}

func TestARunIsOnDiskBeforeItIsChecked(t *testing.T) {
	dir := t.TempDir()
	raft, _ := testbed.Algorithm("kv/raft")
	spied, whole := *raft, false
	spied.Checks = []workloads.Check{{Judge: func(context.Context, *workloads.Run) checkers.Result {
		_, err := os.Stat(filepath.Join(dir, "run.yaml"))
		whole = err == nil && strings.Contains(readTestFile(t, dir, "history.jsonl"), `"type":"ok"`)
		// With a folder in its place, the result cannot be written.
		_ = os.Mkdir(filepath.Join(dir, "result.json"), 0o777)
		return checkers.Passed("spy")
	}}}
	own := &harness.Testbed{Algorithms: []harness.Algorithm{spied}}
	result := requireVerdict(t, checkers.Pass)(own.Run(t.Context(), harness.Scenario{Impl: "kv/raft"}, dir))
	if !whole || len(result.Warnings) != 1 || !result.Unstored {
		t.Errorf("stored first: %v; warnings: %q", whole, result.Warnings)
	}
}
