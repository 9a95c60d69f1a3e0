package exclusion

import (
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/squall/checkers"
	"example.com/squall/internal/testutil/synthetic"
	"example.com/squall/node"
	"example.com/squall/trace"
)

// A requestSpan is the indices in a trace of a request and of what ended it.
type requestSpan struct {
	made, granted int
	lost          bool
}

// addRequests turns a trace's internal events into requests, grants and crashes, and gives its messages two types.
func addRequests(t trace.Trace, random *rand.Rand) (askings []*requestSpan) {
	open := map[node.ID]*requestSpan{}
	for i := range t {
		switch e, a := &t[i], open[t[i].Node]; {
		case e.Kind != trace.Internal:
			e.Type = []string{"program", "token"}[e.Msg.Step%2]
		case a == nil:
			e.Vars, open[e.Node] = []trace.Var{{Name: Requesting, Value: true}}, &requestSpan{made: i, granted: len(t)}
			askings = append(askings, open[e.Node])
		case random.IntN(8) == 0:
			e.Vars, a.lost, open[e.Node] = []trace.Var{{Name: node.Crashed, Value: true}}, true, nil
		default:
			e.Vars, a.granted, open[e.Node] = []trace.Var{{Name: Critical, Value: true}}, i, nil
		}
	}
	return askings
}

func TestFairAgainstBruteForce(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	verdicts := map[checkers.Verdict]int{}
	for round := range 4000 {
		events := synthetic.TraceOptions{Nodes: 2 + random.IntN(3), Events: 5 + random.IntN(35), MaxInFlight: 2, Internal: true}.GenerateTrace(random)
		askings, through, seen := addRequests(events, random), []string{"program"}[:round%2], slices.Clone(events)
		for i, e := range seen {
			if len(through) > 0 && e.Type == "token" {
				seen[i].Kind = trace.Internal
			}
		}
		before, want := synthetic.ComputeHappenedBefore(seen), checkers.Unknown
		if slices.ContainsFunc(askings, func(a *requestSpan) bool { return a.granted < len(events) }) {
			want = checkers.Pass
		}
		isReceipt := func(e trace.Event) bool { return e.Kind == trace.Recv }
		hasTwoRequesters := slices.ContainsFunc(askings, func(a *requestSpan) bool { return events[a.made].Node != events[askings[0].made].Node })
		if hasTwoRequesters && slices.ContainsFunc(events, isReceipt) && !slices.ContainsFunc(seen, isReceipt) {
			want = checkers.Unknown
		}
		for _, a := range askings {
			for _, b := range askings {
				if before[a.made][b.made] && !a.lost && b.granted < a.granted {
					want = checkers.Fail
				}
			}
		}
		if got := CheckFairness(events, through...); got.Verdict != want {
			t.Fatalf("%+v, want %v, through %v on %v", got, want, through, events)
		}
		verdicts[want]++
	}
	if len(verdicts) != 3 || verdicts[checkers.Fail] < 150 {
		t.Errorf("the traces are too alike: %v", verdicts)
	}
}

func BenchmarkFair(b *testing.B) {
	events := synthetic.TraceOptions{Nodes: 100, Events: 1_000_000, MaxInFlight: 1000, Internal: true}.GenerateTrace(rand.New(rand.NewPCG(1, 1)))
	for i := range events {
		if events[i].Kind == trace.Internal {
			events[i].Vars = []trace.Var{{Name: Requesting, Value: true}, {Name: Critical, Value: true}}
		}
	}
	b.ReportAllocs()
	for b.Loop() {
		if result := CheckFairness(events); result.Verdict != checkers.Pass {
			b.Fatal(result)
		}
	}
}
