package harness

import (
	"slices"

	"example.com/squall/node/rounds"
	"example.com/squall/topology"
	"example.com/squall/trace"
	"example.com/squall/workloads"
)

// RoundCosts splits what a synchronous algorithm cost on its synchronizer:
//
//	M = M_A + M_0 + T_A·M_s messages
//	T = T_0 + T_A·T_s hops, in the longest chain of them
//
// The reliable layer's resends and acknowledgements are not counted.
type RoundCosts struct {
	Synchronizer string `json:"synchronizer"`
	Rounds       int    `json:"rounds"` // T_A: the latest pulse in which the algorithm did anything

	Messages         int     `json:"messages"`           // M
	OwnMessages      int     `json:"own_messages"`       // M_A
	SetUpMessages    int     `json:"set_up_messages"`    // M_0
	MessagesPerRound float64 `json:"messages_per_round"` // M_s, on average

	Hops         int     `json:"hops"`           // T
	SetUpHops    int     `json:"set_up_hops"`    // T_0
	HopsPerRound float64 `json:"hops_per_round"` // T_s, on average
}

// computeRoundCosts takes a trace with the messages of every layer. It returns nil if that has no synchronizer, or no round.
func computeRoundCosts(events trace.Trace, nodes int) *RoundCosts {
	var c RoundCosts
	pulses := make([]int64, nodes)
	for i := range events {
		switch e := &events[i]; {
		case e.Layer == trace.Algorithm && !e.Node.IsClient():
			c.Rounds = max(c.Rounds, int(pulses[e.Node]))
		case !slices.Contains(synchronizers, e.Layer):
		case e.Kind == trace.Send:
			c.Messages, c.SetUpMessages = c.Messages+1, c.SetUpMessages+boolToInt(rounds.IsSetUp(e.Type))
			c.OwnMessages += boolToInt(rounds.IsPayload(e.Type))
		case e.Kind != trace.Recv:
			c.Synchronizer = e.Layer
			pulses[e.Node], _ = trace.Get[int64](e, rounds.RoundVariable)
		}
	}
	if c.Rounds == 0 {
		return nil
	}
	chain := func(counted func(*trace.Event) bool) int {
		return findLongestFilteredChain(events, topology.Nodes(nodes), counted)
	}
	c.SetUpHops = chain(func(e *trace.Event) bool { return e.Layer == c.Synchronizer && rounds.IsSetUp(e.Type) })
	// A round in which nothing is sent takes its time too.
	c.Hops = max(chain(func(e *trace.Event) bool { return e.Layer == c.Synchronizer }), c.SetUpHops+c.Rounds)
	c.MessagesPerRound = float64(c.Messages-c.OwnMessages-c.SetUpMessages) / float64(c.Rounds)
	c.HopsPerRound = float64(c.Hops-c.SetUpHops) / float64(c.Rounds)
	return &c
}

var roundMetrics = []workloads.Figure{
	newRoundMetric("rounds", "rounds (T_A)", func(c *RoundCosts) float64 { return float64(c.Rounds) }),
	newRoundMetric("synchronized_messages", "all messages (M)", func(c *RoundCosts) float64 { return float64(c.Messages) }),
	newRoundMetric("set_up_messages", "set-up messages (M_0)", func(c *RoundCosts) float64 { return float64(c.SetUpMessages) }),
	newRoundMetric("messages_per_round", "added a round (M_s)", func(c *RoundCosts) float64 { return c.MessagesPerRound }),
	newRoundMetric("synchronized_hops", "all hops (T)", func(c *RoundCosts) float64 { return float64(c.Hops) }),
	newRoundMetric("set_up_hops", "set-up hops (T_0)", func(c *RoundCosts) float64 { return float64(c.SetUpHops) }),
	newRoundMetric("hops_per_round", "hops a round (T_s)", func(c *RoundCosts) float64 { return c.HopsPerRound }),
}

func newRoundMetric(name, title string, of func(*RoundCosts) float64) workloads.Figure {
	return workloads.Figure{Name: name, Title: title, Of: func(r *workloads.Run) (float64, bool) {
		if c := computeRoundCosts(r.Trace, r.Nodes); c != nil {
			return of(c), true
		}
		return 0, false
	}}
}
