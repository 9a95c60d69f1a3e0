package reports

import (
	"slices"
	"sort"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/trace"
)

// A Window is a stretch of a run's time. The zero Window leaves the choice to the report.
type Window struct{ From, To time.Duration }

// A violation is the witness of the check that failed a run, with its times rounded to microseconds,
// which is the resolution of a witness that was inferred from text.
type violation struct {
	checkers.Witness
	times []time.Duration // the Times within the run, in rising order
}

func findViolation(r *harness.Result, end time.Duration) violation {
	witness := r.Worst().Witness
	if r.Verdict != checkers.Fail || witness == nil {
		return violation{}
	}
	times := mapSlice(witness.Times, func(at time.Duration) time.Duration { return at.Round(time.Microsecond) })
	times = slices.DeleteFunc(times, func(at time.Duration) bool { return at < 0 || at > end+time.Microsecond })
	slices.Sort(times)
	return violation{*witness, times}
}

// hasTime reports whether the witness names this time.
func (v violation) hasTime(at time.Duration) bool {
	_, found := slices.BinarySearch(v.times, at.Round(time.Microsecond))
	return found
}

// getLastTime returns the latest time named, which is when the violation is complete.
func (v violation) getLastTime() (time.Duration, bool) {
	if len(v.times) == 0 {
		return 0, false
	}
	return v.times[len(v.times)-1], true
}

// selectInitialWindow picks what the diagram shows first: the violation with the messages
// and the fault that led to it, or the end of a run that failed at no one time.
// Any other run is shown whole or, if it is long, at its first fault.
func (d *Visualization) selectInitialWindow() Window {
	const fewest, closing, long = 48, 250, 30_000 // sends and receipts
	var times []time.Duration
	active := time.Duration(0) // a run that is stuck ends long after this
	for i := range d.Record.Trace {
		if e := &d.Record.Trace[i]; e.Layer == trace.Algorithm || e.Layer == trace.Client {
			active = max(active, e.Time)
			if e.Kind == trace.Send || e.Kind == trace.Recv {
				times = append(times, e.Time)
			}
		}
	}
	w := Window{0, active}
	if last, named := d.violation.getLastTime(); named {
		w = widenWindow(Window{d.violation.times[0], last}, times, fewest)
		from := w.From
		for _, s := range d.Record.InjectedFaults {
			if s.End >= from && s.Start >= from-(w.To-from) {
				w.From = min(w.From, s.Start)
			}
		}
	} else if d.Result.Verdict == checkers.Fail && len(times) > closing {
		w.From = times[len(times)-closing]
	} else if len(times) > long {
		at := times[0]
		if len(d.Record.InjectedFaults) > 0 {
			at = d.Record.InjectedFaults[0].Start
		}
		first, end := findNearestRange(times, func(t *time.Duration) time.Duration { return *t }, at, closing)
		w = Window{times[first], times[end-1]}
	} else if active == 0 {
		w.To = d.end
	}
	margin := max((w.To-w.From)/20, 20*time.Microsecond)
	return Window{max(w.From-margin, 0), w.To + margin}
}

// widenWindow takes in the nearest times until the window has enough, or the next is far away.
func widenWindow(w Window, times []time.Duration, enough int) Window {
	const far = 5 // widths of the window
	first := sort.Search(len(times), func(i int) bool { return times[i] >= w.From })
	end := sort.Search(len(times), func(i int) bool { return times[i] > w.To })
	for end-first < min(enough, len(times)) {
		wider := w
		if end == len(times) || first > 0 && w.From-times[first-1] <= times[end]-w.To {
			first--
			wider.From = times[first]
		} else {
			wider.To = times[end]
			end++
		}
		if end-first > enough/3 && wider.To-wider.From > far*(w.To-w.From) {
			break
		}
		w = wider
	}
	return w
}

// findNearestRange returns the bounds of at most limit items that are nearest to a time, in a list that is in order of time.
func findNearestRange[T any](list []T, timeOf func(*T) time.Duration, at time.Duration, limit int) (first, end int) {
	middle := sort.Search(len(list), func(i int) bool { return timeOf(&list[i]) >= at })
	end = min(max(middle+limit/2, limit), len(list))
	return max(end-limit, 0), end
}
