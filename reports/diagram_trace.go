package reports

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"example.com/squall/internal/plot"
	"example.com/squall/node"
	"example.com/squall/topology"
	"example.com/squall/trace"
)

// These leave red, amber and vermilion to violations, faults and lies.
var (
	messageColors = []string{"#0072b2", "#009e73", "#b8578f", "#6a51a3", "#3fa0d8", "#8c6d31"}
	stateColors   = []string{"#b4bfcf", "#eef1f5", "#cfe5d3", "#e8d8cb"}
)

const forgedMessageColor = "#d55e00"

// drawMessages draws an arrow from a send to each receipt, and a broken line for a message that has none.
func (g *diagram) drawMessages() {
	t := g.Record.Trace
	sends, arrived := map[trace.MessageID]int{}, map[int]bool{}
	var arrows [][2]int
	var delays []time.Duration
	for i := range t {
		if e := &t[i]; e.Kind == trace.Send && i < g.last {
			sends[e.Msg] = i
		} else if send, sent := sends[e.Msg]; e.Kind == trace.Recv && sent && i >= g.first {
			arrived[send], arrows, delays = true, append(arrows, [2]int{send, i}), append(delays, e.Time-t[send].Time)
		}
	}
	colours := g.assignMessageColors()
	for _, arrow := range arrows {
		send, recv := &t[arrow[0]], &t[arrow[1]]
		addMark(g.getMessageStyle(send, colours), g.newMessageMark(send, recv.Time, ""))
	}
	slices.Sort(delays)
	usual := time.Millisecond
	if len(delays) > 0 {
		usual = delays[len(delays)/2]
	}
	for i := g.first; i < g.last; i++ {
		if e := &t[i]; e.Kind == trace.Send && !arrived[i] {
			m := g.newMessageMark(e, e.Time+usual, " (never arrived)")
			// It stops short of its receiver.
			m.Y1 += float64(cmp.Compare(m.Y0, m.Y1)) * g.nodeGap / 5
			addMark(g.getOrCreateStyle("lost "+e.Layer, zMessages, func() plot.Style {
				s := newLayerStyle(e.Layer)
				s.Name, s.Head, s.LabelColor = "", plot.Stop, plot.Gray
				s.Attributes = plot.Attributes{"stroke": plot.Gray, "stroke-dasharray": "3 2.5"}
				if !s.Hidden && !slices.ContainsFunc(g.Styles, func(other *plot.Style) bool { return other.Head == plot.Stop && other.Name != "" }) {
					s.Name = "never arrived"
				}
				return s
			}), m)
		}
	}
}

func (g *diagram) newMessageMark(send *trace.Event, arrival time.Duration, remark string) plot.Mark {
	if send.Forged {
		remark += " (a lie)"
	}
	m := plot.Mark{
		From: send.Time, To: arrival, Y0: g.getAnchorY(send.Node), Y1: g.getAnchorY(send.Msg.To),
		Tooltip: g.Result.Names.Of(send.Node) + " → " + g.Result.Names.Of(send.Msg.To) + remark + ": " + cmp.Or(send.Text, send.Type),
	}
	if g.nodeGap >= minLabeledLaneGap && send.Layer != trace.Client {
		// Halfway to the next lane, where no other kind of label is.
		m.Labels, m.LabelY = buildSideLabels(getMessageKind(send)), m.Y0+float64(cmp.Compare(m.Y1, m.Y0))*g.nodeGap/2
	}
	return m
}

// getAnchorY returns the height at which messages meet a lane. On a client's, its operations would hide their heads.
func (g *diagram) getAnchorY(id topology.ID) float64 {
	if id.IsClient() {
		return g.lanes[id] - g.getOperationHalfHeight()
	}
	return g.lanes[id]
}

// getMessageKind names a message by the first word of its text, as one type may stand for many kinds.
func getMessageKind(e *trace.Event) string {
	end := strings.IndexFunc(e.Text+" ", func(r rune) bool { return !unicode.IsLetter(r) && r != '_' })
	return cmp.Or(e.Text[:end], e.Type, "message")
}

// assignMessageColors gives colours to the commonest kinds of the algorithm's messages.
func (g *diagram) assignMessageColors() map[string]string {
	counts := map[string]int{}
	for i := g.first; i < g.last; i++ {
		if e := &g.Record.Trace[i]; e.Kind == trace.Send && e.Layer == trace.Algorithm {
			counts[getMessageKind(e)]++
		}
	}
	kinds := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	colours := map[string]string{}
	for i, kind := range kinds[:min(len(kinds), len(messageColors))] {
		colours[kind] = messageColors[i]
	}
	return colours
}

func (g *diagram) getMessageStyle(send *trace.Event, colours map[string]string) *plot.Style {
	if send.Layer != trace.Algorithm {
		return g.getOrCreateStyle("layer "+send.Layer, zLayerMessages, func() plot.Style { return newLayerStyle(send.Layer) })
	}
	name, colour, width := getMessageKind(send), colours[getMessageKind(send)], "1.1"
	if send.Forged {
		name, colour, width = "a traitor's lie", forgedMessageColor, "1.8"
	} else if colour == "" {
		name, colour = "other messages", plot.TextColor
	}
	return g.getOrCreateStyle("message "+name, zMessages, func() plot.Style {
		return plot.Style{Name: name, Group: "messages", Head: plot.Arrow, Attributes: plot.Attributes{"stroke": colour, "stroke-width": width}, LabelColor: colour}
	})
}

// newLayerStyle is for a layer's messages. Those of link layers are hidden until they are asked for.
func newLayerStyle(layer string) plot.Style {
	s := plot.Style{Head: plot.Arrow, Attributes: plot.Attributes{"stroke": "#a3aab4", "stroke-width": "0.9"}, LabelColor: plot.Gray}
	switch layer {
	case trace.Algorithm:
		s.Group = "messages"
	case trace.Client:
		s.Name, s.Group = "request or reply", "requests"
	default:
		s.Group, s.Hidden = layer+" layer", true
	}
	return s
}

// A nodeVariable is a boolean variable that is true on a node.
type nodeVariable struct {
	node topology.ID
	name string
}

// drawStates draws a bar for as long as a boolean variable is true, and a dot where any other changes.
func (g *diagram) drawStates() {
	since := map[nodeVariable]time.Duration{}
	bars := map[string][]plot.Mark{}
	release := func(at time.Duration, ends func(nodeVariable) bool) {
		for h, from := range since {
			if !ends(h) {
				continue
			}
			delete(since, h)
			if at >= g.includedWindow.From && from <= g.includedWindow.To {
				y, half := g.lanes[h.node], min(g.nodeGap/3, 7)
				m := plot.Mark{From: from, To: at, Y0: y - half, Y1: y + half, Tooltip: g.Result.Names.Of(h.node) + " is " + h.name}
				if half == 7 {
					m.Labels, m.LabelY = []plot.Label{plot.NewInnerLabel(h.name)}, y+4
				}
				bars[h.name] = append(bars[h.name], m)
			}
		}
	}
	for i := range g.Record.Trace {
		e := &g.Record.Trace[i]
		if len(e.Vars) == 0 || e.Layer != trace.Algorithm {
			continue
		}
		if crashed, _ := trace.Get[bool](e, node.Crashed); crashed {
			release(e.Time, func(h nodeVariable) bool { return h.node == e.Node })
		}
		for _, v := range e.Vars {
			h := nodeVariable{e.Node, v.Name}
			if _, holds := since[h]; holds && v.Value != true {
				release(e.Time, func(other nodeVariable) bool { return other == h })
			} else if !holds && v.Value == true {
				since[h] = e.Time
			}
		}
		if named := g.violation.hasTime(e.Time); named || i >= g.first && i < g.last {
			g.drawChange(e, named && g.witness == nil && slices.Contains(g.violation.Nodes, e.Node))
		}
	}
	release(g.end, func(nodeVariable) bool { return true })
	g.drawBars(bars)
}

// drawBars gives the darkest colour to the variable that is true for longest.
func (g *diagram) drawBars(bars map[string][]plot.Mark) {
	total := map[string]time.Duration{}
	for name, marks := range bars {
		slices.SortFunc(marks, func(a, b plot.Mark) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.Y0, b.Y0)) })
		for _, m := range marks {
			total[name] += m.To - m.From
		}
	}
	used := 0
	for _, name := range slices.SortedFunc(maps.Keys(bars), func(a, b string) int { return cmp.Or(cmp.Compare(total[b], total[a]), cmp.Compare(a, b)) }) {
		s := plot.Style{Name: name, Group: "states", Box: true, Inside: true, LabelColor: plot.TextColor, Marks: bars[name]}
		switch name {
		case node.Crashed:
			s.Attributes, s.LabelColor = plot.Attributes{"fill": "#3a3f47"}, "#fff"
		case node.Halted:
			s.Attributes, s.LabelColor = plot.Attributes{"fill": plot.GridColor}, plot.Gray
		default:
			s.Attributes = plot.Attributes{"fill": stateColors[used%len(stateColors)], "stroke": "#55647a", "stroke-width": "0.7"}
			used++
		}
		// Behind the messages, whose heads end on the lane.
		g.getOrCreateStyle("state "+name, zStateBars, func() plot.Style { return s })
	}
}

func (g *diagram) drawChange(e *trace.Event, blamed bool) {
	var all, values []string
	for _, v := range e.Vars {
		all = append(all, fmt.Sprintf("%s=%v", v.Name, v.Value))
		if _, isBool := v.Value.(bool); !isBool {
			values = append(values, fmt.Sprintf("%s %v", v.Name, v.Value))
		}
	}
	y := g.lanes[e.Node]
	m := plot.Mark{From: e.Time, To: e.Time, Y0: y, Y1: y, Tooltip: g.Result.Names.Of(e.Node) + ": " + strings.Join(all, " ")}
	if len(values) > 0 && g.nodeGap >= minLabeledLaneGap {
		m.Labels, m.LabelY = buildSideLabels(strings.Join(values, ", ")), y-10
	}
	dot := func(name, colour, width string) func() plot.Style {
		return func() plot.Style {
			return plot.Style{Name: name, Group: "states", Attributes: plot.Attributes{"stroke": colour, "stroke-width": width, "stroke-linecap": "round"}, LabelColor: colour}
		}
	}
	if blamed {
		addMark(g.getOrCreateStyle("blamed step", zHighlights, dot("step in the witness", plot.Red, "11")), m)
	} else if len(values) > 0 {
		addMark(g.getOrCreateStyle("change", zStates, dot("a variable changes", plot.TextColor, "5")), m)
	}
}
