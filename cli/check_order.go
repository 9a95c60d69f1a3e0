package cli

import (
	"context"

	"example.com/squall/checkers"
	"example.com/squall/checkers/linearizability"
	"example.com/squall/checkers/sequential"
	"example.com/squall/checkers/txn"
	"example.com/squall/history"
)

// A checkOutcome is the result of one check, with the file that its witness refers to.
type checkOutcome struct {
	checkers.Result
	witness *linearizability.Witness
	file    *history.File
}

// runCheck runs a check, and makes its verdict unknown if it rests on a real-time order that the file does not give.
func (job *checkJob) runCheck(ctx context.Context, check historyCheck, file *history.File) (checkOutcome, error) {
	result, witness, err := check(ctx, file.History, job.budget)
	if err != nil {
		return checkOutcome{}, err
	}
	if result.Verdict == checkers.Pass && file.CompletionsOnly && result.Name == txn.StrictSerializable.String() {
		return checkOutcome{Result: checkers.Undecided(result.Name,
			"the history is serializable, but it has no invoke entries and so no real-time order; use --consistency-models serializable")}, nil
	}
	if result.Verdict != checkers.Fail || result.Name == sequential.Name {
		return checkOutcome{result, witness, file}, nil
	}
	relaxed := file.RelaxTies()
	if relaxed == nil {
		return checkOutcome{result, witness, file}, nil
	}
	result, witness, err = check(ctx, relaxed.History, job.budget)
	if result.Verdict == checkers.Pass {
		result = checkers.Undecided(result.Name, "the verdict depends on the order of entries that have equal times; record finer times")
	}
	return checkOutcome{result, witness, relaxed}, err
}
