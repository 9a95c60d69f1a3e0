package computation

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"example.com/squall/internal/suggest"
	"example.com/squall/topology"
	"example.com/squall/trace"
)

// A View says how a trace is seen.
type View struct {
	// Layers are those whose messages order events: by default, the algorithm's
	// alone. Acknowledgements and monitors add an order that it never saw.
	Layers []string
	// AtomicSteps makes one event of a receipt or a timer, with the sends and
	// changes that follow it at the same time. A variable that changes again starts a new one.
	AtomicSteps bool
}

// crashed is the variable that the host sets when a node crashes, and clears when it starts again.
const crashed = "crashed"

// maxLayers is how many are remembered, for the error that one does not exist.
const maxLayers = 100

// A traceReader makes a computation of the events of a trace. K names a message.
type traceReader[K comparable] struct {
	*builder
	View
	messageIndices map[K]int // into messages
	duplicates     []Message
	seenLayers     []string // the layers of the trace
}

func newTraceReader[K comparable](view View) *traceReader[K] {
	if len(view.Layers) == 0 {
		view.Layers = []string{trace.Algorithm}
	}
	return &traceReader[K]{builder: newBuilder(), View: view, messageIndices: map[K]int{}}
}

func (r *traceReader[K]) includesEvent(e *trace.Event) bool {
	layer := cmp.Or(e.Layer, trace.Algorithm)
	if !slices.Contains(r.seenLayers, layer) && len(r.seenLayers) < maxLayers {
		r.seenLayers = append(r.seenLayers, layer)
	}
	return slices.Contains(r.Layers, layer)
}

func isAlgorithmEvent(e *trace.Event) bool { return e.Layer == "" || e.Layer == trace.Algorithm }

// readEvent adds an event of node p, without its message.
func (r *traceReader[K]) readEvent(p int, e *trace.Event, line int) error {
	n := &r.Nodes[p]
	if !isAlgorithmEvent(e) {
		e.Vars = nil
	}
	switch {
	case len(r.Nodes) > maxNodes:
		return errTooManyNodes
	case e.Kind == trace.Init && !isAlgorithmEvent(e):
	case e.Kind == trace.Init && n.LastState() > 0:
		return fmt.Errorf("an init of %s after its event on line %d; use the kind internal", n.Name, n.Events[1].Line)
	case e.Kind == trace.Init:
		n.Events[0] = Event{Line: line, Time: e.Time}
	case !r.AtomicSteps || !n.continuesStep(e):
		if err := r.addEvent(p, Event{line, e.Time, cmp.Or(e.Text, e.Type)}); err != nil {
			return err
		}
	}
	r.Hosted = r.Hosted || e.Layer != ""
	if _, crashOrRestart := trace.Get[bool](e, crashed); crashOrRestart && r.Hosted {
		for name := range n.Vars {
			r.setVariable(p, name, nil, line)
		}
	}
	for _, v := range e.Vars {
		r.setVariable(p, v.Name, v.Value, line)
	}
	return nil
}

func (n *Node) continuesStep(e *trace.Event) bool {
	return n.LastState() > 0 && e.Kind != trace.Recv && e.Time == n.Events[n.LastState()].Time && !slices.ContainsFunc(e.Vars, func(v trace.Var) bool {
		series := n.Vars[v.Name]
		return v.Name == crashed || series != nil && int(series.From[len(series.From)-1]) == n.LastState()
	})
}

// recordMessage notes that the latest event of p sends to a peer, or receives from it.
func (r *traceReader[K]) recordMessage(p, peer int, kind trace.Kind, key K) error {
	i, known := r.messageIndices[key]
	if !known {
		i, r.messageIndices[key] = len(r.messages), len(r.messages)
		r.messages = append(r.messages, Message{ID: int32(i)})
	}
	n, m := &r.Nodes[p], &r.messages[i]
	switch {
	case kind == trace.Send && m.Sent > 0:
		return fmt.Errorf("%s has sent this message to %s already, on line %d; give each its own \"msg\"", n.Name, r.Nodes[peer].Name, n.Events[m.Sent].Line)
	case kind == trace.Send:
		m.From, m.To, m.Sent = int32(p), int32(peer), int32(n.LastState())
	case m.Received > 0:
		r.duplicates = append(r.duplicates, Message{ID: m.ID, Received: int32(n.LastState())})
	default:
		m.From, m.To, m.Received = int32(peer), int32(p), int32(n.LastState())
	}
	return nil
}

func (r *traceReader[K]) finishTrace() (*Computation, error) {
	for _, layer := range r.Layers {
		if !slices.Contains(r.seenLayers, layer) && len(r.seenLayers) > 0 && (layer != trace.Algorithm || len(r.Nodes) == 0) {
			return nil, suggest.NewUnknownNameError("layer", layer, r.seenLayers)
		}
	}
	if i := slices.IndexFunc(r.messages, func(m Message) bool { return m.Sent == 0 }); i >= 0 {
		m := r.messages[i]
		from, to := r.Nodes[m.From].Name, &r.Nodes[m.To]
		return nil, fmt.Errorf("line %d: a receive with no send: %s sends %s nothing with this \"msg\"", to.Events[m.Received].Line, from, to.Name)
	}
	for _, repeat := range r.duplicates {
		m := r.messages[repeat.ID]
		m.Received, m.IsDuplicate = repeat.Received, true
		r.messages = append(r.messages, m)
	}
	return r.buildComputation()
}

// FromTrace returns the computation of a run with that many nodes. The unwatched ones take part without their variables.
func FromTrace(t trace.Trace, nodes int, unwatched map[topology.ID]bool, view View) (*Computation, error) {
	r := newTraceReader[trace.MessageID](view)
	r.Timed, r.Hosted = true, true
	for _, id := range topology.Nodes(nodes) {
		p := r.getOrAddNode(id.String())
		r.Nodes[p].Unwatched = unwatched[id]
	}
	number := func(id topology.ID) int {
		if id.IsClient() || int(id) >= nodes {
			return r.getOrAddNode(id.String())
		}
		return int(id)
	}
	for i, e := range t {
		if !r.includesEvent(&e) {
			continue
		}
		if unwatched[e.Node] {
			e.Vars = nil
		}
		p := number(e.Node)
		if e.Kind == trace.Init && r.Nodes[p].LastState() > 0 {
			e.Kind = trace.Internal // a layer that is seen had started first
		}
		err := r.readEvent(p, &e, i+1)
		if e.Kind == trace.Send && err == nil {
			err = r.recordMessage(p, number(e.Msg.To), e.Kind, e.Msg)
		} else if e.Kind == trace.Recv && err == nil {
			err = r.recordMessage(p, number(e.Msg.From), e.Kind, e.Msg)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	return r.finishTrace()
}

// ReadJSONL reads a trace file, whose lines need be in order only within each node.
func ReadJSONL(file io.Reader, view View) (*Computation, error) {
	type key struct {
		from, to int32
		msg      string
	}
	r := newTraceReader[key](view)
	r.Timed = true
	ignoredLines := map[string]int{} // for each ignored key, the first line that has no variable of that name
	err := trace.ScanJSONL(file, func(l *trace.Line) error {
		e := &l.Event
		for _, key := range l.IgnoredKeys {
			if r.Warning == "" {
				r.Warning = fmt.Sprintf("line %d: the key %.40q means nothing in a trace, and is ignored; variables go under \"vars\"", l.Number, key)
			}
			if ignoredLines[key] == 0 && !slices.ContainsFunc(e.Vars, func(v trace.Var) bool { return v.Name == key }) {
				ignoredLines[key] = l.Number
			}
		}
		if !r.includesEvent(e) {
			return nil
		}
		r.Timed = r.Timed && (l.Timed || e.Kind == trace.Init)
		if r.AtomicSteps && !r.Timed {
			return errors.New(`only "time_seconds" can tell which events make one step, and this has none`)
		}
		p := r.getOrAddNode(l.Node)
		r.Nodes[p].Unwatched = r.Nodes[p].Unwatched && !isAlgorithmEvent(e)
		if err := r.readEvent(p, e, l.Number); err != nil || e.Kind == trace.Init || e.Kind == trace.Internal {
			return err
		}
		peer := r.getOrAddNode(l.Peer)
		if e.Kind == trace.Send {
			return r.recordMessage(p, peer, e.Kind, key{int32(p), int32(peer), l.Msg})
		}
		return r.recordMessage(p, peer, e.Kind, key{int32(peer), int32(p), l.Msg})
	})
	if err != nil {
		return nil, err
	}
	for name, v := range r.Variables {
		if line := ignoredLines[name]; line != 0 && v.Unusable == nil {
			v.Unusable = fmt.Errorf(`line %d has %q outside "vars", where it sets nothing; move or rename it`, line, name)
			r.Variables[name] = v
		}
	}
	return r.finishTrace()
}
