package plot

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"
)

// A Timeline is lines and boxes along named lanes, over one axis of time. What
// is drawn, where and how is all in this value. Painting it only turns times
// into positions, and leaves out what has no room; [Script] does the same to
// its JSON, so that a page can zoom.
type Timeline struct {
	ID     string  `json:"-"` // tells its definitions from those of other pictures on a page
	Title  string  `json:"-"`
	Axis   string  `json:"-"` // its label, if that is not the unit of time
	Lanes  []Lane  `json:"-"`
	Bottom float64 `json:"bottom"` // where the axis is

	End    time.Duration `json:"end"`
	Styles []*Style      `json:"styles"` // in the order of painting
}

// TimelineWidth is that of every timeline.
const TimelineWidth = 920

// A Lane is a row. One that is not Ruled has only its name.
type Lane struct {
	Name    string
	Y       float64
	HasLine bool
}

// Attributes are those of an SVG element.
type Attributes map[string]string

// A Style is the marks that look alike.
type Style struct {
	Name       string     `json:"-"`      // in the legend, if it is not empty
	Group      string     `json:"group"`  // a page can switch a group on and off
	Hidden     bool       `json:"hidden"` // until then
	Box        bool       `json:"box"`    // or else its marks are lines
	Attributes Attributes `json:"look"`
	Head       string     `json:"-"`      // the end of its lines
	LabelColor string     `json:"ink"`    // of its labels
	Inside     bool       `json:"inside"` // they lie on the box, and need no halo
	Marks      []Mark     `json:"marks"`  // in the order of From
}

// The heads of lines, as SVG paths around the end.
const (
	Arrow = "M-6.5-2.4L-.5 0L-6.5 2.4z"
	Stop  = "M-2.6-2.6L2.6 2.6M-2.6 2.6L2.6-2.6"
)

// A Mark is a line from (From, Y0) to (To, Y1), or the box with those corners.
type Mark struct {
	From time.Duration `json:"from"`
	To   time.Duration `json:"to"`
	Y0   float64       `json:"y0"`
	Y1   float64       `json:"y1"`
	// Tooltip is what a page searches, and shows when the mark is pointed at.
	Tooltip string `json:"about,omitempty"`
	// The first of Labels that has room is written at the height LabelY.
	Labels []Label `json:"labels,omitempty"`
	LabelY float64 `json:"labelY,omitempty"`
}

// A Label is a text with its width. One that is Bound has room only within its mark.
type Label struct {
	Text       string  `json:"text"`
	Width      float64 `json:"width"`
	FitsInMark bool    `json:"bound,omitempty"`
}

// NewLabel returns a label that may reach past its mark.
func NewLabel(text string) Label {
	return Label{Text: text, Width: math.Ceil(estimateTextWidth(text, labelSize))}
}

// NewInnerLabel returns a label that may not.
func NewInnerLabel(text string) Label { return Label{text, NewLabel(text).Width, true} }

// A View is the stretch of time that is painted, and the rules for it.
type View struct {
	From time.Duration `json:"from"`
	To   time.Duration `json:"to"`
	// MaxMarks is how many marks of a style are painted. Of more, an even sample is.
	MaxMarks int `json:"most"`
}

// Rules of painting that [Script] is given too.
const (
	maxLabeledMarks = 50  // marks of a style in view
	maxArrowheads   = 150 // lines with heads in view; more of them fade, and lose their heads
	minBoxWidth     = 2   // of a box
	sampledNotice   = "Too many to draw: this is an even sample."
)

// SelectTimeUnit returns the unit for the axis of a run of that length, and the axis's label.
func SelectTimeUnit(end time.Duration) (time.Duration, string) {
	if end < 5*time.Second {
		return time.Millisecond, "Time (ms)"
	}
	return time.Second, "Time (s)"
}

// SVG draws one view of the timeline.
func (t *Timeline) SVG(v View) string {
	const right = TimelineWidth - marginRight
	keys, legendHeight := renderLegend(t.listLegendEntries(), marginLeft, right, t.Bottom+marginBottom+2)
	var c canvas
	c.beginSVG(t.Title, TimelineWidth, t.Bottom+marginBottom+legendHeight+8)
	c.printf(`<defs><clipPath id="%v-clip"><rect x="%v" width="%v" height="%v"/></clipPath>`, t.ID, marginLeft, right-marginLeft, t.Bottom)
	for i, s := range t.Styles {
		if s.Head != "" {
			c.printf(`<marker id="%v-%v" orient="auto" markerUnits="userSpaceOnUse" viewBox="-8 -5 12 10" markerWidth="12" markerHeight="10">`, t.ID, i)
			c.printf(`<path d="%v" fill="%v" stroke="%[2]v" stroke-width="1.1"/></marker>`, s.Head, s.Attributes["stroke"])
		}
	}
	c.WriteString("</defs>\n")
	free := 0.0
	for _, lane := range t.Lanes {
		if lane.HasLine {
			c.drawLine(marginLeft, lane.Y, right, lane.Y, "#aab0b8")
		}
		if lane.Y >= free {
			c.drawText(marginLeft-10, lane.Y+4.5, "end", lane.Name)
			free = lane.Y + fontSize
		}
	}
	_, label := SelectTimeUnit(t.End)
	c.drawLine(marginLeft, t.Bottom, right, t.Bottom, TextColor)
	c.drawText((marginLeft+right)/2, t.Bottom+38, "middle", cmp.Or(t.Axis, label))
	c.WriteString(keys)
	c.WriteString(`<g class="ticks">`)
	t.paintTicks(&c, v)
	c.printf(`</g>`+"\n"+`<g class="marks" clip-path="url(#%v-clip)">`, t.ID)
	labels := t.paintMarks(&c, v)
	c.printf(`</g><g class="labels" font-size="%v" stroke-width="3" stroke-linejoin="round" paint-order="stroke">`, labelSize)
	return c.String() + labels + "</g></svg>\n"
}

func (t *Timeline) listLegendEntries() (keys []legendEntry) {
	for _, s := range slices.SortedStableFunc(slices.Values(t.Styles), func(a, b *Style) int { return cmp.Compare(a.Group, b.Group) }) {
		if s.Name == "" || s.Hidden || len(s.Marks) == 0 {
			continue
		}
		keys = append(keys, legendEntry{s.Name, func(c *canvas, x, y float64) {
			c.beginGroup(s.Attributes, t.formatMarkerURL(slices.Index(t.Styles, s)), 1)
			if s.Box {
				c.drawShape(s, x, x+sampleWidth, y-5, y+5)
			} else if first := s.Marks[0]; first.From == first.To && first.Y0 == first.Y1 {
				c.drawShape(s, x+sampleWidth/2, x+sampleWidth/2, y, y)
			} else {
				c.drawShape(s, x, x+sampleWidth-2, y, y)
			}
			c.WriteString("</g>")
		}})
	}
	return keys
}

func (t *Timeline) formatMarkerURL(style int) string {
	if t.Styles[style].Head == "" {
		return ""
	}
	return fmt.Sprintf("url(#%s-%d)", t.ID, style)
}

func (v View) toPixel(t time.Duration) float64 {
	return marginLeft + float64(t-v.From)/float64(v.To-v.From)*(TimelineWidth-marginLeft-marginRight)
}

func (t *Timeline) paintTicks(c *canvas, v View) {
	unit, _ := SelectTimeUnit(t.End)
	step := max(time.Duration(math.Round(RoundUpToNiceStep(float64(v.To-v.From)/12))), 1)
	decimals := max(0, len(strconv.Itoa(int(unit)))-len(strconv.Itoa(int(step))))
	for at := (max(v.From, 0) + step - 1) / step * step; at <= v.To; at += step {
		c.drawLine(v.toPixel(at), t.Bottom, v.toPixel(at), t.Bottom+5, TextColor)
		c.drawText(v.toPixel(at), t.Bottom+19, "middle", strconv.FormatFloat(float64(at)/float64(unit), 'f', decimals, 64))
	}
}

// paintMarks paints the marks in view, and returns their labels, which go on top.
func (t *Timeline) paintMarks(c *canvas, v View) string {
	inView, headed := make([][]int, len(t.Styles)), 0
	for i, s := range t.Styles {
		for j := range s.Marks {
			if m := &s.Marks[j]; !s.Hidden && m.To >= v.From && m.From <= v.To {
				inView[i] = append(inView[i], j)
			}
		}
		if s.Head != "" {
			headed += min(len(inView[i]), v.MaxMarks)
		}
	}
	var labelled []styledMark
	var note canvas
	for i, s := range t.Styles {
		if len(inView[i]) == 0 {
			continue
		}
		if len(inView[i]) > v.MaxMarks && note.Len() == 0 {
			note.printf(`<text x="%v" y="%v" fill="%v" text-anchor="end">%v</text>`, TimelineWidth-marginRight, t.Bottom+38, Gray, sampledNotice)
		}
		crowded := s.Head != "" && headed > maxArrowheads
		// Lines with heads cross each other's labels, so they are counted together.
		few := len(inView[i]) <= maxLabeledMarks && (s.Head == "" || headed <= maxLabeledMarks)
		if crowded {
			c.beginGroup(s.Attributes, "", max(0.2, math.Sqrt(maxArrowheads/float64(headed))))
		} else {
			c.beginGroup(s.Attributes, t.formatMarkerURL(i), 1)
		}
		for _, j := range inView[i] {
			// The fractions of the golden ratio's multiples sample evenly, and fall in with no period of the run.
			if _, rank := math.Modf(float64(j) * math.Phi); rank*float64(len(inView[i])) > float64(v.MaxMarks) {
				continue
			}
			m := &s.Marks[j]
			c.drawShape(s, v.toPixel(m.From), v.toPixel(m.To), m.Y0, m.Y1)
			if len(m.Labels) > 0 && (few || m.Labels[0].FitsInMark) {
				labelled = append(labelled, styledMark{s, m})
			}
		}
		c.WriteString("</g>\n")
	}
	return note.String() + paintLabels(labelled, v)
}

type styledMark struct {
	*Style
	*Mark
}

// paintLabels starts with the marks in front, and skips a label that would meet another at its height.
func paintLabels(labelled []styledMark, v View) string {
	var c canvas
	taken := map[float64][][2]float64{}
	for _, p := range slices.Backward(labelled) {
		from, to := max(v.toPixel(p.From), marginLeft), min(v.toPixel(p.To), TimelineWidth-marginRight)
		halo := "#fff"
		if p.Inside {
			from, halo = from+7, "none"
		} else if !p.Box { // beside the line, where it passes the label's height
			from = v.toPixel(p.From)
			if p.Y0 != p.Y1 {
				from += (v.toPixel(p.To) - from) * (p.LabelY - p.Y0) / (p.Y1 - p.Y0)
			}
			from += 5
			if from < marginLeft || from > TimelineWidth-marginRight {
				continue
			}
		}
		for _, label := range p.Labels {
			x := min(from, TimelineWidth-label.Width-2)
			meets := func(other [2]float64) bool { return x < other[1] && other[0] < x+label.Width+5 }
			if (!label.FitsInMark || from+label.Width <= to) && !slices.ContainsFunc(taken[p.LabelY], meets) {
				c.printf(`<text x="%v" y="%v" fill="%v" stroke="%v">%v</text>`, x, p.LabelY, p.LabelColor, halo, label.Text)
				taken[p.LabelY] = append(taken[p.LabelY], [2]float64{x, x + label.Width + 5})
				break
			}
		}
	}
	return c.String()
}

func (c *canvas) beginGroup(look Attributes, head string, opacity float64) {
	c.WriteString("<g")
	for _, name := range slices.Sorted(maps.Keys(look)) {
		c.printf(` %v="%v"`, name, look[name])
	}
	if head != "" {
		c.printf(` marker-end="%v"`, head)
	}
	if opacity < 1 {
		c.printf(` stroke-opacity="%v"`, opacity)
	}
	c.WriteString(">")
}

func (c *canvas) drawShape(s *Style, x0, x1, y0, y1 float64) {
	if !s.Box {
		c.printf(`<line x1="%v" y1="%v" x2="%v" y2="%v"/>`, x0, y0, x1, y1)
		return
	}
	x0, x1 = max(x0, 0), min(x1, TimelineWidth)
	c.printf(`<rect x="%v" y="%v" width="%v" height="%v"/>`, x0, y0, max(x1-x0, minBoxWidth), y1-y0)
}
