package memlimit

import (
	"math"
	"strings"
	"testing"
	"testing/fstest"
)

func TestReadCgroupLimits(t *testing.T) {
	for name, c := range map[string]struct {
		files    map[string]string
		expected int64
	}{
		"version 2, limited by an ancestor": {map[string]string{
			"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/b/memory.max": "max\n", "sys/fs/cgroup/a/memory.max": "5000\n",
		}, 5000},
		"version 1, mounted at the container's own group": {map[string]string{
			"proc/self/cgroup": "5:cpu:/x\n4:memory:/docker/abc\n0::/\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "7000\n",
		}, 7000},
		"no limit": {map[string]string{"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "max\n"}, math.MaxInt64},
		"no /proc": {nil, math.MaxInt64},
	} {
		root := fstest.MapFS{}
		for path, text := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if actual := findLowest(readCgroupLimits(root)); actual.Bytes != c.expected {
			t.Errorf("%s: got %d, expected %d", name, actual.Bytes, c.expected)
		}
	}
}

func TestCopyUntilCrashWithholdsOnlyTheReport(t *testing.T) {
	const warning, crash = "warning: runtime: x\n", "fatal error: out of memory\n\ngoroutine 1\n"
	var copied strings.Builder
	if report := copyUntilCrash(&copied, strings.NewReader(warning+crash)); string(report) != crash || copied.String() != warning {
		t.Errorf("copied %q and withheld %q", &copied, report)
	}
}
