package checkers

import "example.com/squall/history"

// CheckFinalReads is the verdict on the evidence that a store has converged, given
// the reads of the final phase. One that got no answer may hide a node that has not.
func CheckFinalReads(name string, h history.History, reads []history.Operation) Result {
	var unanswered []history.Operation
	for _, op := range reads {
		if h.Outcome(op) != history.OK {
			unanswered = append(unanswered, op)
		}
	}
	switch {
	case len(reads) == 0:
		return Undecided(name, "there was no final read")
	case len(unanswered) > 0:
		return Undecided(name, "%d of %d final reads did not succeed%s", len(unanswered), len(reads), h.FormatOperationList(unanswered))
	}
	return Passed(name)
}
