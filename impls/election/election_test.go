package election_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat/combin"

	"example.com/squall/checkers"
	"example.com/squall/checkers/election"
	"example.com/squall/harness"
	"example.com/squall/impls"
	"example.com/squall/nemesis"
	"example.com/squall/trace"
)

var testbed = &harness.Testbed{Algorithms: impls.All()}

func TestMain(m *testing.M) {
	testbed.Serve()
	os.Exit(m.Run())
}

type vectorCase struct {
	Name       string
	Ring, Hops []int
	Leader     int64
	Halts      int   `json:"halt_messages"`
	Total      int   `json:"total_messages"`
	PerRound   []int `json:"messages_per_round"`
	Elected    int64 `json:"elected_round"`
	Finished   int   `json:"finished_round"`
}

type vectorCount struct {
	N, Best, Worst int
	Average        string
}

func loadVectors(t *testing.T) (v struct {
	Cases  []vectorCase
	Counts []vectorCount
},
) {
	text, err := os.ReadFile("testdata/election.json")
	if err == nil {
		err = json.Unmarshal(text, &v)
	}
	if err != nil || len(v.Cases) == 0 || len(v.Counts) == 0 {
		t.Fatal(err)
	}
	return v
}

func newFaultFreeScenario(impl string, ring []int) harness.Scenario {
	return harness.Scenario{Impl: impl, Faults: []nemesis.Kind{nemesis.None}, Set: map[string]string{"ring": strings.Trim(fmt.Sprint(ring), "[]")}}
}

// observeRun returns what a vector describes, as a stored run shows it.
func observeRun(t *testing.T, s harness.Scenario, ring []int) (c vectorCase) {
	result, err := testbed.Run(t.Context(), s, t.TempDir())
	if err == nil {
		result, err = testbed.Replay(t.Context(), result.Dir, t.TempDir()) // for the content of messages
	}
	if err != nil || result.Verdict != checkers.Pass || result.Chain != 2*len(ring) {
		t.Fatalf("%v: %+v", err, result)
	}
	recording, err := harness.Open(result.Dir)
	if err != nil {
		t.Fatal(err)
	}
	c.Total, c.Hops = result.Messages, make([]int, len(ring))
	if result.Rounds != nil {
		c.Finished, c.PerRound = result.Rounds.Rounds, make([]int, result.Rounds.Rounds)
	}
	pulse := make([]int64, len(ring))
	for i := range recording.Record.Trace {
		e := &recording.Record.Trace[i]
		round, hasRound := trace.Get[int64](e, election.Round)
		if leads, _ := trace.Get[bool](e, election.Leader); leads {
			c.Leader, c.Elected = int64(ring[e.Node]), round
		} else if hasRound {
			pulse[e.Node] = round
		}
		if e.Layer != trace.Algorithm || e.Kind != trace.Recv {
			continue
		}
		if c.PerRound != nil {
			c.PerRound[pulse[e.Node]-1]++
		}
		var id int
		if _, err := fmt.Sscanf(e.Text, "candidate{ID:%d}", &id); err == nil {
			c.Hops[slices.Index(ring, id)]++
		} else {
			c.Halts++
		}
	}
	return c
}

func TestVectorCases(t *testing.T) {
	for _, want := range loadVectors(t).Cases {
		for _, synchronizer := range []string{"alpha", "lock-step", ""} {
			s := newFaultFreeScenario("election/les", want.Ring)
			s.Set["synchronizer"] = synchronizer
			if synchronizer == "" {
				s, want.PerRound, want.Elected, want.Finished = newFaultFreeScenario("election/lea", want.Ring), nil, 0, 0
			}
			got := observeRun(t, s, want.Ring)
			got.Name, got.Ring = want.Name, want.Ring
			if fmt.Sprint(got) != fmt.Sprint(want) {
				t.Errorf("%s %s:\n got %+v\nwant %+v", s.Impl, synchronizer, got, want)
			}
		}
	}
}

// newMessageCounter returns a function that counts the algorithm's messages in a run that must pass.
func newMessageCounter(t *testing.T) func(harness.Scenario) int {
	meter := testbed.NewBenchmarker()
	t.Cleanup(meter.Close)
	return func(s harness.Scenario) int {
		m, err := meter.Measure(t.Context(), s, "")
		if err != nil || m.Worst.Verdict != checkers.Pass {
			t.Fatalf("%v: %+v", err, m)
		}
		return m.AlgorithmTraffic.Messages
	}
}

func evaluateCostFormula(t *testing.T, impl string, n int) (least, most int) {
	a, err := testbed.Algorithm(impl)
	if err != nil {
		t.Fatal(err)
	}
	return a.Costs.Messages.Of(n)
}

func TestEveryArrangement(t *testing.T) {
	count := newMessageCounter(t)
	for _, want := range loadVectors(t).Counts {
		// Turning the ring changes nothing, so the greatest id stays last.
		var totals []int
		sum := int64(0)
		for _, ring := range combin.Permutations(want.N-1, want.N-1) {
			total := count(newFaultFreeScenario("election/lea", append(ring, want.N)))
			totals, sum = append(totals, total), sum+int64(total)
		}
		got := vectorCount{want.N, slices.Min(totals), slices.Max(totals), big.NewRat(sum, int64(len(totals))).RatString()}
		if least, most := evaluateCostFormula(t, "election/lea", want.N); got != want || least != want.Best || most != want.Worst {
			t.Errorf("got %+v and a formula of %d to %d, want %+v", got, least, most, want)
		}
	}
}

func TestHirschbergSinclairStaysWithinItsBound(t *testing.T) {
	const impl = "election/hirschberg-sinclair"
	count := newMessageCounter(t)
	for _, n := range []int{1, 2, 3, 4, 5, 8, 9, 16, 17, 33, 128} {
		for seed, order := range []string{"rising", "falling", "random", "random", "random"} {
			s := newFaultFreeScenario(impl, nil)
			s.Nodes, s.Seed, s.Set["order"] = n, uint64(seed), order
			if least, most := evaluateCostFormula(t, impl, n); count(s) < least || count(s) > most {
				t.Errorf("%d %s ids cost %d messages, outside %d to %d", n, order, count(s), least, most)
			}
		}
	}
}

func TestItaiRodehOnAverage(t *testing.T) {
	const runs = 100
	count := newMessageCounter(t)
	for _, n := range []int{1, 2, 3, 8, 32} {
		sum := 0
		for seed := range uint64(runs) {
			sum += count(harness.Scenario{Impl: "election/itai-rodeh", Nodes: n, Seed: seed, Faults: []nemesis.Kind{nemesis.None}})
		}
		mean, size := float64(sum)/runs, float64(n)
		if mean > size*(math.Log(size)+5) || mean < 3*size-1 {
			t.Errorf("%d nodes sent %g messages on average", n, mean)
		}
	}
}

// A round of beta takes as many hops as the ring has nodes, which is slow and not stuck.
func TestManySlowRoundsHaveTimeToFinish(t *testing.T) {
	newMessageCounter(t)(harness.Scenario{
		Impl: "election/les", Nodes: 64, Faults: []nemesis.Kind{nemesis.None}, Set: map[string]string{"synchronizer": "beta"},
		Latency: nemesis.Delay{Shape: nemesis.Constant, Mean: 100 * time.Millisecond},
	})
}

func TestWorstCaseTime(t *testing.T) {
	for _, c := range []struct {
		impl         string
		nodes, chain int
	}{{"election/lea", 4, 8}, {"election/les", 2, 16}} {
		result, err := testbed.Explore(t.Context(), harness.Scenario{Impl: c.impl, Nodes: c.nodes}, harness.ExploreOptions{Runs: 20_000, Dir: t.TempDir()})
		if err != nil {
			t.Fatal(err)
		}
		if e := result.Exploration; result.Verdict != checkers.Pass || e.Coverage != harness.Complete || e.LongestChain != c.chain {
			t.Errorf("%s: %s, %+v", c.impl, result.Verdict, e)
		}
	}
}
