package predicate

import (
	"slices"

	"github.com/expr-lang/expr/ast"

	"example.com/squall/checkers/cuts"
	"example.com/squall/trace/computation"
)

// bindCondition takes a part that is true or false in each cut apart, into the atoms that the methods know.
func (b *binder) bindCondition(n ast.Node, self int) cuts.Condition {
	e, holds := b.bindBoolean(n, self)
	if p, ok := e.findSingleNode(); ok && p == noNode {
		return cuts.Condition{Any: !holds(nil)}
	} else if ok {
		var truth computation.Series[bool]
		cut := b.InitialCut()
		for _, state := range listChangeStates(e.reads) {
			cut[p] = int(state)
			computation.SetIfChanged(&truth, cut[p], holds(cut))
		}
		return cuts.NewAtomCondition(cuts.NewLocalAtom(p, &truth))
	}
	switch op, operands := splitConnective(n); op {
	case not:
		return b.bindCondition(operands[0], self).Negate()
	case and, or:
		return cuts.Condition{Any: op == or, Parts: []cuts.Condition{b.bindCondition(operands[0], self), b.bindCondition(operands[1], self)}}
	case none:
	}
	switch c := b.findCall(n); c.name {
	case "all", "any":
		quantified := cuts.Condition{Any: c.name == "any"}
		for _, p := range b.watchedNodes {
			quantified.Parts = append(quantified.Parts, b.bindCondition(c.args[0], p))
		}
		return quantified
	case "empty":
		return b.bindEmpty(b.resolveChannel(c, self, n))
	}
	if comparison, ok := n.(*ast.BinaryNode); ok {
		if c, ok := b.bindComparison(comparison, self); ok {
			return c
		}
	}
	return cuts.NewAtomCondition(&cuts.Atom{Form: cuts.Opaque, Terms: e.reads, Test: holds})
}

func (b *binder) bindEmpty(c channel) (all cuts.Condition) {
	channels := []channel{c}
	if c == allChannels {
		channels = b.listUsedChannels()
	}
	for _, c := range channels {
		sum := linearSum{binder: b, form: cuts.Channel}
		sum.add(1, b.bindInTransit(c)...)
		atom, _ := sum.buildAtMostZeroAtom() // counts of messages are small integers
		all.Parts = append(all.Parts, cuts.NewAtomCondition(atom))
	}
	return all
}

// bindComparison is not ok unless both sides are true or false, or are sums of what single nodes know.
func (b *binder) bindComparison(n *ast.BinaryNode, self int) (c cuts.Condition, ok bool) {
	if !slices.Contains([]string{"<", "<=", ">", ">=", "==", "!="}, n.Operator) {
		return c, false
	}
	var atMost, atLeast cuts.Condition
	if left, right := b.bindValue(n.Left, self).zero, b.bindValue(n.Right, self).zero; left == false && right == false {
		x, y := b.bindCondition(n.Left, self), b.bindCondition(n.Right, self)
		if countAtoms(x)+countAtoms(y) > maxBooleanEqualityAtoms {
			return c, false
		}
		atMost, atLeast = cuts.Condition{Any: true, Parts: []cuts.Condition{x.Negate(), y}}, cuts.Condition{Any: true, Parts: []cuts.Condition{x, y.Negate()}}
	} else {
		difference := linearSum{binder: b}
		if !difference.addExpression(n.Left, self, 1) || !difference.addExpression(n.Right, self, -1) {
			return c, false
		}
		atom, ok := difference.buildAtMostZeroAtom()
		if !ok {
			return c, false
		}
		below := *atom
		below.Bound--
		atMost, atLeast = cuts.NewAtomCondition(atom), cuts.NewAtomCondition(below.Negate())
	}
	equal := cuts.Condition{Parts: []cuts.Condition{atMost, atLeast}}
	switch n.Operator {
	case "<=":
		return atMost, true
	case ">=":
		return atLeast, true
	case ">":
		return atMost.Negate(), true
	case "<":
		return atLeast.Negate(), true
	case "==":
		return equal, true
	default:
		return equal.Negate(), true
	}
}

// maxBooleanEqualityAtoms is the most atoms that an == between booleans is written out for, as a chain of those doubles with each.
const maxBooleanEqualityAtoms = 1000

func countAtoms(c cuts.Condition) (count int) {
	for _, part := range c.Parts {
		count += countAtoms(part)
	}
	return max(count, 1)
}
