package docker_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// buildBinary returns a command's binary. The folder may be under testdata.
func buildBinary(b *testing.B, folder string) string {
	binary := filepath.Join(b.TempDir(), "chaos")
	compile := exec.Command("go", "build", "-o", binary, folder)
	compile.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := compile.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	return binary
}

// timeRun returns how long it takes to start the nodes, run them for next to no time, and clean up.
func timeRun(b *testing.B, binary, on, nodes string) time.Duration {
	began := time.Now()
	run := exec.Command(binary, "run", "election/lea", "--faults", "none", "--seed", "1", "--on", on, "--nodes", nodes, "--out", b.TempDir())
	if output, err := run.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	return time.Since(began)
}

// BenchmarkFiveContainers times the whole command, once its image exists.
func BenchmarkFiveContainers(b *testing.B) {
	requireEngine(b)
	binary := buildBinary(b, "../../cmd/chaos")
	timeRun(b, binary, "docker", "5")
	for b.Loop() {
		timeRun(b, binary, "docker", "5")
	}
}

// BenchmarkHundredProcesses times the same command on udp with and without testcontainers-go linked in, by turns.
func BenchmarkHundredProcesses(b *testing.B) {
	linked, plain := buildBinary(b, "../../cmd/chaos"), buildBinary(b, "./testdata/plain")
	var with, without time.Duration
	for b.Loop() {
		with += timeRun(b, linked, "udp", "100")
		without += timeRun(b, plain, "udp", "100")
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(with.Seconds()/float64(b.N), "s-linked")
	b.ReportMetric(without.Seconds()/float64(b.N), "s-plain")
	b.ReportMetric(with.Seconds()/without.Seconds(), "ratio")
}
