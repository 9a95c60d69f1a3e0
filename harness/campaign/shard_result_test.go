package campaign

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/squall/checkers"
	"example.com/squall/harness"
)

func TestAChangedShardIsRefused(t *testing.T) {
	dir := t.TempDir()
	failure := &harness.Result{Impl: "lock", Verdict: checkers.Fail, Checks: []checkers.Result{checkers.Failed("safety", "two hold it")}}
	if err := NewHuntResult(harness.Shard{Count: 1}, harness.Scenario{}, failure).Save(dir); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, shardFile)
	stored, _ := os.ReadFile(path)
	for _, c := range []struct{ old, new, want string }{{`,"`, ",\r\n  \"", ""}, {`"fail"`, `"pass"`, "was changed"}, {"}\n", "", "was cut off"}} {
		if err := os.WriteFile(path, bytes.ReplaceAll(stored, []byte(c.old), []byte(c.new)), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := LoadShards(dir); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %q for %q: got %v, want %q", c.new, c.old, err, c.want)
		}
	}
}

func FuzzShard(f *testing.F) {
	f.Add(`{"shard":"0/2","hunt":{"verdict":"pass","checks":[{"name":"coverage","verdict":"pass"}]}}`)
	f.Add(`{"shard":"1/2","suite":[{"name":"a"},{"name":"b","impl":"b","verdict":"pass"}]}`)
	f.Add(`{"shard":"0/1","bench":[{"name":"a","comparison":{}}]}`)
	f.Fuzz(func(t *testing.T, content string) {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, shardFile), []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
		parts, err := LoadShards(dir)
		if err != nil {
			return
		}
		merged, err := Merge(parts)
		if err != nil || (merged.Complete.Verdict == checkers.Pass) != (parts[0].Shard.Count == 1) {
			t.Errorf("one shard of %d: got %+v, %v", parts[0].Shard.Count, merged, err)
		}
	})
}
