package reports

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize/english"

	"example.com/squall/checkers"
	"example.com/squall/harness"
)

// WriteExploration writes what an exploration covered, or the failure that it found.
func WriteExploration(w io.Writer, r *harness.Result, program string) error {
	var text strings.Builder
	e := r.Exploration
	fmt.Fprintf(&text, "%s: %s.\n", r.Impl, e.Scope)
	if r.Dir != "" {
		fmt.Fprintf(&text, "Run %d of the exploration failed.\n", e.Runs)
		if _, err := io.WriteString(w, Sanitize(text.String())); err != nil {
			return err
		}
		return writeRun(w, r, program)
	}
	schedules := fmt.Sprintf("%d distinct %s", e.Schedules, english.PluralWord(e.Schedules, "schedule", ""))
	switch {
	case e.Coverage == harness.Complete:
		fmt.Fprintf(&text, "Complete: no failure in any schedule. They come to %s, with up to %d steps of each node and client.\n", schedules, e.Depth)
	case e.Schedules > 0 && e.Lockstep:
		fmt.Fprintf(&text, "Bounded: no failure in %s. That is not all:\n", schedules)
	case e.Schedules > 0:
		fmt.Fprintf(&text, "Bounded: no failure in the %s with up to %d steps of each node and client. That is not all:\n", schedules, e.Depth)
	default:
		text.WriteString("Bounded: no failure so far. That is not all:\n")
	}
	for _, bound := range e.Bounds {
		fmt.Fprintf(&text, "  - %s\n", indentLines(bound.Text))
	}
	for _, check := range r.Checks {
		if check.Verdict == checkers.Pass {
			fmt.Fprintf(&text, "%-7s %s\n", check.Verdict, check.Name)
		} else {
			fmt.Fprintf(&text, "%-7s %s: %s\n", check.Verdict, check.Name, indentLines(check.Explanation))
		}
	}
	if e.Lockstep {
		text.WriteString("Other orders and times of delivery are outside this scope; --lockstep=false adds the orders.\n")
	}
	if e.Coverage == harness.Complete {
		fmt.Fprintf(&text, "The longest chain of messages between nodes is %d.\n", e.LongestChain)
	}
	fmt.Fprintf(&text, "It took %d runs, %d of them random, and %.1f s of CPU time.\nVerdict: %s (%s)\n", e.Runs, e.Probes, e.CPUSeconds, r.Verdict, e.Coverage)
	_, err := io.WriteString(w, Sanitize(text.String()))
	return err
}
