package assign

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"example.com/squall/internal/suggest"
)

// A solverResult is what a method found: an assignment or nil, and a cost that none is below.
type solverResult struct {
	assignment []int
	bound      float64
}

type method struct {
	name  string
	solve func(context.Context, *model, Options) solverResult
}

var methods = []method{{"min-cut", solveMinimumCut}, {"exact", solveExact}, {"merge-adjust", mergeAndAdjust}, {"improved", solveImproved}, {"genetic", solveGenetic}}

// ListAlgorithms returns the names of the methods.
func ListAlgorithms() []string { return mapSlice(methods, func(m method) string { return m.name }) }

// Options say how to solve a problem.
type Options struct {
	// Algorithms are the methods to run. None stands for all.
	Algorithms []string
	// Timeout is how long each may take, 10 seconds if it is 0. A method then gives its best so far.
	Timeout time.Duration
	// Tolerance is the share by which a load may differ from the mean, for the two methods that balance loads.
	Tolerance float64
	Seed      uint64
}

func (o Options) newRandom() *rand.Rand { return rand.New(rand.NewPCG(o.Seed, 1)) }

// A Result is the methods' answers to one problem.
type Result struct {
	Problem *Problem
	Answers []Solution
	// Bound is a cost that no assignment is below. An answer that costs as much is optimal.
	Bound float64
	// Infeasible says which constraints cannot be met, if it was proved that there is no assignment.
	Infeasible string
}

// A Solution is what one method found. It has passed [Problem.Check].
type Solution struct {
	Algorithm string
	// Assignment has the processor of each task. It is nil if the method found none.
	Assignment []int
	// Order has each processor's tasks in an order that respects precedence, if the problem has any.
	Order [][]int
	Evaluation
	Elapsed  time.Duration
	TimedOut bool
}

// Best returns the cheapest answer, or nil if no method found one.
func (r *Result) Best() (best *Solution) {
	for i := range r.Answers {
		if a := &r.Answers[i]; a.Assignment != nil && (best == nil || a.Cost() < best.Cost()) {
			best = a
		}
	}
	return best
}

// IsOptimal reports whether an answer is proved to be the cheapest, to nine digits if costs have fractions.
func (r *Result) IsOptimal(a *Solution) bool {
	return a.Assignment != nil && isWithinLimit(a.Cost(), r.Bound)
}

// Solve runs the methods in turn, and checks each answer. It panics if one is not valid.
func Solve(ctx context.Context, p *Problem, o Options) (*Result, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	for _, name := range o.Algorithms {
		if !slices.Contains(ListAlgorithms(), name) {
			return nil, suggest.NewUnknownNameError("algorithm", name, ListAlgorithms())
		}
	}
	o.Timeout = cmp.Or(o.Timeout, 10*time.Second)
	r, m := &Result{Problem: p, Infeasible: p.findTrivialInfeasibility()}, newModel(p)
	best := individual{cost: infinity}
	for _, method := range methods {
		if len(o.Algorithms) > 0 && !slices.Contains(o.Algorithms, method.name) {
			continue
		}
		answer := Solution{Algorithm: method.name}
		if r.Infeasible == "" {
			limited, stop := context.WithTimeout(ctx, o.Timeout)
			start := time.Now()
			found := method.solve(limited, m, o)
			answer.Elapsed, r.Bound = time.Since(start), max(r.Bound, found.bound)
			answer.TimedOut = limited.Err() != nil && found.bound < m.computeCost(found.assignment)
			stop()
			p.completeSolution(&answer, m.expandAssignment(found.assignment))
			if found.assignment != nil && answer.Cost() < best.cost {
				best = individual{found.assignment, answer.Cost()}
			}
		}
		r.Answers = append(r.Answers, answer)
	}
	limited, stop := context.WithTimeout(ctx, o.Timeout)
	defer stop()
	switch {
	case !isWithinLimit(r.Bound*(1-1e-9), best.cost):
		panic(fmt.Sprintf("an assignment costs %v, below the bound of %v", best.cost, r.Bound))
	case best.assignment != nil && r.Bound == 0:
		r.Bound = computeLowerBound(limited, m, best)
	case best.assignment == nil && r.Infeasible == "" && (r.Bound == infinity || r.Bound == 0 && p.isProvedInfeasible(limited, p.listConstraints())):
		r.Infeasible = p.describeMinimalConflict(limited)
	}
	return r, ctx.Err()
}

// completeSolution completes an answer from its assignment, if there is one.
func (p *Problem) completeSolution(a *Solution, assignment []int) {
	a.Assignment = assignment
	if assignment == nil {
		return
	}
	var err error
	if a.Evaluation, err = p.Check(assignment); err != nil {
		panic(fmt.Sprintf("the answer of %s is not valid: %v", a.Algorithm, err))
	}
	if len(p.Precedence) > 0 {
		sequence, _ := p.sortTopologically() // Validate has found no cycle
		a.Order = slices.Repeat([][]int{{}}, p.ProcessorCount())
		for _, task := range sequence {
			a.Order[assignment[task]] = append(a.Order[assignment[task]], task)
		}
	}
}
