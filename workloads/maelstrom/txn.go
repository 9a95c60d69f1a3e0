package maelstrom

import (
	"context"
	"encoding/json/jsontext"
	"fmt"
	"slices"

	"example.com/squall/checkers"
	"example.com/squall/checkers/txn"
	"example.com/squall/history"
	"example.com/squall/node/wire"
	"example.com/squall/workloads"
)

var (
	listAppend = newTransactionKind(txn.ListAppend, "append")
	rwRegister = newTransactionKind(txn.RWRegister, "w")
)

func newTransactionKind(model txn.Model, write string) workloadKind {
	return workloadKind{
		name: "txn-" + model.String(), functions: []string{"txn"}, defaultKeyCount: 10,
		newGenerator: func(keys *keyPool, o *Options) generator {
			return generator{next: func(int) workloads.Operation {
				return workloads.Operation{F: "txn", Args: generateSteps(keys, write, 1+keys.IntN(o.MaxTxnLength))}
			}}
		},
		newPerformer: newSingleExchangePerformer(func(op workloads.Operation) exchange {
			steps := parseArgs(op)
			return exchange{f: op.F, value: steps, body: requestBody{Type: "txn", Txn: jsontext.Value(steps)}, answerField: "txn"}
		}),
		checkHistory: func(ctx context.Context, t *Test, h history.History, _ int) (workloadResult, error) {
			report, err := txn.Check(ctx, h, model, t.level, checkers.Budget{})
			fields := ednMap{{":anomaly-types", ednList(report.Anomalies, func(a txn.Anomaly) edn { return ednKeyword(a.Name) })}}
			if len(report.Anomalies) > 0 {
				fields = append(fields, entry{":not", "#{" + ednKeyword(report.Anomalies[0].ViolatedLevel.String()) + "}"})
			}
			if report.Verdict == checkers.Fail && slices.ContainsFunc(h, hasReadOfZero) {
				report.Explanation += "\nA read returned 0, which no client writes. A missing key must read as null. Maelstrom passes nodes that return 0."
			}
			return workloadResult{report.Result, fields}, err
		},
	}
}

// hasReadOfZero reports whether e completes a transaction in which a read returned 0.
func hasReadOfZero(e history.Event) bool {
	steps, _ := e.Value.Elements()
	return slices.ContainsFunc(steps, func(step history.Value) bool {
		parts, _ := step.Elements()
		return len(parts) == 3 && parts[0] == `"r"` && parts[2] == "0"
	})
}

func generateSteps(keys *keyPool, write string, length int) string {
	steps := make([][3]any, length)
	for i := range steps {
		if keys.IntN(2) == 0 {
			steps[i] = [3]any{"r", keys.pickReadKey(), nil}
		} else {
			key, value := keys.nextWrite()
			steps[i] = [3]any{write, key, value}
		}
	}
	return string(wire.Encode(steps))
}

// parseArgs returns an operation's list of arguments. Someone may have typed it into a scenario.
func parseArgs(op workloads.Operation) history.Value {
	args, err := history.ParseValue(op.Args)
	if err != nil || !args.IsList() {
		panic(fmt.Sprintf("the args of a %s must be a JSON list, not %q", op.F, op.Args))
	}
	return args
}

// findStrongestLevel returns the level that includes all those named.
func findStrongestLevel(names []string) (txn.Level, error) {
	if len(names) == 0 {
		return txn.StrictSerializable, nil
	}
	level := txn.ReadUncommitted
	for _, name := range names {
		named, err := txn.ParseLevel(name)
		if err != nil {
			return 0, err
		}
		level = max(level, named)
	}
	return level, nil
}
