// Package cuts searches the consistent cuts of a computation for one in which
// a condition holds, and its interleavings for one in which it never does.
//
// There are exponentially many of both, so each class of condition has its own
// method; [Search.Possibly] and [Search.Definitely] choose among them. Only a
// condition that fits none is looked for in the lattice of cuts, under a budget.
package cuts

import (
	"slices"

	"example.com/squall/trace/computation"
)

// A Cut has a state for each node.
type Cut = computation.Cut

// A Term is a number that depends on the state of one node.
type Term struct {
	Node int
	computation.Series[int64]
}

// An Atom says that the sum of its terms, each of a different node, is at most
// Bound. Local predicates, channel predicates, counts and sums are all of this shape.
type Atom struct {
	Form  Form
	Terms []Term
	Bound int64
	// Test decides an atom of the form Opaque, whose terms say only where its value can change.
	Test func(Cut) bool
}

// Form is how an atom was written.
type Form uint8

// The forms.
const (
	Sum     Form = iota
	Count        // each term takes at most two values, one apart
	Channel      // a bound on the messages in transit from one node to another
	Opaque
)

// NewLocalAtom returns the atom that holds in the states of a node where the series is true.
func NewLocalAtom(node int, truth *computation.Series[bool]) *Atom {
	term := Term{Node: node}
	for i, state := range truth.From {
		value := int64(1)
		if truth.Values[i] {
			value = 0
		}
		computation.SetIfChanged(&term.Series, int(state), value)
	}
	return &Atom{Terms: []Term{term}}
}

// Negate returns the opposite atom.
func (a *Atom) Negate() *Atom {
	if a.Form == Opaque {
		return &Atom{Form: Opaque, Terms: a.Terms, Test: func(cut Cut) bool { return !a.Test(cut) }}
	}
	not := &Atom{Form: a.Form, Terms: slices.Clone(a.Terms), Bound: -a.Bound - 1}
	for i := range not.Terms {
		values := make([]int64, len(a.Terms[i].Values))
		for k, value := range a.Terms[i].Values {
			values[k] = -value
		}
		not.Terms[i].Values = values
	}
	return not
}

func (a *Atom) isSatisfiedBy(cut Cut) bool {
	if a.Form == Opaque {
		return a.Test(cut)
	}
	var sum int64
	for i := range a.Terms {
		sum += a.Terms[i].ValueAt(cut[a.Terms[i].Node])
	}
	return sum <= a.Bound
}

func (a *Atom) isLocal() bool { return a.Form != Opaque && len(a.Terms) == 1 }

// A Condition is an atom, or all of its parts, or any of them. With no parts it is true, or with Any false.
type Condition struct {
	Atom  *Atom
	Any   bool
	Parts []Condition
}

// NewAtomCondition returns the condition that an atom holds.
func NewAtomCondition(a *Atom) Condition {
	if len(a.Terms) == 0 && a.Form != Opaque {
		return Condition{Any: a.Bound < 0}
	}
	return Condition{Atom: a}
}

// Negate returns the opposite condition.
func (c Condition) Negate() Condition {
	if c.Atom != nil {
		return Condition{Atom: c.Atom.Negate()}
	}
	not := Condition{Any: !c.Any}
	for _, part := range c.Parts {
		not.Parts = append(not.Parts, part.Negate())
	}
	return not
}

func (c Condition) isSatisfiedBy(cut Cut) bool {
	if c.Atom != nil {
		return c.Atom.isSatisfiedBy(cut)
	}
	return c.Any == slices.ContainsFunc(c.Parts, func(part Condition) bool { return part.isSatisfiedBy(cut) == c.Any })
}

func (c Condition) listTerms() (terms []Term) {
	if c.Atom != nil {
		return c.Atom.Terms
	}
	for _, part := range c.Parts {
		terms = append(terms, part.listTerms()...)
	}
	return terms
}

// A clause is a conjunction of atoms.
type clause []*Atom

func (c clause) toCondition() (all Condition) {
	for _, a := range c {
		all.Parts = append(all.Parts, Condition{Atom: a})
	}
	return all
}

func (c clause) allMatch(is func(*Atom) bool) bool { return len(c.filterAtoms(is)) == len(c) }

func (c clause) filterAtoms(is func(*Atom) bool) clause {
	return slices.DeleteFunc(slices.Clone(c), func(a *Atom) bool { return !is(a) })
}

// maxClauses is how many more conjunctions than atoms a condition may be split into.
const maxClauses = 10_000

// toDNF returns the conjunctions of which one must hold, unless they are too many.
func (c Condition) toDNF() (clauses []clause, ok bool) {
	if c.Atom != nil {
		return []clause{{c.Atom}}, true
	}
	if !c.Any {
		clauses = []clause{nil}
	}
	for _, part := range c.Parts {
		choices, ok := part.toDNF()
		switch {
		case !ok || !c.Any && len(clauses)*len(choices) > max(maxClauses, len(clauses), len(choices)):
			return nil, false
		case c.Any:
			clauses = append(clauses, choices...)
		case len(choices) == 1:
			for i := range clauses {
				clauses[i] = append(clauses[i], choices[0]...)
			}
		default:
			var product []clause
			for _, before := range clauses {
				for _, choice := range choices {
					product = append(product, slices.Concat(before, choice))
				}
			}
			clauses = product
		}
	}
	return clauses, true
}
