package counter

import (
	"math/big"
	"strconv"

	"example.com/squall/checkers"
	"example.com/squall/history"
)

// maxIndeterminateSum bounds the adds of unknown outcome, signs aside, whose every possible sum is worked out.
const maxIndeterminateSum = 1 << 22

// CheckEventual judges Maelstrom's g-counter and pn-counter workloads: a history
// without keys of add, called with a whole number, and read, whose ok holds one.
// Reads called at or after the event with index final, and after the last add
// succeeded, are the final ones, made once the nodes have had time to agree. They must
// all be the same: the sum of the adds that succeeded and of some whose outcome
// is unknown. An earlier read may lag, but not lie outside all that was added by then.
func CheckEventual(h history.History, final int) (checkers.Result, error) {
	ops, err := h.Operations()
	if err != nil {
		return checkers.Result{}, err
	}
	for _, op := range ops {
		verb, _ := h.MatchVerb(op, name, verbs) // timeline reports a wrong one
		if h.Outcome(op) != history.OK {
			continue
		}
		if verb == add {
			final = max(final, int(op.Completion))
		} else if _, err := strconv.ParseInt(string(h.Result(op)), 10, 64); err != nil {
			witness := checkers.NewOperationWitness("malformed-read", h, op)
			return checkers.Failed(name, "%s is not a whole number of 64 bits%s", h.FormatOperation(op), h.FormatOperationList([]history.Operation{op})).WithWitness(witness), nil
		}
	}
	steps, err := buildTimeline(h, ops, 0)
	if err != nil {
		return checkers.Result{}, err
	}
	var (
		called   signedSums
		certain  int64
		counted  bool // some add that changes the counter has succeeded
		doubtful = map[int64]int64{}
		finals   []step
	)
	for i, s := range steps {
		switch isCall := s.eventIndex == s.op.Call; {
		case s.verb == add && isCall:
			called.add(s.amount)
			if h.Outcome(s.op) == history.Info {
				doubtful[s.amount]++
			}
		case s.verb == add:
			certain, counted = certain+s.amount, counted || s.amount != 0
		case isCall:
		case s.amount < called.negative || s.amount > called.positive:
			return newOutOfBoundsResult(h, steps[:i+1], called.negative, called.positive), nil
		case int(s.op.Call) >= final:
			finals = append(finals, s)
		}
	}
	results := []checkers.Result{checkFinalReads(h, finals, certain, doubtful), checkers.CheckFinalReads(name, h, findReadsFrom(h, ops, final))}
	if !counted {
		results = append(results, checkers.Undecided(name, "no add of anything but 0 succeeded"))
	}
	return checkers.Worst(results), nil
}

func findReadsFrom(h history.History, ops []history.Operation, event int) (reads []history.Operation) {
	for _, op := range ops {
		if verb, _ := h.MatchVerb(op, name, verbs); verb == read && int(op.Call) >= event {
			reads = append(reads, op)
		}
	}
	return reads
}

// checkFinalReads takes the sum of the adds that succeeded, and how many of each amount may have.
func checkFinalReads(h history.History, finals []step, certain int64, doubtful map[int64]int64) checkers.Result {
	var doubt signedSums
	for amount, count := range doubtful {
		doubt.add(amount * count)
	}
	least, most := certain+doubt.negative, certain+doubt.positive
	var possible *big.Int
	if most-least <= maxIndeterminateSum {
		possible = computeSubsetSums(doubtful)
	}
	for _, s := range finals {
		listed := h.FormatOperationList([]history.Operation{s.op})
		switch {
		case s.amount != certain && least == most:
			witness := checkers.NewOperationWitness("wrong-sum", h, s.op)
			return checkers.Failed(name, "%s is wrong: the adds come to %d%s", h.FormatFinalOperation(s.op), certain, listed).WithWitness(witness)
		case s.amount < least || s.amount > most || possible != nil && possible.Bit(int(s.amount-least)) == 0:
			witness := checkers.NewOperationWitness("unreachable-sum", h, s.op)
			return checkers.Failed(name, "%s is wrong: the adds that succeeded come to %d, and no choice of those whose outcome is unknown makes up the difference%s",
				h.FormatFinalOperation(s.op), certain, listed).WithWitness(witness)
		case s.amount != finals[0].amount:
			witness := checkers.NewOperationWitness("divergent-reads", h, finals[0].op, s.op)
			return checkers.Failed(name, "the final reads disagree: %s and %s%s", h.FormatOperation(finals[0].op), h.FormatOperation(s.op), h.FormatOperationList([]history.Operation{finals[0].op, s.op})).WithWitness(witness)
		}
	}
	if possible == nil && len(finals) > 0 && finals[0].amount != certain {
		return checkers.Undecided(name, "the adds whose outcome is unknown come to more than the limit of %d, signs aside", maxIndeterminateSum)
	}
	return checkers.Passed(name)
}

// computeSubsetSums sets bit n if some of the amounts come to n more than the least that they can.
// Leaving out a negative amount raises the sum as much as taking its opposite would.
func computeSubsetSums(counts map[int64]int64) *big.Int {
	bits, shifted := big.NewInt(1), new(big.Int)
	for amount, count := range counts {
		// Lots of 1, 2, 4 and so on, with the rest, make up every count.
		for lot := int64(1); count > 0; count, lot = count-lot, lot*2 {
			bits.Or(bits, shifted.Lsh(bits, uint(min(lot, count)*max(amount, -amount))))
		}
	}
	return bits
}
