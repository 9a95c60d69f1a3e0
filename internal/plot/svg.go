// Package plot draws charts and timelines as SVG. A picture stands alone: it has
// no style sheet and no script, so a page and a paper show the same thing.
//
// Every node of a run is the chaos program started again, so this package does
// no work at start-up, where gonum/plot would add milliseconds to each.
package plot

import (
	"encoding/xml"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Colours with a fixed meaning.
const (
	TextColor = "#1f2328"
	Gray      = "#6b7280"
	GridColor = "#e3e6ea"
	Red       = "#c8102e" // a violation, and nothing else
	Amber     = "#e69f00" // a fault
	// FaultTextColor is for words about a fault, as Amber is too light to read.
	FaultTextColor = "#8a5a00"
)

// palette follows Okabe and Ito's, which most colour-blind readers can tell apart.
var palette = []string{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#6a51a3", "#8c6d31", "#000000"}

// SelectColor returns the colour of the i-th of several things.
func SelectColor(i int) string { return palette[i%len(palette)] }

const (
	fontSize        = 13
	labelSize       = 11.5
	legendRowHeight = 19 // from one row of a legend to the next
)

// A canvas is an SVG being written.
type canvas struct{ strings.Builder }

// printf writes markup. It escapes every string, and rounds every float.
func (c *canvas) printf(format string, args ...any) {
	for i, arg := range args {
		switch arg := arg.(type) {
		case string:
			var escaped strings.Builder
			_ = xml.EscapeText(&escaped, []byte(arg)) // a Builder never fails
			args[i] = escaped.String()
		case float64:
			args[i] = strconv.FormatFloat(math.Round(arg*100)/100, 'f', -1, 64)
		}
	}
	fmt.Fprintf(c, format, args...)
}

func (c *canvas) beginSVG(title string, width, height float64) {
	c.printf(`<svg xmlns="http://www.w3.org/2000/svg" width="%v" height="%v" viewBox="0 0 %[1]v %[2]v" role="img" aria-label="%v" `, width, height, title)
	c.printf(`font-family="Helvetica, Arial, sans-serif" font-size="%v" fill="%v">`+"\n", fontSize, TextColor)
	c.printf(`<rect width="%v" height="%v" fill="#fff"/>`+"\n", width, height)
}

func (c *canvas) drawLine(x1, y1, x2, y2 float64, colour string) {
	c.printf(`<line x1="%v" y1="%v" x2="%v" y2="%v" stroke="%v"/>`, x1, y1, x2, y2, colour)
}

func (c *canvas) drawText(x, y float64, anchor, text string) {
	c.printf(`<text x="%v" y="%v" text-anchor="%v">%v</text>`, x, y, anchor, text)
}

// A legendEntry is an entry of a legend. Its sample is drawn from x to x+sampleWidth, around y.
type legendEntry struct {
	name       string
	drawSample func(c *canvas, x, y float64)
}

const sampleWidth = 22

// renderLegend lays keys out in rows between left and right, and returns their markup and height.
func renderLegend(keys []legendEntry, left, right, top float64) (markup string, height float64) {
	var c canvas
	x := left
	for _, k := range keys {
		name := truncateToWidth(k.name, right-left-sampleWidth-6)
		width := sampleWidth + 6 + estimateTextWidth(name, fontSize)
		if height == 0 || x+width > right {
			x, height = left, height+legendRowHeight
		}
		y := top + height - legendRowHeight/2
		k.drawSample(&c, x, y)
		c.drawText(x+sampleWidth+6, y+4.5, "start", name)
		x += width + 16
	}
	return c.String() + "\n", height
}

// truncateToWidth takes out the middle of a name that is too wide, since names tend to differ at their ends.
func truncateToWidth(name string, width float64) string {
	runes := []rune(name)
	for keep := min(len(runes)/2, 60); keep > 0 && estimateTextWidth(name, fontSize) > width; keep-- {
		name = string(runes[:keep*2/3]) + "…" + string(runes[len(runes)-keep*4/3:])
	}
	return name
}

// estimateTextWidth estimates the width of DejaVu Sans, the wide font that Linux falls back on without Helvetica or Arial.
func estimateTextWidth(text string, size float64) (width float64) {
	for _, r := range text {
		switch {
		case strings.ContainsRune("ijlI .,:;'/|", r):
			width += 0.32
		case strings.ContainsRune("frt()[]-", r):
			width += 0.4
		case r > 0x2000 || strings.ContainsRune("mwMW%@+=<>#&~", r):
			width += 0.95
		case r >= 'A' && r <= 'Z':
			width += 0.75
		default:
			width += 0.635
		}
	}
	return width * size
}

// TruncateText shortens a text to that many characters.
func TruncateText(text string, length int) string {
	count := 0
	for i := range text {
		count++
		if count > length {
			return text[:i] + "…"
		}
	}
	return text
}

// RoundUpToNiceStep returns the least of 1, 2 or 5 times a power of ten that is at least the given value.
func RoundUpToNiceStep(least float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= least {
			return factor * power
		}
	}
	return 10 * power
}
