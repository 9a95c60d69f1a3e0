package reports

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"

	"example.com/squall/internal/plot"
	"example.com/squall/placement/complexes"
)

// The kinds of vertex, and the strokes of arc from the lowest to the topmost.
const (
	unusedVertex = iota
	mainVertex
	relayVertex
	carrierVertex
)

const (
	linkArc = iota
	fanArc
	mainArc
	indirectArc
)

// vertexSpacing is the room for one vertex and its name.
const vertexSpacing = 80.0

// maxCarriersInColumn is how many carriers between two complexes stand in a column, where no arc passes behind another of them.
const maxCarriersInColumn = 8

// WriteSVG writes the placement as SVG: the complexes round a circle with the carriers in its middle, and only the arcs that are used.
func (c *Complexes) WriteSVG(w io.Writer) error {
	g := &plot.Digraph{
		Title: "Complexes in " + filepath.Base(c.File),
		Kinds: []plot.VertexKind{
			unusedVertex: {Name: "unused", Color: "#c4c9d0"}, mainVertex: {Name: "main vertex", Color: plot.Gray, Filled: true},
			relayVertex: {Name: "relay", Color: plot.Gray}, carrierVertex: {Name: "carrier", Color: plot.Gray, Square: true},
		},
		Strokes: []plot.Stroke{
			linkArc:     {Name: "link between complexes", Color: "#c5b3dc", Width: 1},
			fanArc:      {Name: "path of a relay (C2, C3)", Color: "#8b93a0", Width: 1, Dashes: "4 3"},
			mainArc:     {Name: "arcs of C1", Color: plot.Gray, Width: 1.2},
			indirectArc: {Name: "path in place of an arc (C1)", Color: plot.TextColor, Width: 2.4},
		},
		Vertices: make([]plot.Vertex, c.Problem.Graph.Size()), Arcs: c.listUsedArcs(),
	}
	c.layOutVertices(g)
	_, err := io.WriteString(w, g.SVG())
	return err
}

// computeRingRadius is that of a ring with room for so many vertices.
func computeRingRadius(count int) float64 {
	if count <= 1 {
		return 0
	}
	return vertexSpacing / 2 / math.Sin(math.Pi/float64(count))
}

func (c *Complexes) layOutVertices(g *plot.Digraph) {
	ring := func(ids []complexes.ID, v plot.Vertex, radius, turn float64) {
		for i, id := range ids {
			sin, cos := math.Sincos(2 * math.Pi * (float64(i) + turn) / float64(len(ids)))
			g.Vertices[id] = plot.Vertex{Kind: v.Kind, Color: v.Color, X: v.X + radius*sin, Y: v.Y - radius*cos}
		}
	}
	radii := func(group complexes.Complex) (mains, relays float64) {
		mains = 1.2 * computeRingRadius(len(group.Main))
		if len(group.Relays) == 0 {
			return mains, mains
		}
		return mains, max(mains+vertexSpacing*0.8, computeRingRadius(len(group.Relays)))
	}
	all, carriers := c.Placement.Complexes, c.getCarriers()
	var size, orbit float64 // the radius of each complex's disc, and how far those are from the middle
	for _, group := range all {
		_, outer := radii(group)
		size = max(size, outer+vertexSpacing/2)
	}
	middle := computeRingRadius(len(carriers))
	ring(carriers, plot.Vertex{Kind: carrierVertex}, middle, 0)
	if len(all) == 2 && len(carriers) <= maxCarriersInColumn {
		middle = float64(max(len(carriers)-1, 0)) * vertexSpacing / 2
		for i, id := range carriers {
			g.Vertices[id].X, g.Vertices[id].Y = 0, float64(i)*vertexSpacing-middle
		}
	}
	if len(all) > 1 {
		orbit = max((size+vertexSpacing/3)/math.Sin(math.Pi/float64(len(all))), size+computeRingRadius(len(carriers))+vertexSpacing*float64(min(len(carriers), 1)))
	}
	top, bottom := -middle-vertexSpacing/2, middle+vertexSpacing/2
	for i, group := range all {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(len(all)))
		x, y, colour := -orbit*cos, -orbit*sin, plot.SelectColor(i)
		inner, outer := radii(group)
		ring(group.Main, plot.Vertex{Kind: mainVertex, Color: colour, X: x, Y: y}, inner, 0.5)
		ring(group.RelayIDs(), plot.Vertex{Kind: relayVertex, Color: colour, X: x, Y: y}, outer, 0)
		g.Regions = append(g.Regions, plot.Region{Caption: fmt.Sprintf("complex %d, m = %d", i+1, group.M), Color: colour, X: x, Y: y, Radius: outer + vertexSpacing/2})
		top, bottom = min(top, y-size-24), max(bottom, y+size+16)
	}

	g.Width, g.Height = max(2*(orbit+size)+32, 560), bottom-top
	for i := range g.Regions {
		g.Regions[i].X, g.Regions[i].Y = g.Regions[i].X+g.Width/2, g.Regions[i].Y-top
	}
	const rowHeight = 48
	across, unused := int(g.Width/vertexSpacing), 0
	for id := range g.Vertices {
		v := &g.Vertices[id]
		v.Name, v.X, v.Y = Sanitize(c.Problem.VertexName(complexes.ID(id))), v.X+g.Width/2, v.Y-top
		if v.Kind == unusedVertex {
			v.X, v.Y = (float64(unused%across)+0.5)*vertexSpacing, bottom-top+float64(unused/across)*rowHeight+20
			g.Height, unused = v.Y+rowHeight-10, unused+1
		}
	}
}

// listUsedArcs gives each arc of the witness once, with the topmost stroke that it has.
func (c *Complexes) listUsedArcs() (arcs []plot.Arc) {
	strokes := map[[2]complexes.ID]int{}
	use := func(stroke int, paths ...complexes.Path) {
		for _, path := range paths {
			for i, to := range path[1:] {
				strokes[[2]complexes.ID{path[i], to}] = max(stroke, strokes[[2]complexes.ID{path[i], to}])
			}
		}
	}
	for _, group := range c.Placement.Complexes {
		use(mainArc, group.Paths...)
		use(indirectArc, listIndirectPaths(group)...)
		for _, relay := range group.Relays {
			use(fanArc, slices.Concat(relay.Out, relay.In)...)
		}
	}
	for _, link := range c.getLinks() {
		for _, fan := range slices.Concat(link.Entries, link.Gateways) {
			use(linkArc, fan.In...)
		}
	}
	for ends, stroke := range strokes {
		both := stroke == mainArc && strokes[[2]complexes.ID{ends[1], ends[0]}] == mainArc
		if !both || ends[0] < ends[1] {
			arcs = append(arcs, plot.Arc{From: ends[0].Index(), To: ends[1].Index(), Stroke: stroke, Bidirectional: both})
		}
	}
	slices.SortFunc(arcs, func(a, b plot.Arc) int { return cmp.Or(a.Stroke-b.Stroke, a.From-b.From, a.To-b.To) })
	return arcs
}
