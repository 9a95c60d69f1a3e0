package maelstrom

import (
	"context"
	"maps"
	"slices"

	"example.com/squall/checkers/unique"
	"example.com/squall/history"
	"example.com/squall/workloads"
)

var uniqueIDs = workloadKind{
	name: "unique-ids", functions: []string{"generate"},
	newGenerator: func(*keyPool, *Options) generator {
		return generator{next: func(int) workloads.Operation { return workloads.Operation{F: "generate"} }}
	},
	newPerformer: newSingleExchangePerformer(func(op workloads.Operation) exchange {
		return exchange{f: op.F, body: requestBody{Type: "generate"}, answerField: "id"}
	}),
	checkHistory: func(_ context.Context, _ *Test, h history.History, _ int) (workloadResult, error) {
		report, err := unique.Check(h)
		var duplicated ednMap
		for _, id := range truncateList(slices.Sorted(maps.Keys(report.Duplicated))) {
			duplicated = append(duplicated, entry{ednValue(id), ednInteger(report.Duplicated[id])})
		}
		return workloadResult{report.Result, ednMap{
			{":attempted-count", ednInteger(report.Attempted)},
			{":acknowledged-count", ednInteger(report.Acknowledged)},
			{":duplicated-count", ednInteger(len(report.Duplicated))},
			{":duplicated", duplicated.formatMultiline()},
		}}, err
	},
}
