package plot

import (
	_ "embed" // for the script
	"encoding/json"
	"io"
)

// Script defines paint(svg, scene, view) for a page. It paints another view
// into the picture that [Timeline.SVG] drew, from what [Timeline.WriteScene] wrote.
//
//go:embed paint.js
var Script string

// WriteScene writes the timeline as JSON, with the view to start from.
func (t *Timeline) WriteScene(w io.Writer, v View) error {
	unit, _ := SelectTimeUnit(t.End)
	heads := make([]string, len(t.Styles))
	for i := range heads {
		heads[i] = t.formatMarkerURL(i)
	}
	return json.NewEncoder(w).Encode(map[string]any{
		"timeline": t, "view": v, "heads": heads, "unit": unit, "ink": TextColor, "grey": Gray,
		"width": TimelineWidth, "left": marginLeft, "right": TimelineWidth - marginRight,
		"mostLabelled": maxLabeledMarks, "crowd": maxArrowheads, "leastWidth": minBoxWidth, "sampled": sampledNotice,
	})
}
