package assign

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"
)

const (
	rootRounds            = 200 // of the relaxation, before the first branch
	nodeRounds            = 4   // and before each later one
	initialPopulationSize = 4   // the population that finds a first answer
)

// solveExact solves the 0-1 programme by branch and bound, starting from the heuristics' best answer.
func solveExact(ctx context.Context, m *model, o Options) solverResult {
	first := solveMinimumCut(ctx, m, o)
	start := individual{first.assignment, m.computeCost(first.assignment)}
	if first.bound == start.cost {
		return first
	}
	scouting, stop := context.WithTimeout(ctx, o.Timeout/3+time.Millisecond)
	defer stop()
	if bred := evolvePopulation(scouting, m, initialPopulationSize, o.newRandom()); bred.cost < start.cost {
		start = bred
	}
	s := newSearch(m, start)
	open := s.branchAndBound(ctx, 0, 0, rootRounds)
	return solverResult{assignment: s.best.assignment, bound: min(s.best.cost, s.roundUp(open))}
}

// computeLowerBound is the bound at the root of the search, given any valid answer.
func computeLowerBound(ctx context.Context, m *model, known individual) float64 {
	s := newSearch(m, known)
	_, bound := s.computeBound(ctx, 0, rootRounds)
	return min(known.cost, s.roundUp(max(bound, 0)))
}

type search struct {
	*relaxation
	best individual
	// A branch is cut if its bound passes cutoff.
	cutoff          float64
	hasIntegerCosts bool
	// stopAtFirstSolution ends the search at the first valid assignment.
	stopAtFirstSolution bool
	// memoryWeight is the volume that a unit of memory counts for, when a task is picked.
	memoryWeight float64
	// equivalentProcessor[k] is the nearest processor before k that differs from it in nothing, or unplaced.
	equivalentProcessor []int
	taskCounts          []int // how many tasks each processor has
}

func newSearch(m *model, start individual) *search {
	ceiling := min(start.cost, m.computeUpperBound())
	s := &search{relaxation: newRelaxation(m, 16*(ceiling+1)), best: start, hasIntegerCosts: m.hasOnlyIntegerCosts(), equivalentProcessor: m.findEquivalentProcessors(), taskCounts: make([]int, m.ProcessorCount())}
	volume, memory := 1.0, 0.0
	for task, partners := range m.neighbors {
		for _, p := range partners {
			volume += p.volume
		}
		memory += m.Memory[task]
	}
	s.memoryWeight = volume / cmp.Or(2*memory, 1)
	s.cutoff = ceiling + 1
	if start.cost != infinity {
		s.recordIncumbent(start)
	}
	return s
}

// computeRoundingError is more than the rounding error of a bound.
func (s *search) computeRoundingError() float64 { return 1e-12 * s.bigM }

func (s *search) recordIncumbent(best individual) {
	s.best = best
	switch {
	case s.stopAtFirstSolution || best.cost == 0:
		s.cutoff = -1
	case s.hasIntegerCosts:
		s.cutoff = best.cost - 1 + s.computeRoundingError()
	default:
		s.cutoff = best.cost * (1 - 1e-9)
	}
}

func (s *search) roundUp(bound float64) float64 {
	if s.hasIntegerCosts {
		return max(0, math.Ceil(bound-s.computeRoundingError()))
	}
	return bound
}

// computeBound returns the relaxation's bound as its offers now stand, and the highest that it reached.
func (s *search) computeBound(ctx context.Context, spent float64, rounds int) (last, highest float64) {
	if !s.initReducedCosts() {
		return infinity, infinity
	}
	step := 1.0
	for round := 1; ; round++ {
		last = spent + s.tightenBound()
		highest = max(highest, last)
		if last > s.cutoff || round == rounds || ctx.Err() != nil {
			return last, highest
		}
		s.updateMultipliers(step * min(s.cutoff-last, highest+1))
		step *= 0.98
	}
}

// branchAndBound searches every completion of the partialAssignment, which has cost spent so far and cannot be completed
// below floor. It returns never, or if time ran out a bound on the part that it left.
func (s *search) branchAndBound(ctx context.Context, spent, floor float64, rounds int) (open float64) {
	bound, highest := s.computeBound(ctx, spent, rounds)
	floor = max(floor, highest)
	switch {
	case floor > s.cutoff:
		return infinity
	case len(s.unplacedTasks) == 0:
		if cost := s.computeCost(s.assignment); cost < s.best.cost {
			s.recordIncumbent(individual{slices.Clone(s.assignment), cost})
		}
		return infinity
	case ctx.Err() != nil:
		return floor
	}
	barred := s.excludeCostlyPlacements(bound)
	task := s.pickBranchTask()
	offers, tolls := slices.Clone(s.reducedCosts[task]), slices.Clone(s.multipliers)
	places := newIndexSlice(len(offers))
	slices.SortFunc(places, func(a, b int) int { return cmp.Compare(offers[a], offers[b]) })
	open = infinity
	for _, k := range places {
		least := max(floor, bound+offers[k]-offers[places[0]])
		if least > s.cutoff || s.excluded[task][k] || !s.canPlace(task, k) || s.equivalentProcessor[k] != unplaced && s.taskCounts[s.equivalentProcessor[k]] == 0 {
			continue
		} else if open != infinity {
			open = min(open, least)
			continue
		}
		price, used, load := s.computeTaskCost(task, k), s.usedMemory[k], s.load[k]
		s.moveTask(task, k)
		s.taskCounts[k]++
		open = s.branchAndBound(ctx, spent+price, least, nodeRounds)
		s.taskCounts[k]--
		s.assignment[task], s.usedMemory[k], s.load[k] = unplaced, used, load // as subtracting would gather rounding errors
		copy(s.multipliers, tolls)
	}
	for _, place := range barred {
		*place = false
	}
	return open
}

// excludeCostlyPlacements rules out each place that would lift the bound past the cutoff, and returns the marks to undo.
func (s *search) excludeCostlyPlacements(bound float64) (marks []*bool) {
	for _, task := range s.unplacedTasks {
		offers := s.reducedCosts[task]
		dearest := s.cutoff - bound + offers[findMinIndex(offers)]
		for k, offer := range offers {
			if mark := &s.excluded[task][k]; offer > dearest && !*mark {
				*mark, marks = true, append(marks, mark)
			}
		}
	}
	return marks
}

// pickBranchTask chooses the task to branch on: one with few places left, that is large and talks much.
func (s *search) pickBranchTask() (best int) {
	highest := -1.0
	for _, task := range s.unplacedTasks {
		places, weight := 0.0, s.Memory[task]*s.memoryWeight
		for _, barred := range s.excluded[task] {
			if !barred {
				places++
			}
		}
		if places <= 1 {
			return task
		}
		for _, p := range s.neighbors[task] {
			if s.assignment[p.task] == unplaced {
				weight += p.volume
			}
		}
		if weight/places > highest {
			best, highest = task, weight/places
		}
	}
	return best
}

// findEquivalentProcessors finds the processors that can change places in any assignment. Of empty twins only the first is tried.
func (m *model) findEquivalentProcessors() []int {
	twin := slices.Repeat([]int{unplaced}, m.ProcessorCount())
	for k := range twin {
		for l := k - 1; l >= 0 && twin[k] == unplaced; l-- {
			alike := m.Capacity[k] == m.Capacity[l] && m.Deadline[k] == m.Deadline[l] &&
				!slices.ContainsFunc(m.Exec, func(costs []float64) bool { return costs[k] != costs[l] })
			for third, distances := range m.Distance {
				alike = alike && (third == k || third == l || distances[k] == distances[l])
			}
			if alike {
				twin[k] = l
			}
		}
	}
	return twin
}
