package cuts

import (
	"slices"

	"example.com/squall/checkers"
	"example.com/squall/trace/computation"
)

// A Method is a way of deciding a condition.
type Method string

// The methods.
const (
	WeakConjunctive   Method = "weak conjunctive"
	Generalized       Method = "generalised conjunctive"
	Linear            Method = "linear"
	PostLinear        Method = "post-linear"
	SemiLinear        Method = "semi-linear"
	Antichain         Method = "antichain"
	TwoVariable       Method = "two-variable relational"
	MinimumCut        Method = "minimum cut"
	StrongConjunctive Method = "strong conjunctive"
	FirstAndLastState Method = "first and last state"
	Lattice           Method = "lattice"
)

// A Search asks questions of one computation, under one budget. Its errors say that the budget ran out.
type Search struct {
	*computation.Computation
	BudgetTracker *checkers.BudgetTracker
	// Methods lists those that have been used.
	Methods []Method
	// MaxClauseCount is the most conjunctions that a condition was split into.
	MaxClauseCount int
}

// RecordMethod notes that a method has been used.
func (s *Search) RecordMethod(m Method) {
	if !slices.Contains(s.Methods, m) {
		s.Methods = append(s.Methods, m)
	}
}

// Possibly returns a consistent cut in which the condition holds, or nil. It is the least, if there is a least.
func (s *Search) Possibly(c Condition) (least Cut, err error) {
	clauses, ok := c.toDNF()
	if !ok {
		return s.enumerateCuts(c)
	}
	s.MaxClauseCount = max(s.MaxClauseCount, len(clauses))
	if len(clauses) == 0 {
		s.RecordMethod(WeakConjunctive)
	}
	for _, clause := range clauses {
		if err := s.BudgetTracker.CheckLimits(0); err != nil {
			return nil, err
		}
		cut, decided, err := s.findCutWithoutLattice(clause)
		if !decided {
			cut, err = s.enumerateCuts(clause.toCondition())
		}
		if err != nil {
			return nil, err
		}
		if cut != nil && (least == nil || slices.Compare(cut, least) < 0) {
			least = cut
		}
	}
	return least, nil
}

// findCutWithoutLattice finds the first cut that satisfies a conjunction, if some method other than the lattice can.
func (s *Search) findCutWithoutLattice(c clause) (cut Cut, decided bool, err error) {
	isPlain := func(a *Atom) bool { return a.isLocal() || a.Form == Channel }
	plain, others := c.filterAtoms(isPlain), c.filterAtoms(func(a *Atom) bool { return !isPlain(a) })
	switch {
	case c.allMatch((*Atom).isLocal):
		s.RecordMethod(WeakConjunctive)
		return s.findLeastLinearCut(c, s.InitialCut()), true, nil
	case len(others) == 0:
		s.RecordMethod(Generalized)
		return s.findLeastLinearCut(c, s.InitialCut()), true, nil
	case len(c) == 1 && c[0].Form == Count:
		cut, err = s.findCountCut(c[0])
		return cut, true, err
	case len(c) == 1 && c[0].Form == Sum && len(c[0].Terms) == 2:
		s.RecordMethod(TwoVariable)
		cut, err = s.findTwoVariableCut(c[0])
		return cut, true, err
	case len(c) > 1 && c.allMatch((*Atom).isLinear):
		s.RecordMethod(Linear)
		return s.findLeastLinearCut(c, s.InitialCut()), true, nil
	case len(c) > 1 && c.allMatch((*Atom).isPostLinear):
		s.RecordMethod(PostLinear)
		cut, err = s.findFirstCut(func(w window) Cut { return s.findGreatestPostLinearCut(c, w) })
		return cut, true, err
	}
	// One sum at a time can be bounded together with the plain atoms. If that
	// cannot be, neither can the whole; and its first cut may satisfy the rest.
	sums := others.filterAtoms(func(a *Atom) bool { return a.Form != Opaque })
	for _, sum := range sums {
		s.RecordMethod(MinimumCut)
		if cut, err = s.findFirstCut(func(w window) Cut { return s.minimizeSum(sum, plain, w) }); cut == nil || c.toCondition().isSatisfiedBy(cut) {
			return cut, true, err
		}
	}
	if len(sums) == 0 && len(plain) > 0 {
		cut, _, _ = s.findCutWithoutLattice(plain)
		if cut == nil || c.toCondition().isSatisfiedBy(cut) {
			return cut, true, nil
		}
	}
	return nil, false, nil
}

// Definitely reports whether every interleaving passes through a cut in which
// the condition holds. If so it may also return one such cut.
func (s *Search) Definitely(c Condition) (holds bool, witness Cut, err error) {
	clauses, ok := c.toDNF()
	s.MaxClauseCount = max(s.MaxClauseCount, len(clauses))
	// Those that can hold, though some interleaving may miss each alone.
	var open []clause
	for _, clause := range clauses {
		if err := s.BudgetTracker.CheckLimits(0); err != nil {
			return false, nil, err
		}
		if clause.allMatch((*Atom).isLocal) {
			s.RecordMethod(StrongConjunctive)
			if witness, err = s.findOverlappingSpans(clause); witness != nil || err != nil {
				return err == nil, witness, err
			}
			if len(clauses) == 1 {
				return false, nil, nil
			}
		}
	}
	for _, end := range []Cut{s.InitialCut(), s.FinalCut()} {
		if c.isSatisfiedBy(end) {
			s.RecordMethod(FirstAndLastState)
			return true, end, nil
		}
	}
	for _, clause := range clauses {
		cut, decided, err := s.findCutWithoutLattice(clause)
		if err != nil {
			return false, nil, err
		}
		if cut != nil || !decided {
			open = append(open, clause)
		}
	}
	if ok && (len(open) == 0 || len(open) == 1 && open[0].allMatch((*Atom).isLocal)) {
		if len(clauses) == 0 {
			s.RecordMethod(StrongConjunctive)
		}
		return false, nil, nil
	}
	avoidable, err := s.canAvoid(c)
	return !avoidable && err == nil, nil, err
}
