package maelstrom

import (
	"context"
	"encoding/json/jsontext"
	"slices"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/checkers/linearizability"
	"example.com/squall/checkers/refusal"
	"example.com/squall/history"
	"example.com/squall/workloads"
)

var linKV = workloadKind{
	name: "lin-kv", functions: []string{read, workloads.Write, workloads.CAS}, timeout: time.Second, defaultKeyCount: 2,
	newGenerator: func(keys *keyPool, _ *Options) generator {
		held := map[int]int{}
		return generator{next: func(int) workloads.Operation { return generateKVOperation(keys, held) }}
	},
	newPerformer: newSingleExchangePerformer(newKVExchange),
	checkHistory: checkKV,
}

// generateKVOperation writes each value once to a key, so that no stale read can pass for a fresh one.
// Held is what each key would hold if all went in order, so that many a cas succeeds.
func generateKVOperation(keys *keyPool, held map[int]int) workloads.Operation {
	if keys.IntN(2) == 0 {
		return workloads.Operation{F: read, Key: keys.pickReadKey()}
	}
	key, value := keys.nextWrite()
	op := workloads.Operation{F: workloads.CAS, Key: key, From: held[key], Value: value}
	switch choice := keys.IntN(5); {
	case choice == 0: // which should mostly be refused
		op.From = keys.IntN(value)
	case choice <= 2 || held[key] == 0:
		op.F, op.From = workloads.Write, 0
	}
	if op.F == workloads.Write || op.From == held[key] && op.From != 0 {
		held[key] = value
	}
	return op
}

func newKVExchange(op workloads.Operation) exchange {
	key := history.Int(op.Key)
	x := exchange{f: op.F, key: key, body: requestBody{Type: op.F, Key: jsontext.Value(key)}}
	switch op.F {
	case read:
		x.answerField, x.isReadOnly, x.missingIsNull = "value", true, true
	case workloads.Write:
		x.value = history.Int(op.Value)
		x.body.Value = new(op.Value)
	default:
		x.value = history.Pair(history.Int(op.From), history.Int(op.Value))
		x.body.From, x.body.To = new(op.From), new(op.Value)
		x.missingIsNull = true
	}
	return x
}

func checkKV(ctx context.Context, _ *Test, h history.History, _ int) (workloadResult, error) {
	linearizable, err := linearizability.Check(ctx, h, linearizability.CASRegister, checkers.Budget{})
	if err != nil {
		return workloadResult{}, err
	}
	if linearizable.Verdict == checkers.Fail && slices.ContainsFunc(h, func(e history.Event) bool { return e.F == read && e.Value == "0" }) {
		linearizable.Explanation += "\nA read returned 0, which no client writes. Answer a read of a missing key with error 20."
	}
	refusals, err := refusal.Check(h, func(e *history.Event) bool { return parseFailure(e).name == errorNames[preconditionFailed] })
	return workloadResult{Result: checkers.Worst([]checkers.Result{linearizable, refusals})}, err
}
