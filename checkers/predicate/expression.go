package predicate

import (
	"reflect"
	"slices"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/checker"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"
	"github.com/expr-lang/expr/vm/runtime"

	"example.com/squall/checkers/cuts"
	"example.com/squall/trace/computation"
)

// noNode is the value of self outside all, any, count, sum and equations.
const noNode = -1

// maxParts bounds the parts of a predicate, with those in a quantifier counted for each node.
const maxParts = 2_000_000

// A binder gives the parts of a predicate their meaning in one computation.
type binder struct {
	*syntax
	*computation.Computation
	watchedNodes  []int // the nodes that quantifiers range over
	equations     map[string]*equation
	programs      map[ast.Node]program
	channels      map[channel]*channelCounts
	builtinSeries map[variableKey]*computation.Series[any]
	partCount     int
	// readVariables has the variables that were named, and readsChannels says whether any channel was.
	readVariables map[string]bool
	readsChannels bool
	// missingEvidence is the first reason why the input could not have shown a counterexample.
	missingEvidence string
}

type program struct {
	*vm.Program
	zero any
}

// An expression is a value in each cut.
type expression struct {
	eval func(cuts.Cut) any
	// zero has its type, or is nil if only its values can tell.
	zero any
	// reads has a term for each thing that it reads of a node, which says where that changes.
	reads []cuts.Term
}

func newConstant(value any) expression {
	return expression{eval: func(cuts.Cut) any { return value }, zero: value}
}

func newReadTerms(p int, from []int32) []cuts.Term {
	return []cuts.Term{{Node: p, From: from}}
}

// findSingleNode returns the one node that an expression reads, or nobody for a constant. It is not ok if it reads several.
func (e *expression) findSingleNode() (p int, ok bool) {
	if len(e.reads) == 0 {
		return noNode, true
	}
	p = e.reads[0].Node
	return p, !slices.ContainsFunc(e.reads, func(t cuts.Term) bool { return t.Node != p })
}

// listChangeStates returns the states at which any of one node's terms changes.
func listChangeStates(reads []cuts.Term) []int32 {
	if len(reads) == 1 {
		return reads[0].From
	}
	var states []int32
	for _, t := range reads {
		states = append(states, t.From...)
	}
	slices.Sort(states)
	return slices.Compact(states)
}

// bindValue binds a part. Self is the node whose variables need no node's name.
func (b *binder) bindValue(n ast.Node, self int) expression {
	b.partCount++
	if b.partCount > maxParts {
		b.fail(n, "over the limit of %d parts, when each quantifier is written out for %d nodes", maxParts, len(b.watchedNodes))
	}
	if name, ok := n.(*ast.IdentifierNode); ok {
		return b.bindInput(name, self)
	}
	var e expression
	var names []string
	var evals []func(cuts.Cut) any
	values := map[string]any{}
	for _, name := range listInputs(n) {
		if _, bound := values[name.Value]; !bound {
			input := b.bindValue(name, self)
			values[name.Value], names, evals, e.reads = input.zero, append(names, name.Value), append(evals, input.eval), append(e.reads, input.reads...)
		}
	}
	compiled := b.compileExpression(n, values)
	var machine vm.VM
	e.zero, e.eval = compiled.zero, func(cut cuts.Cut) any {
		for i, name := range names {
			values[name] = evals[i](cut)
		}
		result, err := machine.Run(compiled.Program, values)
		b.failOnError(err, n)
		return result
	}
	return e
}

func (b *binder) compileExpression(n ast.Node, zeros map[string]any) program {
	compiled, done := b.programs[n]
	if done {
		return compiled
	}
	tree, config := &parser.Tree{Node: n, Source: b.source}, newConfig(zeros)
	kind, err := checker.Check(tree, config)
	b.failOnError(err, n)
	if compiled.Program, err = compiler.Compile(tree, config); kind != nil {
		compiled.zero = reflect.Zero(kind).Interface()
	}
	b.failOnError(err, n)
	b.programs[n] = compiled
	return compiled
}

// bindBoolean binds a part that must be true or false.
func (b *binder) bindBoolean(n ast.Node, self int) (expression, func(cuts.Cut) bool) {
	e := b.bindValue(n, self)
	demand := func(value any) bool {
		holds, ok := value.(bool)
		if !ok {
			b.fail(n, "this is %s, and must be true or false; compare it with something", computation.DescribeType(value))
		}
		return holds
	}
	if e.zero != nil {
		demand(e.zero)
	}
	return e, func(cut cuts.Cut) bool { return demand(e.eval(cut)) }
}

func isNumber(value any) bool { return computation.DescribeType(value) == computation.DescribeType(0) }

// bindInput binds a variable or a call.
func (b *binder) bindInput(n *ast.IdentifierNode, self int) expression {
	switch c := b.calls[n.Value]; c.name {
	case "", "previous", "sender", "path":
		return b.bindVariable(n, n.Value, self)
	case memberFunction:
		return b.bindVariable(c.args[1], c.args[1].(*ast.StringNode).Value, b.resolveNode(c.args[0], self))
	case "node":
		return newConstant(b.Nodes[b.resolveNode(n, self)].Name)
	case "count", "sum", "transit":
		return sumExpressions(b.bindSummands(c, self, n))
	case "all", "any", "empty":
		e, everyone := sumExpressions(b.bindSummands(c, self, n)), len(b.watchedNodes)
		count := e.eval
		e.zero, e.eval = false, func(cut cuts.Cut) any {
			n := count(cut)
			return c.name == "all" && n == everyone || c.name == "any" && n != 0 || c.name == "empty" && n == 0
		}
		return e
	case "once", "sofar":
		b.fail(n, "%s belongs in E(...) or A(...), joined only by &&, || and !", c.name)
	default:
		b.fail(n, "%s asks about a whole run, and cannot stand inside a condition on one state", c.name)
	}
	return expression{}
}

// bindSummands returns the numbers that a quantifier or a channel adds up.
func (b *binder) bindSummands(c call, self int, at ast.Node) (parts []expression) {
	if c.name == "transit" || c.name == "empty" {
		return b.bindInTransit(b.resolveChannel(c, self, at))
	}
	for _, p := range b.watchedNodes {
		if c.name == "sum" {
			e := b.bindValue(c.args[0], p)
			parts = append(parts, e)
			if !isNumber(e.zero) {
				b.fail(c.args[0], "sum needs a number; count says on how many nodes something is true")
			}
			continue
		}
		e, holds := b.bindBoolean(c.args[0], p)
		e.zero, e.eval = 0, func(cut cuts.Cut) any {
			if holds(cut) {
				return 1
			}
			return 0
		}
		parts = append(parts, e)
	}
	return parts
}

func sumExpressions(parts []expression) expression {
	e := expression{zero: 0}
	for _, part := range parts {
		e.zero, e.reads = runtime.Add(e.zero, part.zero), append(e.reads, part.reads...)
	}
	e.eval = func(cut cuts.Cut) any {
		sum := e.zero
		for _, part := range parts {
			sum = runtime.Add(sum, part.eval(cut))
		}
		return sum
	}
	return e
}
