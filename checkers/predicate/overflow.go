package predicate

import (
	"math"
	"math/big"
	"slices"

	"github.com/expr-lang/expr/ast"

	"example.com/squall/trace/computation"
)

// An interval bounds the integers that an expression can evaluate to, or hold in a list.
// A nil *interval stands for an expression that has none, such as a float.
type interval struct{ low, high *big.Int }

func newInterval(low, high int64) *interval { return &interval{big.NewInt(low), big.NewInt(high)} }

// computeHull returns the smallest interval that contains both.
func computeHull(a, b *interval) *interval {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	return newSpanningInterval(a.low, a.high, b.low, b.high)
}

func newSpanningInterval(values ...*big.Int) *interval {
	return &interval{slices.MinFunc(values, (*big.Int).Cmp), slices.MaxFunc(values, (*big.Int).Cmp)}
}

// combineIntervals applies an operation, such as [big.Int.Add], whose extremes lie at the ends of its operands.
func combineIntervals(operation func(result, a, b *big.Int) *big.Int, a, b *interval) *interval {
	if a == nil || b == nil {
		return nil
	}
	return newSpanningInterval(operation(new(big.Int), a.low, b.low), operation(new(big.Int), a.low, b.high),
		operation(new(big.Int), a.high, b.low), operation(new(big.Int), a.high, b.high))
}

var integerOperators = map[string]func(result, a, b *big.Int) *big.Int{"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul}

// An overflowChecker refuses a predicate whose integer arithmetic could wrap around on the computation's values.
type overflowChecker struct {
	*binder
	nodeBounds     map[ast.Node]*interval
	variableBounds map[string]*interval
}

func (b *binder) checkOverflow() {
	c := &overflowChecker{binder: b, nodeBounds: map[ast.Node]*interval{}, variableBounds: map[string]*interval{}}
	for _, let := range b.lets {
		ast.Walk(&let.Value, c)
	}
	ast.Walk(&b.root, c)
}

// Visit bounds a node. [ast.Walk] has visited its children.
func (c *overflowChecker) Visit(n *ast.Node) {
	bounds := c.computeBounds(*n)
	if bounds != nil && (!bounds.low.IsInt64() || !bounds.high.IsInt64()) {
		c.fail(*n, "this may overflow a 64-bit integer: the input's values bound it only by %v and %v; write a number in it as a decimal, such as 1.0 * x, to compute approximately",
			bounds.low, bounds.high)
	}
	c.nodeBounds[*n] = bounds
	if division, ok := (*n).(*ast.BinaryNode); ok && division.Operator == "/" {
		c.checkExactAsFloat(division.Left)
		c.checkExactAsFloat(division.Right)
	}
}

// checkExactAsFloat refuses an integer operand that a division, which converts it to float64, could round.
func (c *overflowChecker) checkExactAsFloat(operand ast.Node) {
	maxExact := big.NewInt(1 << 53)
	bounds := c.nodeBounds[operand]
	if bounds != nil && (bounds.low.CmpAbs(maxExact) > 0 || bounds.high.CmpAbs(maxExact) > 0) {
		c.fail(operand, "a division would round this integer, which may be over 2^53; write 1.0 * x to compute approximately")
	}
}

func (c *overflowChecker) computeBounds(n ast.Node) *interval {
	switch n := n.(type) {
	case *ast.IntegerNode:
		return newInterval(int64(n.Value), int64(n.Value))
	case *ast.IdentifierNode:
		return c.computeInputBounds(n)
	case *ast.UnaryNode:
		if n.Operator == "-" {
			return combineIntervals((*big.Int).Sub, newInterval(0, 0), c.nodeBounds[n.Node])
		}
		return c.nodeBounds[n.Node]
	case *ast.BinaryNode:
		if operation := integerOperators[n.Operator]; operation != nil {
			return combineIntervals(operation, c.nodeBounds[n.Left], c.nodeBounds[n.Right])
		}
		if n.Operator == "%" {
			return unionWithNegation(c.nodeBounds[n.Right])
		}
	case *ast.ConditionalNode:
		return computeHull(c.nodeBounds[n.Exp1], c.nodeBounds[n.Exp2])
	case *ast.MemberNode: // an element of a list
		return c.nodeBounds[n.Node]
	case *ast.BuiltinNode:
		return c.computeBuiltinBounds(n)
	}
	return nil
}

// unionWithNegation extends an interval by its negation.
func unionWithNegation(bounds *interval) *interval {
	return computeHull(bounds, combineIntervals((*big.Int).Sub, newInterval(0, 0), bounds))
}

func (c *overflowChecker) computeBuiltinBounds(n *ast.BuiltinNode) (bounds *interval) {
	for _, argument := range n.Arguments {
		bounds = computeHull(bounds, c.nodeBounds[argument])
	}
	switch n.Name {
	case "len":
		return newInterval(0, math.MaxInt32)
	case "abs":
		return unionWithNegation(bounds)
	case "min", "max", "first", "last", "int":
		return bounds
	default:
		return nil
	}
}

// computeInputBounds bounds a variable or a call, and checks the call's arguments.
func (c *overflowChecker) computeInputBounds(n *ast.IdentifierNode) *interval {
	call := c.calls[n.Value]
	switch call.name {
	case "":
		return c.getVariableBounds(n.Value)
	case memberFunction:
		return c.getVariableBounds(call.args[1].(*ast.StringNode).Value)
	}
	for i := range call.args {
		ast.Walk(&call.args[i], c)
	}
	switch call.name {
	case "sum":
		return combineIntervals((*big.Int).Mul, newInterval(0, int64(len(c.watchedNodes))), c.nodeBounds[call.args[0]])
	case "count":
		return newInterval(0, int64(len(c.watchedNodes)))
	case "transit":
		return newInterval(0, int64(c.Len()))
	default:
		return nil
	}
}

// getVariableBounds returns the range of a variable over all nodes and states.
func (c *overflowChecker) getVariableBounds(name string) *interval {
	bounds, isCached := c.variableBounds[name]
	if !isCached {
		bounds = scanVariable(c.Computation, name)
		c.variableBounds[name] = bounds
	}
	return bounds
}

func scanVariable(c *computation.Computation, name string) *interval {
	switch c.Variables[name].Zero.(type) {
	case int64, []int64:
	default:
		return nil
	}
	var low, high int64 // a node that never sets it has 0
	for p := range c.Nodes {
		series := c.Nodes[p].Vars[name]
		if series == nil {
			continue
		}
		for _, value := range series.Values {
			switch value := value.(type) {
			case int64:
				low, high = min(low, value), max(high, value)
			case []int64:
				for _, element := range value {
					low, high = min(low, element), max(high, element)
				}
			}
		}
	}
	return newInterval(low, high)
}
