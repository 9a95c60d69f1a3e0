package exclusion

import (
	"math/rand/v2"
	"testing"

	"example.com/squall/checkers"
	"example.com/squall/node"
	"example.com/squall/trace"
)

func generateTrace(random *rand.Rand) (t trace.Trace) {
	var inside [3]bool
	var inFlight []trace.Event
	for step := range 4 + random.IntN(30) {
		e := trace.Event{Node: node.ID(random.IntN(3)), Layer: trace.Algorithm}
		switch choice := random.IntN(10); {
		case choice == 0 || choice < 6 && inside[e.Node]:
			inside[e.Node] = !inside[e.Node]
			e.Kind, e.Vars = trace.Internal, []trace.Var{{Name: Critical, Value: inside[e.Node]}}
		case choice < 5 || len(inFlight) == 0:
			e.Kind, e.Msg = trace.Send, trace.MessageID{From: e.Node, To: node.ID(random.IntN(3)), Step: uint32(step)}
			if random.IntN(4) == 0 {
				e.Layer = "reliable"
			}
			inFlight = append(inFlight, e)
		default:
			e = inFlight[random.IntN(len(inFlight))]
			e.Kind, e.Node = trace.Recv, e.Msg.To
		}
		t = append(t, e)
	}
	return t
}

// checkByBruteForce builds happened-before from its definition, and compares every pair of sections.
func checkByBruteForce(t trace.Trace) checkers.Verdict {
	past := make([]uint64, len(t))
	var entries []int
	exit := map[int]int{}
	for j, e := range t {
		for i, earlier := range t[:j] {
			if earlier.Node == e.Node || e.Kind == trace.Recv && e.Layer == trace.Algorithm && earlier.Kind == trace.Send && earlier.Msg == e.Msg {
				past[j] |= past[i] | 1<<i
			}
		}
		if critical, ok := trace.Get[bool](&e, Critical); critical {
			entries = append(entries, j)
		} else if ok {
			for _, entry := range entries {
				if _, left := exit[entry]; !left && t[entry].Node == e.Node {
					exit[entry] = j
				}
			}
		}
	}
	for k, later := range entries {
		for _, earlier := range entries[:k] {
			if left, ok := exit[earlier]; !ok || past[later]&(1<<left) == 0 {
				return checkers.Fail
			}
		}
	}
	if len(entries) == 0 {
		return checkers.Unknown
	}
	return checkers.Pass
}

func TestAgainstBruteForce(t *testing.T) {
	random, counts := rand.New(rand.NewPCG(3, 4)), map[checkers.Verdict]int{}
	for range 20_000 {
		events := generateTrace(random)
		got, want := Check(events), checkByBruteForce(events)
		counts[want]++
		if got.Verdict != want {
			t.Fatalf("got %+v, want %v, for %+v", got, want, events)
		}
	}
	if min(counts[checkers.Pass], counts[checkers.Fail], counts[checkers.Unknown]) < 1000 {
		t.Errorf("the verdicts are too uneven to test much: %v", counts)
	}
}

func TestACrashFreesTheLock(t *testing.T) {
	set := func(id node.ID, name string) trace.Event {
		return trace.Event{Node: id, Kind: trace.Internal, Layer: trace.Algorithm, Vars: []trace.Var{{Name: name, Value: true}}}
	}
	if got := Check(trace.Trace{set(0, Critical), set(0, node.Crashed), set(1, Critical)}); got.Verdict != checkers.Pass {
		t.Error(got)
	}
}
