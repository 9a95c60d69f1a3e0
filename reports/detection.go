package reports

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"example.com/squall/checkers/predicate"
	"example.com/squall/internal/plot"
	"example.com/squall/trace"
	"example.com/squall/trace/computation"
)

// A Detection is a predicate, and its answer for one input.
type Detection struct {
	Input, Predicate     string
	Computation          *computation.Computation
	Answer               predicate.Result
	ReadTime, DetectTime time.Duration
	DiagramPath          string // the path of its page, if that was drawn
}

func (d *Detection) formatAnswer() string {
	if d.Answer.UnknownReason != "" {
		return "unknown"
	}
	return fmt.Sprint(d.Answer.Holds)
}

func (d *Detection) countWatchedNodes() (count int) {
	for p := range d.Computation.Nodes {
		if !d.Computation.Nodes[p].Unwatched {
			count++
		}
	}
	return count
}

// buildStateTable returns a row for each node in the cut, without the columns that are blank.
func (d *Detection) buildStateTable() pageTable {
	const maxCell = 100
	c := d.Computation
	t := pageTable{Header: []string{"Node", "Events", "Line", "Time", "State", "Last event"}}
	for p, state := range d.Answer.Cut {
		if n := &c.Nodes[p]; !n.Unwatched {
			e := n.Events[state]
			row := []string{n.Name, fmt.Sprint(state), "", "", plot.TruncateText(d.Answer.FormatState(c, p), maxCell), plot.TruncateText(strings.TrimSpace(e.Text), maxCell)}
			if e.Line > 0 {
				row[2] = fmt.Sprint(e.Line)
			}
			if c.Timed {
				row[3] = trace.Clock(e.Time)
			}
			t.Rows = append(t.Rows, row)
		}
	}
	for column := range slices.Backward(t.Header) {
		if !slices.ContainsFunc(t.Rows, func(row []string) bool { return row[column] != "" }) {
			t.Header = slices.Delete(t.Header, column, column+1)
			t.Rows = mapSlice(t.Rows, func(row []string) []string { return slices.Delete(row, column, column+1) })
		}
	}
	return t
}

func (d *Detection) describeInTransit() string {
	if transit := d.Answer.FormatInTransit(d.Computation); transit != "" && !d.Computation.FromClocks {
		return "In transit: " + plot.TruncateText(transit, 2*maxTooltipLength) + "."
	}
	return ""
}

// findMidStepNode returns a node whose state in the cut lies inside one step of a run, or "".
func (d *Detection) findMidStepNode() string {
	for p, state := range d.Answer.Cut {
		n := &d.Computation.Nodes[p]
		if d.Computation.Hosted && state > 0 && state < n.LastState() && n.Events[state].Time == n.Events[state+1].Time && len(n.ListReceived(state, state+1)) == 0 {
			return n.Name
		}
	}
	return ""
}

// WriteText writes the detection for a person.
func (d *Detection) WriteText(w io.Writer) error {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s\nMethod: %s. Nodes: %d. Events: %d.\n", d.formatAnswer(), strings.TrimSpace(d.Predicate), d.Answer.Method, d.countWatchedNodes(), d.Computation.Len())
	lines := []string{d.Answer.UnknownReason, d.Answer.Explanation}
	if d.Answer.Cut != nil {
		text.WriteString("The witness is this cut:\n")
		states := d.buildStateTable()
		if err := writeTable(&text, states.Header, states.Rows); err != nil {
			return err
		}
		lines = append(lines, d.describeInTransit())
		if d.findMidStepNode() != "" {
			lines = append(lines, d.findMidStepNode()+" is in the middle of a step there; --whole-steps leaves such cuts out.")
		}
	}
	if d.DiagramPath != "" {
		lines = append(lines, "Picture: "+d.DiagramPath)
	}
	for _, line := range lines {
		if line != "" {
			fmt.Fprintln(&text, line)
		}
	}
	_, err := io.WriteString(w, Sanitize(text.String()))
	return err
}

// WriteJSON writes the detection as one line.
func (d *Detection) WriteJSON(w io.Writer) error {
	c, a := d.Computation, &d.Answer
	line := struct {
		Holds       *bool                     `json:"holds"` // null if unknown
		Method      string                    `json:"method"`
		Nodes       int                       `json:"nodes"`
		Events      int                       `json:"events"`
		Cut         map[string]int            `json:"cut,omitempty"`
		States      map[string]map[string]any `json:"states,omitempty"`
		Explanation string                    `json:"explanation,omitempty"`
		Reading     float64                   `json:"read_seconds"`
		Detecting   float64                   `json:"detect_seconds"`
		Picture     string                    `json:"picture,omitempty"`
	}{
		nil, a.Method, d.countWatchedNodes(), c.Len(), map[string]int{}, map[string]map[string]any{},
		a.UnknownReason + a.Explanation, d.ReadTime.Seconds(), d.DetectTime.Seconds(), d.DiagramPath,
	}
	if a.UnknownReason == "" {
		line.Holds = &a.Holds
	}
	for p, state := range a.Cut {
		if n := &c.Nodes[p]; !n.Unwatched {
			line.Cut[n.Name], line.States[n.Name] = state, map[string]any{}
			for name, series := range n.Vars {
				line.States[n.Name][name] = series.ValueAt(state)
			}
		}
	}
	return WriteJSONLines(w, line)
}
