package maelstrom

import (
	"context"

	"example.com/squall/checkers/counter"
	"example.com/squall/history"
)

var (
	gCounter  = newCounterKind("g-counter", 0)
	pnCounter = newCounterKind("pn-counter", -5)
)

func newCounterKind(name string, leastDelta int) workloadKind {
	const greatestDelta = 4
	return workloadKind{
		name: name, functions: []string{"add", read, finalRead},
		newGenerator: func(random *keyPool, _ *Options) generator {
			return newAddReadGenerator(random, "add", func() int { return leastDelta + random.IntN(greatestDelta-leastDelta+1) })
		},
		newPerformer: newSingleExchangePerformer(newAddReadExchangeFunc(func(delta int) requestBody { return requestBody{Delta: &delta} }, "value")),
		checkHistory: checkCounter,
	}
}

func checkCounter(_ context.Context, _ *Test, h history.History, final int) (workloadResult, error) {
	result, err := counter.CheckEventual(h, final)
	var reads []history.Value
	for _, e := range h[final:] {
		if e.Type == history.OK && e.F == read {
			reads = append(reads, e.Value)
		}
	}
	return workloadResult{result, ednMap{{":final-reads", ednList(reads, ednValue)}}}, err
}
