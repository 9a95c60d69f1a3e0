package ordering

import (
	"bytes"
	"slices"
	"strings"

	"example.com/squall/checkers"
	"example.com/squall/trace"
)

// CheckCausal checks that no node received a message before another whose send
// happened before that one's. Its memory is linear. It takes at most one pass
// over the trace for each node, and visits only what that node's messages lead to.
func CheckCausal(t trace.Trace) checkers.Result { return CheckCausalWithBudget(t, nil) }

// CheckCausalWithBudget is [CheckCausal], but gives up when the time of a meter, if there is one, runs out.
func CheckCausalWithBudget(t trace.Trace, meter *checkers.BudgetTracker) checkers.Result {
	return nameByID.CausalWithin(t, meter)
}

// CausalWithin is the function [CheckCausalWithBudget], with nodes named by nameOf.
func (nameOf NodeNamer) CausalWithin(t trace.Trace, meter *checkers.BudgetTracker) checkers.Result {
	const name = "causal"
	f := newMessageIndex(t, nameOf)
	s := f.newCausalPropagation()
	for _, sends := range f.findReorderedSends() {
		if meter != nil {
			if err := meter.CheckLimits(0); err != nil {
				return checkers.Undecided(name, "%v", err)
			}
		}
		if earlier, later := s.findOvertaking(sends); later != nil {
			chain := f.formatCausalChain(earlier, later)
			witness := f.newWitness("overtaken-message", append([]*message{earlier, later}, chain...)...)
			return checkers.Failed(name, "%s was overtaken by %s, though the first send happened before the second%s",
				f.describeMessage(earlier), f.describeMessage(later), f.describeChain(chain)).WithWitness(witness)
		}
	}
	return f.buildPassResult(name)
}

// findReorderedSends returns disjoint runs of the sends to one receiver. They hold both sends
// of each pair of its messages whose receipts the trace lists in the other order.
func (f *messageIndex) findReorderedSends() (runs [][]int32) {
	type group struct {
		first, end int   // in the receiver's sends
		received   int32 // the last receipt of a message in it
	}
	sends, groups := make([][]int32, f.nodeCount), make([][]group, f.nodeCount)
	for _, m := range f.messages {
		own, g := groups[m.to], group{len(sends[m.to]), len(sends[m.to]) + 1, m.received}
		for len(own) > 0 && own[len(own)-1].received > m.received {
			top := own[len(own)-1]
			own, g.first, g.received = own[:len(own)-1], top.first, max(g.received, top.received)
		}
		sends[m.to], groups[m.to] = append(sends[m.to], m.sent), append(own, g)
	}
	for receiver, own := range groups {
		for _, g := range own {
			if g.end-g.first > 1 {
				runs = append(runs, sends[receiver][g.first:g.end])
			}
		}
	}
	return runs
}

// A causalPropagation follows the news of some sends to one receiver. In place of a vector, a node knows and a
// message carries one number: the last receipt, at that receiver, of any of those sends in its past.
// Between searches, all but following is zero.
type causalPropagation struct {
	*messageIndex
	nextEndpoint   []int32 // for each end, its node's next, or one past all
	reached        []byte  // 1 for each end that the news has reached
	known, carried []int32
}

func (f *messageIndex) newCausalPropagation() *causalPropagation {
	s := &causalPropagation{f, make([]int32, len(f.endpoints)), make([]byte, len(f.endpoints)), make([]int32, f.nodeCount), make([]int32, len(f.messages))}
	next := slices.Repeat([]int32{int32(len(f.endpoints))}, f.nodeCount)
	for at := int32(len(f.endpoints)) - 1; at >= 0; at-- {
		s.nextEndpoint[at], next[f.nodeAt(at)] = next[f.nodeAt(at)], at
	}
	return s
}

// findOvertaking looks for two of the sends that break causal order.
func (s *causalPropagation) findOvertaking(sends []int32) (earlier, later *message) {
	for _, at := range sends {
		s.reached[at] = 1
	}
	receiver, last := s.messageAt(sends[0]).to, sends[len(sends)-1]
	for at := sends[0]; ; at += int32(bytes.IndexByte(s.reached[at:], 1)) {
		i, own := s.endpoints[at].message, &s.known[s.nodeAt(at)]
		m := &s.messages[i]
		switch {
		case at == m.received:
			*own, s.carried[i] = max(*own, s.carried[i]), 0
		case m.to != receiver:
		case *own > m.received:
			return s.messageAt(*own), m
		default:
			*own = m.received
		}
		if at == m.sent && m.received < last {
			s.reached[m.received], s.carried[i] = 1, *own
		}
		if next := s.nextEndpoint[at]; next <= last {
			s.reached[next] = 1
		} else {
			*own = 0
		}
		s.reached[at] = 0
		if at == last {
			return nil, nil
		}
	}
}

// formatCausalChain returns the messages that lead from one send to another.
func (f *messageIndex) formatCausalChain(earlier, later *message) []*message {
	// Through which message each node first heard of the earlier send.
	through := map[int32]*message{earlier.from: nil}
	for at := earlier.sent; at < later.sent; at++ {
		m := f.messageAt(at)
		cause, told := through[m.from]
		if _, knew := through[m.to]; at == m.received && told && !knew && m.sent >= earlier.sent && (cause == nil || cause.received < m.sent) {
			through[m.to] = m
		}
	}
	var links []*message
	for m := through[later.from]; m != nil; m = through[m.from] {
		links = append(links, m)
	}
	slices.Reverse(links)
	return links
}

func (f *messageIndex) describeChain(chain []*message) string {
	if len(chain) == 0 {
		return ""
	}
	lines := []string{", by way of"}
	for _, m := range chain {
		lines = append(lines, f.describeMessage(m))
	}
	return strings.Join(lines, "\n")
}
