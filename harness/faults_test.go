package harness_test

import (
	"bytes"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/impls/agree/eig"
	"example.com/squall/internal/testutil/testnodes"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/node/link"
)

type blob struct{ Data []byte }

// listFaultProbes are nodes that log what a fault did to them.
func listFaultProbes() []harness.Algorithm {
	probe := testnodes.New("probe", func(env node.Env) node.Node {
		file, sent := env.Open("file"), 0
		return testnodes.Funcs{
			OnStart: func() {
				found := make([]byte, file.Size())
				_, _ = file.ReadAt(found, 0)
				env.Logf("incarnation %d of process %d finds %q after %d tenths of a second", env.Incarnation(), os.Getpid(), found, env.Now()/(100*time.Millisecond))
				if env.Incarnation() == 0 {
					_, _ = file.WriteAt([]byte("kept"), 0)
					file.Sync(func(error) {
						_, _ = file.WriteAt([]byte(" and lost"), 4)
						env.Expose("leader", env.ID() == 2)
					})
				}
				testnodes.RunPeriodically(env, 5*time.Millisecond, func() {
					sent++
					env.Expose("clock", env.Now())
					env.Broadcast(testnodes.Ping{N: sent})
				})
			},
			OnReceive: func(from node.ID, _ node.Message) { env.Logf("heard %v", from) },
		}
	})
	probe.Tolerates.Roles = []string{"leader"}

	large := blob{bytes.Repeat([]byte("0123456789"), 100_000)}
	courier := testnodes.New("courier", func(env node.Env) node.Node {
		return testnodes.Funcs{
			OnStart: func() { env.Send(1-env.ID(), large) },
			OnReceive: func(_ node.ID, m node.Message) {
				if bytes.Equal(m.(blob).Data, large.Data) {
					env.Halt()
				}
			},
		}
	})
	courier.Messages, courier.Layers, courier.Workload.UntilHalted = []node.Message{blob{}}, link.Reliable(), true

	stalled := eig.Algorithm()
	stalled.Name, stalled.Tolerates.Kinds = "testnode/eig-on-a-busy-machine", []nemesis.Kind{nemesis.Pause}
	return append(newLimitProbes(), probe, courier, stalled)
}

// A scripted fault that does not fire makes a run unknown, so a pass shows that it took effect.
func TestEveryFaultFiresAndReplays(t *testing.T) {
	for _, faults := range [][]string{
		{"crash, nodes: [n0], steps: 5, duration: 20ms", "pause, target: leader"},
		{"crash, when: leader, target: majority", "pause, nodes: [n0], steps: 1, duration: 1ms, drawn: true"},
		{"crash, nodes: [n0], duration: 20ms", "crash, nodes: [n0], steps: 9, duration: 20ms"},
		{"partition", "partition, mode: one-way, target: leader"},
		{"partition, mode: halves", "byzantine, mode: slow, delay: 5ms, nodes: [n0, n1]"},
		{"partition, mode: bridge", "clock, mode: skew, offset: -1s", "clock, mode: jump, offset: 1h"},
		{"partition, mode: ring", "clock, mode: drift, speed: 2, target: all"},
		{"loss, rate: 0.5", "duplicate, delay: 20ms", "reorder, delay: 5ms", "reorder, mode: priority, delay: 8ms", "reorder, mode: stall, to: [n1]"},
		{"latency, delay: 1ms", "latency, mode: uniform, delay: 1ms, nodes: [n0], to: [n1]", "latency, mode: exponential, delay: 1ms",
			"latency, mode: pareto, delay: 1ms", "latency, mode: bandwidth, bytes_per_second: 5000"},
		{"disk, mode: corrupt, when: leader, duration: 10ms", "disk, nodes: [n1], when: unsynced, duration: 10ms",
			"disk, mode: slow, delay: 5ms, nodes: [n3]", "disk, mode: full, nodes: [n4]", "disk, mode: failed-sync, nodes: [n0]"},
		{"byzantine, nodes: [n0]", "byzantine, mode: silence, nodes: [n1]", "byzantine, mode: garbage, nodes: [n2]"},
		{"byzantine, mode: replay, nodes: [n0]", "byzantine, mode: twins, target: leader"},
	} {
		text := "impl: testnode/probe\nnodes: 5\nduration: 600ms\nsettle: 2s\nplan:\n"
		for _, fault := range faults {
			text += "- {kind: " + fault + "}\n"
		}
		forEachRuntime(t, faults[0], text, func(t *testing.T, s harness.Scenario) { runAndReplay(t, s) })
	}
}

func TestACrashLosesWhatWasNotSynced(t *testing.T) {
	forEachRuntime(t, "crash", `
impl: testnode/probe
duration: 2s
settle: 1s
plan:
- {kind: crash, nodes: [n1], when: unsynced, duration: 10ms}
- {kind: crash, when: leader, duration: 500ms}
`, func(t *testing.T, s harness.Scenario) {
		result := requireVerdict(t, checkers.Pass)(testbed.Run(t.Context(), s, t.TempDir()))
		if log := readTestFile(t, result.Dir, "logs", "n1.log"); !regexp.MustCompile(`incarnation 1 .* finds ""`).MatchString(log) {
			t.Errorf("n1 crashed between a write and its sync, but:\n%.300s", log)
		}
		// The clock has gone on while the node was down.
		log := readTestFile(t, result.Dir, "logs", "n2.log")
		lives := regexp.MustCompile(`process (\d+) finds "(.*)" after (\d+) tenths`).FindAllStringSubmatch(log, -1)
		if len(lives) != 2 || lives[1][2] != "kept" || len(lives[1][3]) == 1 && lives[1][3] < "5" {
			t.Fatalf("n2 crashed after a sync and a further write, but: %q", lives)
		}
		if s.On == "udp" && lives[0][1] == lives[1][1] {
			t.Error("the restarted node is the same process")
		}
	})
}

func TestAOneWayCutLeavesTheOtherWay(t *testing.T) {
	forEachRuntime(t, "cut", "impl: testnode/probe\nnodes: 2\nduration: 500ms\nplan: [{kind: partition, mode: one-way, nodes: [n0], to: [n1]}]",
		func(t *testing.T, s harness.Scenario) {
			result := runAndReplay(t, s)
			firstHeard := func(id string) time.Duration {
				at, _ := time.ParseDuration(regexp.MustCompile(`(\S+) heard`).FindStringSubmatch(readTestFile(t, result.Dir, "logs", id+".log") + "1h heard")[1])
				return at
			}
			if firstHeard("n0") >= s.Duration || firstHeard("n1") < s.Duration {
				t.Errorf("n0 first heard at %v, and n1 at %v", firstHeard("n0"), firstHeard("n1"))
			}
		})
}

func TestALongMessageIsSplitAndJoined(t *testing.T) {
	forEachRuntime(t, "megabyte", "impl: testnode/courier\nnodes: 2\nfaults: none", func(t *testing.T, s harness.Scenario) {
		if result := runAndReplay(t, s); len(result.Warnings) > 0 {
			t.Errorf("the message did not cross the real network: %v", result.Warnings)
		}
	})
}

// The scripted pause stands in for a machine that stalls a node.
func TestABrokenTimeBoundIsUnknownAndNeverAFailure(t *testing.T) {
	s := harness.Scenario{Impl: "testnode/eig-on-a-busy-machine", On: "sim", Nodes: 4, Duration: 5 * time.Second}
	s.Plan = nemesis.Plan{{Kind: nemesis.Pause, Nodes: []node.ID{0}, Duration: 2 * time.Second}}
	result := requireVerdict(t, checkers.Unknown)(testbed.Run(t.Context(), s, t.TempDir()))
	if why := result.Worst().Explanation; !strings.Contains(why, "decided") || !strings.Contains(why, "assumes at most 200ms") {
		t.Errorf("got %s", why)
	}
	// Asked for as a fault, the same stall is outside the model, and the failure stands.
	s.Impl = "agree/eig"
	if result := requireVerdict(t, checkers.Fail)(testbed.Run(t.Context(), s, t.TempDir())); result.OutsideModel == "" {
		t.Error("the run is not marked as outside the model")
	}
}
