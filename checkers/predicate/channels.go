package predicate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/expr-lang/expr/ast"

	"example.com/squall/checkers/cuts"
	"example.com/squall/trace/computation"
)

// A channel leads from one node to another. From nobody to nobody, it is all of them together.
type channel struct{ from, to int }

var allChannels = channel{noNode, noNode}

// A channelCounts counts up for each message that a channel's sender has sent, and down for each that its receiver has.
type channelCounts struct{ sent, received computation.Series[int64] }

func (b *binder) resolveChannel(c call, self int, at ast.Node) channel {
	b.requireMessages(at)
	b.readsChannels = true
	if !b.hasMessages() {
		b.recordMissingEvidence("the input has no message")
	}
	if len(c.args) == 0 {
		return allChannels
	}
	return channel{b.resolveNode(c.args[0], self), b.resolveNode(c.args[1], self)}
}

func (b *binder) hasMessages() bool {
	for p := range b.Nodes {
		if n := &b.Nodes[p]; len(n.ListSent(0, n.LastState())) > 0 {
			return true
		}
	}
	return false
}

func (b *binder) requireMessages(at ast.Node) {
	if b.FromClocks {
		b.fail(at, "vector clocks do not show a message that was lost or overtaken, so a log cannot answer this; use a trace file")
	}
}

// listUsedChannels returns those that carry a message.
func (b *binder) listUsedChannels() []channel {
	if b.channels == nil {
		b.channels = map[channel]*channelCounts{}
		count := func(m computation.Message, state int32, side func(*channelCounts) *computation.Series[int64], by int64) {
			key := channel{int(m.From), int(m.To)}
			t := b.channels[key]
			if t == nil {
				t = new(channelCounts)
				t.sent.Set(0, 0)
				t.received.Set(0, 0)
				b.channels[key] = t
			}
			series := side(t)
			series.Set(int(state), series.Values[len(series.Values)-1]+by)
		}
		for p := range b.Nodes {
			n := &b.Nodes[p]
			for _, m := range n.ListSent(0, n.LastState()) {
				count(m, m.Sent, func(t *channelCounts) *computation.Series[int64] { return &t.sent }, +1)
			}
			for _, m := range n.ListReceived(0, n.LastState()) {
				if !m.IsDuplicate {
					count(m, m.Received, func(t *channelCounts) *computation.Series[int64] { return &t.received }, -1)
				}
			}
		}
	}
	return slices.SortedFunc(maps.Keys(b.channels), func(x, y channel) int { return cmp.Or(x.from-y.from, x.to-y.to) })
}

// bindInTransit returns numbers, each of one node, that add up to the messages in a channel.
func (b *binder) bindInTransit(c channel) (parts []expression) {
	add := func(p int, series *computation.Series[int64]) {
		parts = append(parts, expression{func(cut cuts.Cut) any { return int(series.ValueAt(cut[p])) }, 0, newReadTerms(p, series.From)})
	}
	if c == allChannels {
		for p := range b.Nodes {
			add(p, computeSendBalance(&b.Nodes[p]))
		}
		return parts
	}
	if b.channels == nil {
		b.listUsedChannels()
	}
	if t := b.channels[c]; t != nil {
		add(c.from, &t.sent)
		add(c.to, &t.received)
	}
	return parts
}

// computeSendBalance returns how many more messages a node has sent than received.
func computeSendBalance(n *computation.Node) *computation.Series[int64] {
	series, count := new(computation.Series[int64]), 0
	series.Set(0, 0)
	for state := 1; state <= n.LastState(); state++ {
		count += len(n.ListSent(state-1, state))
		for _, m := range n.ListReceived(state-1, state) {
			if !m.IsDuplicate {
				count--
			}
		}
		computation.SetIfChanged(series, state, int64(count))
	}
	return series
}
