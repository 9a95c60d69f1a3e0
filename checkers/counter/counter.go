// Package counter checks that every read of a counter lies within its bounds.
package counter

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"example.com/squall/checkers"
	"example.com/squall/history"
)

const name = "counter"

const (
	add = iota
	read
)

var verbs = []string{add: "add", read: "read"}

// Check judges a history of add and read, each key by itself. A read must count
// every add that succeeded before it began, and may count any other that was
// called before it ended and did not fail. Adds may be negative.
func Check(h history.History, initial int64) (checkers.Result, error) {
	return checkers.CheckEachKey(name, h, func(ops []history.Operation) (checkers.Result, error) {
		steps, err := buildTimeline(h, ops, initial)
		if err != nil {
			return checkers.Result{}, err
		}
		return checkBounds(h, steps, initial), nil
	})
}

// A step is the call or the success of an operation.
type step struct {
	eventIndex int32
	op         history.Operation
	verb       int
	amount     int64 // added, or read
}

func buildTimeline(h history.History, ops []history.Operation, initial int64) ([]step, error) {
	steps := make([]step, 0, 2*len(ops))
	total := math.Abs(float64(initial))
	for _, op := range ops {
		verb, err := h.MatchVerb(op, name, verbs)
		if err != nil {
			return nil, err
		}
		value, at, outcome := h.Result(op), op.Completion, h.Outcome(op)
		if err = h.CheckNoArgument(op); verb == add {
			value, err = h.Argument(op)
			at = op.Call
		}
		if err != nil {
			return nil, err
		}
		if outcome == history.Fail || verb == read && outcome == history.Info {
			continue
		}
		amount, err := strconv.ParseInt(string(value), 10, 64)
		if err != nil {
			return nil, h.Errorf(at, "a counter's %s has a whole number of 64 bits, not %s; for lists use the model set", verbs[verb], value.Truncated())
		}
		if verb == add {
			total += math.Abs(float64(amount))
			if total > 1<<62 {
				return nil, h.Errorf(at, "the adds come to more than the limit of 2^62")
			}
		}
		steps = append(steps, step{op.Call, op, verb, amount})
		if outcome == history.OK {
			steps = append(steps, step{op.Completion, op, verb, amount})
		}
	}
	slices.SortFunc(steps, func(a, b step) int { return cmp.Compare(a.eventIndex, b.eventIndex) })
	return steps, nil
}

// signedSums holds the increments and the decrements of some adds apart.
type signedSums struct{ positive, negative int64 }

func (s *signedSums) add(amount int64) {
	s.positive, s.negative = s.positive+max(amount, 0), s.negative+min(amount, 0)
}

func checkBounds(h history.History, steps []step, initial int64) checkers.Result {
	var called, succeeded signedSums
	atCall := map[int32]signedSums{} // for each open read, what had succeeded
	reads := 0
	for i, s := range steps {
		switch isCall := s.eventIndex == s.op.Call; {
		case s.verb == add && isCall:
			called.add(s.amount)
		case s.verb == add:
			succeeded.add(s.amount)
		case isCall:
			atCall[s.eventIndex] = succeeded
		default:
			certain := atCall[s.op.Call]
			delete(atCall, s.op.Call)
			least, most := initial+certain.positive+called.negative, initial+certain.negative+called.positive
			reads++
			if s.amount < least || s.amount > most {
				return newOutOfBoundsResult(h, steps[:i+1], least, most)
			}
		}
	}
	if reads == 0 {
		return checkers.Undecided(name, "the counter was never read")
	}
	return checkers.Passed(name)
}

// newOutOfBoundsResult is the verdict on the read that ends the steps.
func newOutOfBoundsResult(h history.History, steps []step, least, most int64) checkers.Result {
	op := steps[len(steps)-1].op
	operations := append([]history.Operation{op}, findLatestAdds(steps)...)
	witness := checkers.NewOperationWitness("read-out-of-bounds", h, operations...)
	return checkers.Failed(name, "%s is out of bounds: the adds by then allow only %d to %d%s",
		h.FormatOperation(op), least, most, h.FormatOperationList(operations)).WithWitness(witness)
}

func findLatestAdds(steps []step) []history.Operation {
	const shown = 3
	var adds []history.Operation
	for _, s := range slices.Backward(steps) {
		if s.verb == add && s.eventIndex == s.op.Call {
			adds = append(adds, s.op)
			if len(adds) == shown {
				break
			}
		}
	}
	return adds
}
