package synthetic

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"example.com/squall/trace"
)

// A Process has one variable x, which starts as X0.
type Process struct {
	X0     int
	Events []Action
}

// An Action is a send, a recv or an internal one, after which x is X.
type Action struct {
	Kind         string
	Msg, Peer, X int
}

// A Program is processes that send each other messages. Its methods work by brute force.
type Program []Process

// ProgramOptions says what [GenerateProgram] draws.
type ProgramOptions struct {
	Nodes, Events int
	Low, High     int // the range of x
	// AllowSelfAndDuplicates allows messages to oneself, and ones that arrive twice.
	AllowSelfAndDuplicates bool
	// MaxPending is the most messages on their way to one node: with few, nodes hear from each other often. 0 is no bound.
	MaxPending int
}

// GenerateProgram draws a computation. Messages overtake each other, and some never arrive.
func GenerateProgram(random *rand.Rand, scale ProgramOptions) Program {
	c, pending := make(Program, scale.Nodes), make([][]Action, scale.Nodes)
	value := func() int { return scale.Low + random.IntN(scale.High-scale.Low+1) }
	for p := range c {
		c[p].X0 = value()
	}
	for msg := range scale.Events {
		p, peer := random.IntN(len(c)), random.IntN(len(c))
		e := Action{Kind: trace.Internal.String()}
		switch choice := random.IntN(5); {
		case choice < 3 && len(pending[p]) > 0:
			i := random.IntN(len(pending[p]))
			e = pending[p][i]
			if !scale.AllowSelfAndDuplicates || random.IntN(8) > 0 {
				pending[p] = slices.Delete(pending[p], i, i+1)
			}
		case choice > 0 && (peer != p || scale.AllowSelfAndDuplicates) && (scale.MaxPending == 0 || len(pending[peer]) < scale.MaxPending):
			e = Action{Kind: trace.Send.String(), Msg: msg, Peer: peer}
			pending[peer] = append(pending[peer], Action{Kind: trace.Recv.String(), Msg: msg, Peer: p})
		}
		e.X = value()
		c[p].Events = append(c[p].Events, e)
	}
	return c
}

// FormatJSONL returns the computation as a trace file, one process after another.
func (c Program) FormatJSONL() string {
	type line struct {
		Node string         `json:"node"`
		Kind string         `json:"kind"`
		Msg  *int           `json:"msg,omitzero"`
		Peer string         `json:"peer,omitzero"`
		Vars map[string]int `json:"vars"`
	}
	var text strings.Builder
	encoder := jsontext.NewEncoder(&text)
	write := func(l line) { _ = json.MarshalEncode(encoder, l) } // these types and this writer cannot fail
	for p := range c {
		name := fmt.Sprint("p", p)
		write(line{Node: name, Kind: "init", Vars: map[string]int{"x": c[p].X0}})
		for _, e := range c[p].Events {
			l := line{Node: name, Kind: e.Kind, Vars: map[string]int{"x": e.X}}
			if e.Kind != "internal" {
				l.Msg, l.Peer = &e.Msg, fmt.Sprint("p", e.Peer)
			}
			write(l)
		}
	}
	return text.String()
}

// X returns the variable of a process after that many events.
func (c Program) X(p, state int) int {
	if state == 0 {
		return c[p].X0
	}
	return c[p].Events[state-1].X
}

// FindEvent returns the state that the first event of that kind with that message leads to, or 0.
func (c Program) FindEvent(p int, kind string, msg int) int {
	return 1 + slices.IndexFunc(c[p].Events, func(e Action) bool { return e.Kind == kind && e.Msg == msg })
}

// CountInTransit counts the messages in a channel.
func (c Program) CountInTransit(cut []int, from, to int) (count int) {
	for _, e := range c[from].Events[:cut[from]] {
		if e.Kind == "send" && e.Peer == to {
			if received := c.FindEvent(to, "recv", e.Msg); received == 0 || received > cut[to] {
				count++
			}
		}
	}
	return count
}

// A Lattice is all the consistent cuts, each after those below it.
type Lattice struct {
	Cuts [][]int
	Next [][]int // for each cut, those that are one event later
}

// BuildLattice walks from the initial states, one event at a time.
func (c Program) BuildLattice() *Lattice {
	l := &Lattice{Cuts: [][]int{make([]int, len(c))}}
	places := map[int]int{}
	for i := 0; i < len(l.Cuts); i++ {
		l.Next = append(l.Next, nil)
		for p, state := range l.Cuts[i] {
			if state == len(c[p].Events) {
				continue
			}
			if e := c[p].Events[state]; e.Kind == "recv" && c.FindEvent(e.Peer, "send", e.Msg) > l.Cuts[i][e.Peer] {
				continue
			}
			next, key := slices.Clone(l.Cuts[i]), 0
			next[p]++
			for q := range next {
				key = key*(len(c[q].Events)+1) + next[q]
			}
			if places[key] == 0 {
				places[key], l.Cuts = len(l.Cuts), append(l.Cuts, next)
			}
			l.Next[i] = append(l.Next[i], places[key])
		}
	}
	return l
}

// Possibly returns the cuts that satisfy a condition, and the least of them, if one is.
func (l *Lattice) Possibly(holds func(cut []int) bool) (cuts [][]int, least []int) {
	for _, cut := range l.Cuts {
		if holds(cut) {
			cuts = append(cuts, cut)
		}
	}
	for _, cut := range cuts {
		for p := range cut {
			if cut[p] < cuts[0][p] {
				return cuts, nil
			}
		}
		least = cuts[0]
	}
	return cuts, least
}

// Definitely reports whether every path through the lattice meets a condition.
func (l *Lattice) Definitely(holds func(cut []int) bool) bool {
	return l.ComputeFinalStates(func(met int, cut []int) int {
		if holds(cut) {
			return 1
		}
		return met
	}) == 1<<1
}

// ComputeFinalStates runs an automaton from state 0 along every path, and returns the states that it can end in, as bits.
func (l *Lattice) ComputeFinalStates(step func(state int, cut []int) int) (states uint) {
	before := make([]uint, len(l.Cuts))
	before[0] = 1
	for i, cut := range l.Cuts {
		states = 0
		for state := 0; before[i]>>state > 0; state++ {
			if before[i]>>state&1 == 1 {
				states |= 1 << step(state, cut)
			}
		}
		for _, next := range l.Next[i] {
			before[next] |= states
		}
	}
	return states
}
