package reports

import (
	"errors"
	"fmt"
	"html"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/cluster"
	"example.com/squall/harness"
	"example.com/squall/internal/plot"
	"example.com/squall/topology"
	"example.com/squall/trace"
)

// With these limits, a page stays under 5 MB however long the run is.
const (
	maxSceneBytes = 2400 << 10
	maxLogBytes   = 400 << 10
	maxLogLines   = 2000
	maxPageText   = 20_000 // characters of one witness, line of a story or scenario
)

type runPage struct {
	heading
	Witness       *checkers.Result
	Replay        string
	Diagram       *pageChart
	Scene, Crop   string
	Opening, Hint string
	Story         []counterexampleStep
	Shrunk        bool
	Plots         []pageChart
	Checks        []checkers.Result
	Faults, Usage pageTable
	Logs          []logRow
	LogNodes      []topology.ID
	LogCrop       string
	Scenario      string
}

type counterexampleStep struct {
	Text string
	At   int64 // in nanoseconds; -1 if it names no time
}

type logRow struct {
	cluster.LogLine
	Clock string
	Near  bool // the page scrolls the logs to it
}

// writeResultPage writes the page of the run that a result describes, which it reads from its folder.
func writeResultPage(w io.Writer, r *harness.Result, program string) error {
	if r.Dir == "" {
		return getPageTemplates().ExecuteTemplate(w, "run.html", newRunPage(r, program))
	}
	d, err := loadVisualization(r)
	if err != nil {
		return err
	}
	return d.WritePage(w, program)
}

func loadVisualization(r *harness.Result) (*Visualization, error) {
	recording, err := harness.Open(r.Dir)
	if err != nil {
		return nil, err
	}
	if recording.Result.Digest != r.Digest {
		return nil, errors.New("the replay differs from the stored run; store it with --out to draw it")
	}
	recording.Result = r
	return NewVisualization(recording, Window{})
}

func newRunPage(r *harness.Result, program string) *runPage {
	p := &runPage{Title: r.Impl, Verdict: r.Verdict, Badge: r.Verdict.String(), Remarks: slices.Concat(listRemarks(r), r.Warnings)}
	p.Checks = mapSlice(r.Checks, func(c checkers.Result) checkers.Result {
		c.Explanation = plot.TruncateText(c.Explanation, maxPageText)
		return c
	})
	if r.Verdict != checkers.Pass {
		p.Witness = new(checkers.Worst(p.Checks))
	}
	if r.Dir == "" {
		p.Remarks = append(p.Remarks, formatHuntPass(r))
		return p
	}
	p.Replay = formatReplayCommand(r, program)
	count, _ := countEffectiveFaults(r.Faults)
	p.Facts = []fact{
		{"on", r.On}, {"nodes", fmt.Sprint(r.Nodes)}, {"seed", fmt.Sprint(r.Seed)},
		{"length", time.Duration(r.Seconds * 1e9).Round(time.Millisecond).String()}, {"messages", formatMessageCount(r)},
		{"faults that took effect", fmt.Sprintf("%d of %d", count, len(r.Faults))},
	}
	if r.Ops.Total() > 0 {
		p.Facts = append(p.Facts, fact{"operations", fmt.Sprintf("%d ok, %d failed, %d unknown", r.Ops.OK, r.Ops.Fail, r.Ops.Info)})
	}
	p.Faults = pageTable{faultColumns, mapSlice(r.Faults, formatFaultCells)}
	p.Usage = pageTable{[]string{"Node", "CPU", "Peak memory"}, mapSlice(r.Usage, func(u harness.NodeUsage) []string {
		return []string{r.Names.Of(u.Node), fmt.Sprintf("%.0f ms", 1000*u.CPUSeconds), fmt.Sprintf("%d MiB", u.PeakBytes>>20)}
	})}
	return p
}

// WritePage writes the run as one HTML file that needs nothing else.
func (d *Visualization) WritePage(w io.Writer, program string) error {
	p := newRunPage(d.Result, program)
	if err := d.addDiagram(p); err != nil {
		return err
	}
	p.Opening = "Reset"
	if d.Result.Verdict == checkers.Fail {
		p.Opening = "Violation"
	}
	if !slices.ContainsFunc(d.Record.Trace, func(e trace.Event) bool { return e.Text != "" }) && d.Result.On != harness.Sim {
		p.Hint = "A real run stores the types of its messages. The page of a replay with --out has their contents too."
	}
	if d.Result.Unrepeatable {
		p.Hint = noReplayNotice
	}
	until, named := d.violation.getLastTime()
	if !named {
		until = d.end
	}
	for _, line := range d.FormatCounterexample(until + time.Microsecond) {
		step := counterexampleStep{plot.TruncateText(line.Text, maxPageText), -1}
		if line.Seconds != nil {
			step.At = int64(math.Round(*line.Seconds * 1e9))
		}
		p.Story = append(p.Story, step)
	}
	p.Shrunk, p.Plots = len(d.Result.Story) > 0, mapSlice(d.renderPlots(), toPageChart)
	scenario := d.Scenario
	scenario.Schedule, scenario.Operations = scenario.Schedule[:min(len(scenario.Schedule), maxLogLines)], scenario.Operations[:min(len(scenario.Operations), maxLogLines)]
	p.Scenario = plot.TruncateText(string(scenario.YAML()), maxPageText)
	d.addLogs(p)
	return getPageTemplates().ExecuteTemplate(w, "run.html", p)
}

// addDiagram holds fewer events until they fit.
func (d *Visualization) addDiagram(p *runPage) (err error) {
	for limit := maxEvents; ; limit = limit * 9 / 10 * maxSceneBytes / len(p.Scene) {
		g := d.buildDiagram("timeline", limit)
		if p.Scene, err = compressToBase64(func(w io.Writer) error { return g.WriteScene(w, g.buildView(maxMarks)) }); err != nil {
			return err
		}
		limit = g.last - g.first
		if len(p.Scene) > maxSceneBytes && limit > maxMarks {
			continue
		}
		// The page's script paints this anew, at any window, so no one window's samples go with it.
		f := g.renderChart(maxCompactMarks)
		p.Diagram = new(toPageChartWithoutSamples(f))
		if limit < len(d.Record.Trace) {
			p.Crop = fmt.Sprintf("Of the run's %d events, this page holds the %d from %s to %s. \"chaos report --from --to\" draws another stretch.",
				len(d.Record.Trace), limit, trace.Clock(g.includedWindow.From), trace.Clock(g.includedWindow.To))
		}
		return nil
	}
}

// addLogs keeps the lines nearest to the centre.
func (d *Visualization) addLogs(p *runPage) {
	const maxLine = 500
	logs := d.Record.Logs
	for limit := maxLogLines; ; limit /= 2 {
		first, end := findNearestRange(logs, func(l *cluster.LogLine) time.Duration { return l.Time }, d.center, limit)
		size := 0
		p.Logs = mapSlice(logs[first:end], func(l cluster.LogLine) logRow {
			l.Text = plot.TruncateText(l.Text, maxLine)
			size += len(html.EscapeString(l.Text)) + 4*strings.Count(l.Text, "+") // a template escapes that too
			return logRow{LogLine: l, Clock: trace.Clock(l.Time)}
		})
		if size <= maxLogBytes {
			break
		}
	}
	if len(p.Logs) < len(logs) {
		p.LogCrop = fmt.Sprintf("These are %d of %d lines; the folder logs of the run has them all.", len(p.Logs), len(logs))
	}
	if at, named := d.violation.getLastTime(); named && len(p.Logs) > 0 && at == d.center {
		near, _ := findNearestRange(p.Logs, func(l *logRow) time.Duration { return l.Time }, at+time.Microsecond, 1)
		p.Logs[near].Near = true
	}
	p.LogNodes = mapSlice(p.Logs, func(l logRow) topology.ID { return l.Node })
	slices.Sort(p.LogNodes)
	p.LogNodes = slices.Compact(p.LogNodes)
}
