package assign

import (
	"context"
	"math/rand/v2"
	"slices"

	"example.com/squall/queueing"
)

// The temperature falls for 66 generations. One degree is a share of the best cost so far,
// so that the unit of cost does not matter.
const (
	initialTemperature, finalTemperature = 1000, 1
	coolingFactor                        = 0.9
	temperatureUnit                      = 1e-4
	populationSize                       = 40
	maxSwapsTried                        = 32 // for one task that has no room where it wants to go
)

type individual struct {
	assignment []int
	cost       float64
}

// A geneticSearch makes individuals, and keeps the best that it has seen.
type geneticSearch struct {
	*partialAssignment
	random *rand.Rand
	order  []int
	best   individual
}

func solveGenetic(ctx context.Context, m *model, o Options) solverResult {
	return solverResult{assignment: evolvePopulation(ctx, m, populationSize, o.newRandom()).assignment}
}

// evolvePopulation is the genetic algorithm with annealing. A child takes its parent's place if it
// is cheaper, and otherwise by a chance that falls with the temperature.
func evolvePopulation(ctx context.Context, m *model, size int, random *rand.Rand) individual {
	b := &geneticSearch{newPartialAssignment(m), random, newIndexSlice(m.TaskCount()), individual{cost: infinity}}
	var population []individual
	for len(population) == 0 || len(population) < size && ctx.Err() == nil {
		population = append(population, b.repairAndImprove(ctx, mapSlice(b.order, func(int) int { return random.IntN(m.ProcessorCount()) })))
	}
	for temperature := float64(initialTemperature); temperature >= finalTemperature; temperature *= coolingFactor {
		for i, parent := range population {
			if ctx.Err() != nil {
				return b.best
			}
			mate := population[random.IntN(len(population))]
			genes := crossover(mate.assignment, parent.assignment, func(int) bool { return random.IntN(2) == 0 })
			b.mutateGenes(genes)
			child := b.repairAndImprove(ctx, genes)
			worse := (child.cost - parent.cost) / (temperature * temperatureUnit * b.best.cost)
			if child.cost <= parent.cost || worse < 30 && random.Float64() < queueing.Exp(-worse) {
				population[i] = child
			}
		}
	}
	return b.best
}

// crossover copies the chosen sections, each the processor of one task, from one parent into a copy of the other.
func crossover(from, into []int, chosen func(task int) bool) []int {
	child := slices.Clone(into)
	for task := range child {
		if chosen(task) {
			child[task] = from[task]
		}
	}
	return child
}

// mutateGenes sends one task and its partners to a random processor, and lets two tasks change places.
func (b *geneticSearch) mutateGenes(genes []int) {
	task, k := b.random.IntN(len(genes)), b.random.IntN(b.ProcessorCount())
	genes[task] = k
	for _, p := range b.neighbors[task] {
		if b.random.IntN(2) == 0 {
			genes[p.task] = k
		}
	}
	i, j := b.random.IntN(len(genes)), b.random.IntN(len(genes))
	genes[i], genes[j] = genes[j], genes[i]
}

// repairAndImprove makes genes valid and improves them. If that fails, the individual costs never.
func (b *geneticSearch) repairAndImprove(ctx context.Context, genes []int) individual {
	b.random.Shuffle(len(b.order), func(i, j int) { b.order[i], b.order[j] = b.order[j], b.order[i] })
	b.resetToPreferred(genes, b.order)
	if !b.placeRemainingTasks(ctx) {
		return individual{genes, infinity}
	}
	for gained := true; gained && ctx.Err() == nil; {
		gained = false
		for _, task := range b.order {
			gained = b.improveTask(task) || gained
		}
	}
	copy(genes, b.assignment)
	child := individual{genes, b.computeCost(genes)}
	if child.cost < b.best.cost {
		b.best = child
	}
	return child
}

// improveTask moves a task to a cheaper processor, in exchange for another task if there is no room.
func (b *geneticSearch) improveTask(task int) bool {
	price := b.computeTaskCost(task, b.assignment[task])
	for k := range b.ProcessorCount() {
		if k == b.assignment[task] {
			continue
		}
		if gain := price - b.computeTaskCost(task, k); gain > 0 && b.canPlace(task, k) {
			b.moveTask(task, k)
			return true
		} else if gain > 0 && b.trySwap(task, k, gain*(1-1e-9)) {
			return true
		}
	}
	return false
}

// trySwap puts a task on k, if some task there can go the other way and lose less than the gain.
func (b *geneticSearch) trySwap(task, k int, gain float64) bool {
	home, first := b.assignment[task], b.random.IntN(len(b.assignment))
	for i := range min(len(b.assignment), maxSwapsTried*b.ProcessorCount()) {
		other := (first + i) % len(b.assignment)
		if b.assignment[other] != k {
			continue
		}
		b.assignment[task] = k
		loss := b.computeTaskCost(other, home) - b.computeTaskCost(other, k)
		b.assignment[task] = home
		if !(loss < gain) {
			continue
		}
		b.moveTask(task, unplaced)
		b.moveTask(other, unplaced)
		if b.canPlace(task, k) {
			b.moveTask(task, k)
			if b.canPlace(other, home) {
				b.moveTask(other, home)
				return true
			}
		}
		b.moveTask(task, home)
		b.moveTask(other, k)
	}
	return false
}
