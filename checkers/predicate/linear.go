package predicate

import (
	"maps"
	"math"
	"slices"

	"github.com/expr-lang/expr/ast"

	"example.com/squall/checkers/cuts"
	"example.com/squall/trace/computation"
)

// maxMagnitude keeps sums, and the flows that bound them, from overflowing.
const maxMagnitude = 1 << 58

// A linearSum is a sum of multiples of numbers that single nodes know.
type linearSum struct {
	*binder
	byNode            map[int][]scaledExpression
	form              cuts.Form
	variablePartCount int // how many parts that are not constant it was made of
}

type scaledExpression struct {
	expression
	coefficient int64
}

func (l *linearSum) add(times int64, parts ...expression) bool {
	if l.byNode == nil {
		l.byNode = map[int][]scaledExpression{}
	}
	for _, e := range parts {
		p, ok := e.findSingleNode()
		if !ok || !isNumber(e.zero) {
			return false
		}
		l.byNode[p] = append(l.byNode[p], scaledExpression{e, times})
	}
	return true
}

// addExpression adds a multiple of a part, and reports whether that is such a sum.
func (l *linearSum) addExpression(n ast.Node, self int, times int64) bool {
	e := l.bindValue(n, self)
	take := func(form cuts.Form, parts ...expression) bool {
		if len(e.reads) > 0 {
			l.form, l.variablePartCount = form, l.variablePartCount+1
			if l.variablePartCount > 1 {
				l.form = cuts.Sum
			}
		}
		return l.add(times, parts...)
	}
	if _, ok := e.findSingleNode(); ok {
		return take(cuts.Sum, e)
	}
	switch c := l.findCall(n); {
	case c.name == "count":
		return take(cuts.Count, l.bindSummands(c, self, n)...)
	case c.name == "transit" && len(c.args) > 0:
		return take(cuts.Channel, l.bindSummands(c, self, n)...)
	case c.name == "transit":
		return take(cuts.Sum, l.bindSummands(c, self, n)...)
	case c.name == "sum":
		return !slices.ContainsFunc(l.watchedNodes, func(p int) bool { return !l.addExpression(c.args[0], p, times) })
	}
	switch n := n.(type) {
	case *ast.UnaryNode:
		return n.Operator == "-" && l.addExpression(n.Node, self, -times)
	case *ast.BinaryNode:
		if sign, ok := map[string]int64{"+": 1, "-": -1}[n.Operator]; ok {
			return l.addExpression(n.Left, self, times) && l.addExpression(n.Right, self, sign*times)
		}
		for _, sides := range [][2]ast.Node{{n.Left, n.Right}, {n.Right, n.Left}} {
			if factor := l.bindValue(sides[0], self); n.Operator == "*" && len(factor.reads) == 0 {
				whole, ok := factor.eval(nil).(int)
				return ok && math.Abs(float64(whole)*float64(times)) < maxMagnitude && l.addExpression(sides[1], self, times*int64(whole))
			}
		}
	}
	return false
}

// buildAtMostZeroAtom returns the atom that bounds the sum. Decimal fractions are
// scaled to integers. It is not ok if they are too fine, or the sum too large.
func (l *linearSum) buildAtMostZeroAtom() (*cuts.Atom, bool) {
	for _, scale := range []int64{1, 1e3, 1e6, 1e9} {
		if atom, ok := l.buildScaledAtom(scale); ok {
			return atom, true
		}
	}
	return nil, false
}

func (l *linearSum) buildScaledAtom(scale int64) (*cuts.Atom, bool) {
	atom, cut, magnitude := &cuts.Atom{Form: l.form}, l.InitialCut(), 0.0
	for _, p := range slices.Sorted(maps.Keys(l.byNode)) {
		var reads []cuts.Term
		for _, m := range l.byNode[p] {
			reads = append(reads, m.reads...)
		}
		if p == noNode {
			reads = newReadTerms(p, []int32{0})
		}
		term, largest := cuts.Term{Node: p}, 0.0
		for _, state := range listChangeStates(reads) {
			if p != noNode {
				cut[p] = int(state)
			}
			sum, size := int64(0), 0.0
			for _, m := range l.byNode[p] {
				value, ok := toFixedPoint(m.eval(cut), scale)
				if !ok {
					return nil, false
				}
				sum, size = sum+m.coefficient*value, size+math.Abs(float64(m.coefficient)*float64(value))
			}
			computation.SetIfChanged(&term.Series, int(state), sum)
			largest = max(largest, size)
		}
		magnitude += largest
		if len(term.Values) == 1 {
			atom.Bound -= term.Values[0]
			continue
		}
		atom.Terms = append(atom.Terms, term)
		if atom.Form == cuts.Count && slices.Max(term.Values)-slices.Min(term.Values) > 1 {
			atom.Form = cuts.Sum
		}
	}
	return atom, magnitude < maxMagnitude
}

// toFixedPoint returns a number times the scale, if that is an integer that fits.
func toFixedPoint(number any, scale int64) (int64, bool) {
	switch n := narrowToInt(number).(type) {
	case int:
		return int64(n) * scale, math.Abs(float64(n)*float64(scale)) < maxMagnitude
	case float64:
		whole := math.Round(n * float64(scale))
		return int64(whole), whole/float64(scale) == n && math.Abs(whole) < 1<<53
	default:
		return 0, false
	}
}
