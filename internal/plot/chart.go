package plot

import "math"

// A Chart is series of points over two axes.
type Chart struct {
	Title         string  // for those who cannot see it; a paper has its own caption
	Width, Height float64 // without the legend
	X, Y          Axis
	Series        []Series
	Bands         []Band
	Rules         []Rule
}

// A Series is points that belong together.
type Series struct {
	Name      string // in the legend, unless it is empty
	Color     string
	LineStyle LineStyle
	Marker    Marker
	Points    []Point
}

// A Point has an interval around Y if Low is less than High.
type Point struct{ X, Y, Low, High float64 }

// LineStyle says how the points of a series are connected.
type LineStyle uint8

// The joins.
const (
	NoLine LineStyle = iota
	Solid
	Dashed
	Stairs // each value holds until the next
)

// A Marker is the outline that is drawn at each point, as an SVG path from that point.
type Marker string

// The markers with a fixed meaning. Specks are for clouds of points.
const (
	Dot   Marker = "h0"
	Cross Marker = "m-3-3l6 6m0-6l-6 6"
)

var markers = []Marker{
	"m-3.2 0a3.2 3.2 0 1 0 6.4 0a3.2 3.2 0 1 0-6.4 0", "m-2.8-2.8h5.6v5.6h-5.6z", "m0-3.8l3.5 6.2h-7z", "m0-3.9l3.9 3.9l-3.9 3.9l-3.9-3.9z", "m0 3.8l3.5-6.2h-7z",
}

// SelectMarker returns the marker of the i-th of several series, so that they differ in grey print too.
func SelectMarker(i int) Marker { return markers[i%len(markers)] }

// A Band shades a stretch of the X axis for a fault.
type Band struct {
	From, To float64
	Label    string
}

// A Rule is a red line at one value of the X axis.
type Rule struct {
	At   float64
	Name string
}

// The margins of every picture, so that those of one width share a time axis.
const (
	marginLeft   = 62
	marginRight  = 18
	marginBottom = 44
)

// SVG draws the chart.
func (ch *Chart) SVG() string {
	keys, top := renderLegend(ch.listLegendEntries(), marginLeft, ch.Width-4, 4)
	height := ch.Height + top
	top += 16
	if len(ch.Bands) > 0 {
		top += 10
	}
	var xs, ys []float64
	for _, s := range ch.Series {
		for _, p := range s.Points {
			xs, ys = append(xs, p.X), append(ys, p.Y)
			if p.Low < p.High {
				ys = append(ys, p.Low, p.High)
			}
		}
	}
	x, y := ch.X.fitScale(xs, (ch.Width-marginLeft)/65), ch.Y.fitScale(ys, (height-top-marginBottom)/30)
	x.start, x.end, y.start, y.end = marginLeft, ch.Width-marginRight, height-marginBottom, top

	var c canvas
	c.beginSVG(ch.Title, ch.Width, height)
	c.WriteString(keys)
	c.drawBands(ch.Bands, x, y)
	c.drawAxes(x, y)
	for i := range ch.Series {
		c.drawSeries(&ch.Series[i], x, y)
	}
	for _, rule := range ch.Rules {
		c.drawRule(x.toPixel(rule.At), y.start, x.toPixel(rule.At), y.end)
	}
	// A page lays its own marks over this.
	c.printf(`<rect class="area" x="%v" y="%v" width="%v" height="%v" fill="none"/>`, x.start, y.end, x.end-x.start, y.start-y.end)
	return c.String() + "</svg>\n"
}

func (ch *Chart) listLegendEntries() (keys []legendEntry) {
	for _, s := range ch.Series {
		if s.Name != "" && len(s.Points) > 0 {
			keys = append(keys, legendEntry{s.Name, func(c *canvas, x, y float64) {
				c.drawPath(&s, [][2]float64{{x, y}, {x + sampleWidth, y}})
				c.drawMarkers(&s, [][2]float64{{x + sampleWidth/2, y}})
			}})
		}
	}
	if len(ch.Bands) > 0 {
		keys = append(keys, legendEntry{"fault", func(c *canvas, x, y float64) { c.drawBand(x, y-6, sampleWidth, 12) }})
	}
	for _, rule := range ch.Rules {
		keys = append(keys, legendEntry{rule.Name, func(c *canvas, x, y float64) { c.drawRule(x, y, x+sampleWidth, y) }})
	}
	return keys
}

func (c *canvas) drawRule(x1, y1, x2, y2 float64) {
	c.printf(`<line x1="%v" y1="%v" x2="%v" y2="%v" stroke="%v" stroke-width="1.5" stroke-dasharray="5 3"/>`, x1, y1, x2, y2, Red)
}

func (c *canvas) drawBand(x, y, width, height float64) {
	c.printf(`<rect x="%v" y="%v" width="%v" height="%v" fill="%v" fill-opacity="0.12"/>`, x, y, width, height, Amber)
}

func (c *canvas) drawBands(bands []Band, x, y *scale) {
	free := 0.0
	for _, b := range bands {
		from, to := x.toPixel(b.From), min(x.toPixel(b.To), x.end)
		c.drawBand(from, y.end, max(to-from, 1), y.start-y.end)
		if width := estimateTextWidth(b.Label, labelSize); min(from, x.end-width) >= free {
			from = min(from, x.end-width)
			c.printf(`<text x="%v" y="%v" font-size="%v" fill="%v">%v</text>`, from, y.end-4, labelSize, FaultTextColor, b.Label)
			free = from + width + 4
		}
	}
}

func (c *canvas) drawAxes(x, y *scale) {
	for _, tick := range y.Ticks {
		at := y.toPixel(tick.Value)
		if tick.Label == "" {
			c.drawLine(x.start-2.5, at, x.start, at, Gray)
			continue
		}
		c.drawLine(x.start, at, x.end, at, GridColor)
		c.drawLine(x.start-5, at, x.start, at, TextColor)
		c.drawText(x.start-8, at+4.5, "end", tick.Label)
	}
	free := math.Inf(-1)
	for _, tick := range x.Ticks {
		at, half := x.toPixel(tick.Value), estimateTextWidth(tick.Label, fontSize)/2
		if tick.Label == "" || at-half < free {
			c.drawLine(at, y.start, at, y.start+2.5, Gray)
			continue
		}
		c.drawLine(at, y.start, at, y.start+5, TextColor)
		c.drawText(min(at, x.end+marginRight-half), y.start+19, "middle", tick.Label)
		free = at + half + 4
	}
	c.printf(`<path d="M%v %vV%vH%v" fill="none" stroke="%v"/>`, x.start, y.end, y.start, x.end, TextColor)
	c.drawText((x.start+x.end)/2, y.start+38, "middle", x.Label)
	c.printf(`<text transform="translate(14 %v) rotate(-90)" text-anchor="middle">%v</text>`+"\n", (y.start+y.end)/2, y.Label)
}

func (c *canvas) drawSeries(s *Series, x, y *scale) {
	var points [][2]float64
	// Points in one cell would hide each other, so a million of them need no more room than the chart has.
	const cell = 2
	taken := map[[2]int]bool{}
	for _, p := range s.Points {
		if !x.canShow(p.X) || !y.canShow(p.Y) {
			continue
		}
		at := [2]float64{x.toPixel(p.X), y.toPixel(p.Y)}
		if place := [2]int{int(at[0] / cell), int(at[1] / cell)}; s.LineStyle != NoLine || !taken[place] {
			points, taken[place] = append(points, at), true
		}
		if p.Low < p.High && y.canShow(p.Low) && y.canShow(p.High) {
			c.printf(`<path d="M%v %vh6m-3 0V%vm-3 0h6" fill="none" stroke="%v"/>`, at[0]-3, y.toPixel(p.Low), y.toPixel(p.High), s.Color)
		}
	}
	c.drawPath(s, points)
	c.drawMarkers(s, points)
	c.WriteString("\n")
}

func (c *canvas) drawPath(s *Series, points [][2]float64) {
	if s.LineStyle == NoLine || len(points) < 2 {
		return
	}
	c.printf(`<path fill="none" stroke="%v" stroke-width="1.6" stroke-linejoin="round" `, s.Color)
	if s.LineStyle == Dashed {
		c.WriteString(`stroke-dasharray="5 3" `)
	}
	c.printf(`d="M%v %v`, points[0][0], points[0][1])
	step := "L%v %v"
	if s.LineStyle == Stairs {
		step = "H%vV%v"
	}
	for _, p := range points[1:] {
		c.printf(step, p[0], p[1])
	}
	c.WriteString(`"/>`)
}

func (c *canvas) drawMarkers(s *Series, points [][2]float64) {
	if s.Marker == "" || len(points) == 0 {
		return
	}
	width := 1.3
	if s.Marker == Dot {
		width = min(max(60/math.Sqrt(float64(len(points))), 2), 5)
	}
	c.printf(`<path fill="%v" stroke="%[1]v" stroke-width="%v" stroke-linecap="round" stroke-linejoin="round" d="`, s.Color, width)
	for _, p := range points {
		c.printf("M%v %v%v", p[0], p[1], string(s.Marker))
	}
	c.WriteString(`"/>`)
}
