package synthetic

import (
	"math/rand/v2"
	"slices"
	"time"

	"example.com/squall/topology"
	"example.com/squall/trace"
)

// A TraceOptions describes a random trace.
type TraceOptions struct {
	Nodes, Events int
	// MaxInFlight is the most messages that are on their way at once. They arrive in any order.
	MaxInFlight int
	// Internal mixes in events that neither send nor receive.
	Internal bool
}

// GenerateTrace draws the trace. Nodes also send to themselves, and the last messages may not arrive.
func (c TraceOptions) GenerateTrace(random *rand.Rand) trace.Trace {
	t := make(trace.Trace, c.Events)
	var flying []trace.MessageID
	for i := range t {
		e := &t[i]
		*e = trace.Event{Time: time.Duration(i+1) * time.Microsecond, Node: topology.ID(random.IntN(c.Nodes)), Kind: trace.Internal, Layer: trace.Algorithm}
		switch {
		case c.Internal && random.IntN(3) == 0:
		case random.IntN(c.MaxInFlight) < len(flying):
			k, last := random.IntN(len(flying)), len(flying)-1
			e.Kind, e.Msg, e.Node = trace.Recv, flying[k], flying[k].To
			flying[k], flying = flying[last], flying[:last]
		default:
			e.Kind, e.Msg = trace.Send, trace.MessageID{From: e.Node, To: topology.ID(random.IntN(c.Nodes)), Step: uint32(i)}
			flying = append(flying, e.Msg)
		}
	}
	return t
}

// ComputeHappenedBefore returns whether event i of a short trace happened before event
// j, at [i][j], straight from the definition.
func ComputeHappenedBefore(t trace.Trace) [][]bool {
	before := make([][]bool, len(t))
	for i, e := range slices.Backward(t) {
		before[i] = make([]bool, len(t))
		for j := i + 1; j < len(t); j++ {
			if f := &t[j]; f.Node == e.Node || e.Kind == trace.Send && f.Kind == trace.Recv && f.Msg == e.Msg {
				before[i][j] = true
				for k, later := range before[j] {
					before[i][k] = before[i][k] || later
				}
			}
		}
	}
	return before
}
