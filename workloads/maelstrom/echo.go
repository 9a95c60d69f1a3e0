package maelstrom

import (
	"context"
	"strconv"

	"example.com/squall/checkers/echo"
	"example.com/squall/history"
	"example.com/squall/workloads"
)

var echoKind = workloadKind{
	name: "echo", functions: []string{"echo"},
	newGenerator: func(random *keyPool, _ *Options) generator {
		return generator{next: func(int) workloads.Operation { return workloads.Operation{F: "echo", Value: random.IntN(128)} }}
	},
	newPerformer: newSingleExchangePerformer(func(op workloads.Operation) exchange {
		payload := "Please echo " + strconv.Itoa(op.Value)
		return exchange{f: op.F, value: encodeValue(payload), body: requestBody{Type: "echo", Echo: payload}, answerField: "echo"}
	}),
	checkHistory: func(_ context.Context, t *Test, h history.History, _ int) (workloadResult, error) {
		result, err := echo.Check(h, !t.options.Outages)
		return workloadResult{Result: result}, err
	},
}
