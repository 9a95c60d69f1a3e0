package predicate

import (
	"math/bits"
	regex "regexp/syntax"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"example.com/squall/checkers/cuts"
)

// firstLabel is the private-use character that stands for a pattern's first label.
const firstLabel = 0xF0000

// An automaton follows a regular pattern. A set of its states is a word, with the highest bit for a match.
type automaton struct {
	labels []string
	start  uint64
	states []automatonState
}

type automatonState struct {
	acceptedLabels uint64 // a set of labels
	next           uint64
}

const matchBit = 1 << 63

// newPathEquation returns the equation that some path from an initial state, along nodes and messages, spells a pattern.
func (b *binder) newPathEquation(n ast.Node) *equation {
	a := b.compileAutomaton(n)
	reached := make([][]uint64, len(b.Nodes))
	return b.newEquation(n, a.labels, func(p int) func(cuts.Cut) bool {
		var labels []func(cuts.Cut) bool
		for _, name := range a.labels {
			label := &ast.IdentifierNode{Value: name}
			label.SetLocation(n.Location())
			_, holds := b.bindBoolean(label, p)
			labels = append(labels, holds)
		}
		return func(cut cuts.Cut) bool {
			states, present := a.start, uint64(0)
			if state := cut[p]; state > 0 {
				states = reached[p][state-1]
				for _, m := range b.Nodes[p].ListReceived(state-1, state) {
					states |= reached[m.From][m.Sent]
				}
			}
			for i, holds := range labels {
				if holds(cut) {
					present |= 1 << i
				}
			}
			states = a.step(states, present)
			reached[p] = append(reached[p], states)
			return states&matchBit != 0
		}
	})
}

// step reads any one of a state's labels. A state with none is passed over.
func (a *automaton) step(states, labels uint64) (next uint64) {
	if labels == 0 {
		return states
	}
	for states &^= matchBit; states != 0; states &= states - 1 {
		if s := a.states[bits.TrailingZeros64(states)]; s.acceptedLabels&labels != 0 {
			next |= s.next
		}
	}
	return next
}

func (b *binder) compileAutomaton(n ast.Node) *automaton {
	const form = `path takes a pattern over boolean variables, with ( ) | * + ? . and {m,n}, as in path("asked (denied asked)* granted")`
	pattern, ok := n.(*ast.StringNode)
	if !ok || strings.Trim(identifierPattern.ReplaceAllString(pattern.Value, ""), "()|*+?.{,}0123456789 \t\n") != "" {
		b.fail(n, form)
	}
	a := new(automaton)
	spelt := identifierPattern.ReplaceAllStringFunc(pattern.Value, func(label string) string {
		if !slices.Contains(a.labels, label) {
			a.labels = append(a.labels, label)
		}
		return string(rune(firstLabel + slices.Index(a.labels, label)))
	})
	parsed, err := regex.Parse(strings.Join(strings.Fields(spelt), ""), regex.Perl)
	if err != nil || len(a.labels) == 0 {
		b.fail(n, form)
	}
	program, err := regex.Compile(parsed.Simplify())
	b.failOnError(err, n)
	var reading []int // the instructions that read a label
	for pc, in := range program.Inst {
		if in.Op >= regex.InstRune {
			reading = append(reading, pc)
		}
	}
	if limit := bits.TrailingZeros64(matchBit); max(len(reading), len(a.labels)) > limit {
		b.fail(n, "a pattern may have %d labels, when its repeats are written out", limit)
	}
	a.start = computeClosure(program, reading, program.Start)
	for _, pc := range reading {
		in := &program.Inst[pc]
		s := automatonState{next: computeClosure(program, reading, int(in.Out))}
		for i := range a.labels {
			if in.MatchRune(rune(firstLabel + i)) {
				s.acceptedLabels |= 1 << i
			}
		}
		if s.acceptedLabels == 0 { // a stray digit, comma or brace
			b.fail(n, form)
		}
		a.states = append(a.states, s)
	}
	return a
}

// computeClosure returns the states that an instruction leads to without reading.
func computeClosure(program *regex.Prog, reading []int, from int) (states uint64) {
	seen := map[int]bool{}
	for todo := []int{from}; len(todo) > 0; todo = todo[1:] {
		pc := todo[0]
		if seen[pc] {
			continue
		}
		seen[pc] = true
		switch in := program.Inst[pc]; {
		case in.Op == regex.InstMatch:
			states |= matchBit
		case in.Op >= regex.InstRune:
			states |= 1 << slices.Index(reading, pc)
		case in.Op == regex.InstAlt || in.Op == regex.InstAltMatch:
			todo = append(todo, int(in.Out), int(in.Arg))
		case in.Op != regex.InstFail:
			todo = append(todo, int(in.Out))
		}
	}
	return states
}
