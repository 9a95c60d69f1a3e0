package maelstrom

import (
	"context"
	"maps"
	"slices"
	"strings"

	"example.com/squall/checkers"
	"example.com/squall/history"
	"example.com/squall/trace"
	"example.com/squall/workloads"
)

// Results is what results.edn holds.
type Results struct{ sections ednMap }

// EDN returns the text of results.edn.
func (r Results) EDN() string { return string(r.sections.formatMultiline()) + "\n" }

// Results describes a run under Maelstrom's names. The checks are all that were applied to it, and give its verdict.
func (t *Test) Results(ctx context.Context, run *workloads.Run, checks []checkers.Result) Results {
	s, workload := computeRunStats(run), t.checkRun(ctx, run)
	availability := checkers.Passed("availability")
	if t.options.Availability > 0 {
		availability = s.checkAvailability(t.options.Availability)
	}
	var byF, byName ednMap
	for _, f := range slices.Sorted(maps.Keys(s.byF)) {
		result := checkers.Result{}
		if s.byF[f].countSuccesses() > 0 {
			result.Verdict = checkers.Pass
		}
		byF = append(byF, entry{ednKeyword(f), formatSection(result, s.byF[f].toEDNFields()...)})
	}
	for _, check := range checks {
		byName = append(byName, entry{ednString(check.Name), formatSection(check)})
	}
	operations := s.countCalls()
	if commits := s.byF[commit]; commits != nil {
		operations -= commits.countCalls() // Maelstrom takes a commit to be part of its poll
	}
	return Results{ednMap{
		{":stats", formatSection(s.checkEachSucceeded(), append(s.toEDNFields(), entry{":by-f", byF.formatMultiline()})...)},
		{":availability", formatSection(availability, entry{":ok-fraction", ednFloat(s.computeOKFraction())})},
		{":net", formatNetworkStats(run.Trace, operations)},
		{":workload", formatSection(workload.Result, workload.fields...)},
		{":checks", byName.formatMultiline()},
		{":valid?", formatValidity(checkers.Worst(checks).Verdict)},
	}}
}

func formatValidity(v checkers.Verdict) edn {
	return map[checkers.Verdict]edn{checkers.Pass: "true", checkers.Unknown: ":unknown", checkers.Fail: "false"}[v]
}

func formatSection(result checkers.Result, fields ...entry) edn {
	all := append(ednMap{{":valid?", formatValidity(result.Verdict)}}, fields...)
	if result.Explanation != "" {
		all = append(all, entry{":explanation", ednString(result.Explanation)})
	}
	return all.formatMultiline()
}

func (t *outcomeCounts) toEDNFields() ednMap {
	return ednMap{
		{":count", ednInteger(t.countCalls())},
		{":ok-count", ednInteger(t.countSuccesses())},
		{":fail-count", ednInteger(t.counts[history.Fail])},
		{":info-count", ednInteger(t.countCalls() - t.countSuccesses() - t.counts[history.Fail])},
	}
}

// traffic counts messages. One that is lost counts as sent.
type traffic struct{ sent, received int }

func (t traffic) toEDNFields() ednMap {
	return ednMap{{":send-count", ednInteger(t.sent)}, {":recv-count", ednInteger(t.received)}, {":msg-count", ednInteger(t.sent)}}
}

func (t traffic) formatPerOperation(operations int) edn {
	return append(t.toEDNFields(), entry{":msgs-per-op", ednFloat(float64(t.sent) / float64(max(operations, 1)))}).formatMultiline()
}

// formatNetworkStats counts the services among the servers, as Maelstrom does.
func formatNetworkStats(events trace.Trace, operations int) edn {
	var clients, servers traffic
	for i := range events {
		e, side := &events[i], &servers
		if e.Layer == trace.Client && !strings.Contains(e.Type, "/") { // a service's message is as in "lin-kv/cas"
			side = &clients
		}
		switch {
		case e.Layer != trace.Client && e.Layer != trace.Algorithm:
		case e.Kind == trace.Send:
			side.sent++
		case e.Kind == trace.Recv:
			side.received++
		}
	}
	all := traffic{clients.sent + servers.sent, clients.received + servers.received}
	return ednMap{{":all", all.formatPerOperation(operations)}, {":clients", clients.toEDNFields().formatMultiline()}, {":servers", servers.formatPerOperation(operations)}, {":valid?", "true"}}.formatMultiline()
}
