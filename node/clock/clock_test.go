package clock_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/squall/internal/testutil/synthetic"
	"example.com/squall/node"
	"example.com/squall/node/clock"
	"example.com/squall/trace"
)

// A state is what one node's clocks read between two of its events.
type state struct {
	node          node.ID
	after, before int // those events, or -1
	interval      int // from 1

	lamport             clock.Lamport
	event, send, direct clock.Vector
	matrix              clock.Grid
	knownToAll          clock.Vector
}

type clocks struct {
	lamport clock.Lamport
	event   *clock.EventVector
	send    *clock.SendVector
	direct  *clock.Direct
	matrix  *clock.Matrix
}

type stamps struct {
	lamport, direct clock.Lamport
	event, send     clock.Vector
	matrix          clock.Grid
}

// A run is a random trace, with every state that it passes through.
type run struct {
	trace  trace.Trace
	nodes  int
	before [][]bool
	states []*state
}

func newRun(seed uint64) *run {
	random := rand.New(rand.NewPCG(seed, 0))
	r := &run{nodes: 1 + random.IntN(5)}
	r.trace = synthetic.TraceOptions{Nodes: r.nodes, Events: 50, MaxInFlight: 1 + random.IntN(6), Internal: true}.GenerateTrace(random)
	r.before = synthetic.ComputeHappenedBefore(r.trace)
	all, current := make([]clocks, r.nodes), make([]*state, r.nodes)
	enter := func(id node.ID, after, interval int) {
		c := &all[id]
		s := &state{id, after, -1, interval, c.lamport, c.event.Now(), c.send.Now(), c.direct.Now(), c.matrix.Now(), nil}
		for j := range node.ID(r.nodes) {
			s.knownToAll = append(s.knownToAll, c.matrix.KnownToAll(j))
		}
		current[id], r.states = s, append(r.states, s)
	}
	for id := range node.ID(r.nodes) {
		all[id] = clocks{0, clock.NewEventVector(id, r.nodes), clock.NewSendVector(id, r.nodes), clock.NewDirect(id, r.nodes), clock.NewMatrix(id, r.nodes)}
		enter(id, -1, 1)
	}
	carried := map[trace.MessageID]stamps{}
	for i, e := range r.trace {
		c, interval := &all[e.Node], current[e.Node].interval+1
		switch m := carried[e.Msg]; e.Kind {
		case trace.Send:
			carried[e.Msg] = stamps{c.lamport.Send(), c.direct.Send(), c.event.Send(), c.send.Send(), c.matrix.Send()}
		case trace.Recv:
			c.lamport.Receive(m.lamport)
			c.event.Receive(m.event)
			c.send.Receive(m.send)
			c.direct.Receive(e.Msg.From, m.direct)
			c.matrix.Receive(e.Msg.From, m.matrix)
		default:
			c.lamport.Tick()
			c.event.Tick()
			c.direct.Tick()
			interval--
		}
		current[e.Node].before = i
		enter(e.Node, i, interval)
	}
	return r
}

// isBefore reports whether s happened before t: the event that ends s is, or happened before, the one that begins t.
func (r *run) isBefore(s, t *state) bool {
	return s.before >= 0 && t.after >= 0 && (s.before == t.after || r.before[s.before][t.after])
}

// isDirectlyBefore reports whether a message left the node of s after it, and reached that of t before it.
func (r *run) isDirectlyBefore(s, t *state) bool {
	return s.before >= 0 && slices.ContainsFunc(r.trace[:t.after+1], func(e trace.Event) bool {
		return e.Kind == trace.Recv && e.Msg.From == s.node && e.Msg.To == t.node && int(e.Msg.Step) >= s.before
	})
}

// findLatestState returns the last state of a node that is t or happened before it, or nil.
func (r *run) findLatestState(id node.ID, t *state) *state {
	for _, s := range slices.Backward(r.states) {
		if t != nil && s.node == id && (s == t || r.isBefore(s, t)) {
			return s
		}
	}
	return nil
}

func TestEachClockKeepsItsTheoremAndNoMore(t *testing.T) {
	// What each clock does not promise must be seen to fail, or the traces are too tame.
	var lamportOrdersConcurrent, sendVectorRepeats, directMissesRelay bool
	for seed := range uint64(150) {
		r := newRun(seed)
		for _, s := range r.states {
			for _, u := range r.states {
				precedes, apart := r.isBefore(s, u), s.node != u.node
				concurrent := s != u && !precedes && !r.isBefore(u, s)
				early, late := clock.Stamp{Time: s.lamport, Node: s.node}, clock.Stamp{Time: u.lamport, Node: u.node}
				for theorem, holds := range map[string]bool{
					"lamport":      !precedes || s.lamport < u.lamport,
					"total order":  (!precedes || early.Before(late)) && (s == u || early.Before(late) != late.Before(early)),
					"event vector": precedes == s.event.Before(u.event) && concurrent == s.event.Concurrent(u.event),
					"send vector":  !apart || precedes == s.send.Before(u.send),
					"direct":       !apart || r.isDirectlyBefore(s, u) == (s.direct[s.node] <= u.direct[s.node]),
					"direct's own": !precedes || s.direct[s.node] < u.direct[u.node],
				} {
					if !holds {
						t.Fatalf("seed %d: %s fails on\n%+v\n%+v", seed, theorem, s, u)
					}
				}
				lamportOrdersConcurrent = lamportOrdersConcurrent || concurrent && s.lamport < u.lamport
				sendVectorRepeats = sendVectorRepeats || precedes && !s.send.Before(u.send)
				directMissesRelay = directMissesRelay || apart && precedes && s.direct[s.node] > u.direct[s.node]
			}
		}
	}
	if !lamportOrdersConcurrent || !sendVectorRepeats || !directMissesRelay {
		t.Error(lamportOrdersConcurrent, sendVectorRepeats, directMissesRelay)
	}
}

func TestMatrixHoldsThePredecessorsOfPredecessors(t *testing.T) {
	discarded := false
	for seed := range uint64(150) {
		r := newRun(seed)
		for _, s := range r.states {
			for j := range node.ID(r.nodes) {
				var column []int
				for i := range node.ID(r.nodes) {
					want := 0
					if known := r.findLatestState(j, r.findLatestState(i, s)); known != nil {
						want = known.interval
					}
					column = append(column, want)
					if s.matrix[i][j] != want {
						t.Fatalf("seed %d: [%d][%d] is not %d in %+v", seed, i, j, want, s)
					}
				}
				if s.knownToAll[j] != slices.Min(column) {
					t.Fatalf("seed %d: all know %d of %v, not %d", seed, slices.Min(column), j, s.knownToAll[j])
				}
				discarded = discarded || r.nodes > 2 && s.knownToAll[j] > 0
			}
		}
	}
	if !discarded {
		t.Error("nothing was ever known to all")
	}
}
