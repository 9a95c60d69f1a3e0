package predicate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"example.com/squall/internal/suggest"
	"example.com/squall/internal/textfile"
)

// maxPredicateBytes is the longest predicate, in bytes.
const maxPredicateBytes = 64 << 10

// functionArities gives, for each that is not expr's, how many arguments it may have.
var functionArities = map[string][]int{
	"possibly": {1}, "definitely": {1}, "always": {1}, "never": {1},
	"E": {1}, "A": {1}, "once": {1}, "sofar": {1},
	"all": {1}, "any": {1}, "count": {1}, "sum": {1},
	"empty": {0, 2}, "transit": {0, 2}, "node": {1},
	"previous": {1}, "sender": {1}, "path": {1},
}

// memberFunction is the function that stands for NODE.VARIABLE.
const memberFunction = "."

// A call is a use of one of the functions.
type call struct {
	name string
	args []ast.Node
}

// A syntax is a parsed predicate. Each call has been replaced by an identifier
// with its text, so that expr can evaluate any part once it is given their values.
type syntax struct {
	source file.Source
	root   ast.Node
	lets   []*ast.VariableDeclaratorNode
	calls  map[string]call
}

// An Error is a mistake at one place in a predicate. Its text marks the place.
type Error struct{ located *file.Error }

// Error shows only a stretch of a long line, and the ends of a long message, which may quote that line.
func (e *Error) Error() string {
	const margin, reach = "\n | ", 60
	marked := *e.located
	if text := []rune(marked.Message); len(text) > 10*reach {
		marked.Message = string(text[:2*reach]) + "..." + string(text[len(text)-2*reach:])
	}
	line, _, _ := strings.Cut(strings.TrimPrefix(marked.Snippet, margin), margin)
	if text := []rune(line); len(text) > 2*reach {
		from := min(max(marked.Column-reach, 0), len(text)-2*reach)
		marked.Snippet = margin + string(text[from:from+2*reach]) + margin + strings.Repeat(".", marked.Column-from) + "^"
	}
	return marked.Error()
}

// recoverError ends the panic that [syntax.fail] starts.
func recoverError(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *Error:
		*err = cause
	default:
		panic(cause)
	}
}

func (s *syntax) fail(at ast.Node, format string, args ...any) {
	s.failOnError(&file.Error{Location: at.Location(), Message: fmt.Sprintf(format, args...)}, nil)
}

// failOnError fails with an error of expr's, or with any other at the given place.
func (s *syntax) failOnError(err error, at ast.Node) {
	if err == nil {
		return
	}
	marked, ok := err.(*file.Error) //nolint:errorlint // expr does not wrap it
	if !ok {
		marked = &file.Error{Location: at.Location(), Message: err.Error()}
	}
	panic(&Error{marked.Bind(s.source)})
}

// failUnknownName fails for a name that does not exist, and lists those that do.
func (s *syntax) failUnknownName(at ast.Node, kind, name string, known []string, hint string) {
	const most = 30
	listed := strings.Join(known[:min(len(known), most)], ", ")
	if len(known) > most {
		listed += fmt.Sprintf(" and %d more", len(known)-most)
	}
	s.fail(at, "unknown %s %q; the %ss are %s%s", kind, name, kind, listed, hint)
}

// baseConfig has the tables of functions, which take longer to fill than a small run takes to search.
var baseConfig = sync.OnceValue(func() *conf.Config {
	config := conf.CreateNew()
	for name := range functionArities {
		config.Functions[name] = &builtin.Function{Name: name} // so that expr's all and sum give way
	}
	config.Disabled["now"] = true
	return config
})

func newConfig(inputs map[string]any) *conf.Config {
	config := *baseConfig()
	config.WithEnv(inputs)
	return &config
}

func parsePredicate(text string) *syntax {
	decoded, err := textfile.ReadAll(strings.NewReader(text), maxPredicateBytes)
	text = strings.TrimSpace(string(decoded))
	s := &syntax{source: file.NewSource(text), calls: map[string]call{}}
	if text == "" || err != nil {
		panic(&Error{&file.Error{Message: fmt.Sprintf("a predicate has from 1 to %d bytes, as in possibly(all(x > 0))", maxPredicateBytes)}})
	}
	tree, err := parser.ParseWithConfig(text, newConfig(nil))
	s.failOnError(err, new(ast.NilNode))
	for s.root = tree.Node; ; {
		let, ok := s.root.(*ast.VariableDeclaratorNode)
		if !ok {
			break
		}
		s.lets, s.root = append(s.lets, let), let.Expr
		ast.Walk(&let.Value, s)
	}
	ast.Walk(&s.root, s)
	return s
}

// Visit replaces a call by its identifier.
func (s *syntax) Visit(n *ast.Node) {
	replace := func(at ast.Node, c call) {
		name := &ast.IdentifierNode{Value: (*n).String()}
		name.SetLocation(at.Location())
		s.calls[name.Value], *n = c, name
	}
	switch n := (*n).(type) {
	case *ast.MemberNode:
		if _, named := n.Property.(*ast.StringNode); named {
			replace(n.Node, call{memberFunction, []ast.Node{n.Node, n.Property}})
		}
	case *ast.CallNode:
		name := n.Callee.String()
		counts, known := functionArities[name]
		if !known {
			s.failOnError(suggest.NewUnknownNameError("function", name, slices.Sorted(maps.Keys(functionArities))), n)
		}
		if !slices.Contains(counts, len(n.Arguments)) && len(counts) == 1 {
			s.fail(n, "%s takes one argument", name)
		} else if !slices.Contains(counts, len(n.Arguments)) {
			s.fail(n, "%s takes a sender and a receiver, or nothing for every channel", name)
		}
		replace(n, call{name, n.Arguments})
	case *ast.VariableDeclaratorNode, *ast.SequenceNode:
		s.fail(n, "a predicate is any number of \"let NAME = ...;\", and then one question")
	}
}

// findCall returns the call that a part stands for. Its name is "" if there is none.
func (s *syntax) findCall(n ast.Node) call {
	if name, ok := n.(*ast.IdentifierNode); ok {
		return s.calls[name.Value]
	}
	return call{}
}

// A connective is a boolean operator.
type connective uint8

const (
	none connective = iota
	not
	and
	or
)

func splitConnective(n ast.Node) (connective, []ast.Node) {
	switch n := n.(type) {
	case *ast.UnaryNode:
		if n.Operator == "!" || n.Operator == "not" {
			return not, []ast.Node{n.Node}
		}
	case *ast.BinaryNode:
		switch n.Operator {
		case "&&", "and":
			return and, []ast.Node{n.Left, n.Right}
		case "||", "or":
			return or, []ast.Node{n.Left, n.Right}
		}
	}
	return none, nil
}

type identifiers []*ast.IdentifierNode

func (found *identifiers) Visit(n *ast.Node) {
	if name, ok := (*n).(*ast.IdentifierNode); ok {
		*found = append(*found, name)
	}
}

// listInputs returns the variables and calls of a part, without those inside its calls.
func listInputs(n ast.Node) (found identifiers) {
	ast.Walk(&n, &found)
	return found
}
