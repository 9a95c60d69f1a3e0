package complexes

import (
	"context"
	"fmt"
	"math"
	"slices"
)

// A Method is a way to find the relays and paths for a set of main vertices.
type Method string

// The methods. Both are complete.
const (
	Search  Method = "search"  // by flows and backtracking; the default
	Algebra Method = "algebra" // by multiplying out expressions of paths; for small graphs
)

// Options bound and steer [Solve], as its context does.
type Options struct {
	Method Method
	// Steps, if set, is a budget that gives the same result on every machine.
	Steps int
}

// A Result is the answer to a problem.
type Result struct {
	// Placement is the best that was found, or nil.
	Placement *Placement
	// UndecidedReason says what was left undecided when the budget ran out. If it is empty,
	// no placement has lexicographically greater tolerances, or none exists.
	UndecidedReason string
	// InfeasibilityReasons says why none exists.
	InfeasibilityReasons []string
	StepCount            int
}

// Solve finds the placement with the lexicographically greatest tolerances, that
// of the links last. It returns only one that [Validate] accepts.
func Solve(ctx context.Context, p Problem, o Options) (Result, error) {
	if err := p.Validate(); err != nil {
		return Result{}, err
	}
	s := &solver{search: newSearch(ctx, newGraph(p.Graph), o.Method), Problem: &p, budget: math.MaxInt, decidedGoals: map[string]*Placement{}}
	if o.Steps > 0 {
		s.budget = o.Steps
	}
	var result Result
	for round := 0; ; round++ {
		// A search that starts badly stays lost for long, so it starts again in another order and with more steps.
		s.attemptStepLimit, s.undecidedGoal = initialAttemptStepLimit<<min(round/orderCount, 40), nil
		s.setVertexOrder(round)
		if found := s.maximizeTolerances(nil); found != nil && (result.Placement == nil || slices.Compare(found.listTolerances(), result.Placement.listTolerances()) > 0) {
			result.Placement = found
		}
		if s.undecidedGoal == nil || s.isBudgetExhausted() {
			break
		}
	}
	switch {
	case s.undecidedGoal != nil:
		result.UndecidedReason = s.describeUndecidedGoal()
	case result.Placement == nil:
		result.InfeasibilityReasons = s.explainInfeasibility()
	}
	result.StepCount = s.stepCount
	if result.Placement != nil {
		if err := Validate(p, result.Placement); err != nil {
			panic(fmt.Sprintf("the search for complexes gave a false witness: %v", err))
		}
	}
	return result, nil
}

const initialAttemptStepLimit = 20_000

// A solver raises the tolerances, and asks its search about each goal on the way.
type solver struct {
	*search
	*Problem
	budget, attemptStepLimit int                   // steps in all, and for one attempt
	decidedGoals             map[string]*Placement // by goal; nil for one that is refuted
	undecidedGoal            *goal                 // the first that this round left undecided
}

func (s *solver) isBudgetExhausted() bool {
	return s.stepCount >= s.budget || s.tooLarge || s.ctx.Err() != nil
}

// decideGoal returns a placement that meets the goal, or nil if there is none or the goal stays open.
func (s *solver) decideGoal(g goal) *Placement {
	key := fmt.Sprint(g)
	placement, decided := s.decidedGoals[key]
	if !decided && !s.isBudgetExhausted() {
		s.extendStepLimit(min(s.attemptStepLimit, s.budget-s.stepCount))
		placement = s.findPlacement(g)
		decided = placement != nil || !s.exhausted && !s.skipped
		if decided {
			s.decidedGoals[key] = placement
		}
	}
	if !decided && s.undecidedGoal == nil {
		s.undecidedGoal = &g
	}
	return placement
}

// maximizeTolerances returns the best placement whose tolerances start as given.
//
// The vertices of a complex also form one of any lower tolerance. So without
// links it is enough to raise each tolerance in turn, with the later ones at
// their least. Links depend on which vertices are main, so there it may have to step back.
func (s *solver) maximizeTolerances(fixed []int) *Placement {
	if len(fixed) == len(s.Want) {
		if s.Between == nil {
			return s.decideGoal(goal{fixed, unlinked})
		}
		return s.maximizeLinkTolerance(fixed)
	}
	want := s.Want[len(fixed)]
	m := want.Min
	for m <= want.Max && s.isFeasible(s.padWithMinTolerances(append(slices.Clip(fixed), m))) {
		m++
	}
	for m--; m >= want.Min; m-- {
		if placement := s.maximizeTolerances(append(slices.Clip(fixed), m)); placement != nil || s.undecidedGoal != nil && s.isBudgetExhausted() {
			return placement
		}
	}
	return nil
}

// padWithMinTolerances completes a list of tolerances with the least that are wanted.
func (s *solver) padWithMinTolerances(ms []int) []int {
	for _, want := range s.Want[len(ms):] {
		ms = append(ms, want.Min)
	}
	return ms
}

// isFeasible reports whether complexes of these tolerances are known to exist, links
// aside. Too few vertices, or one complex that fits nowhere, is much quicker to see.
func (s *solver) isFeasible(ms []int) bool {
	return sumMainCounts(ms) <= s.vertices.size() && s.decideGoal(goal{[]int{slices.Max(ms)}, unlinked}) != nil && s.decideGoal(goal{ms, unlinked}) != nil
}

func sumMainCounts(ms []int) (total int) {
	for _, m := range ms {
		total += mainCount(m)
	}
	return total
}

func (s *solver) maximizeLinkTolerance(ms []int) (best *Placement) {
	for b := s.Between.Min; b <= s.Between.Max; b++ {
		placement := s.decideGoal(goal{ms, b})
		if placement == nil {
			break
		}
		best = placement
		if len(best.Medium.Carriers) == 0 {
			best.Medium.B = s.Between.Max // there is no carrier to betray them
			break
		}
	}
	return best
}

func (p *Placement) listTolerances() (list []int) {
	for _, c := range p.Complexes {
		list = append(list, c.M)
	}
	if p.Medium != nil {
		list = append(list, p.Medium.B)
	}
	return list
}

func (s *solver) describeUndecidedGoal() string {
	why := "the budget ran out"
	if s.tooLarge {
		why = fmt.Sprintf("an expression of the algebra passed the limit of %d terms", maxTerms)
	}
	return fmt.Sprintf("%s before it was decided whether the graph holds %v", why, s.undecidedGoal)
}

func (g goal) String() string {
	text := fmt.Sprintf("a complex of tolerance %d", g.tolerances[0])
	if len(g.tolerances) > 1 {
		text = "complexes of tolerances " + formatList(g.tolerances, len(g.tolerances), func(m int) string { return fmt.Sprint(m) })
	}
	if g.linkTolerance != unlinked {
		text += fmt.Sprintf(" with links of tolerance %d", g.linkTolerance)
	}
	return text
}
