package plot

import "math"

// A Gantt chart is boxes along rows, over an axis that starts at 0.
type Gantt struct {
	Title string
	X     Axis
	Rows  []string
	Kinds []string // of boxes, for the legend and their colours
	Boxes []Box    // each row's in the order of From
	Rules []Rule
}

// A Box is labelled if it has room.
type Box struct {
	Row, Kind int
	From, To  float64
	Label     string
}

// SVG draws the chart.
func (g *Gantt) SVG() string {
	var keys []legendEntry
	for i, kind := range g.Kinds {
		keys = append(keys, legendEntry{kind, func(c *canvas, x, y float64) { c.drawBox(x, y-6, sampleWidth, 12, i) }})
	}
	ends := []float64{0}
	for _, rule := range g.Rules {
		keys = append(keys, legendEntry{rule.Name, func(c *canvas, x, y float64) { c.drawLimitLine(x, y, x+sampleWidth, y) }})
		ends = append(ends, rule.At)
	}
	for _, b := range g.Boxes {
		ends = append(ends, b.To)
	}
	indent := float64(marginLeft)
	for _, name := range g.Rows {
		indent = max(indent, estimateTextWidth(name, fontSize)+14)
	}
	markup, top := renderLegend(keys, indent, TimelineWidth, 4)
	pitch := min(30, max(600/float64(len(g.Rows)), 2))
	x, y := g.X.fitScale(ends, 12), &scale{low: float64(len(g.Rows)), high: 0, end: top + 12}
	x.start, x.end, y.start = indent, TimelineWidth-marginRight, y.end+pitch*y.low
	for row := 0; row < len(g.Rows); row += int(math.Ceil(fontSize / pitch)) {
		y.Ticks = append(y.Ticks, Tick{float64(row) + 0.5, g.Rows[row]})
	}
	var c canvas
	c.beginSVG(g.Title, TimelineWidth, y.start+marginBottom)
	c.WriteString(markup)
	c.drawAxes(x, y)
	for _, b := range g.mergeNarrowBoxes(3 * (x.high - x.low) / (x.end - x.start)) {
		left, right := x.toPixel(b.From), x.toPixel(b.To)
		c.drawBox(left, y.toPixel(float64(b.Row)+0.12), right-left, 0.76*pitch, b.Kind)
		if b.Label != "" && estimateTextWidth(b.Label, labelSize)+2 <= right-left && 0.76*pitch >= labelSize {
			c.printf(`<text x="%v" y="%v" text-anchor="middle" font-size="%v">%v</text>`, (left+right)/2, y.toPixel(float64(b.Row)+0.5)+4, labelSize, b.Label)
		}
	}
	for _, rule := range g.Rules {
		c.drawLimitLine(x.toPixel(rule.At), y.start, x.toPixel(rule.At), y.end)
	}
	return c.String() + "</svg>\n"
}

// mergeNarrowBoxes joins neighbours that together are narrower than least, so that a picture's size has a bound.
func (g *Gantt) mergeNarrowBoxes(least float64) (boxes []Box) {
	last := map[int]int{}
	for _, b := range g.Boxes {
		if i, found := last[b.Row]; found && b.To-boxes[i].From < least {
			boxes[i].To, boxes[i].Label = b.To, ""
		} else if b.To > b.From {
			last[b.Row], boxes = len(boxes), append(boxes, b)
		}
	}
	return boxes
}

func (c *canvas) drawBox(x, y, width, height float64, kind int) {
	c.printf(`<rect x="%v" y="%v" width="%v" height="%v" fill="#fff"/>`, x, y, width, height)
	c.printf(`<rect x="%v" y="%v" width="%v" height="%v" fill="%v" fill-opacity="0.25" stroke="%[5]v" stroke-width="%v"/>`,
		x, y, width, height, SelectColor(kind), min(width/8, 1))
}

// drawLimitLine is a rule that marks no violation, and so is not red.
func (c *canvas) drawLimitLine(x1, y1, x2, y2 float64) {
	c.printf(`<line x1="%v" y1="%v" x2="%v" y2="%v" stroke="%v" stroke-width="1.5" stroke-dasharray="5 3"/>`, x1, y1, x2, y2, TextColor)
}
