package reports

import (
	"fmt"
	"io"
	"path/filepath"
	"time"

	"example.com/squall/harness"
	"example.com/squall/history"
	"example.com/squall/internal/plot"
	"example.com/squall/trace"
)

// A Chart is one plot, the same on a page and in a file.
type Chart struct {
	Name    string // of its files, without an ending
	Caption string
	SVG     string
	// WriteSamples writes the data behind it, as CSV.
	WriteSamples func(io.Writer) error
}

// ExportCharts writes each figure and its samples into the folder "figures" of dir, and returns their paths.
func ExportCharts(dir string, figures []Chart) ([]string, error) {
	paths := []string{}
	for _, f := range figures {
		base := filepath.Join(dir, "figures", f.Name)
		err := SaveFile(base+".svg", func(w io.Writer) error {
			_, err := io.WriteString(w, f.SVG)
			return err
		})
		if err == nil {
			err = SaveFile(base+".csv", f.WriteSamples)
		}
		if err != nil {
			return nil, err
		}
		paths = append(paths, base+".svg", base+".csv")
	}
	return paths, nil
}

// A Visualization is a stored run, made ready for its page and its figures.
type Visualization struct {
	*harness.Recording
	operations []history.Operation
	end        time.Duration
	violation  violation
	witness    *positionedCut // the cut that it is drawn to show, if any
	window     Window         // that the diagram opens at
	center     time.Duration  // a page that cannot hold everything keeps what is near this
}

// NewVisualization prepares a run to be drawn, with its diagram at the given window.
func NewVisualization(r *harness.Recording, window Window) (d *Visualization, err error) {
	d = &Visualization{Recording: r, end: max(r.Record.Elapsed, time.Millisecond), window: window}
	if d.operations, err = r.Record.History.Operations(); err != nil {
		return nil, fmt.Errorf("its history: %w", err)
	}
	if t := r.Record.Trace; len(t) > 0 {
		d.end = max(d.end, t[len(t)-1].Time)
	}
	if window.From >= d.end {
		return nil, fmt.Errorf("the run ends at %s, before %s", trace.Clock(d.end), trace.Clock(window.From))
	}
	d.violation = findViolation(r.Result, d.end)
	d.center = (window.From + min(window.To, d.end)) / 2
	aroundCut, hasCut := d.positionInvariantCut()
	if window == (Window{}) {
		d.window = aroundCut
		if !hasCut {
			d.window = d.selectInitialWindow()
		}
		d.center = d.window.From
		if len(d.violation.times) > 0 {
			d.center, _ = d.violation.getLastTime()
		}
	}
	return d, nil
}

// RenderCharts returns the space-time diagram, and the plots over the whole run.
func (d *Visualization) RenderCharts() []Chart {
	return append([]Chart{d.buildDiagram("timeline", maxEvents).renderChart(maxMarks)}, d.renderPlots()...)
}

// Limits of the diagram.
const (
	maxEvents       = 120_000 // that it holds
	maxMarks        = 800     // of one style in view
	maxCompactMarks = 250     // the same, where a page has little room
)

func (g *diagram) buildView(most int) plot.View {
	// A window that reaches past what is held would be mostly blank.
	w := g.window
	if g.includedWindow.From > 0 && g.includedWindow.From < w.To {
		w.From = max(w.From, g.includedWindow.From)
	}
	if g.includedWindow.To < g.end && g.includedWindow.To > w.From {
		w.To = min(w.To, g.includedWindow.To)
	}
	return plot.View{From: w.From, To: w.To, MaxMarks: most}
}

func (g *diagram) renderChart(most int) Chart {
	view := g.buildView(most)
	return Chart{
		Name: "timeline", SVG: g.SVG(view), Caption: g.Title + ".",
		WriteSamples: func(w io.Writer) error {
			var rows [][]string
			for _, s := range g.Styles {
				for _, m := range s.Marks {
					if m.Tooltip != "" && m.To >= view.From && m.From <= view.To {
						rows = append(rows, []string{formatExact(toSeconds(m.From)), formatExact(toSeconds(m.To)), s.Group, m.Tooltip})
					}
				}
			}
			return writeCSV(w, []string{"from_seconds", "to_seconds", "group", "what"}, rows)
		},
	}
}
