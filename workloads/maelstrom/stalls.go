package maelstrom

import (
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/history"
	"example.com/squall/node"
	"example.com/squall/trace"
	"example.com/squall/workloads"
)

// checkRun makes a failure unknown if it rests on a wait that the nodes did not get in full.
func (t *Test) checkRun(ctx context.Context, r *workloads.Run) workloadResult {
	h, final := stripFinalPrefix(r.History)
	j := t.checkHistory(ctx, h, final)
	if j.Verdict != checkers.Fail {
		return j
	}
	var cause string
	if t.kind == &echoKind {
		cause = explainMissingEchoes(r)
	} else if final < len(h) {
		cause = t.explainShortRecovery(r, h[final].Time)
	}
	if cause == "" {
		return j
	}
	// Without a final phase and with outages, no check depends on time.
	untimedTest := *t
	untimedTest.options.Outages = true
	if untimed := untimedTest.checkHistory(ctx, h, len(h)); untimed.Verdict == checkers.Fail {
		return untimed
	}
	j.Result = checkers.Undecided(j.Name, "%s, so this may be no fault of the nodes: %s", cause, j.Explanation)
	return j
}

// explainMissingEchoes returns why no request that went without an echo counts against the nodes, or "".
func explainMissingEchoes(r *workloads.Run) string {
	s := computeRunStats(r)
	if s.truncatedCount == 0 || s.countSuccesses()+s.truncatedCount < s.countCalls() {
		return ""
	}
	return "nodes were starved of CPU, or the run ended, while each of those requests waited"
}

// explainShortRecovery returns why the nodes lost over a third of the recovery that ended at finalTime, or "".
func (t *Test) explainShortRecovery(r *workloads.Run, finalTime time.Duration) string {
	recovery := t.options.Recovery
	earliest := max(finalTime-2*recovery, 0)
	if r.Stalls.IsStarved(earliest, finalTime-recovery, finalTime) {
		return fmt.Sprintf("nodes were starved of CPU for %v of the %v before the final reads",
			r.Stalls.Sum(earliest, finalTime).Round(time.Millisecond), (finalTime - earliest).Round(time.Millisecond))
	}
	for _, event := range slices.Backward(r.Trace) {
		if event.Time <= finalTime-recovery*2/3 {
			break
		}
		if isRestart(&event) {
			return fmt.Sprintf("%s was not ready after its restart until %s, and the final reads began at %s (--recovery delays them)",
				t.options.Names.Of(event.Node), trace.Clock(event.Time), trace.Clock(finalTime))
		}
	}
	return ""
}

func isRestart(event *trace.Event) bool {
	return slices.ContainsFunc(event.Vars, func(v trace.Var) bool { return v.Name == node.Crashed && v.Value == false })
}

// computeRunStats also counts the operations that were cut short.
func computeRunStats(r *workloads.Run) *stats {
	s := computeStats(r.History)
	callTimes := map[int]time.Duration{} // by process
	for _, e := range r.History {
		if e.Type == history.Invoke {
			callTimes[e.Process] = e.Time
			continue
		}
		callTime := callTimes[e.Process]
		if e.Type != history.OK && r.Stalls.IsStarved(callTime-defaultRecovery, callTime, e.Time) {
			s.starvedCount++
		}
		delete(callTimes, e.Process)
	}
	s.truncatedCount = s.starvedCount + len(callTimes)
	return s
}
