package reports

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/history"
	"example.com/squall/internal/plot"
	"example.com/squall/nemesis"
	"example.com/squall/topology"
	"example.com/squall/trace"
)

// A diagram is the space-time diagram of a run: faults at the top, then a lane
// for each node, then one for each client, with messages between them.
type diagram struct {
	*Visualization
	plot.Timeline
	// It holds the events of the trace from first up to last, which is the time held.
	first, last    int
	includedWindow Window

	lanes              map[topology.ID]float64
	nodeGap, clientGap float64
	top                float64 // of the nodes' lanes
	styles             map[string]*plot.Style
	zOrders            map[*plot.Style]zOrder
}

// A zOrder orders styles from the back to the front.
type zOrder int

const (
	zBackground zOrder = iota
	zStateBars
	zLayerMessages
	zMessages
	zStates
	zHighlights
)

const (
	maxTooltipLength  = 240 // characters that tell of a mark
	longLabelLength   = 100
	shortLabelLength  = 32
	minLabeledLaneGap = 30 // lanes that are closer have no room for labels
	faultRowHeight    = 26
	maxFaultRows      = 8
)

// buildDiagram draws at most limit events, those nearest to the centre.
func (d *Visualization) buildDiagram(id string, limit int) *diagram {
	g := &diagram{Visualization: d, includedWindow: Window{0, d.end}, styles: map[string]*plot.Style{}, zOrders: map[*plot.Style]zOrder{}}
	g.Timeline = plot.Timeline{ID: id, End: d.end, Title: "Faults, messages and operations of " + d.Result.Impl + " over time"}
	t := d.Record.Trace
	g.first, g.last = findNearestRange(t, func(e *trace.Event) time.Duration { return e.Time }, d.center, limit)
	if g.first > 0 {
		g.includedWindow.From = t[g.first].Time
	}
	if g.last < len(t) {
		g.includedWindow.To = t[g.last-1].Time
	}
	rows := assignFaultRows(d.Record.InjectedFaults)
	g.layOutLanes(slices.Max(append(rows, -1)) + 1)
	g.drawFaults(rows)
	g.drawMessages()
	g.drawStates()
	g.drawOperations()
	g.drawViolationAndOmittedTime()
	g.drawWitness()
	slices.SortStableFunc(g.Styles, func(a, b *plot.Style) int { return cmp.Compare(g.zOrders[a], g.zOrders[b]) })
	for _, s := range g.Styles {
		slices.SortStableFunc(s.Marks, func(a, b plot.Mark) int { return cmp.Compare(a.From, b.From) })
	}
	return g
}

// getOrCreateStyle returns the style with that key, which it makes if it is new.
func (g *diagram) getOrCreateStyle(key string, at zOrder, create func() plot.Style) *plot.Style {
	s := g.styles[key]
	if s == nil {
		s = new(create())
		g.styles[key], g.zOrders[s], g.Styles = s, at, append(g.Styles, s)
	}
	return s
}

func addMark(s *plot.Style, m plot.Mark) {
	m.Tooltip = plot.TruncateText(m.Tooltip, maxTooltipLength)
	s.Marks = append(s.Marks, m)
}

// buildSideLabels offers a long text whole, as vectors that differ may do so at the end, and then clipped.
func buildSideLabels(text string) []plot.Label {
	long, short := plot.NewLabel(plot.TruncateText(text, longLabelLength)), plot.NewLabel(plot.TruncateText(text, shortLabelLength))
	if long == short || long.Width > plot.TimelineWidth/2 {
		return []plot.Label{short}
	}
	return []plot.Label{long, short}
}

func (g *diagram) layOutLanes(faultRows int) {
	seen := map[topology.ID]bool{}
	for _, id := range topology.Nodes(min(g.Result.Nodes, maxEvents)) {
		seen[id] = true
	}
	for i := range g.Record.Trace {
		e := &g.Record.Trace[i]
		if e.Kind == trace.Send {
			seen[e.Node], seen[e.Msg.To] = true, true
		} else if !e.Node.IsClient() { // a client that only halts needs no lane
			seen[e.Node] = true
		}
	}
	for _, op := range g.operations {
		seen[g.Client(g.Record.History[op.Call].Process)] = true
	}
	var nodes, clients []topology.ID
	for id := range seen {
		if id.IsClient() {
			clients = append(clients, id)
		} else {
			nodes = append(nodes, id)
		}
	}
	g.nodeGap = float64(min(max(340/max(len(nodes), 1), 4), 64))
	if len(nodes) <= 16 {
		g.nodeGap = max(g.nodeGap, minLabeledLaneGap+6)
	}
	g.clientGap = float64(min(max(280/max(len(clients), 1), 2), 34))

	if faultRows > 0 {
		g.Lanes = append(g.Lanes, plot.Lane{Name: "faults", Y: faultRowHeight - 6})
	}
	g.top, g.lanes = float64(faultRows*faultRowHeight+6), map[topology.ID]float64{}
	y := g.top
	lay := func(ids []topology.ID, gap float64) {
		slices.SortFunc(ids, func(a, b topology.ID) int { return a.Index() - b.Index() })
		for _, id := range ids {
			g.lanes[id], g.Lanes = y+gap/2, append(g.Lanes, plot.Lane{Name: g.Result.Names.Of(id), Y: y + gap/2, HasLine: true})
			y += gap
		}
	}
	lay(nodes, g.nodeGap)
	y += 6
	lay(clients, g.clientGap)
	g.Bottom = y + 4
}

// assignFaultRows puts each strike in the first row where it meets no other.
func assignFaultRows(strikes []nemesis.InjectedFault) []int {
	var ends []time.Duration
	return mapSlice(strikes, func(s nemesis.InjectedFault) int {
		row := slices.IndexFunc(ends, func(end time.Duration) bool { return end <= s.Start })
		if row < 0 && len(ends) < maxFaultRows {
			row, ends = len(ends), append(ends, 0)
		} else if row < 0 {
			row = slices.Index(ends, slices.Min(ends))
		}
		ends[row] = max(ends[row], s.End)
		return row
	})
}

func (g *diagram) drawFaults(rows []int) {
	bars := g.getOrCreateStyle("fault", zStates, func() plot.Style {
		return plot.Style{Name: "fault", Group: "faults", Box: true, Attributes: plot.Attributes{"fill": plot.Amber, "stroke": "#fff"}, LabelColor: plot.FaultTextColor}
	})
	bands := g.getOrCreateStyle("band", zBackground, func() plot.Style {
		return plot.Style{Group: "faults", Box: true, Attributes: plot.Attributes{"fill": plot.Amber, "opacity": "0.16"}}
	})
	for i := range g.Record.InjectedFaults {
		s := &g.Record.InjectedFaults[i]
		words, y := s.Describe(g.Result.Nodes, g.Result.Names), float64((rows[i]+1)*faultRowHeight)
		// One that outlasts the run goes on past the edge.
		end := min(s.End, g.end+g.end/10)
		addMark(bars, plot.Mark{
			From: s.Start, To: end, Y0: y - 7, Y1: y, Tooltip: s.Name() + ": " + words,
			Labels: []plot.Label{plot.NewInnerLabel(words), plot.NewLabel(string(s.Kind))}, LabelY: y - 11,
		})
		if len(s.Nodes) == 0 {
			addMark(bands, plot.Mark{From: s.Start, To: end, Y0: g.top, Y1: g.top + g.nodeGap*float64(g.Result.Nodes)})
		}
		for _, id := range s.Nodes {
			addMark(bands, plot.Mark{From: s.Start, To: end, Y0: g.lanes[id] - g.nodeGap/2, Y1: g.lanes[id] + g.nodeGap/2})
		}
	}
}

// An outcomeStyle is how operations that ended one way are shown, in the diagram and in the plots.
type outcomeStyle struct{ name, fill, line string }

var outcomeStyles = map[history.Type]outcomeStyle{
	history.OK:   {"operation ok", "#a9c9e2", "#0072b2"},
	history.Fail: {"operation failed", "#ffffff", plot.Gray},
	history.Info: {"timed out or unanswered", "#d9c7ec", "#6a51a3"},
}

// getOperationHalfHeight is half the height of an operation's box.
func (g *diagram) getOperationHalfHeight() float64 { return min(g.clientGap/3, 5) }

func (g *diagram) drawOperations() {
	h, half := g.Record.History, g.getOperationHalfHeight()
	for _, op := range g.operations {
		call, end, ending := &h[op.Call], g.end, "no answer"
		if op.Completion >= 0 {
			end, ending = h[op.Completion].Time, [...]string{history.OK: "ok", history.Fail: "failed", history.Info: "timed out"}[h.Outcome(op)]
		}
		blamed := g.isInWitness(call)
		if !blamed && (end < g.includedWindow.From || call.Time > g.includedWindow.To) {
			continue
		}
		y, action := g.lanes[g.Client(call.Process)], h.FormatAction(op)
		m := plot.Mark{From: call.Time, To: end, Y0: y - half, Y1: y + half, Tooltip: fmt.Sprintf("%sclient %d: %s (%s)", h.FormatKeyPrefix(op), call.Process, action, ending)}
		if blamed {
			m.Labels, m.LabelY = buildSideLabels(action), y-half-4
			addMark(g.getOrCreateStyle("blamed", zHighlights, func() plot.Style {
				return plot.Style{Name: "in the witness", Group: "operations", Box: true, Attributes: plot.Attributes{"fill": "#ec7f8d", "stroke": plot.Red, "stroke-width": "1.3"}, LabelColor: plot.Red}
			}), m)
			continue
		}
		if g.clientGap >= minLabeledLaneGap {
			m.Labels, m.LabelY = buildSideLabels(action), y-half-4
		}
		o := outcomeStyles[h.Outcome(op)]
		addMark(g.getOrCreateStyle(o.name, zStates, func() plot.Style {
			return plot.Style{Name: o.name, Group: "operations", Box: true, Attributes: plot.Attributes{"fill": o.fill, "stroke": o.line, "stroke-width": "0.8"}, LabelColor: plot.TextColor}
		}), m)
	}
}

// isInWitness reports whether the witness names an operation, by its client and the time of its call.
func (d *Visualization) isInWitness(call *history.Event) bool {
	return slices.ContainsFunc(d.violation.Operations, func(op checkers.Operation) bool {
		return op.Process == call.Process && op.CallTime.Round(time.Microsecond) == call.Time.Round(time.Microsecond)
	})
}

// drawViolationAndOmittedTime marks the violation, and the time that is not held.
func (g *diagram) drawViolationAndOmittedTime() {
	if at, named := g.violation.getLastTime(); named {
		addMark(g.getOrCreateStyle("violation", zBackground, func() plot.Style {
			return plot.Style{Name: "violation", Attributes: plot.Attributes{"stroke": plot.Red, "stroke-width": "1.2", "stroke-dasharray": "5 3"}}
		}), plot.Mark{From: at, To: at, Y0: g.top, Y1: g.Bottom})
	}
	for _, w := range []Window{{0, g.includedWindow.From}, {g.includedWindow.To, g.end}} {
		if w.From < w.To {
			addMark(g.getOrCreateStyle("left out", zBackground, func() plot.Style {
				return plot.Style{Name: "left out", Box: true, Attributes: plot.Attributes{"fill": plot.Gray, "fill-opacity": "0.18"}, LabelColor: plot.TextColor, Inside: true}
			}), plot.Mark{
				From: w.From, To: w.To, Y0: g.top, Y1: g.Bottom, LabelY: g.top + 14,
				Labels: []plot.Label{plot.NewInnerLabel("left out; chaos report --from --to draws it"), plot.NewInnerLabel("left out")},
			})
		}
	}
}
