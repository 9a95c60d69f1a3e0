package computation

import (
	"bufio"
	"cmp"
	"encoding/json/v2"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/squall/internal/textfile"
	"example.com/squall/topology"
	"example.com/squall/trace"
)

// ListChanges returns the variables that a state sets, in the order of their names.
func (n *Node) ListChanges(state int) (changes []trace.Var) {
	for name, series := range n.Vars {
		if i := series.FindIndex(state); int(series.From[i]) == state {
			changes = append(changes, trace.Var{Name: name, Value: series.Values[i]})
		}
	}
	slices.SortFunc(changes, func(a, b trace.Var) int { return cmp.Compare(a.Name, b.Name) })
	return changes
}

// ToTrace returns the computation as a trace in which node p has the ID p, and
// each event the time that at gives it. An event with several messages becomes several.
func (c *Computation) ToTrace(at func(p, state int) time.Duration) (t trace.Trace) {
	add := func(p, state int) {
		n, first := &c.Nodes[p], len(t)
		e := trace.Event{Time: at(p, state), Node: topology.ID(p), Kind: trace.Internal, Layer: trace.Algorithm, Text: n.Events[state].Text}
		for i, messages := range [][]Message{n.ListReceived(max(state-1, 0), state), n.ListSent(max(state-1, 0), state)} {
			for _, m := range messages {
				e.Kind, e.Msg = []trace.Kind{trace.Recv, trace.Send}[i], trace.MessageID{From: topology.ID(m.From), To: topology.ID(m.To), Step: uint32(m.ID)}
				t = append(t, e)
			}
		}
		if state == 0 {
			e.Kind = trace.Init
		}
		if len(t) == first {
			t = append(t, e)
		}
		// The variables change with all that it received, and before all but one of its sends.
		t[first+max(len(n.ListReceived(max(state-1, 0), state))-1, 0)].Vars = n.ListChanges(state)
	}
	for p := range c.Nodes {
		if !c.Nodes[p].Unwatched {
			add(p, 0)
		}
	}
	for p, state := range c.InOrder() {
		add(p, state)
	}
	return t
}

// WriteJSONL writes the computation as a trace file.
func (c *Computation) WriteJSONL(w io.Writer) error {
	t := c.ToTrace(func(p, state int) time.Duration { return c.Nodes[p].Events[state].Time })
	for i := 0; i < len(t) && !c.Hosted; i++ {
		t[i].Layer = ""
	}
	return t.WriteNamed(w, func(id topology.ID) string { return c.Nodes[id].Name }, c.Timed)
}

// WriteShiViz writes a log that ShiViz opens, with its pattern on the first
// line. An event's text says what it did, and which variables it set.
func (c *Computation) WriteShiViz(w io.Writer) error {
	hosts, clocks := make([]string, len(c.Nodes)), make([][][]int32, len(c.Nodes))
	for q := range c.Nodes {
		hosts[q], clocks[q] = formatField(c.Nodes[q].Name, "_"), c.ComputeClockComponent(q, nil)
	}
	if len(slices.Compact(slices.Sorted(slices.Values(hosts)))) < len(hosts) {
		return fmt.Errorf("two of the nodes %q differ only in spaces, which a host's name cannot hold", c.Names())
	}
	out := bufio.NewWriter(w)
	fmt.Fprint(out, DefaultPattern, "\n\n")
	clock := map[string]int32{}
	for p, state := range c.InOrder() {
		for q, host := range hosts {
			clock[host] = clocks[q][p][state]
		}
		maps.DeleteFunc(clock, func(_ string, count int32) bool { return count == 0 })
		encoded, err := json.Marshal(clock, json.Deterministic(true))
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s %s\n%s\n", hosts[p], encoded, formatField(c.describeEvent(p, state), " "))
	}
	return out.Flush()
}

// formatField puts text on one line, with separator for each run of white space and control characters escaped.
func formatField(text, separator string) string {
	return textfile.EscapeControls(strings.Join(strings.Fields(text), separator))
}

func (c *Computation) describeEvent(p, state int) string {
	n := &c.Nodes[p]
	var words []string
	for _, m := range n.ListReceived(state-1, state) {
		words = append(words, "recv from", c.Nodes[m.From].Name)
	}
	for _, m := range n.ListSent(state-1, state) {
		words = append(words, "send to", c.Nodes[m.To].Name)
	}
	if len(words) == 0 {
		words = append(words, "internal")
	}
	words = append(words, n.Events[state].Text)
	for _, v := range n.ListChanges(state) {
		words = append(words, fmt.Sprintf("%s=%v", v.Name, v.Value))
	}
	return strings.Join(words, " ")
}
