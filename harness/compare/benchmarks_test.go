package compare

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestBenchmarksWithAnyLineEnds(t *testing.T) {
	lines := []string{"pkg: p", "BenchmarkA 1 2 B/op", "BenchmarkA 1 3 B/op", "BenchmarkB-8 \t--- FAIL: BenchmarkB-8", "FAIL", "FAIL\tp\t1s", ""}
	for _, end := range []string{"\n", "\r\n", "\r"} {
		path := filepath.Join(t.TempDir(), "new.txt")
		if err := os.WriteFile(path, []byte(strings.Join(lines, end)), 0o666); err != nil {
			t.Fatal(err)
		}
		b, err := ReadBenchmarks(path)
		if err != nil || !slices.Equal(b.samples[series{benchmarkID{"pkg:p\n", "A"}, "B/op"}], []float64{2, 3}) || fmt.Sprint(b.failures) != "[BenchmarkB-8 failed p failed]" {
			t.Errorf("%q gives %+v, %v", end, b, err)
		}
	}
}
