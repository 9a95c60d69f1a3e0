package predicate

import (
	"maps"
	"slices"

	"github.com/expr-lang/expr/ast"

	"example.com/squall/checkers/cuts"
	"example.com/squall/trace/computation"
)

// An equation defines a boolean variable of each state, from that state and those just before it.
type equation struct {
	at           ast.Node
	dependencies []string // the variables that it reads in the same state
	truth        []computation.Series[any]
	// bind returns its rule at one node.
	bind func(p int) func(cuts.Cut) bool
}

// solveEquations works out every equation in every state, in the order of causality.
func (b *binder) solveEquations() {
	for _, let := range b.lets {
		if _, taken := b.Variables[let.Name]; taken || b.equations[let.Name] != nil || builtinVariables[let.Name] != nil {
			b.fail(let, "there is a variable %q already", let.Name)
		}
		b.equations[let.Name] = b.newFormulaEquation(let.Value)
	}
	for _, name := range slices.Sorted(maps.Keys(b.calls)) {
		switch c := b.calls[name]; c.name {
		case "previous", "sender":
			// What it looks back at is an equation too, with a name that none can have.
			body := b.newFormulaEquation(c.args[0])
			b.equations[name], b.equations["body of "+name] = b.newPastEquation(c, body), body
		case "path":
			b.equations[name] = b.newPathEquation(c.args[0])
		}
	}
	if len(b.equations) == 0 {
		return
	}
	order := b.sortEquations()
	rules, cut := make([][]func(cuts.Cut) bool, len(b.Nodes)), b.InitialCut()
	enter := func(p, state int) {
		cut[p] = state
		for i, e := range order {
			computation.SetIfChanged(&e.truth[p], state, any(rules[p][i](cut)))
		}
	}
	for p := range b.Nodes {
		for _, e := range order {
			rules[p] = append(rules[p], e.bind(p))
		}
		enter(p, 0)
	}
	for p, state := range b.InOrder() {
		enter(p, state)
	}
}

func (b *binder) newEquation(at ast.Node, uses []string, bind func(p int) func(cuts.Cut) bool) *equation {
	return &equation{at, uses, make([]computation.Series[any], len(b.Nodes)), bind}
}

func (b *binder) newFormulaEquation(n ast.Node) *equation {
	var uses []string
	for _, name := range listInputs(n) {
		uses = append(uses, name.Value)
		if !slices.Contains([]string{"", "previous", "sender", "path"}, b.findCall(name).name) {
			b.fail(name, "an equation speaks of one state of one node, so its variables stand alone, as in: let seen = x > 0 || previous(seen) || sender(seen)")
		}
	}
	return b.newEquation(n, uses, func(p int) func(cuts.Cut) bool {
		_, holds := b.bindBoolean(n, p)
		return holds
	})
}

// newPastEquation returns the equation that a formula held in the state before, or where a message just received was sent.
func (b *binder) newPastEquation(c call, body *equation) *equation {
	return b.newEquation(c.args[0], nil, func(p int) func(cuts.Cut) bool {
		return func(cut cuts.Cut) bool {
			state := cut[p]
			if state == 0 || c.name == "previous" {
				return state > 0 && body.truth[p].ValueAt(state-1) == true
			}
			return slices.ContainsFunc(b.Nodes[p].ListReceived(state-1, state), func(m computation.Message) bool {
				return body.truth[m.From].ValueAt(int(m.Sent)) == true
			})
		}
	})
}

// sortEquations puts each after those that it uses.
func (b *binder) sortEquations() (order []*equation) {
	placed := map[*equation]bool{} // false while those that it uses are being placed
	var place func(name string)
	place = func(name string) {
		e := b.equations[name]
		if done, begun := placed[e]; e == nil || done {
			return
		} else if begun {
			b.fail(e.at, "%s is defined by its own value in the same state; look back with previous or sender", name)
		}
		placed[e] = false
		for _, used := range e.dependencies {
			place(used)
		}
		placed[e], order = true, append(order, e)
	}
	for _, name := range slices.Sorted(maps.Keys(b.equations)) {
		place(name)
	}
	return order
}
