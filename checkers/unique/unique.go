// Package unique checks that no id is handed out twice.
//
// The one operation is generate. Its ok holds the id, which is any value.
package unique

import (
	"example.com/squall/checkers"
	"example.com/squall/history"
)

const name = "unique-ids"

// A Report is a verdict with the counts that Maelstrom gives.
type Report struct {
	checkers.Result
	Attempted, Acknowledged int
	Duplicated              map[history.Value]int // how often each repeated id was handed out
}

// Check judges a history of generate. It takes two ids to pass.
func Check(h history.History) (Report, error) {
	ops, err := h.Operations()
	if err != nil {
		return Report{}, err
	}
	report := Report{Result: checkers.Passed(name), Attempted: len(ops), Duplicated: map[history.Value]int{}}
	first := make(map[history.Value]history.Operation, len(ops))
	var witness []history.Operation
	for _, op := range ops {
		if _, err := h.MatchVerb(op, name, []string{"generate"}); err != nil {
			return Report{}, err
		}
		if h.Outcome(op) != history.OK {
			continue
		}
		report.Acknowledged++
		id := h.Result(op)
		earlier, taken := first[id]
		if !taken {
			first[id] = op
			continue
		}
		report.Duplicated[id] = max(report.Duplicated[id], 1) + 1
		if witness == nil {
			witness = []history.Operation{earlier, op}
		}
	}
	switch {
	case witness != nil:
		evidence := checkers.NewOperationWitness("duplicated-id", h, witness...)
		report.Result = checkers.Failed(name, "the id %s was handed out more than once; %d answers hold only %d different ids%s",
			h.Result(witness[0]).Truncated(), report.Acknowledged, len(first), h.FormatOperationList(witness)).WithWitness(evidence)
	case report.Acknowledged == 0:
		report.Result = checkers.NewNoSuccessResult(name, len(ops))
	case report.Acknowledged == 1:
		report.Result = checkers.Undecided(name, "only one id was handed out")
	}
	return report, nil
}
