package kv_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"example.com/squall/chaostest"
	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/history"
	"example.com/squall/impls/kv/lamportorder"
	"example.com/squall/impls/kv/primarybackup"
	"example.com/squall/impls/kv/sequencer"
	"example.com/squall/impls/kv/shareddisk"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/trace"
	"example.com/squall/workloads"
)

func TestMain(m *testing.M) {
	correct := []harness.Algorithm{primarybackup.Algorithm(), shareddisk.Algorithm(), sequencer.Algorithm(), lamportorder.Algorithm()}
	chaostest.Main(m, slices.Concat(correct, primarybackup.Flaws(), shareddisk.Flaws())...)
}

const ms = time.Millisecond

var mirroredOptions = map[string]string{"sharing": "mirrored"}

func newCrashFault(id node.ID, at time.Duration) nemesis.Fault {
	return nemesis.Fault{Kind: nemesis.Crash, Nodes: []node.ID{id}, Start: at}
}

func recordRun(t *testing.T, s harness.Scenario) (history.History, trace.Trace) {
	t.Helper()
	recording, err := harness.Open(chaostest.Run(t, s).Dir)
	if err != nil {
		t.Fatal(err)
	}
	return recording.Record.History, recording.Record.Trace
}

// newSingleRequestScenario has a compare-and-set, which is refused if it is carried out twice,
// and later a read. Each message takes 10 ms: the request reaches n0 at 120 ms,
// the update n1 at 130, its acknowledgement n0 at 140, and the reply the client at 150.
func newSingleRequestScenario(impl string, plan ...nemesis.Fault) harness.Scenario {
	return harness.Scenario{
		Impl: impl, On: harness.Sim, Nodes: 2, Duration: time.Second, Plan: plan, Latency: nemesis.Delay{Shape: nemesis.Constant, Mean: 10 * ms},
		Operations: []workloads.Operation{{At: 110 * ms, F: workloads.CAS, Value: 7}, {Client: 1, At: time.Second, F: workloads.Read}},
	}
}

// newLossFault drops what a node sends at one moment, as a crash in the midst of its step would.
func newLossFault(from node.ID, at time.Duration) nemesis.Fault {
	return nemesis.Fault{Kind: nemesis.Loss, Nodes: []node.ID{from}, To: []node.ID{1 - from}, Start: at - ms, Duration: 2 * ms}
}

func TestACrashAtEachStepOfARequest(t *testing.T) {
	const primary, backup = 0, 1
	for _, c := range []struct {
		step    string
		at      time.Duration
		lost    []nemesis.Fault // if the primary crashes
		updated bool            // the backup gets the update from a primary that crashes then
		answers node.ID         // if the primary crashes
	}{
		{"1 the request is on its way", 115 * ms, nil, false, backup},
		{"2 the primary has done the work", 121 * ms, []nemesis.Fault{newLossFault(primary, 120*ms)}, false, backup},
		{"3 the update is on its way", 125 * ms, nil, true, backup},
		{"4 the backup has done the work", 131 * ms, []nemesis.Fault{newLossFault(backup, 130*ms)}, true, backup},
		{"5 the acknowledgement is on its way", 135 * ms, nil, true, backup},
		{"6 the reply is on its way", 145 * ms, nil, true, primary},
	} {
		for _, victim := range []node.ID{primary, backup} {
			t.Run(fmt.Sprintf("%s/%v", c.step, victim), func(t *testing.T) {
				h, events := recordRun(t, newSingleRequestScenario("kv/primary-backup", append(slices.Clone(c.lost), newCrashFault(victim, c.at))...))
				var results []string
				for _, e := range h {
					if e.Type != history.Invoke {
						results = append(results, fmt.Sprint(e.Type, " ", e.F, " ", e.Value))
					}
				}
				if want := []string{"ok cas [null,7]", "ok read 7"}; !slices.Equal(results, want) {
					t.Errorf("got %q, want %q", results, want)
				}
				if victim == backup {
					return
				}
				updated := slices.ContainsFunc(events, func(e trace.Event) bool { return e.Kind == trace.Recv && e.Type == "update" })
				reply := slices.IndexFunc(events, func(e trace.Event) bool { return e.Node.IsClient() && e.Kind == trace.Recv && e.Time == h[1].Time })
				if from := events[reply].Msg.From; updated != c.updated || from != c.answers {
					t.Errorf("the crash missed its step: updated is %v, and %v answered", updated, from)
				}
			})
		}
	}
}

func TestTheStepsAtWhichTheFlawsShow(t *testing.T) {
	chaostest.Run(t, newSingleRequestScenario("kv/primary-backup+no-dedup", newCrashFault(0, 135*ms)))
	chaostest.Run(t, newSingleRequestScenario("kv/primary-backup+early-ack", newCrashFault(0, 135*ms)))
	chaostest.Run(t, newSingleRequestScenario("kv/shared-disk+no-sync", newCrashFault(0, 135*ms)))
}

// A running node keeps its disk, so a partition splits only mirrors.
func TestAPartitionAndASharedDisk(t *testing.T) {
	cut := nemesis.Fault{Kind: nemesis.Partition, Nodes: []node.ID{0}, Start: 100 * ms, Duration: 700 * ms}
	s := harness.Scenario{Impl: "kv/shared-disk", On: harness.Sim, Plan: nemesis.Plan{cut}}
	chaostest.Run(t, s)
	s.Set, s.Expect = mirroredOptions, new(checkers.Fail)
	chaostest.Run(t, s)
}

func TestHuntMirrors(t *testing.T) {
	chaostest.Hunt(t, harness.Scenario{Impl: "kv/shared-disk", Set: mirroredOptions}, 300)
}

func TestCosts(t *testing.T) {
	for _, n := range []int{2, 3, 5} {
		for _, c := range []struct {
			impl        string
			set         map[string]string
			asks        node.ID
			read, write int
		}{
			{"kv/primary-backup", nil, 0, 0, 2 * (n - 1)},
			{"kv/shared-disk", nil, 0, 0, 0},
			{"kv/shared-disk", mirroredOptions, 0, 0, 2 * (n - 1)},
			{"kv/sequencer", nil, 0, n - 1, n - 1},
			{"kv/sequencer", nil, 1, n, n},
			{"kv/lamport-order", nil, 1, n * (n - 1), n * (n - 1)},
		} {
			_, events := recordRun(t, harness.Scenario{
				Impl: c.impl, On: harness.Sim, Nodes: n, Set: c.set, Faults: []nemesis.Kind{nemesis.None},
				Operations: []workloads.Operation{
					{At: 100 * ms, Node: c.asks, F: workloads.Write, Value: 1}, {At: 200 * ms, Node: c.asks, F: workloads.Read}, {At: 300 * ms, F: workloads.Read},
				},
			})
			var sent [4]int // in each 100 ms
			for _, e := range events {
				if e.Kind == trace.Send && e.Layer == trace.Algorithm && e.Type != "Heartbeat" {
					sent[e.Time/(100*ms)]++
				}
			}
			if sent[1] != c.write || sent[2] != c.read {
				t.Errorf("%s %v on %d nodes: a write costs %d and a read %d, want %d and %d", c.impl, c.set, n, sent[1], sent[2], c.write, c.read)
			}
		}
	}
}

func TestExploreActiveReplication(t *testing.T) {
	for _, impl := range []string{"kv/sequencer", "kv/lamport-order"} {
		e := chaostest.Explore(t, harness.Scenario{Impl: impl, Nodes: 2}, harness.ExploreOptions{Runs: 20_000}).Exploration
		if slices.ContainsFunc(e.Bounds, func(b harness.Bound) bool { return b.Name == "budget" }) {
			t.Errorf("%s: %v", impl, e.Bounds)
		}
	}
}

// The only way from the primary's disk to the backup's reply is a take-over, which exploration must find.
func TestExploreTakesOverADisk(t *testing.T) {
	s := harness.Scenario{Impl: "kv/shared-disk+no-sync", Nodes: 2, Operations: []workloads.Operation{
		{F: workloads.Write, Value: 1}, {Node: 1, F: workloads.Read},
	}}
	if worst := chaostest.Explore(t, s, harness.ExploreOptions{Runs: 20_000, Timeouts: 4}).Worst(); worst.Name != "linearizable" {
		t.Error(worst)
	}
}

// The third successor crashes with the first primary's disk in hand, and not yet the second's.
func TestASuccessorThatCrashesWhileTakingOverHidesNoWrite(t *testing.T) {
	for at := 835 * ms; at < 885*ms; at += 4 * ms {
		h, _ := recordRun(t, harness.Scenario{
			Impl: "kv/shared-disk", On: harness.Sim, Nodes: 5, Duration: 1300 * ms, Latency: nemesis.Delay{Shape: nemesis.Constant, Mean: ms},
			Plan:       nemesis.Plan{newCrashFault(0, 20*ms), newCrashFault(1, 80*ms), newCrashFault(2, 635*ms), newCrashFault(3, at)},
			Operations: []workloads.Operation{{At: 500 * ms, Node: 2, F: workloads.Write, Value: 7}, {Client: 1, At: 1300 * ms, Node: 4, F: workloads.Read}},
		})
		if last := h[len(h)-1]; last.Type != history.OK || last.Value != "7" {
			t.Errorf("after a crash at %v, the read is %v %v", at, last.Type, last.Value)
		}
	}
}
