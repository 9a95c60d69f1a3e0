package measure

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/squall/disk/storage"
)

func readText(t *testing.T, text string) ([]Measurement, error) {
	path := filepath.Join(t.TempDir(), "f.json")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return Read(path)
}

// formatFioJob is 1000 reads of 4KiB a second for each request under way, with a p99 of 2ms.
func formatFioJob(group, underWay int, options string) string {
	return fmt.Sprintf(`{"jobname": "j", "groupid": %d, "job options": {%s}, "read": {"io_bytes": 409600, "total_ios": 100, "iops": %d,
		"lat_ns": {"mean": 1000000}, "clat_ns": {"mean": 900000, "percentile": {"50.000000": 800000, "99.000000": 1900000, "99.900000": 5000000}}}}`,
		group, options, 1000*underWay)
}

func formatFioOutput(jobs ...string) string {
	return `{"global options": {"rw": "randread", "ioengine": "libaio"}, "jobs": [` + strings.Join(jobs, ",") + "]}\n"
}

func TestFioOptionsThatGiveDepthFour(t *testing.T) {
	want := Measurement{Depth: 4, IOPS: 4000, Mean: 0.001, P99: 0.002, Size: 4096, ReadShare: 1}
	two := formatFioJob(0, 2, `"iodepth": "2", "numjobs": "2"`)
	for _, text := range []string{
		formatFioOutput(formatFioJob(0, 4, `"iodepth": "4"`)), formatFioOutput(two, two), formatFioOutput(formatFioJob(0, 4, `"iodepth": "2", "numjobs": "2"`)),
		"note: the depth is capped\r\n" + formatFioOutput(formatFioJob(0, 4, `"iodepth": "8", "numjobs": "4", "ioengine": "psync"`)),
		"\ufeff" + `{"depth": 4, "iops": 4000, "mean_seconds": 0.001, "p99_seconds": 0.002, "size_bytes": 4096, "read_share": 1}`,
	} {
		got, err := readText(t, text)
		if err != nil || len(got) != 1 {
			t.Fatalf("%s: %v, %v", text, got, err)
		}
		got[0].Source = ""
		if got[0] != want {
			t.Errorf("%s: %+v", text, got[0])
		}
	}
	if got, err := readText(t, formatFioOutput(formatFioJob(0, 1, ""), formatFioJob(1, 4, `"iodepth": "4"`))); err != nil || len(got) != 2 {
		t.Errorf("two groups give %v, %v", got, err)
	}
}

func TestInvalidFilesAreRejected(t *testing.T) {
	for text, want := range map[string]string{
		"read: IOPS=12k": "--output-format=json",
		formatFioOutput(formatFioJob(0, 1, `"rw": "trim"`)): `unknown pattern`,
		"{}":                "has no measurement",
		"{\n\"jobs\": [,]}": ":2: not valid JSON",
		`{"jobs": [`:        "cut short",
		`{"depth": "four"}`: "depth: a string",
		formatFioOutput(formatFioJob(0, 1, `"iodepth": "16"`)): "show 1 requests under way",
	} {
		if _, err := readText(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %s", text, err, want)
		}
	}
}

func isWithinTolerance(e RelativeErrors, mean, tail float64) bool {
	return math.Abs(e.IOPS) <= mean && math.Abs(e.Mean) <= mean && math.Abs(e.P99) <= tail
}

func TestFitPredictsDepthsThatItHasNotSeen(t *testing.T) {
	s, err := storage.NewAnalysis(&storage.Presets()[1], storage.Workload{Size: 4096, ReadShare: 1})
	if err != nil {
		t.Fatal(err)
	}
	at := func(depth int) Measurement {
		r, _ := s.Simulate(storage.Load{Depth: depth}, 20_000, 1)
		return Measurement{Depth: depth, IOPS: r.Throughput, Mean: r.Latency.Mean, P99: r.P99, Size: 4096, ReadShare: 1}
	}
	fit, err := NewFit([]Measurement{at(16), at(1), at(4), at(64)})
	if err != nil {
		t.Fatal(err)
	}
	for _, depth := range []int{2, 8, 32, 128} {
		if off, err := CompareModel(fit.Model, at(depth)); err != nil || !isWithinTolerance(off, 0.1, math.Inf(1)) {
			t.Errorf("depth %d: %+v, %v", depth, off, err)
		}
	}
	other := at(2)
	other.Size *= 2
	if _, err := NewFit([]Measurement{at(1), other}); err == nil {
		t.Error("two workloads were fitted as one")
	}
}

func TestFitToRecordedRuns(t *testing.T) {
	corpus := os.Getenv("SQUALL_CORPUS")
	if corpus == "" {
		t.Skip("SQUALL_CORPUS is not set")
	}
	var all []Measurement
	for _, name := range []string{"qd1", "qd4", "qd16"} {
		read, err := Read(filepath.Join(corpus, "fio", name+".json"))
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, read...)
	}
	fit, err := NewFit(all)
	if err != nil || len(fit.Points) != 3 {
		t.Fatal(fit, err)
	}
	for _, p := range fit.Points {
		if !isWithinTolerance(p.Error, 0.03, 0.1) || !isWithinTolerance(*p.HeldOut, 0.1, 0.25) {
			t.Errorf("depth %d: %+v, and held out %+v", p.Depth, p.Error, *p.HeldOut)
		}
	}
}

func TestMeasureLeavesNothingBehind(t *testing.T) {
	dir := t.TempDir()
	file, err := openTemporaryFile(dir, fillSize)
	if err != nil {
		t.Skipf("no direct I/O on %s: %v", runtime.GOOS, err)
	}
	_ = file.Close()
	options := Options{Workload: storage.Workload{Size: 4096, ReadShare: 0.5}, Depths: []int{1, 4}, Duration: 20 * time.Millisecond, FileSize: fillSize}
	empty := func(int) {
		if entries, _ := os.ReadDir(dir); len(entries) > 0 {
			t.Errorf("the folder holds %v", entries)
		}
	}
	if all, err := Run(t.Context(), dir, options, empty); err != nil || len(all) != 2 || all[1].Depth != 4 || !(all[1].IOPS > 0 && all[1].P99 > 0) {
		t.Errorf("%+v, %v", all, err)
	}
	// A fit refuses IOPS that count time in which nothing was asked. Being descheduled can spoil one short run, but not all.
	options.Depths, options.Duration = slices.Repeat([]int{1}, 8), 10*time.Millisecond
	if all, err := Run(t.Context(), dir, options, empty); !slices.ContainsFunc(all, func(m Measurement) bool { return m.validate() == nil }) {
		t.Errorf("no short measurement can be fitted: %+v, %v", all, err)
	}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	options.Duration = time.Hour
	if _, err := Run(ctx, dir, options, func(int) { interrupt() }); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupted run gives %v", err)
	}
	empty(0)
}

func FuzzRead(f *testing.F) {
	f.Add(formatFioOutput(formatFioJob(0, 4, `"iodepth": "4"`)))
	f.Fuzz(func(t *testing.T, text string) {
		if all, err := readText(t, text); err == nil && (len(all) == 0 || all[0].validate() != nil) {
			t.Errorf("got %+v", all)
		}
	})
}
