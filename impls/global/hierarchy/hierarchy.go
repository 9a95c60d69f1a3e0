// Package hierarchy computes the sum of all the nodes' inputs again and again, by
// gathering it up a tree that is fixed, or in which the nodes revolve.
//
// It assumes reliable links, and that each node knows the size N. In each of N
// steps a new computation starts, and some node learns each sum. A fixed tree sends
// N-1 messages a step, of which an inner node handles 3 and a leaf 1. In a revolving
// tree of N = 2^k - 1 only the leaves send, (N+1)/2 messages a step, and then every
// node moves: each takes each position once, and so all have the same load. A
// tournament does likewise on N = 2^k with N/2 messages, and a node gets at most one a step.
package hierarchy

import (
	"maps"
	"math/rand/v2"
	"slices"

	"example.com/squall/checkers/global"
	"example.com/squall/node"
)

// A partial is the sum of some of the inputs to one computation.
type partial struct{ Computation, Inputs, Sum int }

// A report hands over all that its sender holds.
type report struct {
	Step     int
	Partials []partial
}

type process struct {
	node.Env
	*scheme
	inputs      *rand.Rand
	step        int
	partialSums map[int]partial  // by computation
	reports     map[int][]report // by step, as a sender may be far ahead
}

func (p *process) Start() {
	p.beginStep()
	p.runReadySteps()
}

func (p *process) Receive(_ node.ID, m node.Message) {
	if m, ok := m.(report); ok {
		p.reports[m.Step] = append(p.reports[m.Step], m)
		p.runReadySteps()
	}
}

func (p *process) beginStep() {
	p.Expose(global.Position, []int{p.step, p.first + p.getPosition(p.ID(), p.step)})
	// A computation starts only if there are steps enough to finish it.
	if p.step+p.stepsToResult <= p.Size() {
		input := 1 + p.inputs.IntN(1_000_000)
		p.Expose(global.Input, []int{p.step, input})
		p.addPartial(partial{Computation: p.step, Inputs: 1, Sum: input})
	}
}

// runReadySteps takes each step whose reports have all come.
func (p *process) runReadySteps() {
	for x := p.getPosition(p.ID(), p.step); len(p.reports[p.step]) == p.senderCounts[x]; x = p.getPosition(p.ID(), p.step) {
		for _, r := range p.reports[p.step] {
			for _, part := range r.Partials {
				p.addPartial(part)
			}
		}
		delete(p.reports, p.step)
		if to := p.receiver[x]; to != noReceiver {
			p.Send(p.getNodeAt(to, p.step), report{p.step, p.takePartials()})
		}
		p.step++
		if p.step == p.Size() {
			p.Halt()
			return
		}
		p.beginStep()
	}
}

func (p *process) addPartial(part partial) {
	k := part.Computation
	part.Inputs, part.Sum = part.Inputs+p.partialSums[k].Inputs, part.Sum+p.partialSums[k].Sum
	p.partialSums[k] = part
	if part.Inputs == p.Size() {
		p.Expose(global.Result, []int{k, part.Sum})
		delete(p.partialSums, k)
	}
}

func (p *process) takePartials() []partial {
	parts := slices.SortedFunc(maps.Values(p.partialSums), func(a, b partial) int { return a.Computation - b.Computation })
	clear(p.partialSums)
	return parts
}
