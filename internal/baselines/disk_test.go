package baselines

import (
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"example.com/squall/disk/measure"
	"example.com/squall/disk/storage"
	"example.com/squall/queueing"
)

// BenchmarkPhases runs four exponential phases at utilisation 0.7 in SimPy, and then with each
// discipline here. Each side's time is its best of the rounds, and leaves out its start-up.
func BenchmarkPhases(b *testing.B) {
	const simpyRequests, requests = 40_000, 2_000_000
	disciplines := []queueing.Discipline{queueing.FIFO, queueing.LIFO, queueing.RandomOrder, queueing.ShortestFirst, queueing.Sharing}
	simpy, best := 0.0, make([]float64, len(disciplines))
	for b.Loop() {
		// Debian installs SimPy for its own Python, which need not be the first on the path.
		output, err := exec.Command("/usr/bin/python3", "testdata/tandem.py", strconv.Itoa(simpyRequests)).CombinedOutput()
		if err != nil {
			b.Fatalf("install Debian's python3-simpy3: %v\n%s", err, output)
		}
		var took, mean float64
		if _, err := fmt.Sscan(string(output), &took, &mean); err != nil || math.Abs(mean/(4*0.7/0.3)-1) > 0.15 {
			b.Fatalf("SimPy printed %s", output)
		}
		simpy = max(simpy, simpyRequests/took)
		for i, discipline := range disciplines {
			m := storage.Model{}
			for _, name := range []string{"a", "b", "c", "d"} {
				m.Phases = append(m.Phases, storage.Phase{Name: name, Discipline: discipline, Service: storage.Service{Exponential: new(700 * time.Microsecond)}})
			}
			start := time.Now()
			s, err := storage.NewAnalysis(&m, storage.Workload{Size: 4096, ReadShare: 1})
			if err == nil {
				_, err = s.Simulate(storage.Load{Rate: 1000}, requests, 1)
			}
			if err != nil {
				b.Fatal(err)
			}
			best[i] = max(best[i], float64(requests+queueing.Usual(requests, 0, 1).WarmUp)/time.Since(start).Seconds())
		}
	}
	fmt.Printf("%-15s %7.3f M requests/s\n", "SimPy", simpy/1e6)
	for i, discipline := range disciplines {
		fmt.Printf("%-15v %7.3f M requests/s  %4.0f times SimPy\n", discipline, best[i]/1e6, best[i]/simpy)
	}
}

// BenchmarkFit runs fio at six depths in each round, fits a model to three of them, and prints
// its errors against the medians of all six. Squall's own measurement is shown beside them.
func BenchmarkFit(b *testing.B) {
	dir, depths, fittedOn := b.TempDir(), []int{1, 2, 4, 8, 16, 32}, []int{1, 4, 16}
	var all, own []measure.Measurement
	for b.Loop() {
		for _, depth := range depths {
			path := filepath.Join(dir, "fio.json")
			output, err := exec.Command("fio", "--name=read", "--directory="+dir, "--size=256M", "--rw=randread", "--bs=4k", "--direct=1", "--ioengine=libaio",
				"--iodepth="+strconv.Itoa(depth), "--runtime=1", "--time_based", "--lat_percentiles=1", "--output-format=json", "--output="+path).CombinedOutput()
			if err != nil {
				b.Fatalf("install Debian's fio: %v\n%s", err, output)
			}
			read, err := measure.Read(path)
			if err != nil {
				b.Fatal(err)
			}
			all = append(all, read...)
		}
		options := measure.Options{Workload: all[0].Workload(), Depths: depths, Duration: 500 * time.Millisecond, FileSize: 256 << 20}
		measured, err := measure.Run(b.Context(), dir, options, func(int) {})
		if err != nil {
			b.Fatal(err)
		}
		own = append(own, measured...)
	}
	fit, err := measure.NewFit(slices.DeleteFunc(slices.Clone(all), func(m measure.Measurement) bool { return !slices.Contains(fittedOn, m.Depth) }))
	if err != nil {
		b.Fatal(err)
	}
	fmt.Println("depth  fitted on  fio's IOPS  fio from its median  model: IOPS    mean     p99  measure: IOPS")
	for i, p := range measure.ComputeMedians(all) {
		off, err := measure.CompareModel(fit.Model, p.Measurement)
		if err != nil {
			b.Fatal(err)
		}
		spread := 0.0
		for j := i; j < len(all); j += len(depths) {
			spread = max(spread, math.Abs(all[j].IOPS/p.IOPS-1))
		}
		fmt.Printf("%5d  %9v  %10.0f  %18.1f%%  %+10.1f%% %+6.1f%% %+6.1f%%  %+12.1f%%\n", p.Depth, slices.Contains(fittedOn, p.Depth), p.IOPS,
			100*spread, 100*off.IOPS, 100*off.Mean, 100*off.P99, 100*(measure.ComputeMedians(own)[i].IOPS/p.IOPS-1))
	}
}
