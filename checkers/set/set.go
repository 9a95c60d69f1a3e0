// Package set checks that a set which only grows has lost nothing and invented nothing.
package set

import (
	"fmt"
	"math"
	"slices"

	"example.com/squall/checkers"
	"example.com/squall/history"
)

const name = "set"

const (
	add = iota
	read
)

var verbs = []string{add: "add", read: "read"}

// Check judges a history of add and read, each key by itself. The last read to
// be called must hold every element whose add had succeeded by then; earlier
// reads may lag. No read may hold an element that nobody had tried to add, or
// whose adds all failed.
func Check(h history.History) (checkers.Result, error) {
	return checkers.CheckEachKey(name, h, func(ops []history.Operation) (checkers.Result, error) { return checkKey(h, ops) })
}

func checkKey(h history.History, ops []history.Operation) (checkers.Result, error) {
	adds, reads, err := classifyOperations(h, ops)
	if err != nil {
		return checkers.Result{}, err
	}
	if len(reads) == 0 {
		return checkers.Undecided(name, "the set was never read"), nil
	}
	sources := indexAddsByElement(h, adds)
	var elements []history.Value
	for _, op := range reads {
		elements, _ = h.Result(op).Elements()
		for _, element := range elements {
			source, tried := sources[element]
			if failure := describeUnexpectedElement(h, op, element, source, tried); failure.Verdict == checkers.Fail {
				return failure, nil
			}
		}
	}
	final := reads[len(reads)-1]
	result := checkFinalRead(h, adds, final, elements)
	if unanswered, found := findUnansweredRead(h, ops, final); found && result.Verdict == checkers.Pass {
		return checkers.Undecided(name, "%s did not succeed, so no read covers the adds that succeeded since %s was called",
			h.FormatFinalOperation(unanswered), h.FormatOperation(final)), nil
	}
	return result, nil
}

// findUnansweredRead returns a read that was called after final, and would have had to hold an element that final need not.
func findUnansweredRead(h history.History, ops []history.Operation, final history.Operation) (history.Operation, bool) {
	firstUncovered := int32(math.MaxInt32) // the earliest completion of such an element's add
	for _, op := range ops {
		verb, _ := h.MatchVerb(op, name, verbs) // classifyOperations reports a wrong one
		if verb == add && h.Outcome(op) == history.OK && op.Completion > final.Call {
			firstUncovered = min(firstUncovered, op.Completion)
		}
		if verb == read && op.Call > firstUncovered {
			return op, true
		}
	}
	return history.Operation{}, false
}

// indexAddsByElement returns, for each element, its first add that may have happened, or else one that failed.
func indexAddsByElement(h history.History, adds []history.Operation) map[history.Value]history.Operation {
	sources := make(map[history.Value]history.Operation, len(adds))
	for _, op := range adds {
		if other, ok := sources[h[op.Call].Value]; !ok || h.Outcome(other) == history.Fail {
			sources[h[op.Call].Value] = op
		}
	}
	return sources
}

// describeUnexpectedElement returns a failure if read cannot contain element, and otherwise the zero Result.
func describeUnexpectedElement(h history.History, read history.Operation, element history.Value, source history.Operation, tried bool) checkers.Result {
	switch {
	case !tried:
		witness := checkers.NewOperationWitness("unexpected-element", h, read)
		return checkers.Failed(name, "%s holds %s, which nobody added%s", h.FormatOperation(read), element.Truncated(), h.FormatOperationList([]history.Operation{read})).WithWitness(witness)
	case h.Outcome(source) == history.Fail || source.Call > read.Completion:
		witness := checkers.NewOperationWitness("uncommitted-element", h, read, source)
		return checkers.Failed(name, "%s holds %s, whose add had failed or had not been called yet%s",
			h.FormatOperation(read), element.Truncated(), h.FormatOperationList([]history.Operation{read, source})).WithWitness(witness)
	}
	return checkers.Result{}
}

// classifyOperations returns all adds, and the reads that succeeded.
func classifyOperations(h history.History, ops []history.Operation) (adds, reads []history.Operation, err error) {
	for _, op := range ops {
		verb, err := h.MatchVerb(op, name, verbs)
		switch {
		case err != nil:
		case verb == add:
			_, err = h.Argument(op)
			adds = append(adds, op)
		case !h.Result(op).IsNull() && !h.Result(op).IsList():
			err = h.Errorf(op.Completion, "a read of a set returns a list, not %s; for a number use the model counter", h.Result(op).Truncated())
		default:
			if err = h.CheckNoArgument(op); h.Outcome(op) == history.OK {
				reads = append(reads, op)
			}
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return adds, reads, nil
}

func checkFinalRead(h history.History, adds []history.Operation, final history.Operation, elements []history.Value) checkers.Result {
	held := make(map[history.Value]bool, len(elements))
	for _, element := range elements {
		held[element] = true
	}
	due := slices.DeleteFunc(adds, func(op history.Operation) bool { return h.Outcome(op) != history.OK || op.Completion > final.Call })
	count := len(due)
	lost := slices.DeleteFunc(due, func(op history.Operation) bool { return held[h[op.Call].Value] })
	switch {
	case len(lost) > 0:
		others := ""
		if len(lost) > 1 {
			others = fmt.Sprintf(", and so are %d more of the %d adds that had succeeded", len(lost)-1, count)
		}
		operations := append([]history.Operation{final}, lost...)
		witness := checkers.NewOperationWitness("lost-element", h, operations...)
		return checkers.Failed(name, "%s is lost from %s%s%s",
			h.FormatOperation(lost[0]), h.FormatFinalOperation(final), others, h.FormatOperationList(operations)).WithWitness(witness)
	case count == 0:
		return checkers.Undecided(name, "no add had succeeded before the final read")
	}
	return checkers.Passed(name)
}
