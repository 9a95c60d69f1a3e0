package plot

import "math"

// A Digraph is a picture of vertices at given places, and of arcs between them.
type Digraph struct {
	Title         string
	Width, Height float64 // of the part that holds the vertices
	Regions       []Region
	Vertices      []Vertex
	Arcs          []Arc
	// Kinds of vertex and Strokes of arc are listed in the legend, if they are used.
	Kinds   []VertexKind
	Strokes []Stroke
}

// A Region is a tinted disc with a caption above it.
type Region struct {
	Caption, Color string
	X, Y, Radius   float64
}

// A Vertex has the colour of its kind, unless it has its own.
type Vertex struct {
	Name, Color string
	Kind        int
	X, Y        float64
}

// A VertexKind is a way to draw vertices.
type VertexKind struct {
	Name, Color    string
	Filled, Square bool
}

// An Arc joins two vertices, by their indices. One that goes Both ways has no arrow.
type Arc struct {
	From, To, Stroke int
	Bidirectional    bool
}

// A Stroke is a way to draw arcs.
type Stroke struct {
	Name, Color, Dashes string
	Width               float64
}

const (
	vertexRadius = 14
	titleHeight  = 36
	// Longer names go under their vertex.
	maxInnerLabelWidth, maxOuterLabelWidth = 2*vertexRadius - 2, 76
)

// SVG draws the graph.
func (g *Digraph) SVG() string {
	keys, keysHeight := renderLegend(g.listLegendEntries(), 16, g.Width-16, titleHeight+g.Height)
	var c canvas
	c.beginSVG(g.Title, g.Width, titleHeight+g.Height+keysHeight+12)
	c.printf(`<text x="16" y="24" font-weight="bold">%v</text><g transform="translate(0 %v)">`+"\n", truncateToWidth(g.Title, g.Width-48), titleHeight)
	for _, r := range g.Regions {
		c.printf(`<circle cx="%v" cy="%v" r="%v" fill="%v" fill-opacity="0.07"/>`+"\n", r.X, r.Y, r.Radius, r.Color)
	}
	for _, arc := range g.Arcs {
		c.drawArc(g.Vertices[arc.From], g.Vertices[arc.To], g.Strokes[arc.Stroke], arc.Bidirectional)
	}
	for _, r := range g.Regions {
		c.drawHaloText(r.X, r.Y-r.Radius-6, fontSize, r.Color, r.Caption)
	}
	for _, v := range g.Vertices {
		c.drawVertex(v, g.Kinds[v.Kind], vertexRadius)
	}
	return c.String() + "</g>\n" + keys + "</svg>\n"
}

func (g *Digraph) listLegendEntries() (keys []legendEntry) {
	kinds, strokes := map[int]bool{}, map[int]bool{}
	for _, v := range g.Vertices {
		kinds[v.Kind] = true
	}
	for _, arc := range g.Arcs {
		strokes[arc.Stroke] = true
	}
	for i, kind := range g.Kinds {
		if kinds[i] {
			keys = append(keys, legendEntry{kind.Name, func(c *canvas, x, y float64) { c.drawVertex(Vertex{X: x + sampleWidth - 6, Y: y}, kind, 6) }})
		}
	}
	for i, s := range g.Strokes {
		if strokes[i] {
			keys = append(keys, legendEntry{s.Name, func(c *canvas, x, y float64) {
				c.printf(`<path d="M%v %vh%v" stroke="%v" stroke-width="%v" stroke-dasharray="%v"/>`, x, y, sampleWidth, s.Color, s.Width, s.Dashes)
			}})
		}
	}
	return keys
}

func (c *canvas) drawVertex(v Vertex, kind VertexKind, radius float64) {
	colour, fill, ink, corner := kind.Color, "#fff", TextColor, radius
	if v.Color != "" {
		colour = v.Color
	}
	if kind.Filled {
		fill, ink = colour, "#fff"
	}
	if kind.Square {
		corner = 2
	}
	c.printf(`<g><title>%v</title><rect x="%v" y="%v" width="%v" height="%[4]v" rx="%v" fill="%v" stroke="%v" stroke-width="1.5"/>`,
		v.Name, v.X-radius, v.Y-radius, 2*radius, corner, fill, colour)
	if estimateTextWidth(v.Name, labelSize) > maxInnerLabelWidth {
		c.drawHaloText(v.X, v.Y+radius+13, labelSize, TextColor, truncateToWidth(v.Name, maxOuterLabelWidth*fontSize/labelSize))
	} else {
		c.printf(`<text x="%v" y="%v" text-anchor="middle" font-size="%v" fill="%v">%v</text>`, v.X, v.Y+4, labelSize, ink, v.Name)
	}
	c.printf("</g>\n")
}

// drawHaloText writes text that stays legible over lines.
func (c *canvas) drawHaloText(x, y, size float64, colour, text string) {
	c.printf(`<text x="%v" y="%v" text-anchor="middle" font-size="%v" fill="%v" stroke="#fff" stroke-width="3" paint-order="stroke">%v</text>`, x, y, size, colour, text)
}

// drawArc bends a one-way arc to its right, so that it never covers the arc that comes back.
func (c *canvas) drawArc(from, to Vertex, s Stroke, both bool) {
	if both {
		c.printf(`<path d="M%v %vL%v %v" stroke="%v" stroke-width="%v" stroke-dasharray="%v"/>`+"\n", from.X, from.Y, to.X, to.Y, s.Color, s.Width, s.Dashes)
		return
	}
	const bend = 0.09
	x, y := (from.X+to.X)/2-bend*(to.Y-from.Y), (from.Y+to.Y)/2+bend*(to.X-from.X)
	length, head := math.Hypot(to.X-x, to.Y-y), 6+1.5*s.Width
	dx, dy := (to.X-x)/length, (to.Y-y)/length
	tipX, tipY := to.X-dx*(vertexRadius+2), to.Y-dy*(vertexRadius+2)
	baseX, baseY := tipX-dx*head, tipY-dy*head
	c.printf(`<path d="M%v %vQ%v %v %v %v" fill="none" stroke="%v" stroke-width="%v" stroke-dasharray="%v"/>`, from.X, from.Y, x, y, baseX, baseY, s.Color, s.Width, s.Dashes)
	c.printf(`<path d="M%v %vL%v %vL%v %vz" fill="%v"/>`+"\n", tipX, tipY, baseX-dy*head*0.4, baseY+dx*head*0.4, baseX+dy*head*0.4, baseY-dx*head*0.4, s.Color)
}
