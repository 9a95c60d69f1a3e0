package predicate

import (
	"maps"
	"regexp"
	"slices"

	"github.com/expr-lang/expr/ast"

	"example.com/squall/checkers/cuts"
	"example.com/squall/node"
	"example.com/squall/trace/computation"
)

// builtinVariables are the variables that every state has, unless the input has its own of that name.
var builtinVariables = map[string]func(n *computation.Node, state int) any{
	"event":    func(n *computation.Node, state int) any { return n.Events[state].Text },
	"initial":  func(_ *computation.Node, state int) any { return state == 0 },
	"send":     func(n *computation.Node, state int) any { return hasSend(n, state) },
	"receive":  func(n *computation.Node, state int) any { return hasReceive(n, state) },
	"external": func(n *computation.Node, state int) any { return hasSend(n, state) || hasReceive(n, state) },
	"self":     func(n *computation.Node, _ int) any { return n.Name },
}

func hasSend(n *computation.Node, state int) bool {
	return state > 0 && len(n.ListSent(state-1, state)) > 0
}

func hasReceive(n *computation.Node, state int) bool {
	return state > 0 && len(n.ListReceived(state-1, state)) > 0
}

var identifierPattern = regexp.MustCompile(`[\pL_][\pL\pN_]*`)

// resolveNode returns the node that a part names.
func (b *binder) resolveNode(n ast.Node, self int) int {
	name := n.String()
	if c := b.findCall(n); c.name == "node" {
		return b.resolveNode(c.args[0], self)
	} else if quoted, ok := n.(*ast.StringNode); ok {
		name = quoted.Value
	} else if name == "self" && self != noNode {
		return self
	}
	p := slices.IndexFunc(b.Nodes, func(n computation.Node) bool { return n.Name == name })
	if p < 0 {
		b.failUnknownName(n, "node", name, b.Names(), b.formatQuotingHint())
	}
	return p
}

func (b *binder) formatQuotingHint() string {
	for _, name := range b.Names() {
		if identifierPattern.FindString(name) != name {
			return `; write node("` + name + `") for such a name`
		}
	}
	return ""
}

// bindVariable binds a variable of node p.
func (b *binder) bindVariable(at ast.Node, name string, p int) expression {
	v, isSet := b.Variables[name]
	equation, rule := b.equations[name], builtinVariables[name]
	// A run in which no node crashed or halted does not mention these.
	if !isSet && equation == nil && b.Hosted && (name == node.Crashed || name == node.Halted) {
		v, isSet = computation.Variable{Zero: false}, true
	}
	switch {
	case !isSet && equation == nil && rule == nil:
		known := slices.Sorted(maps.Keys(b.Variables))
		for _, let := range b.lets {
			known = append(known, let.Name)
		}
		hint := ""
		if p == noNode {
			hint = b.formatQuotingHint() // it may be part of a node's name
		}
		b.failUnknownName(at, "variable", name, append(known, slices.Sorted(maps.Keys(builtinVariables))...), hint)
	case p == noNode:
		b.fail(at, "each node has its own %s; write NODE.%[1]s, or put it in all, any, count or sum", name)
	}
	b.readVariables[name] = true
	if b.Nodes[p].Unwatched {
		b.recordMissingEvidence("the input has no line of node " + b.Nodes[p].Name + ", whose variables were taken as zero")
	}
	series := b.Nodes[p].Vars[name]
	switch {
	case equation != nil:
		series, v.Zero = &equation.truth[p], false
	case !isSet:
		series = b.getBuiltinSeries(name, p)
		v.Zero = series.Values[0]
	case series == nil:
		series = &computation.Series[any]{From: []int32{0}, Values: []any{v.Zero}}
	}
	b.failOnError(v.Unusable, at)
	return expression{func(cut cuts.Cut) any { return narrowToInt(series.ValueAt(cut[p])) }, narrowToInt(v.Zero), newReadTerms(p, series.From)}
}

// A variableKey is one node's variable.
type variableKey struct {
	name string
	node int
}

func (b *binder) getBuiltinSeries(name string, p int) *computation.Series[any] {
	series := b.builtinSeries[variableKey{name, p}]
	if series == nil {
		series = new(computation.Series[any])
		rule := builtinVariables[name]
		for state := range b.Nodes[p].Events {
			computation.SetIfChanged(series, state, rule(&b.Nodes[p], state))
		}
		b.builtinSeries[variableKey{name, p}] = series
	}
	return series
}

// narrowToInt gives an integer the type that expr's own have.
func narrowToInt(value any) any {
	if whole, ok := value.(int64); ok {
		return int(whole)
	}
	return value
}
