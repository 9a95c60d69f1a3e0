package maelstrom

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/squall/checkers"
	"example.com/squall/history"
	"example.com/squall/workloads"
)

// A workloadResult is a workload's verdict, with its own fields of results.edn.
type workloadResult struct {
	checkers.Result
	fields ednMap
}

func (t *Test) buildChecks() []workloads.Check {
	workloadCheck := workloads.Check{
		Order: workloads.OperationOrder, Judge: func(ctx context.Context, r *workloads.Run) checkers.Result { return t.checkRun(ctx, r).Result },
	}
	if t.options.NoRequests {
		return []workloads.Check{workloadCheck}
	}
	checks := []workloads.Check{
		workloadCheck,
		{Order: workloads.CausalOrder, Judge: func(_ context.Context, r *workloads.Run) checkers.Result { return checkRepliesWellFormed(r.History) }},
		{Order: workloads.CausalOrder, Judge: func(_ context.Context, r *workloads.Run) checkers.Result {
			return computeStats(r.History).checkEachSucceeded()
		}},
		{Order: workloads.CausalOrder, Judge: func(_ context.Context, r *workloads.Run) checkers.Result { return t.checkServing(r) }},
	}
	if t.options.Availability > 0 {
		checks = append(checks, workloads.Check{Order: workloads.CausalOrder, Judge: func(_ context.Context, r *workloads.Run) checkers.Result {
			return computeRunStats(r).checkAvailability(t.options.Availability)
		}})
	}
	return checks
}

// checkHistory takes the index at which the final phase begins.
func (t *Test) checkHistory(ctx context.Context, h history.History, final int) workloadResult {
	if t.options.NoRequests {
		return workloadResult{Result: checkers.Undecided(t.kind.name, "no workload was asked for: the rate is 0, so no request was sent or checked")}
	}
	j, err := t.kind.checkHistory(ctx, t, h, final)
	if err != nil {
		return workloadResult{Result: checkers.Undecided(t.kind.name, "the history does not fit the workload: %v", err)}
	}
	return j
}

// stripFinalPrefix gives the operations of the final phase their plain names, and returns the index at which that begins.
func stripFinalPrefix(h history.History) (history.History, int) {
	final := slices.IndexFunc(h, func(e history.Event) bool { return isFinal(e.F) })
	if final < 0 {
		return h, len(h)
	}
	h = slices.Clone(h)
	for i := final; i < len(h); i++ {
		h[i].F = strings.TrimPrefix(h[i].F, finalPrefix)
	}
	return h, final
}

// checkRepliesWellFormed fails a reply of the wrong type, or without its answer.
func checkRepliesWellFormed(h history.History) checkers.Result {
	for i := range h {
		if why := parseFailure(&h[i]); why.name == malformedReply {
			witness := checkers.NewWitness("malformed-reply").WithTimes(h[i].Time)
			return checkers.Failed("replies", "client %d's %s: %s", h[i].Process, h[i].F, why.text).WithWitness(witness)
		}
	}
	if !slices.ContainsFunc(h, isReply) {
		return checkers.Undecided("replies", "no request got a reply")
	}
	return checkers.Passed("replies")
}

func isReply(e history.Event) bool {
	return e.Type != history.Invoke && parseFailure(&e).name != timedOut
}

// An outcomeCounts counts the events of each type. It keeps the first failure, to say why operations do not succeed.
type outcomeCounts struct {
	counts       [history.Info + 1]int
	firstFailure failure
}

func (t *outcomeCounts) addEvent(e *history.Event) {
	t.counts[e.Type]++
	if t.firstFailure.name == "" {
		t.firstFailure = parseFailure(e)
	}
}

func (t *outcomeCounts) countCalls() int     { return t.counts[history.Invoke] }
func (t *outcomeCounts) countSuccesses() int { return t.counts[history.OK] }

func (t *outcomeCounts) describeFirstFailure() string {
	if t.firstFailure.name == "" {
		return ""
	}
	cause := "; the first failed with " + t.firstFailure.String()
	if t.countSuccesses() == 0 && t.firstFailure == (failure{name: timedOut}) {
		cause += "; a node must reply, end every message with a newline, and then flush its standard output"
	}
	return cause
}

type stats struct {
	outcomeCounts
	byF map[string]*outcomeCounts
	// starvedCount counts the operations that did not succeed while nodes were starved of CPU; truncatedCount adds those that the run's end left open.
	starvedCount, truncatedCount int
}

func computeStats(h history.History) *stats {
	s := &stats{byF: map[string]*outcomeCounts{}}
	for i := range h {
		f := strings.TrimPrefix(h[i].F, finalPrefix)
		if s.byF[f] == nil {
			s.byF[f] = &outcomeCounts{}
		}
		s.addEvent(&h[i])
		s.byF[f].addEvent(&h[i])
	}
	return s
}

// checkEachSucceeded never fails: that no operation of some kind succeeded shows only that it was not tested.
func (s *stats) checkEachSucceeded() checkers.Result {
	if s.countCalls() == 0 {
		return checkers.NewNoSuccessResult("stats", 0)
	}
	for _, f := range slices.Sorted(maps.Keys(s.byF)) {
		if t := s.byF[f]; t.countSuccesses() == 0 {
			return checkers.Undecided("stats", "no %s succeeded, of %d%s", f, t.countCalls(), t.describeFirstFailure())
		}
	}
	return checkers.Passed("stats")
}

func (s *stats) computeOKFraction() float64 {
	return float64(s.countSuccesses()) / float64(max(s.countCalls(), 1))
}

func (s *stats) checkAvailability(share float64) checkers.Result {
	const name = "availability"
	failures := s.counts[history.Fail] + s.counts[history.Info] - s.starvedCount
	switch {
	case s.computeOKFraction() >= share:
		return checkers.Passed(name)
	case s.countCalls() > 0 && float64(s.countCalls()-failures)/float64(s.countCalls()) < share:
		witness := checkers.NewWitness("low-availability")
		return checkers.Failed(name, "%d of %d operations did not succeed, and %g%% must%s", failures, s.countCalls(), 100*share, s.describeFirstFailure()).WithWitness(witness)
	case s.starvedCount > 0:
		return checkers.Undecided(name, "%d of %d operations did not succeed while nodes were starved of CPU", s.starvedCount, s.countCalls())
	default:
		return checkers.Undecided(name, "the run ended before enough operations did")
	}
}

// ParseAvailability reads the value of --availability.
func ParseAvailability(text string) (float64, error) {
	if strings.EqualFold(text, "total") {
		return 1, nil
	}
	share, err := strconv.ParseFloat(text, 64)
	if err != nil || !(share >= 0 && share <= 1) {
		return 0, fmt.Errorf("use total or a number from 0 to 1, not %q", text)
	}
	return share, nil
}
