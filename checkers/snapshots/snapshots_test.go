package snapshots

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/squall/checkers"
	"example.com/squall/internal/testutil/synthetic"
	"example.com/squall/node"
	"example.com/squall/trace"
)

const payment = "payment"

// A sample is a program's trace, and for each snapshot and node the index of the first event that is not in the cut.
type sample struct {
	nodes   int
	program trace.Trace
	cuts    [][]int
}

func newSample(c synthetic.TraceOptions, snapshots, jitter int, random *rand.Rand) sample {
	s := sample{nodes: c.Nodes, program: c.GenerateTrace(random)}
	gap := c.Events / (snapshots + 1)
	for k := range snapshots {
		cut := make([]int, c.Nodes)
		for i := range cut {
			cut[i] = (k+1)*gap + random.IntN(min(jitter, gap))
		}
		s.cuts = append(s.cuts, cut)
	}
	return s
}

// isConsistent reports whether each cut holds all that happened before anything in it.
func (s sample) isConsistent() bool {
	before := synthetic.ComputeHappenedBefore(s.program)
	for _, cut := range s.cuts {
		for i, e := range s.program {
			for j, f := range s.program {
				if before[i][j] && j < cut[f.Node] && i >= cut[e.Node] {
					return false
				}
			}
		}
	}
	return true
}

// computeLocalSnapshot returns what a node's part of a cut truly is, with each payment worth 1.
func (s sample) computeLocalSnapshot(cut []int, id node.ID) (inTransit []int64, money int64) {
	received, ordinals := map[trace.MessageID]bool{}, map[node.ID]int64{}
	for _, e := range s.program[:cut[id]] {
		if e.Node == id && e.Kind == trace.Recv {
			received[e.Msg], money = true, money+1
		} else if e.Node == id {
			money--
		}
	}
	for i, e := range s.program {
		if e.Kind == trace.Send && e.Msg.To == id {
			if i < cut[e.Node] && !received[e.Msg] {
				inTransit, money = append(inTransit, int64(e.Node), ordinals[e.Node]), money+1
			}
			ordinals[e.Node]++
		}
	}
	return inTransit, money
}

// buildReportedTrace returns the trace with the nodes' true reports, the last of which is its last event.
func (s sample) buildReportedTrace() (t trace.Trace) {
	expose := func(id int, vars ...trace.Var) {
		t = append(t, trace.Event{Node: node.ID(id), Kind: trace.Internal, Layer: trace.Algorithm, Vars: vars})
	}
	for id := range s.nodes {
		expose(id, trace.Var{Name: Balance, Value: int64(0)})
	}
	for i, e := range s.program {
		e.Type = payment
		var early []trace.Var
		for k, cut := range s.cuts {
			for id, at := range cut {
				if at == i && e.Kind == trace.Recv && e.Node == node.ID(id) {
					early = []trace.Var{{Name: SavedEarly, Value: int64(k + 1)}}
				} else if at == i {
					expose(id, trace.Var{Name: Saved, Value: int64(k + 1)})
				}
			}
		}
		t = append(t, e)
		if early != nil {
			expose(int(e.Node), early...)
		}
	}
	for k, cut := range s.cuts {
		for id := range s.nodes {
			inTransit, money := s.computeLocalSnapshot(cut, node.ID(id))
			expose(id, trace.Var{Name: InTransit, Value: inTransit}, trace.Var{Name: Money, Value: money}, trace.Var{Name: Recorded, Value: int64(k + 1)})
		}
	}
	return t
}

func TestAgainstBruteForce(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	seen := map[bool]int{}
	for range 1500 {
		s := newSample(synthetic.TraceOptions{Nodes: 2 + random.IntN(3), Events: 36, MaxInFlight: 1 + random.IntN(6)}, 1+random.IntN(3), 1+random.IntN(9), random)
		events, consistent := s.buildReportedTrace(), s.isConsistent()
		demand := func(got checkers.Result, pass bool) {
			t.Helper()
			if got.Verdict == checkers.Unknown || pass != (got.Verdict == checkers.Pass) {
				t.Fatalf("%+v on cuts %v of %v", got, s.cuts, events)
			}
		}
		seen[consistent]++
		demand(CheckConsistent(events, s.nodes, payment), consistent)
		demand(CheckChannelStates(events, s.nodes, payment), true)
		demand(CheckMoneyConserved(events, s.nodes), consistent) // each receipt without its send makes money

		report := events[len(events)-1].Vars
		right := report[0].Value.([]int64)
		wrong := [][]int64{append(slices.Clone(right), 0, 99)}
		if len(right) > 0 {
			wrong = append(wrong, right[2:], slices.Concat(right, right[:2]), slices.Concat(right[2:], []int64{right[0], 99}))
		}
		for _, report[0].Value = range wrong {
			demand(CheckChannelStates(events, s.nodes, payment), false)
		}
		report[1].Value = report[1].Value.(int64) + 1
		demand(CheckMoneyConserved(events, s.nodes), false)
	}
	if min(seen[true], seen[false]) < 150 {
		t.Errorf("the cuts are too alike: %v", seen)
	}
}

func TestNothingPassesWithoutASnapshot(t *testing.T) {
	s := newSample(synthetic.TraceOptions{Nodes: 2, Events: 20, MaxInFlight: 2}, 0, 1, rand.New(rand.NewPCG(1, 1)))
	skipped := trace.Event{Layer: trace.Algorithm, Kind: trace.Internal, Vars: []trace.Var{{Name: Saved, Value: int64(2)}}}
	for _, events := range []trace.Trace{nil, s.buildReportedTrace(), append(s.buildReportedTrace(), skipped)} {
		for _, result := range []checkers.Result{CheckConsistent(events, 2, payment), CheckChannelStates(events, 2, payment), CheckMoneyConserved(events, 2)} {
			if result.Verdict != checkers.Unknown {
				t.Errorf("%+v", result)
			}
		}
	}
}

func TestUncheckableTraces(t *testing.T) {
	expose := func(id node.ID, name string, value any) trace.Event {
		return trace.Event{Node: id, Layer: trace.Algorithm, Kind: trace.Internal, Vars: []trace.Var{{Name: name, Value: value}}}
	}
	saved := expose(0, Saved, int64(1))
	for want, c := range map[string]struct {
		nodes  int
		events trace.Trace
	}{
		"pass":                                      {1, trace.Trace{saved}},
		"unknown not every node exposed":            {2, trace.Trace{saved, expose(1, Saved, int64(1))}},
		"unknown the trace has more than 1":         {1, trace.Trace{saved, expose(1, Saved, int64(1))}},
		"unknown at 0s, n0 saved snapshot 1 when 2": {1, trace.Trace{saved, saved}},
		`unknown at 0s, n0 exposed "in_transit"`:    {1, trace.Trace{saved, expose(0, InTransit, []int64{1})}},
	} {
		if got := synthetic.FormatResult(CheckConsistent(c.events, c.nodes, payment), nil); !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func BenchmarkChecks(b *testing.B) {
	s := newSample(synthetic.TraceOptions{Nodes: 10, Events: 1_000_000, MaxInFlight: 1000}, 10, 1, rand.New(rand.NewPCG(1, 1)))
	events := s.buildReportedTrace()
	b.ReportAllocs()
	for b.Loop() {
		results := []checkers.Result{CheckConsistent(events, s.nodes, payment), CheckChannelStates(events, s.nodes, payment), CheckMoneyConserved(events, s.nodes)}
		if worst := checkers.Worst(results); worst.Verdict != checkers.Pass {
			b.Fatal(worst)
		}
	}
}
