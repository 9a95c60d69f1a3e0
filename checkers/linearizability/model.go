package linearizability

import (
	"fmt"

	"example.com/squall/history"
)

// A Model says how an object behaves when it is used one operation at a time.
type Model struct {
	name         string
	initial      history.Value
	verbs        []string
	interpreters []interpreter // by verb
	decide       func(*object, *stepBudget) objectResult

	hasTwoStates bool        // the object is only ever held or free, present or absent
	isLIFO       bool        // a stack rather than a queue
	custom       *customSpec // a user's model
}

// An interpreter says what an operation means, or why it is malformed.
type interpreter func(history.History, history.Operation) (transition, error)

// A transition is what an operation needs of its object, and what it leaves there.
type transition struct {
	kind                        kind
	precondition, postcondition history.Value
	element                     history.Value // each element of a set is an object of its own
}

// The states of the models that have two.
const (
	free, held      history.Value = "free", "held"
	absent, present history.Value = "absent", "present"
)

var (
	// CASRegister has read, write, and cas with [from, to]. It starts as null.
	CASRegister = Model{
		name: "cas-register", initial: history.Null, decide: decideRegister,
		verbs:        []string{"read", "write", "cas"},
		interpreters: []interpreter{interpretRead, interpretWrite, interpretSwap},
	}

	// KV has get, put and append on strings, which start empty.
	KV = Model{
		name: "kv", initial: `""`, decide: decideKV,
		verbs:        []string{"get", "put", "append"},
		interpreters: []interpreter{newStringInterpreter(interpretRead, read), newStringInterpreter(interpretWrite, write), newStringInterpreter(interpretWrite, extend)},
	}

	// Queue has enqueue and dequeue. A dequeue of null found it empty.
	Queue = Model{
		name: "queue", initial: history.Null, decide: decideQueue,
		verbs:        []string{"enqueue", "dequeue"},
		interpreters: []interpreter{interpretInsert, interpretRemove},
	}

	// Stack has push and pop. A pop of null found it empty.
	Stack = Model{
		name: "stack", initial: history.Null, decide: decideStack, isLIFO: true,
		verbs:        []string{"push", "pop"},
		interpreters: []interpreter{interpretInsert, interpretRemove},
	}

	// Mutex has acquire and release, and starts free. Any process may release it.
	Mutex = Model{
		name: "mutex", initial: free, decide: decideRegister, hasTwoStates: true,
		verbs:        []string{"acquire", "release"},
		interpreters: []interpreter{newToggleInterpreter(free, held), newToggleInterpreter(held, free)},
	}

	// Set has add, remove and contains, each with [element, result], and starts
	// empty. The result of an add or a remove says whether it changed the set.
	Set = Model{
		name: "linearizable-set", initial: absent, decide: decideRegister, hasTwoStates: true,
		verbs:        []string{"add", "remove", "contains"},
		interpreters: []interpreter{newSetInterpreter(absent, present), newSetInterpreter(present, absent), newSetInterpreter(present, present)},
	}
)

func (m Model) String() string { return m.name }

// StartingAt returns the model with another initial value. Only [CASRegister] and [KV] take one.
func (m Model) StartingAt(initial history.Value) (Model, error) {
	switch {
	case m.name != CASRegister.name && m.name != KV.name:
		return m, fmt.Errorf("the model %s takes no initial value", m.name)
	case m.name == KV.name && !isString(initial):
		return m, fmt.Errorf("the model kv holds strings, and %s is not one", initial.Truncated())
	case initial != "":
		m.initial = initial
	}
	return m, nil
}

func (m *Model) interpretOperation(h history.History, operation history.Operation) (transition, error) {
	if m.custom != nil {
		return transition{kind: customKind}, m.custom.validateOperation(h, operation)
	}
	verb, err := h.MatchVerb(operation, m.name, m.verbs)
	if err != nil {
		return transition{}, err
	}
	return m.interpreters[verb](h, operation)
}

func interpretRead(h history.History, o history.Operation) (transition, error) {
	return transition{kind: read, precondition: h.Result(o)}, h.CheckNoArgument(o)
}

func interpretWrite(h history.History, o history.Operation) (transition, error) {
	value, err := h.Argument(o)
	return transition{kind: write, postcondition: value}, err
}

func interpretSwap(h history.History, o history.Operation) (transition, error) {
	from, to, err := h.ParseSwap(o)
	if from == to {
		return transition{kind: read, precondition: from}, err
	}
	return transition{kind: swap, precondition: from, postcondition: to}, err
}

func newToggleInterpreter(from, to history.Value) interpreter {
	return func(h history.History, o history.Operation) (transition, error) {
		if h.Result(o) == "false" && h[o.Call].Value != "false" {
			return transition{}, h.Errorf(o.Completion, "%s is ok but answers false; record one that was refused as a fail", h[o.Call].F)
		}
		return transition{kind: swap, precondition: from, postcondition: to}, h.CheckNoArgument(o)
	}
}

func interpretInsert(h history.History, o history.Operation) (transition, error) {
	value, err := h.Argument(o)
	if value == history.Null {
		err = h.Errorf(o.Call, "cannot %s null, which stands for empty", h[o.Call].F)
	}
	return transition{kind: insert, postcondition: value}, err
}

func interpretRemove(h history.History, o history.Operation) (transition, error) {
	m := transition{kind: remove}
	if value := h.Result(o); value != history.Null {
		m.precondition = value
	}
	return m, h.CheckNoArgument(o)
}

func isString(v history.Value) bool { return len(v) >= 2 && v[0] == '"' }

func newStringInterpreter(plain interpreter, k kind) interpreter {
	return func(h history.History, o history.Operation) (transition, error) {
		m, err := plain(h, o)
		m.kind = k
		if m.precondition == history.Null { // a key that was never set
			m.precondition = `""`
		}
		value, at := m.postcondition, o.Call
		if k == read {
			value, at = m.precondition, o.Completion
		}
		if err == nil && !isString(value) {
			err = h.Errorf(at, "the model kv holds strings, and %s is not one; for other values use cas-register", value.Truncated())
		}
		return m, err
	}
}

// newSetInterpreter is an operation of a set that answers true if it finds its element
// in the state from, and then leaves it in the state to.
func newSetInterpreter(from, to history.Value) interpreter {
	opposite := present
	if from == present {
		opposite = absent
	}
	return func(h history.History, o history.Operation) (transition, error) {
		element, _, isPair := h[o.Call].Value.Split()
		if !isPair {
			element = h[o.Call].Value
		}
		if element == "" {
			return transition{}, h.Errorf(o.Call, `%s has no "value"`, h[o.Call].F)
		}
		m := transition{kind: swap, precondition: from, postcondition: to, element: element}
		if from == to {
			m.kind = read
		}
		if h.Outcome(o) != history.OK {
			return m, nil
		}
		switch same, result, _ := h.Result(o).Split(); {
		case same != element || result != "true" && result != "false":
			return m, h.Errorf(o.Completion, "in a linearizable-set this %s completes with [%s,true] or [%[2]s,false], not %s",
				h[o.Call].F, element.Truncated(), h.Result(o).Truncated())
		case result == "false":
			m.kind, m.precondition = read, opposite
		}
		return m, nil
	}
}
