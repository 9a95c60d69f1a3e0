// Package predicate answers questions about every interleaving that fits a
// run's causality, such as
//
//	possibly(count(critical) >= 2)
//	definitely(all(ready)) && fifo
//
// The language is that of github.com/expr-lang/expr, with nodes, channels and
// the past added; docs/detect.md describes it. Package cuts has the methods.
package predicate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"example.com/squall/checkers"
	"example.com/squall/checkers/cuts"
	"example.com/squall/trace/computation"
)

// A Result is what [Detect] found.
type Result struct {
	Holds bool
	// UnknownReason says how the budget ran out. Unless it is "", Holds means nothing.
	UnknownReason string
	Method        string
	// IsFinal says that no later event could change the answer.
	IsFinal bool
	// Cut is a consistent cut that decides the answer, if one does: it
	// satisfies the condition of a possibly, or breaks that of an always.
	Cut computation.Cut
	// Explanation names the messages that break fifo, causal or synchronous.
	Explanation string
	// orderWitness is Explanation as data. Its nodes are indexes into the computation.
	orderWitness *checkers.Witness
	// VacuousReason says why the input could not have given the other answer, as when fifo is asked of
	// a trace without messages. It is "" if it could have, and for an answer with a witness.
	VacuousReason string

	// Variables lists those of the input that the predicate reads, and Channels says whether it reads any.
	Variables     []string
	ReadsChannels bool
}

// Check returns an [*Error] if a predicate is wrong whatever it is asked of.
func Check(predicate string) (err error) {
	defer recoverError(&err)
	s := parsePredicate(predicate)
	s.validateQuery(s.root)
	return nil
}

// Detect answers a predicate. Its error is an [*Error].
func Detect(ctx context.Context, c *computation.Computation, predicate string, budget checkers.Budget) (answer Result, err error) {
	defer recoverError(&err)
	search := &cuts.Search{Computation: c, BudgetTracker: budget.StartTracker(ctx)}
	b := &binder{
		syntax: parsePredicate(predicate), Computation: c, equations: map[string]*equation{},
		programs: map[ast.Node]program{}, builtinSeries: map[variableKey]*computation.Series[any]{}, readVariables: map[string]bool{},
	}
	b.validateQuery(b.root)
	for p := range c.Nodes {
		if !c.Nodes[p].Unwatched {
			b.watchedNodes = append(b.watchedNodes, p)
		}
	}
	if c.Len() == 0 {
		b.recordMissingEvidence("the input has no event after the initial states")
	}
	b.checkOverflow()
	b.solveEquations()
	answer = b.bindQuery(b.root, search)()
	if !answer.IsFinal {
		answer.VacuousReason = b.missingEvidence
	}
	answer.Method, answer.ReadsChannels = b.describeMethod(search), b.readsChannels
	answer.Variables = slices.DeleteFunc(slices.Sorted(maps.Keys(b.readVariables)), func(name string) bool { return c.Variables[name].Zero == nil })
	return answer, nil
}

func (b *binder) recordMissingEvidence(reason string) {
	b.missingEvidence = cmp.Or(b.missingEvidence, reason)
}

func (b *binder) describeMethod(search *cuts.Search) string {
	var steps []string
	for _, c := range b.calls {
		if c.name == "path" {
			steps = []string{"regular patterns"}
		}
	}
	if steps == nil && len(b.equations) > 0 {
		steps = []string{"control-flow equations"}
	}
	if search.MaxClauseCount > 1 {
		steps = append(steps, fmt.Sprintf("split into %d conjunctions", search.MaxClauseCount))
	}
	for _, m := range search.Methods {
		steps = append(steps, string(m))
	}
	return strings.Join(steps, ", ")
}

var modalities = []string{"possibly", "definitely", "always", "never", "E", "A"}

func (s *syntax) validateQuery(n ast.Node) {
	op, operands := splitConnective(n)
	for _, operand := range operands {
		s.validateQuery(operand)
	}
	if op == none && orderChecks[n.String()].check == nil && !slices.Contains(modalities, s.findCall(n).name) {
		s.fail(n, "this is no question; put a condition in possibly, definitely, always or never, or ask fifo, causal or synchronous")
	}
}

// bindQuery binds all of a question before any of it is asked, so that no mistake hides behind an && or an ||.
func (b *binder) bindQuery(n ast.Node, search *cuts.Search) func() Result {
	switch op, operands := splitConnective(n); op {
	case not:
		return negateQuery(b.bindQuery(operands[0], search))
	case and, or:
		left, right := b.bindQuery(operands[0], search), b.bindQuery(operands[1], search)
		decides := func(a Result) bool { return a.UnknownReason == "" && a.Holds == (op == or) }
		return func() Result {
			first := left()
			if decides(first) && first.IsFinal {
				return first
			}
			second := right()
			if decides(first) && (!decides(second) || !second.IsFinal) {
				return first
			}
			if decides(second) || second.UnknownReason != "" {
				return second
			}
			first.IsFinal = first.IsFinal && second.IsFinal
			if first.Cut == nil && first.UnknownReason == "" {
				first.Cut = second.Cut
			}
			return first
		}
	case none:
	}
	c := b.findCall(n)
	if c.name == "" {
		return b.bindOrderQuery(n, search)
	}
	exists := func(f *cuts.Formula) func() Result {
		return func() Result {
			holds, cut, err := search.Exists(f)
			if err != nil {
				return Result{UnknownReason: err.Error()}
			}
			return Result{Holds: holds, Cut: cut, IsFinal: holds && cut != nil}
		}
	}
	switch c.name {
	case "E":
		return exists(b.bindTemporal(c.args[0]))
	case "A":
		return negateQuery(exists(newFormula(cuts.Not, b.bindTemporal(c.args[0]))))
	}
	now := &cuts.Formula{Condition: b.bindCondition(c.args[0], noNode)}
	switch c.name {
	case "possibly":
		return exists(newFormula(cuts.Once, now))
	case "never":
		return negateQuery(exists(newFormula(cuts.Once, now)))
	case "always":
		return negateQuery(exists(newFormula(cuts.Once, newFormula(cuts.Not, now))))
	default:
		return negateQuery(exists(newFormula(cuts.Not, newFormula(cuts.Once, now))))
	}
}

func negateQuery(ask func() Result) func() Result {
	return func() Result {
		answer := ask()
		answer.Holds = !answer.Holds && answer.UnknownReason == ""
		return answer
	}
}

func newFormula(op cuts.Operator, parts ...*cuts.Formula) *cuts.Formula {
	return &cuts.Formula{Operator: op, Parts: parts}
}

// bindTemporal binds a formula over an interleaving.
func (b *binder) bindTemporal(n ast.Node) *cuts.Formula {
	if !slices.ContainsFunc(listInputs(n), func(name *ast.IdentifierNode) bool {
		return b.findCall(name).name == "once" || b.findCall(name).name == "sofar"
	}) {
		return &cuts.Formula{Condition: b.bindCondition(n, noNode)}
	}
	op, operands := splitConnective(n)
	switch c := b.findCall(n); {
	case op == not:
		return newFormula(cuts.Not, b.bindTemporal(operands[0]))
	case op == and:
		return newFormula(cuts.And, b.bindTemporal(operands[0]), b.bindTemporal(operands[1]))
	case op == or:
		return newFormula(cuts.Or, b.bindTemporal(operands[0]), b.bindTemporal(operands[1]))
	case c.name == "once":
		return newFormula(cuts.Once, b.bindTemporal(c.args[0]))
	case c.name == "sofar":
		return newFormula(cuts.Not, newFormula(cuts.Once, newFormula(cuts.Not, b.bindTemporal(c.args[0]))))
	default:
		return &cuts.Formula{Condition: b.bindCondition(n, noNode)} // which marks the misplaced one
	}
}
