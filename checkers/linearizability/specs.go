package linearizability

import (
	"hash/maphash"
	"strconv"
	"strings"

	"github.com/anishathalye/porcupine"

	"example.com/squall/history"
)

// toPorcupine returns the object's model and some of its ops in Porcupine's
// terms. Each operation's Metadata is its op.
func (o *object) toPorcupine(ops []op) (porcupine.Model, []porcupine.Operation) {
	operations := make([]porcupine.Operation, len(ops))
	for i, p := range ops {
		operations[i] = porcupine.Operation{
			ClientId: o.history[p.call].Process, Call: int64(p.call), Return: int64(p.ret), Input: p, Metadata: p,
		}
		if p.kind == customKind {
			operations[i].Input, operations[i].Output, _ = o.model.custom.convertOperation(o.history, o.findOperation(p)) // split has seen it succeed
		}
	}
	switch {
	case o.model.custom != nil:
		return o.model.custom.model, operations
	case o.ops[0].kind == insert || o.ops[0].kind == remove:
		return o.newCollectionSpec(), operations
	}
	return o.newRegisterSpec(), operations
}

// newCollectionSpec holds a queue or a stack as its values' numbers, each followed
// by a space, with the next to come out first. A crashed operation that never
// happened is one that happens last.
func (o *object) newCollectionSpec() porcupine.Model {
	seed := maphash.MakeSeed()
	return porcupine.Model{
		Init: func() any { return "" },
		Step: func(state, input, _ any) (bool, any) {
			values, p := state.(string), input.(op)
			next, rest, _ := strings.Cut(values, " ")
			switch {
			case p.kind == insert && o.model.isLIFO:
				return true, strconv.Itoa(int(p.postcondition)) + " " + values
			case p.kind == insert:
				return true, values + strconv.Itoa(int(p.postcondition)) + " "
			case p.precondition == none:
				return p.optional || values == "", rest
			}
			return next == strconv.Itoa(int(p.precondition)), rest
		},
		Hash: func(state any) uint64 { return maphash.String(seed, state.(string)) },
		DescribeState: func(state any) string {
			var names []string
			for number := range strings.FieldsSeq(state.(string)) {
				v, _ := strconv.Atoi(number)
				names = append(names, o.values[v].Truncated())
			}
			return "[" + strings.Join(names, ", ") + "]"
		},
	}
}

// newRegisterSpec is for pictures. In a window, an optional operation has a deadline.
func (o *object) newRegisterSpec() porcupine.Model {
	rules := searchPlan{prefixes: o.prefixes}
	spec := porcupine.NondeterministicModel{
		Init: func() []any { return []any{o.getInitialState()} },
		Step: func(state, input, _ any) (next []any) {
			p := input.(op)
			if p.precondition == none || p.precondition == state {
				next = append(next, rules.applyOp(state.(int32), p))
			}
			if p.optional {
				next = append(next, state)
			}
			return next
		},
		DescribeState: func(state any) string {
			switch v := state.(int32); {
			case v == unobservedState:
				return "a string that no get saw"
			case o.prefixes != nil:
				return history.Value(`"` + o.prefixes.getText(v) + `"`).Truncated()
			default:
				return o.values[v].Truncated()
			}
		},
	}
	return spec.ToModel()
}
