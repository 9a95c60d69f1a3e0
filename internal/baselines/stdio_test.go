package baselines

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/cluster/udp"
	"example.com/squall/harness"
	"example.com/squall/history"
	"example.com/squall/impls/programs"
	"example.com/squall/internal/testutil/testnodes"
	"example.com/squall/nemesis"
)

// echoProgramArgument is the argument that makes this binary a trivial echo node.
const echoProgramArgument = "echo-program"

var programTestbed = &harness.Testbed{Runtimes: []cluster.Runtime{udp.Runtime{}}, Resolve: programs.Resolve}

// servePrograms returns at once, unless this process is such a node or hosts one.
func servePrograms() {
	if len(os.Args) > 1 && os.Args[1] == echoProgramArgument {
		testnodes.EchoProgram()
		os.Exit(0)
	}
	if os.Getenv(hostsProgramsVariable) != "" {
		programTestbed.Serve()
	}
}

// hostsProgramsVariable tells this binary's children which of its testbeds they belong to.
const hostsProgramsVariable = "SQUALL_HOSTS_PROGRAMS"

// An echoRun is what a test of the trivial node came to.
type echoRun struct {
	perSecond      float64
	first, verdict time.Duration // from the nodes' being ready to the first call, and from the last reply
}

func runEcho(b *testing.B, nodes, clients int, rate float64, limit time.Duration) echoRun {
	b.Setenv(hostsProgramsVariable, "1")
	self, _ := os.Executable()
	dir := b.TempDir()
	result, run, err := programTestbed.Observe(b.Context(), harness.Scenario{
		Impl: programs.FormatName("echo", self), Set: map[string]string{programs.ArgsOption: echoProgramArgument}, Nodes: nodes, Clients: clients,
		Rate: rate, Duration: limit, Faults: []nemesis.Kind{nemesis.None}, Latency: nemesis.Delay{Shape: nemesis.Constant},
	}, dir)
	judged := time.Now()
	if err != nil || result.Ops.OK != result.Ops.Total() {
		b.Fatal(err, result)
	}
	// A node writes this file just before it answers init, which is before the run's clock starts.
	var ready time.Time
	for i := range nodes {
		if info, err := os.Stat(filepath.Join(dir, "data", "n"+strconv.Itoa(i), "inits")); err != nil {
			b.Fatal(err)
		} else if info.ModTime().After(ready) {
			ready = info.ModTime()
		}
	}
	// The node itself notes when its first request came, so that no clock of the run's is trusted.
	info, err := os.Stat(filepath.Join(dir, "data", "n0", "first"))
	if err != nil {
		b.Fatal(err)
	}
	span := getLastReplyTime(run.History) - run.History[0].Time
	return echoRun{float64(result.Ops.OK) / span.Seconds(), info.ModTime().Sub(ready), judged.Sub(info.ModTime()) - span}
}

func getLastReplyTime(h history.History) time.Duration { return h[len(h)-1].Time }

// measurePipeThroughput returns the requests a second that the node answers with that many open, and nothing in between.
func measurePipeThroughput(b *testing.B, open int) float64 {
	self, _ := os.Executable()
	program := exec.CommandContext(b.Context(), self, echoProgramArgument)
	program.Dir = b.TempDir()
	input, _ := program.StdinPipe()
	output, _ := program.StdoutPipe()
	if err := program.Start(); err != nil {
		b.Fatal(err)
	}
	defer func() { _, _ = input.Close(), program.Wait() }()
	requests, replies := bufio.NewWriter(input), bufio.NewReader(output)
	start, sent := time.Now(), 0
	for ; time.Since(start) < time.Second; sent++ {
		fmt.Fprintf(requests, `{"src":"c1","dest":"n0","body":{"type":"echo","msg_id":%d,"echo":"Please echo %[1]d"}}`+"\n", sent)
		if sent+1 < open {
			continue
		}
		if replies.Buffered() == 0 {
			_ = requests.Flush() // the read then fails too
		}
		if _, err := replies.ReadSlice('\n'); err != nil {
			b.Fatal(err)
		}
	}
	return float64(sent-open) / time.Since(start).Seconds()
}

func BenchmarkProgramThroughput(b *testing.B) {
	for _, clients := range []int{1, 16, 256} {
		b.Run(fmt.Sprint(clients, "-clients"), func(b *testing.B) {
			var squall, pipes float64
			for b.Loop() {
				bare := measurePipeThroughput(b, clients)
				squall, pipes = squall+runEcho(b, 1, clients, min(bare, 4e5), 4*time.Second).perSecond, pipes+bare
			}
			b.ReportMetric(squall/float64(b.N), "ops/s")
			b.ReportMetric(pipes/float64(b.N), "pipes-ops/s")
			b.ReportMetric(squall/pipes, "of-pipes")
		})
	}
}

// BenchmarkProgramStartAndVerdict has the load of the heaviest Gossip Glomers test.
func BenchmarkProgramStartAndVerdict(b *testing.B) {
	var first, verdict []time.Duration
	for b.Loop() {
		run := runEcho(b, 3, 3, 1000, 30*time.Second)
		first, verdict = append(first, run.first), append(verdict, run.verdict)
	}
	b.ReportMetric(toMicroseconds(computeMedian(first))/1000, "ms-to-first-op")
	b.ReportMetric(toMicroseconds(computeMedian(verdict))/1000, "ms-to-verdict")
}
