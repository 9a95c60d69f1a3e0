// Package complexes finds, in a digraph, disjoint groups of vertices that can
// each reach Byzantine agreement (Lobanov), and the links between them.
//
// A complex of tolerance m has 3m+1 main vertices and any number of relays.
// Its paths stay inside it, and have only relays as inner vertices.
//
//   - C1: a path leads from each main vertex to each other, and no two of these share a relay.
//   - C2: each relay has paths to 2m+1 main vertices that share only that relay.
//   - C3: each relay has such paths from 2m+1 main vertices.
//
// Links run through carriers: vertices of no complex, at most b of them
// traitors. For each ordered pair of complexes, of tolerances m and m':
//
//   - L1: an entry is a carrier with arcs from 2m+1 main vertices of the first.
//   - L2: a gateway is a main vertex of the second that has such arcs itself, or
//     has paths through carriers from 2b+1 entries that share only the gateway.
//   - L3: there are 2m'+1 gateways.
package complexes

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/squall/topology"
)

// MaxVertices is the size of the largest graph.
const MaxVertices = 512

// ID names a vertex.
type ID = topology.ID

// A Path lists its vertices from the first to the last.
type Path []ID

// Last returns where the path ends.
func (p Path) Last() ID { return p[len(p)-1] }

// Inner returns the vertices between its ends.
func (p Path) Inner() []ID { return p[1 : len(p)-1] }

// A Complex is the witness of conditions C1 to C3.
type Complex struct {
	M      int
	Main   []ID
	Relays []Relay
	// Paths has one for each ordered pair of main vertices, plain arcs included.
	Paths []Path
}

// A Relay has the paths of C2, which go Out, and those of C3, which come In.
type Relay struct {
	ID      ID
	Out, In []Path
}

// RelayIDs lists the relays.
func (c *Complex) RelayIDs() []ID {
	ids := make([]ID, len(c.Relays))
	for i, relay := range c.Relays {
		ids[i] = relay.ID
	}
	return ids
}

// Members lists the main vertices, and then the relays.
func (c *Complex) Members() []ID { return slices.Concat(c.Main, c.RelayIDs()) }

// A Medium is the witness of conditions L1 to L3.
type Medium struct {
	B        int
	Carriers []ID
	Links    []Link // one for each ordered pair of complexes
}

// A Link takes what one complex has agreed on to another. From and To count from 0.
type Link struct {
	From, To          int
	Entries, Gateways []Fan
}

// A Fan is a vertex with paths into it that share no other vertex.
type Fan struct {
	ID ID
	In []Path
}

// A Placement is a set of disjoint complexes, in the order in which they were asked for.
type Placement struct {
	Complexes []Complex
	Medium    *Medium // nil unless links were asked for
}

// A Range is the least and the greatest tolerance that is wanted.
type Range struct{ Min, Max int }

// ParseRange reads "1..2", or "1" for "1..1".
func ParseRange(text string) (Range, error) {
	low, high, both := strings.Cut(text, "..")
	if !both {
		high = low
	}
	least, err1 := strconv.Atoi(strings.TrimSpace(low))
	most, err2 := strconv.Atoi(strings.TrimSpace(high))
	if err1 != nil || err2 != nil {
		return Range{}, fmt.Errorf("%q is not a range of tolerance; write MIN..MAX, as in 1..2, or one number", text)
	}
	r := Range{least, most}
	return r, r.validate()
}

func (r Range) validate() error {
	switch {
	case min(r.Min, r.Max) < 0:
		return fmt.Errorf("the range %v is impossible: a tolerance counts traitors, so it is 0 or more", r)
	case r.Min > r.Max:
		return fmt.Errorf("the range %v is empty; write the smaller number first, as in %v", r, Range{r.Max, r.Min})
	case r.Max > maxTolerance:
		return fmt.Errorf("the range %v goes over the limit of %d", r, maxTolerance)
	default:
		return nil
	}
}

const maxTolerance = 1_000_000

func (r Range) String() string { return fmt.Sprintf("%d..%d", r.Min, r.Max) }

// A Problem asks for one complex for each range of Want.
type Problem struct {
	Graph topology.Graph
	// Names, if given, are what explanations call the vertices.
	Names []string
	Want  []Range
	// Between, if given, asks for links too, and bounds the traitors among their carriers.
	Between *Range
}

// VertexName returns what a vertex is called.
func (p *Problem) VertexName(v ID) string {
	if p.Names == nil {
		return v.String()
	}
	return p.Names[v]
}

// Validate returns an error for a problem that cannot be posed. One that has no solution is no error.
func (p *Problem) Validate() error {
	switch n := p.Graph.Size(); {
	case n > MaxVertices:
		return fmt.Errorf("the graph has %d vertices, over the limit of %d", n, MaxVertices)
	case len(p.Want) == 0:
		return errors.New("no complex is wanted")
	case p.Between != nil && len(p.Want) == 1:
		return errors.New("links between complexes need at least two complexes")
	case p.Between != nil && p.Between.validate() != nil:
		return p.Between.validate()
	}
	for _, r := range p.Want {
		if err := r.validate(); err != nil {
			return err
		}
	}
	return nil
}

// mainCount is how many main vertices a complex of tolerance m has.
func mainCount(m int) int { return 3*m + 1 }

// computeMajoritySize is how many paths it takes to outvote t traitors.
func computeMajoritySize(t int) int { return 2*t + 1 }
