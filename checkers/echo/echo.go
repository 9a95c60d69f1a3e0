// Package echo checks that a server sends back what it was sent.
//
// The one operation is echo. Its call holds the payload, and its ok holds the payload that came back.
package echo

import (
	"example.com/squall/checkers"
	"example.com/squall/history"
)

const name = "echo"

// Check judges a history of echo. With mustAnswer, as in Maelstrom, an error or
// a timeout fails it too; leave that off when faults can keep a node from answering.
func Check(h history.History, mustAnswer bool) (checkers.Result, error) {
	ops, err := h.Operations()
	if err != nil {
		return checkers.Result{}, err
	}
	var unanswered []history.Operation
	for _, op := range ops {
		if _, err := h.MatchVerb(op, name, []string{"echo"}); err != nil {
			return checkers.Result{}, err
		}
		if sent := h[op.Call].Value; h.Outcome(op) != history.OK {
			unanswered = append(unanswered, op)
		} else if !isEchoOf(h.Result(op), sent) {
			witness := checkers.NewOperationWitness("wrong-echo", h, op)
			return checkers.Failed(name, "%s was sent, but %s came back%s", sent.Truncated(), h.Result(op).Truncated(), h.FormatOperationList([]history.Operation{op})).WithWitness(witness), nil
		}
	}
	switch {
	case mustAnswer && len(unanswered) > 0:
		witness := checkers.NewOperationWitness("missing-echo", h, unanswered...)
		return checkers.Failed(name, "%d of %d requests got no echo%s", len(unanswered), len(ops), h.FormatOperationList(unanswered)).WithWitness(witness), nil
	case len(unanswered) == len(ops):
		return checkers.NewNoSuccessResult(name, len(ops)), nil
	}
	return checkers.Passed(name), nil
}

func isEchoOf(answer, sent history.Value) bool {
	return answer == sent || answer.IsNull() && sent.IsNull()
}
