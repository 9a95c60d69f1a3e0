package predicate

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/squall/checkers"
	"example.com/squall/topology"
	"example.com/squall/trace"
	"example.com/squall/trace/computation"
)

// FormatState words the variables of a node in the witness: those that the predicate reads or, if it reads none, all.
func (a *Result) FormatState(c *computation.Computation, p int) string {
	names := a.Variables
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(c.Nodes[p].Vars))
	}
	var words []string
	for _, name := range names {
		value := c.Value(p, a.Cut[p], name)
		if value == nil {
			value = c.Variables[name].Zero
		}
		if text, ok := value.(string); ok {
			value = strconv.Quote(text)
		}
		words = append(words, fmt.Sprintf("%s=%v", name, value))
	}
	return strings.Join(words, " ")
}

// FormatInTransit words the channels that hold messages in the witness, or returns "".
func (a *Result) FormatInTransit(c *computation.Computation) string {
	var words []string
	for p := range c.Nodes {
		counts := map[int32]int{}
		for _, m := range c.Nodes[p].ListSent(0, a.Cut[p]) {
			if m.Received == 0 || int(m.Received) > a.Cut[m.To] {
				counts[m.To]++
			}
		}
		for _, to := range slices.Sorted(maps.Keys(counts)) {
			words = append(words, fmt.Sprintf("%d from %s to %s", counts[to], c.Nodes[p].Name, c.Nodes[to].Name))
		}
	}
	return strings.Join(words, ", ")
}

const cutHeading = "these states could have held together, as no chain of messages leads from the end of one to the start of another:"

// FormatWitness words why a predicate has its answer, in a computation that has times.
func (a *Result) FormatWitness(c *computation.Computation) string {
	if a.Cut == nil {
		return a.Explanation
	}
	lines := []string{cutHeading}
	for p, state := range a.Cut {
		if n := &c.Nodes[p]; !n.Unwatched {
			when := "initially"
			if state > 0 {
				when = "at " + trace.Clock(n.Events[state].Time)
			}
			lines = append(lines, fmt.Sprintf("  %s %s: %s", n.Name, when, a.FormatState(c, p)))
		}
	}
	if transit := a.FormatInTransit(c); a.ReadsChannels && transit != "" {
		lines = append(lines, "  in transit: "+transit)
	}
	return strings.Join(lines, "\n")
}

// BuildWitness returns what [Result.FormatWitness] describes, as a witness of the given
// kind. It omits nodes of c whose names are not node IDs.
func (a *Result) BuildWitness(kind string, c *computation.Computation) checkers.Witness {
	witness := checkers.NewWitness(kind)
	if a.orderWitness != nil {
		witness.Times = a.orderWitness.Times
		for _, p := range a.orderWitness.Nodes {
			if id, ok := parseNodeID(c.Nodes[p].Name); ok {
				witness.Nodes = append(witness.Nodes, id)
			}
		}
	}
	for p, stateIndex := range a.Cut {
		id, ok := parseNodeID(c.Nodes[p].Name)
		if !ok || c.Nodes[p].Unwatched {
			continue
		}
		state := checkers.NodeState{Node: id, Initial: stateIndex == 0, Variables: a.FormatState(c, p)}
		if !state.Initial {
			state.StartTime = c.Nodes[p].Events[stateIndex].Time
			witness.Times = append(witness.Times, state.StartTime)
		}
		witness.Nodes = append(witness.Nodes, id)
		witness.Cut = append(witness.Cut, state)
	}
	return witness
}

func parseNodeID(name string) (id topology.ID, ok bool) {
	err := id.UnmarshalText([]byte(name))
	return id, err == nil
}
