package reports

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"example.com/squall/checkers"
	"example.com/squall/harness/compare"
	"example.com/squall/internal/plot"
	"example.com/squall/placement/schedule"
)

type scheduleLine struct {
	Algorithm      string     `json:"algorithm"`
	Makespan       float64    `json:"makespan"`
	Bound          float64    `json:"bound"`
	Gap            *float64   `json:"gap"`
	Optimal        bool       `json:"optimal"`
	Processors     int        `json:"processors_used"`
	Duplicates     int        `json:"duplicates"`
	Balance        float64    `json:"balance"`
	ComputeSeconds float64    `json:"compute_seconds"`
	Tasks          []slotLine `json:"tasks"`
}

type slotLine struct {
	Task      json.RawMessage `json:"task"` // its number, or its name if the graph has names
	Processor int             `json:"processor"`
	Start     float64         `json:"start"`
}

// NewScheduleAnalysis returns the study of the schedules of one graph, with a Gantt chart of each.
func NewScheduleAnalysis(r *schedule.Result) *Analysis {
	g, best := r.Graph, r.Best()
	s := &Analysis{header: []string{"algorithm", "makespan", "gap", "speed-up", "processors used", "duplicates", "balance", "time"}}
	s.Title = fmt.Sprintf("%s: %s on %s", g.Name, english.Plural(len(g.Time), "task", ""), english.Plural(r.Processors, "processor", ""))
	s.Verdict, s.Badge = checkers.Pass, "optimal"
	s.Remarks = []string{fmt.Sprintf("The optimum is %s: no schedule is shorter, even with duplication.", formatDecimal(best.Makespan))}
	if !r.IsOptimal(best) {
		s.Badge = "valid"
		s.Remarks = []string{fmt.Sprintf("The shortest schedule found takes %s. Gaps are to a lower bound of %s.", formatDecimal(best.Makespan), formatDecimal(r.Bound))}
	}
	s.notes = []string{"Balance is the greatest load over the mean load of all processors."}
	longest := slices.Max(mapSlice(r.Answers, func(a schedule.Solution) float64 { return a.Makespan }))
	var lines []scheduleLine
	for _, a := range r.Answers {
		line := newScheduleLine(r, a)
		lines, s.rows = append(lines, line), append(s.rows, []string{
			a.Algorithm, formatDecimal(a.Makespan), formatGap(line.Gap), fmt.Sprintf("%.2f", cmp.Or(g.TotalWork(), 1)/cmp.Or(a.Makespan, 1)),
			strconv.Itoa(line.Processors), strconv.Itoa(line.Duplicates), fmt.Sprintf("%.2f", line.Balance), formatQuantity(line.ComputeSeconds, compare.Seconds),
		})
		s.addGanttChart(r, a, longest)
	}
	s.writeJSON = newJSONLinesWriter(lines)
	return s
}

func newScheduleLine(r *schedule.Result, a schedule.Solution) scheduleLine {
	line := scheduleLine{
		Algorithm: a.Algorithm, Makespan: a.Makespan, Bound: r.Bound, Gap: computeGap(a.Makespan, r.Bound, r.IsOptimal(a)), Optimal: r.IsOptimal(a),
		Duplicates: len(a.Slots) - len(r.Graph.Time), Balance: 1, ComputeSeconds: a.Elapsed.Seconds(),
	}
	loads, used, total := make([]float64, r.Processors), map[int]bool{}, 0.0
	for _, slot := range a.Slots {
		task, time := []byte(r.Graph.TaskName(slot.Task)), r.Graph.Time[slot.Task]
		if r.Graph.Names != nil {
			task, _ = json.Marshal(string(task)) // a string never fails
		}
		loads[slot.Processor], used[slot.Processor], total = loads[slot.Processor]+time, true, total+time
		line.Tasks = append(line.Tasks, slotLine{task, slot.Processor, slot.Start})
	}
	line.Processors = len(used)
	if total > 0 {
		line.Balance = slices.Max(loads) * float64(r.Processors) / total
	}
	return line
}

func (s *Analysis) addGanttChart(r *schedule.Result, a schedule.Solution, longest float64) {
	g := r.Graph
	chart := &plot.Gantt{
		Title: "The schedule of " + a.Algorithm, X: plot.Axis{Label: "Time", Max: longest * 1.01},
		Kinds: []string{"task"}, Rules: []plot.Rule{{At: r.Bound, Name: "lower bound"}},
	}
	if len(a.Slots) > len(g.Time) {
		chart.Kinds = append(chart.Kinds, "duplicate")
	}
	var rows [][]string
	ran := make([]int, len(g.Time))
	for _, slot := range slices.SortedStableFunc(slices.Values(a.Slots), func(a, b schedule.Slot) int { return cmp.Compare(a.Start, b.Start) }) {
		for len(chart.Rows) <= slot.Processor {
			chart.Rows = append(chart.Rows, "P"+strconv.Itoa(len(chart.Rows)))
		}
		box := plot.Box{Row: slot.Processor, Kind: ran[slot.Task], From: slot.Start, To: slot.Start + g.Time[slot.Task], Label: Sanitize(g.TaskName(slot.Task))}
		chart.Boxes, ran[slot.Task] = append(chart.Boxes, box), 1
		rows = append(rows, []string{box.Label, strconv.Itoa(slot.Processor), formatExact(box.From), formatExact(box.To)})
	}
	caption := fmt.Sprintf("The schedule of %s, which takes %s.", a.Algorithm, formatDecimal(a.Makespan))
	s.addChart("gantt-"+a.Algorithm, caption, chart.SVG(), []string{"task", "processor", "start", "end"}, rows)
}
