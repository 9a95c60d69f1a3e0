package reports

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"example.com/squall/checkers"
	"example.com/squall/internal/plot"
	"example.com/squall/placement/assign"
)

type assignLine struct {
	Algorithm      string    `json:"algorithm"`
	Feasible       bool      `json:"feasible"`
	Reason         string    `json:"reason,omitempty"`
	Cost           *float64  `json:"cost"`
	Execution      *float64  `json:"execution,omitempty"`
	Communication  *float64  `json:"communication,omitempty"`
	Bound          *float64  `json:"bound,omitempty"`
	Gap            *float64  `json:"gap,omitempty"`
	Optimal        bool      `json:"optimal"`
	Balance        float64   `json:"balance,omitempty"`
	ComputeSeconds float64   `json:"compute_seconds"`
	TimedOut       bool      `json:"timed_out"`
	Loads          []float64 `json:"loads,omitempty"`
	Assignment     []int     `json:"assignment"`
	Order          [][]int   `json:"order,omitempty"`
}

// NewAssignmentAnalysis returns the study of the methods' answers to one problem.
func NewAssignmentAnalysis(r *assign.Result) *Analysis {
	p := r.Problem
	s := &Analysis{header: []string{"algorithm", "cost", "execution", "communication", "gap", "balance", "time"}}
	s.Title = fmt.Sprintf("%s: %s on %s", p.Name, english.Plural(p.TaskCount(), "task", ""), english.Plural(p.ProcessorCount(), "processor", ""))
	var lines []assignLine
	for i := range r.Answers {
		a := &r.Answers[i]
		line := assignLine{Algorithm: a.Algorithm, ComputeSeconds: a.Elapsed.Seconds(), TimedOut: a.TimedOut, Assignment: a.Assignment, Order: a.Order}
		row := []string{a.Algorithm, "infeasible", "-", "-", "-", "-", formatLatency(line.ComputeSeconds)}
		switch {
		case r.Infeasible != "":
			line.Reason = r.Infeasible
		case a.Assignment == nil:
			line.Reason, row[1] = "this method found no assignment, which does not prove that there is none", "none found"
		default:
			line.Feasible, line.Cost, line.Execution, line.Communication = true, new(a.Cost()), &a.Execution, &a.Communication
			line.Optimal, line.Bound, line.Balance, line.Loads = r.IsOptimal(a), &r.Bound, a.Balance(), a.Loads
			line.Gap = computeGap(a.Cost(), r.Bound, line.Optimal)
			copy(row[1:], []string{formatDecimal(a.Cost()), formatDecimal(a.Execution), formatDecimal(a.Communication), formatGap(line.Gap), fmt.Sprintf("%.2f", line.Balance)})
		}
		if a.TimedOut {
			row[6] += ", cut short"
		}
		lines, s.rows = append(lines, line), append(s.rows, row)
	}
	s.writeJSON = newJSONLinesWriter(lines)
	s.summarizeAssignments(r)
	return s
}

func (s *Analysis) summarizeAssignments(r *assign.Result) {
	best, conclusion := r.Best(), ""
	switch {
	case r.Infeasible != "":
		s.Verdict, s.Badge, conclusion = checkers.Unknown, "infeasible", "There is no assignment: "+r.Infeasible+"."
	case best == nil:
		s.Verdict, s.Badge, conclusion = checkers.Unknown, "undecided", "No assignment was found, and none was ruled out. Try exact, with a longer --timeout."
	case r.IsOptimal(best):
		s.Verdict, s.Badge, conclusion = checkers.Pass, "optimal", fmt.Sprintf("The optimum is %s, and that is proved.", formatDecimal(best.Cost()))
	default:
		s.Verdict, s.Badge = checkers.Pass, "feasible"
		conclusion = fmt.Sprintf("The best cost found is %s. Gaps are to a lower bound of %s.", formatDecimal(best.Cost()), formatDecimal(r.Bound))
	}
	s.Remarks = []string{conclusion}
	if best == nil {
		return
	}
	s.notes = []string{"Balance is the greatest load over the mean load."}
	if len(best.Assignment) <= 100 {
		for k := range best.Loads {
			s.notes = append(s.notes, fmt.Sprintf("Processor %d, by %s: %s", k, best.Algorithm, formatTasksOnProcessor(best, k)))
		}
	}
	s.addAssignmentCharts(r)
}

func formatTasksOnProcessor(a *assign.Solution, k int) string {
	var tasks []int
	for task, at := range a.Assignment {
		if at == k {
			tasks = append(tasks, task)
		}
	}
	if tasks == nil {
		return "no tasks"
	} else if a.Order != nil {
		tasks = a.Order[k]
	}
	return strings.Join(mapSlice(tasks, strconv.Itoa), " ")
}

func (s *Analysis) addAssignmentCharts(r *assign.Result) {
	costs := &plot.Gantt{Title: "Cost", X: plot.Axis{Label: "Cost"}, Kinds: []string{"execution", "communication"}, Rules: []plot.Rule{{At: r.Bound, Name: "lower bound"}}}
	if r.IsOptimal(r.Best()) {
		costs.Rules[0].Name = "optimum"
	}
	loads := &plot.Chart{Title: "Load on each processor", Width: plot.TimelineWidth, Height: 280, Y: plot.Axis{Label: "Load of a processor"}}
	var costRows, loadRows [][]string
	for _, a := range r.Answers {
		if a.Assignment == nil {
			continue
		}
		row := len(costs.Rows)
		costs.Rows, costRows = append(costs.Rows, a.Algorithm), append(costRows, []string{a.Algorithm, formatExact(a.Execution), formatExact(a.Communication)})
		costs.Boxes = append(costs.Boxes,
			plot.Box{Row: row, To: a.Execution, Label: formatDecimal(a.Execution)},
			plot.Box{Row: row, Kind: 1, From: a.Execution, To: a.Cost(), Label: formatDecimal(a.Communication)})
		series := plot.Series{Color: plot.SelectColor(row), Marker: plot.SelectMarker(row)}
		for k, load := range a.Loads {
			series.Points = append(series.Points, plot.Point{X: float64(row) + 0.5*((float64(k)+0.5)/float64(len(a.Loads))-0.5), Y: load})
			loadRows = append(loadRows, []string{a.Algorithm, strconv.Itoa(k), formatExact(load)})
		}
		loads.Series, loads.X.Ticks, loads.X.Groups = append(loads.Series, series), append(loads.X.Ticks, plot.Tick{Value: float64(row), Label: a.Algorithm}), row+1
	}
	s.addChart("cost", "What each method's answer costs.", costs.SVG(), []string{"algorithm", "execution", "communication"}, costRows)
	s.addChart("loads", "The execution cost on each processor, from processor 0 on the left.", loads.SVG(), []string{"algorithm", "processor", "load"}, loadRows)
}
