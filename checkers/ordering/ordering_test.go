package ordering

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/squall/checkers"
	"example.com/squall/internal/testutil/synthetic"
	"example.com/squall/node"
	"example.com/squall/trace"
)

// A sendReceivePair is the indices in a trace of a message's send and receipt.
type sendReceivePair struct{ s, r int }

func listReceivedPairs(t trace.Trace) (received []sendReceivePair) {
	for r, e := range t {
		if e.Kind == trace.Recv {
			received = append(received, sendReceivePair{slices.IndexFunc(t, func(s trace.Event) bool { return s.Msg == e.Msg && s.Kind == trace.Send }), r})
		}
	}
	return received
}

// checkByDefinition tries every pair of messages, and closes "sent before the other was received" to find a crown.
func checkByDefinition(t trace.Trace) (fifo, causal, synchronous bool) {
	before, messages := synthetic.ComputeHappenedBefore(t), listReceivedPairs(t)
	fifo, causal, synchronous = true, true, true
	reaches := make([][]bool, len(messages))
	for i, a := range messages {
		for _, b := range messages {
			if t[a.r].Node == t[b.r].Node && b.r < a.r && before[a.s][b.s] {
				fifo, causal = fifo && t[a.s].Node != t[b.s].Node, false
			}
			reaches[i] = append(reaches[i], a != b && before[a.s][b.r])
		}
	}
	for k := range messages {
		for i := range messages {
			for j := range messages {
				reaches[i][j] = reaches[i][j] || reaches[i][k] && reaches[k][j]
			}
			synchronous = synchronous && !reaches[i][i]
		}
	}
	return fifo, causal, synchronous
}

func TestOrdersAgreeWithTheirDefinitions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	classes := map[[3]bool]int{}
	for range 20_000 {
		events := synthetic.TraceOptions{Nodes: 1 + random.IntN(5), Events: 6 + random.IntN(25), MaxInFlight: 1 + random.IntN(4), Internal: random.IntN(4) == 0}.GenerateTrace(random)
		if len(listReceivedPairs(events)) == 0 {
			continue
		}
		fifo, causal, synchronous := checkByDefinition(events)
		want := [3]bool{fifo, causal, synchronous}
		for i, result := range []checkers.Result{CheckFIFO(events), CheckCausal(events), CheckSynchronous(events)} {
			if result.Verdict == checkers.Unknown || want[i] != (result.Verdict == checkers.Pass) {
				t.Fatalf("%+v on %v", result, events)
			}
		}
		classes[want]++
		f, before := newMessageIndex(events, nameByID), synthetic.ComputeHappenedBefore(events)
		crown := f.findCrown()
		for i, m := range crown {
			next := crown[(i+1)%len(crown)]
			if len(crown) < 2 || slices.Index(crown, m) != i || !before[f.endpoints[m.sent].event][f.endpoints[next.received].event] {
				t.Fatalf("%s\nis no crown of %v", CheckSynchronous(events).Explanation, events)
			}
		}
	}
	if len(classes) != 4 || classes[[3]bool{true, false, false}] < 50 {
		t.Errorf("the traces do not tell the orders apart: %v", classes)
	}
}

// parseTrace reads events such as "0>2:a", in which n0 sends a to n2, "a", its receipt, and "2!", a crash.
func parseTrace(text string) (t trace.Trace) {
	sent := map[string]trace.MessageID{"forged": {From: 1}}
	for i, word := range strings.Fields(text) {
		e := trace.Event{Kind: trace.Recv, Layer: trace.Algorithm, Msg: sent[word], Node: sent[word].To}
		if n, _ := fmt.Sscanf(word, "%d>%d:%s", &e.Msg.From, &e.Msg.To, &e.Type); n == 3 {
			e.Kind, e.Node, e.Msg.Step = trace.Send, e.Msg.From, uint32(i)
			sent[e.Type] = e.Msg
		} else if n > 0 {
			e.Kind, e.Node, e.Vars = trace.Internal, e.Msg.From, []trace.Var{{Name: node.Crashed, Value: true}}
		}
		if strings.HasSuffix(word, "ack") {
			e.Layer = "reliable"
		}
		t = append(t, e)
	}
	return t
}

func TestWitnesses(t *testing.T) {
	finished := func(t trace.Trace) checkers.Result { return CheckDelivered(t, true) }
	cut := func(t trace.Trace) checkers.Result { return CheckDelivered(t, false) }
	for _, c := range []struct {
		check        func(trace.Trace) checkers.Result
		events, want string
	}{
		{CheckFIFO, "0>1:a 0>1:b b a", "fail a from n0 to n1 was overtaken by the later b from n0 to n1"},
		{CheckFIFO, "0>1:a 0>1:b a b a", "pass "},
		{CheckFIFO, "0>1:a", "unknown no message was received"},
		{CheckCausal, "0>1:early 0>3:a 0>1:b early 1>2:idle b idle 1>2:c c 2>3:d d a",
			"fail a from n0 to n3 was overtaken by d from n2 to n3, though the first send happened before the second, by way of\nb from n0 to n1\nc from n1 to n2"},
		{CheckCausal, "0>2:a 0>1:ack ack 1>2:c c a", "pass "},
		{CheckSynchronous, "0>1:a 1>2:b 2>0:c a b c", "fail 3 messages form a crown, as the send of each happened before the receipt of the next, " +
			"and that of the last before the receipt of the first:\n1. c from n2 to n0\n2. b from n1 to n2\n3. a from n0 to n1"},
		{finished, "0>1:a 0>1:b b a", "pass "},
		{finished, "0>1:a a a", "fail a from n0 to n1 was received twice"},
		{finished, "forged", "fail n0 received a message that n1 had not sent"},
		{finished, "0>1:a 0>1:b 0>1:c a", "fail b from n0 to n1 was never received; messages missing in all: 2"},
		{finished, "0>1:a 0>1:b a 1!", "pass "},
		{finished, "0>1:a 1!", "unknown no message was received, and crashes excuse all that were sent"},
		{finished, "0>1:ack", "unknown no message was sent"},
		{cut, "0>1:a", "unknown the run did not finish, and a from n0 to n1 had not been received"},
	} {
		if result := c.check(parseTrace(c.events)); fmt.Sprint(result.Verdict, " ", result.Explanation) != c.want {
			t.Errorf("%s: %+v", c.events, result)
		}
	}
}

// generateSynchronousTrace returns a synchronous trace whose nodes are far out of step, so that no check of it ends early.
func generateSynchronousTrace(nodes, events int) (t trace.Trace) {
	random := rand.New(rand.NewPCG(3, 4))
	agendas := make([]trace.Trace, nodes)
	for _, e := range (synthetic.TraceOptions{Nodes: nodes, Events: events, MaxInFlight: 1}).GenerateTrace(random) {
		agendas[e.Node] = append(agendas[e.Node], e)
	}
	for sent := make([]bool, events); len(t) < events; {
		if own := &agendas[random.IntN(nodes)]; len(*own) > 0 && ((*own)[0].Kind == trace.Send || sent[(*own)[0].Msg.Step]) {
			sent[(*own)[0].Msg.Step] = true
			t, *own = append(t, (*own)[0]), (*own)[1:]
		}
	}
	return t
}

func BenchmarkChecks(b *testing.B) {
	checks := []func(trace.Trace) checkers.Result{CheckFIFO, CheckCausal, CheckSynchronous, func(t trace.Trace) checkers.Result { return CheckDelivered(t, true) }}
	for _, nodes := range []int{10, 1000} {
		for _, events := range []int{100_000, 1_000_000} {
			t := generateSynchronousTrace(nodes, events)
			for _, check := range checks {
				b.Run(fmt.Sprintf("check=%s/nodes=%d/events=%d", check(nil).Name, nodes, events), func(b *testing.B) {
					b.ReportAllocs()
					for b.Loop() {
						if result := check(t); result.Verdict != checkers.Pass {
							b.Fatal(result)
						}
					}
				})
			}
		}
	}
}

// A long trace takes many searches, and none may leave anything behind for the next.
func TestCausalOrderOfLongerTraces(t *testing.T) {
	random, held := rand.New(rand.NewPCG(5, 6)), map[bool]int{}
	for range 600 {
		events := synthetic.TraceOptions{Nodes: 4 + random.IntN(8), Events: 80, MaxInFlight: 6 + random.IntN(10)}.GenerateTrace(random)
		if random.IntN(2) == 0 {
			events = withoutOvertaken(events)
		}
		_, causal, _ := checkByDefinition(events)
		held[causal]++
		if causal != (CheckCausal(events).Verdict == checkers.Pass) {
			t.Fatalf("%+v on %v", CheckCausal(events), events)
		}
	}
	if min(held[true], held[false]) < 100 {
		t.Errorf("the traces are too alike: %v", held)
	}
}

// withoutOvertaken leaves out each receipt that breaks causal order.
func withoutOvertaken(t trace.Trace) (rest trace.Trace) {
	before, messages := synthetic.ComputeHappenedBefore(t), listReceivedPairs(t)
	late := map[int]bool{}
	for _, a := range messages {
		late[a.r] = slices.ContainsFunc(messages, func(b sendReceivePair) bool { return t[a.r].Node == t[b.r].Node && b.r < a.r && before[a.s][b.s] })
	}
	for i, e := range t {
		if !late[i] {
			rest = append(rest, e)
		}
	}
	return rest
}
