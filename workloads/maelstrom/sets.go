package maelstrom

import (
	"context"
	"strconv"

	"example.com/squall/checkers/set"
	"example.com/squall/history"
	"example.com/squall/workloads"
)

const (
	read      = "read"
	finalRead = finalPrefix + read
)

var (
	broadcast = newSetKind("broadcast", "broadcast", func(n int) requestBody { return requestBody{Message: &n} }, "messages")
	gSet      = newSetKind("g-set", "add", func(n int) requestBody { return requestBody{Element: &n} }, "value")
)

func newSetKind(name, add string, newAddBody func(element int) requestBody, answer string) workloadKind {
	return workloadKind{
		name: name, functions: []string{add, read, finalRead},
		newGenerator: func(random *keyPool, _ *Options) generator {
			added := 0
			return newAddReadGenerator(random, add, func() int { added++; return added - 1 })
		},
		newPerformer: newSingleExchangePerformer(newAddReadExchangeFunc(newAddBody, answer)),
		checkHistory: checkSet,
		metrics: []workloads.Figure{
			newStableLatencyMetric("stable_median_seconds", "median stable latency", 0.5),
			newStableLatencyMetric("stable_max_seconds", "longest stable latency", 1),
		},
	}
}

func newAddReadGenerator(random *keyPool, add string, argument func() int) generator {
	return generator{
		next: func(int) workloads.Operation {
			if random.IntN(2) == 0 {
				return workloads.Operation{F: read}
			}
			return workloads.Operation{F: add, Value: argument()}
		},
		finals: func() []workloads.Operation { return []workloads.Operation{{F: finalRead}} },
	}
}

// newAddReadExchangeFunc takes a function that puts the argument of an add in its field, and the field of a read's answer.
func newAddReadExchangeFunc(newAddBody func(argument int) requestBody, answer string) func(workloads.Operation) exchange {
	return func(op workloads.Operation) exchange {
		if op.F == read || op.F == finalRead {
			return exchange{f: op.F, body: requestBody{Type: read}, answerField: answer, isReadOnly: true}
		}
		body := newAddBody(op.Value)
		body.Type = op.F
		return exchange{f: op.F, value: history.Int(op.Value), body: body}
	}
}

func checkSet(_ context.Context, _ *Test, h history.History, final int) (workloadResult, error) {
	report, err := set.CheckEventual(h, final)
	fields := ednMap{{":attempt-count", ednInteger(report.AttemptCount)}, {":stable-count", ednInteger(len(report.StableLatencies))}}
	list := func(name edn, elements []history.Value) {
		fields = append(fields, entry{name + "-count", ednInteger(len(elements))}, entry{name, ednList(truncateList(elements), ednValue)})
	}
	list(":lost", report.Lost)
	list(":never-read", report.NeverRead)
	list(":stale", report.Stale)
	list(":duplicated", report.Duplicated)
	list(":unexpected", report.Unexpected)
	if len(report.StableLatencies) > 0 {
		var latencies ednMap
		for _, q := range []float64{0, 0.5, 0.95, 0.99, 1} {
			latencies = append(latencies, entry{edn(strconv.FormatFloat(q, 'f', -1, 64)), ednInteger(int(report.StableLatency(q).Milliseconds()))})
		}
		fields = append(fields, entry{":stable-latencies", latencies.formatInline()})
	}
	return workloadResult{report.Result, fields}, err
}

func newStableLatencyMetric(name, title string, quantile float64) workloads.Figure {
	return workloads.Figure{Name: name, Title: title, Better: -1, Of: func(r *workloads.Run) (float64, bool) {
		report, err := set.CheckEventual(stripFinalPrefix(r.History))
		return report.StableLatency(quantile).Seconds(), err == nil && len(report.StableLatencies) > 0
	}}
}
