// Package multicomplex is Byzantine agreement on a digraph of one-way links,
// within one complex and between several (after Lobanov).
//
// It assumes complexes and links as package complexes finds them, at most m
// traitors among the main vertices and relays of each complex, at most b among
// the carriers between them, and bounded delay. All correct members of the
// complexes decide the same vector, and it holds each correct member's own
// value. It takes the m+1 rounds of agree/eig among the main vertices, one stage
// before them, and one after; with several complexes, three more. Each stage sends one message along each of its paths.
package multicomplex

import (
	"slices"

	"example.com/squall/checkers/agreement"
	"example.com/squall/impls/agree/eig"
	"example.com/squall/node"
)

// A parcel travels along one route of the timetable.
type parcel struct {
	Route  string
	Values []int
}

// A process follows the timetable. It passes on parcels at any time, and in each stage says and learns what its part asks.
type process struct {
	node.Env
	*routingSchedule
	values []int

	stage   int
	arrived map[*route][]int
	vector  []int
	tree    *eig.Tree // of a main vertex
}

func (p *process) Start() {
	p.arrived, p.vector = map[*route][]int{}, make([]int, p.Size())
	part := p.roles[p.ID()]
	p.Expose("part", part.name)
	if part.agreement != nil {
		p.vector[p.ID()] = eig.ProposeValue(p, p.values)
	}
	p.beginStage()
}

func (p *process) beginStage() {
	if p.stage == len(p.stages) {
		if p.roles[p.ID()].agreement != nil {
			p.Expose(agreement.Vector, p.vector)
		}
		p.Halt()
		return
	}
	s := p.stages[p.stage]
	for _, r := range s.routesByNode[p.ID()].outgoing {
		p.Send(r.path[1], parcel{r.name, r.produceValues(p)})
	}
	if p.hasReceivedAll() {
		p.endStage()
	} else {
		p.SetTimer("stage", s.deadline-p.Now(), p.endStage)
	}
}

func (p *process) Receive(from node.ID, m node.Message) {
	in, _ := m.(parcel)
	r := p.routes[in.Route]
	if r == nil || r.stage < p.stage {
		return
	}
	// Only the vertex before this one speaks for a route, and only once. So a traitor spoils no route that it is not on.
	at := slices.Index(r.path, p.ID())
	if _, again := p.arrived[r]; again || at < 1 || r.path[at-1] != from {
		return
	}
	p.arrived[r] = in.Values
	if p.ID() != r.path.Last() {
		p.Send(r.path[at+1], in)
	}
	if r.stage == p.stage && p.hasReceivedAll() {
		p.endStage()
	}
}

// hasReceivedAll reports whether nothing that may still arrive in this stage can matter.
func (p *process) hasReceivedAll() bool {
	duty := p.stages[p.stage].routesByNode[p.ID()]
	missing := func(r *route) bool { _, arrived := p.arrived[r]; return !arrived }
	return !slices.ContainsFunc(duty.forwarded, missing) && !slices.ContainsFunc(duty.incoming, func(t *transfer) bool {
		return slices.ContainsFunc(t.routes, missing) && p.findMajority(t) == nil
	})
}

// findMajority returns what came along more than half of a transfer's routes, or nil.
func (p *process) findMajority(t *transfer) []int {
	for _, candidate := range t.routes {
		values, votes := p.arrived[candidate], 0
		for _, r := range t.routes {
			if slices.Equal(p.arrived[r], values) {
				votes++
			}
		}
		if len(values) > 0 && 2*votes > len(t.routes) {
			return values
		}
	}
	return nil
}

func (p *process) endStage() {
	s := p.stages[p.stage]
	for _, t := range s.routesByNode[p.ID()].incoming {
		t.consumeValues(p, p.findMajority(t))
	}
	if part := p.roles[p.ID()]; part.isMain && s.onEnd != nil {
		s.onEnd(p, part.agreement)
	}
	p.stage++
	p.beginStage()
}
