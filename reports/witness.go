package reports

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"example.com/squall/checkers"
	"example.com/squall/cluster"
	"example.com/squall/harness"
	"example.com/squall/internal/plot"
	"example.com/squall/topology"
	"example.com/squall/trace"
	"example.com/squall/trace/computation"
)

// logicalTimeUnit is one unit of logical time, in a diagram that has no other.
const logicalTimeUnit = time.Second

// A positionedCut is a cut, placed on a diagram.
type positionedCut struct {
	*Detection // nil for that of an invariant
	logical    bool
	states     []positionedState
}

// A positionedState lasts from one time to another, and the cut meets it at a third.
type positionedState struct {
	lane                   topology.ID
	initial                bool
	tooltip, variablesText string
	from, at, to           time.Duration
}

// NewWitnessVisualization prepares the diagram of a detection that has a cut. That is the
// diagram of its run or, if that is nil, one over logical time.
func NewWitnessVisualization(found *Detection, run *harness.Recording) (*Visualization, error) {
	c, cut := found.Computation, found.Answer.Cut
	w := &positionedCut{Detection: found, logical: run == nil}
	timeOf := func(p, state int) time.Duration { return c.Nodes[p].Events[state].Time }
	if w.logical {
		timeOf = computeLogicalTimes(c)
		run = buildLogicalRun(found, timeOf)
	}
	d, err := NewVisualization(run, Window{})
	if err != nil {
		return nil, err
	}
	for p, state := range cut {
		s := positionedState{lane: topology.ID(p), initial: state == 0, variablesText: found.Answer.FormatState(c, p), from: timeOf(p, state), to: d.end}
		s.tooltip = fmt.Sprintf("%s after %s", c.Nodes[p].Name, english.Plural(state, "event", ""))
		if state < c.Nodes[p].LastState() {
			s.to = timeOf(p, state+1)
		}
		if w.logical || s.lane.UnmarshalText([]byte(c.Nodes[p].Name)) == nil {
			w.states = append(w.states, s)
		}
	}
	d.witness, d.violation = w, violation{}
	d.window = w.positionStates(run.Record.Trace)
	d.center = (d.window.From + d.window.To) / 2
	return d, nil
}

// positionInvariantCut places the cut that the run's violation lists, if it lists one, and returns a window around it.
func (d *Visualization) positionInvariantCut() (window Window, listed bool) {
	w := new(positionedCut)
	for _, state := range d.violation.Cut {
		s := positionedState{
			lane: state.Node, initial: state.Initial, tooltip: state.Node.String() + " in the cut", variablesText: state.Variables,
			from: state.StartTime.Round(time.Microsecond), to: d.end,
		}
		if next := slices.IndexFunc(d.Record.Trace, func(e trace.Event) bool {
			return e.Node == s.lane && e.Layer == trace.Algorithm && e.Kind != trace.Init && (s.initial || e.Time.Round(time.Microsecond) > s.from)
		}); next >= 0 {
			s.to = d.Record.Trace[next].Time
		}
		w.states = append(w.states, s)
	}
	if len(w.states) == 0 {
		return window, false
	}
	d.witness = w
	return w.positionStates(d.Record.Trace), true
}

// computeLogicalTimes gives each event its Lamport time.
func computeLogicalTimes(c *computation.Computation) func(p, state int) time.Duration {
	times := mapSlice(c.Nodes, func(n computation.Node) []time.Duration { return make([]time.Duration, len(n.Events)) })
	for p, state := range c.InOrder() {
		times[p][state] = times[p][state-1] + logicalTimeUnit
		for _, m := range c.Nodes[p].ListReceived(state-1, state) {
			times[p][state] = max(times[p][state], times[m.From][m.Sent]+logicalTimeUnit)
		}
	}
	return func(p, state int) time.Duration { return times[p][state] }
}

func buildLogicalRun(found *Detection, timeOf func(p, state int) time.Duration) *harness.Recording {
	t := found.Computation.ToTrace(timeOf)
	slices.SortStableFunc(t, func(a, b trace.Event) int { return cmp.Compare(a.Time, b.Time) })
	for i := range t {
		if e := &t[i]; e.Kind == trace.Internal && e.Vars == nil && e.Text != "" {
			e.Vars = []trace.Var{{Name: "event", Value: e.Text}}
		}
	}
	return &harness.Recording{
		Result: &harness.Result{Impl: found.Input, Nodes: len(found.Computation.Nodes), Names: found.Computation.Names()},
		// A shorter axis would count in thousandths.
		Record: cluster.Record{Trace: t, Elapsed: max(t[len(t)-1].Time+logicalTimeUnit, 5*logicalTimeUnit)},
	}
}

// positionStates has the cut run as nearly straight as its states allow, and returns a window around it.
func (w *positionedCut) positionStates(t trace.Trace) Window {
	const enough = 24 // sends and receipts
	latest := slices.MaxFunc(w.states, func(a, b positionedState) int { return cmp.Compare(a.from, b.from) }).from
	earliest := latest
	for _, s := range w.states {
		if !s.initial { // a node that has done nothing may have no part in it
			earliest = min(earliest, s.to)
		}
	}
	var times []time.Duration
	for i := range t {
		if t[i].Layer == trace.Algorithm && (w.logical || t[i].Vars == nil) {
			times = append(times, t[i].Time)
		}
	}
	window := widenWindow(Window{earliest, latest}, times, enough)
	margin := max((window.To-window.From)/15, 20*time.Microsecond)
	if w.logical {
		margin = max(margin, logicalTimeUnit)
	}
	for i := range w.states {
		s := &w.states[i]
		gap := min(margin/2, (s.to-s.from)/2) // of the events at its ends
		s.at = min(max(latest+margin/2, s.from+gap), s.to-gap)
	}
	return Window{max(window.From-margin, 0), window.To + 2*margin}
}

// drawWitness draws the states of the cut, and a line through them.
func (g *diagram) drawWitness() {
	w := g.witness
	if w == nil {
		return
	}
	if w.logical {
		g.renameLanes(w.Computation.Names())
	}
	line := g.getOrCreateStyle("cut", zHighlights, func() plot.Style {
		return plot.Style{Name: "the cut", Attributes: plot.Attributes{"stroke": plot.Red, "stroke-width": "2.2", "stroke-linecap": "round"}}
	})
	dots := g.getOrCreateStyle("cut state", zHighlights, func() plot.Style {
		return plot.Style{Name: "a node's state in it", Attributes: plot.Attributes{"stroke": plot.Red, "stroke-width": "9", "stroke-linecap": "round"}, LabelColor: plot.Red}
	})
	states := slices.SortedFunc(slices.Values(w.states), func(a, b positionedState) int { return cmp.Compare(g.lanes[a.lane], g.lanes[b.lane]) })
	for i, s := range states {
		y := g.lanes[s.lane]
		m := plot.Mark{From: s.at, To: s.at, Y0: y, Y1: y, Tooltip: plot.TruncateText(s.tooltip+": "+s.variablesText, maxTooltipLength)}
		if g.nodeGap >= minLabeledLaneGap && s.variablesText != "" {
			m.Labels, m.LabelY = buildSideLabels(s.variablesText), y+18
		}
		addMark(dots, m)
		if i == 0 {
			continue
		}
		if above := states[i-1]; above.at <= s.at {
			addMark(line, plot.Mark{From: above.at, To: s.at, Y0: g.lanes[above.lane], Y1: y})
		} else {
			addMark(line, plot.Mark{From: s.at, To: above.at, Y0: y, Y1: g.lanes[above.lane]})
		}
	}
}

// renameLanes gives the lanes of a diagram over logical time the names that the input has for them.
func (g *diagram) renameLanes(names []string) {
	const room = 6 // characters beside a lane; names tend to differ at their ends
	g.Axis, g.Title = "Logical time", "Events and messages of "+g.Result.Impl
	for p := range g.Lanes {
		g.Lanes[p].Name = names[p]
		if name := []rune(names[p]); len(name) > room {
			g.Lanes[p].Name = "…" + string(name[len(name)-room+1:])
		}
	}
}

// WriteWitnessPage writes a drawing of [NewWitnessVisualization] as one HTML file that needs nothing else.
func (d *Visualization) WriteWitnessPage(w io.Writer) error {
	found := d.witness.Detection
	p := struct {
		runPage
		States    pageTable
		InTransit string
	}{States: found.buildStateTable(), InTransit: found.describeInTransit()}
	p.heading = heading{Title: plot.TruncateText(found.Predicate, maxTooltipLength), Badge: found.formatAnswer(), Verdict: checkers.Fail, Facts: []fact{
		{"input", found.Input}, {"method", found.Answer.Method}, {"nodes", fmt.Sprint(found.countWatchedNodes())}, {"events", fmt.Sprint(found.Computation.Len())},
	}}
	p.Opening = "The cut"
	if found.Answer.Holds {
		p.Verdict = checkers.Pass
	}
	if err := d.addDiagram(&p.runPage); err != nil {
		return err
	}
	if p.Crop != "" {
		p.Crop = "This page holds the events nearest to the cut."
	}
	return getPageTemplates().ExecuteTemplate(w, "witness.html", p)
}

// RenderWitnessChart returns the diagram alone.
func (d *Visualization) RenderWitnessChart() Chart {
	return d.buildDiagram("timeline", maxEvents).renderChart(maxMarks)
}
