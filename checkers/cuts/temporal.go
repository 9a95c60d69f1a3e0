package cuts

import "fmt"

// A Formula is true or false of an interleaving up to some cut.
type Formula struct {
	Operator  Operator
	Condition Condition // for Now
	Parts     []*Formula
}

// An Operator says how a formula is made.
type Operator uint8

// The operators.
const (
	Now  Operator = iota // the condition holds in that cut
	Once                 // the one part held there, or at an earlier cut
	Not
	And
	Or
)

// maxOnceOperators is how often a formula may have the operator Once.
const maxOnceOperators = 63

// Exists reports whether a formula is true of some whole interleaving. It may also return a cut that shows why, or why not.
func (s *Search) Exists(f *Formula) (holds bool, witness Cut, err error) {
	negated := false
	inner := f
	for inner.Operator == Not {
		inner, negated = inner.Parts[0], !negated
	}
	if inner.Operator == Once {
		if c, ok := inner.Parts[0].toCondition(); ok && negated {
			holds, witness, err = s.Definitely(c)
			return !holds, witness, err
		} else if ok {
			witness, err = s.Possibly(c)
			return witness != nil, witness, err
		}
	}
	terms, onces := f.collectTermsAndOnceCount()
	if onces > maxOnceOperators {
		return false, nil, fmt.Errorf("the formula looks back %d times, and the limit is %d", onces, maxOnceOperators)
	}
	// The memory has a bit for each Once, and the highest for the whole.
	holds, err = s.searchInterleavings(terms, func(cut Cut, memory uint64) (uint64, bool) {
		memory &^= 1 << maxOnceOperators
		if f.evaluate(cut, &memory, new(int)) {
			memory |= 1 << maxOnceOperators
		}
		return memory, true
	}, func(memory uint64) bool { return memory>>maxOnceOperators == 1 })
	return holds, nil, err
}

// toCondition returns what the formula says, if it speaks of one cut alone.
func (f *Formula) toCondition() (c Condition, ok bool) {
	switch f.Operator {
	case Now:
		return f.Condition, true
	case Not:
		c, ok = f.Parts[0].toCondition()
		return c.Negate(), ok
	default:
		return c, false
	}
}

func (f *Formula) collectTermsAndOnceCount() (terms []Term, onces int) {
	terms = append(terms, f.Condition.listTerms()...)
	if f.Operator == Once {
		onces++
	}
	for _, part := range f.Parts {
		more, count := part.collectTermsAndOnceCount()
		terms, onces = append(terms, more...), onces+count
	}
	return terms, onces
}

// evaluate takes no short cut, since every Once must see every cut.
func (f *Formula) evaluate(cut Cut, memory *uint64, nextBit *int) bool {
	holding := 0
	for _, part := range f.Parts {
		if part.evaluate(cut, memory, nextBit) {
			holding++
		}
	}
	switch f.Operator {
	case Now:
		return f.Condition.isSatisfiedBy(cut)
	case Once:
		bit := *nextBit
		*nextBit++
		*memory |= uint64(holding) << bit
		return *memory>>bit&1 == 1
	case Not:
		return holding == 0
	case And:
		return holding == len(f.Parts)
	default:
		return holding > 0
	}
}
