package workloads

import (
	"context"
	"slices"
	"sort"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/trace"
	"example.com/squall/trace/computation"
)

// MonitorLayer is the name of the layer in which monitors run, so that their messages order none of the program's events.
const MonitorLayer = "monitor"

// The variables of the monitored workload.
const (
	// The program exposes these: a number, from its start, and true after its last event.
	Watched = "x"
	Ended   = "ended"
	// A monitor exposes these: its answer and, if it knows the least witness, how many events of each node that has.
	Holds   = "holds"
	Witness = "cut"
)

// Answered is the notice with which a monitor lets the program above it halt.
type Answered struct{}

// Monitored returns the workload in which monitors answer a question about a
// program while it runs. They must say what "chaos detect" says of the same run.
func Monitored(question string) Workload {
	return Workload{
		Name: "monitored", Duration: 400 * time.Millisecond, UntilHalted: true,
		Checks: []Check{{Order: CausalOrder, ReadsMessages: true, Judge: func(ctx context.Context, r *Run) checkers.Result { return r.checkMonitors(ctx, question) }}},
		Figures: []Figure{
			{Name: "monitor_messages", Title: "monitors' messages", Better: -1, Of: newMonitorOverheadMetric(func(*trace.Event) int { return 1 })},
			{Name: "monitor_bytes", Title: "monitors' bytes", Better: -1, Of: newMonitorOverheadMetric(func(e *trace.Event) int { return int(e.Size) })},
			{Name: "detection_delay_seconds", Title: "detection delay", Better: -1, Of: func(r *Run) (float64, bool) { return r.computeDetectionDelay(question) }},
		},
	}
}

// findMonitorAnswers returns the events in which a monitor answered.
func (r *Run) findMonitorAnswers() (events []*trace.Event) {
	for i := range r.Trace {
		if _, answered := trace.Get[bool](&r.Trace[i], Holds); answered && r.Trace[i].Layer == MonitorLayer {
			events = append(events, &r.Trace[i])
		}
	}
	return events
}

func (r *Run) checkMonitors(ctx context.Context, question string) checkers.Result {
	const name = "offline-answer"
	answers := r.findMonitorAnswers()
	if len(answers) == 0 {
		return checkers.Undecided(name, "no monitor answered")
	}
	_, want, err := r.detectPredicate(ctx, question, computation.View{})
	if err != nil {
		return checkers.Undecided(name, "%v", err)
	} else if want.UnknownReason != "" {
		return checkers.Undecided(name, "%s", want.UnknownReason)
	}
	for _, e := range answers {
		holds, _ := trace.Get[bool](e, Holds)
		cut, _ := trace.Get[[]int64](e, Witness)
		switch {
		case holds != want.Holds:
			witness := checkers.NewWitness("wrong-answer", e.Node).WithTimes(e.Time)
			return checkers.Failed(name, "at %s the monitor of %v said that %s is %v, but it is %v", trace.Clock(e.Time), e.Node, question, holds, want.Holds).WithWitness(witness)
		case len(cut) > 0 && !slices.EqualFunc(cut, want.Cut, func(a int64, b int) bool { return a == int64(b) }):
			witness := checkers.NewWitness("wrong-cut", e.Node).WithTimes(e.Time)
			return checkers.Failed(name, "at %s the monitor of %v said that %s is first true after %v events of each node, but that is after %v",
				trace.Clock(e.Time), e.Node, question, cut, want.Cut).WithWitness(witness)
		}
	}
	return checkers.Passed(name)
}

// newMonitorOverheadMetric returns the figure of what the monitors add to the program's traffic between nodes.
func newMonitorOverheadMetric(cost func(*trace.Event) int) func(*Run) (float64, bool) {
	return func(r *Run) (float64, bool) {
		byLayer := map[string]int{}
		for i := range r.Trace {
			if e := &r.Trace[i]; e.Kind == trace.Send && e.Msg.To != e.Node {
				byLayer[e.Layer] += cost(e)
			}
		}
		return float64(byLayer[MonitorLayer] - byLayer[trace.Algorithm]), true
	}
}

// computeDetectionDelay is the time from the event that made the question true to the first answer. A false one has none.
func (r *Run) computeDetectionDelay(question string) (float64, bool) {
	answers := r.findMonitorAnswers()
	c, whole, err := r.detectPredicate(context.Background(), question, computation.View{})
	if err != nil || !whole.Holds || len(answers) == 0 {
		return 0, false
	}
	var since time.Duration
	for p, state := range whole.Cut {
		since = max(since, c.Nodes[p].Events[state].Time)
	}
	if whole.IsFinal { // where there is no least witness, another may have come sooner
		since = r.Trace[sort.Search(len(r.Trace), func(last int) bool {
			_, answer, _ := (&Run{Nodes: r.Nodes, Trace: r.Trace[:last+1]}).detectPredicate(context.Background(), question, computation.View{})
			return answer.Holds
		})].Time
	}
	return (answers[0].Time - since).Seconds(), true
}
