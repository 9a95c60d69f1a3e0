package linearizability

import (
	"slices"
	"sort"
	"strings"
)

// decideKV decides one key of a kv store.
func decideKV(o *object, allowed *stepBudget) objectResult {
	if o.prefixes == nil {
		o.prefixes = newPrefixTable(o)
	}
	return decideBySearch(o, allowed)
}

// prefixTable numbers the states of a kv key. A string matters only while some get
// returned it or a longer one that starts with it. All other strings behave
// alike, so they are the one state unseen, and wrong orders of appends merge.
type prefixTable struct {
	values   []string // without their quotes
	results  []string // what gets returned, sorted
	states   []prefix
	stateIDs map[prefix]int32
	initial  int32
}

// A prefix is the first bytes of results[from:to], and of no other result.
type prefix struct{ from, to, length int }

// unobservedState is the state of a register or a key that no operation needs.
const unobservedState = -2

// newPrefixTable also turns the values that o's reads and writes hold into states.
func newPrefixTable(o *object) *prefixTable {
	t := &prefixTable{stateIDs: map[prefix]int32{}}
	for _, v := range o.values {
		t.values = append(t.values, string(v[1:len(v)-1])) // escapes do not hinder joining
	}
	for _, p := range o.ops {
		if p.kind == read {
			t.results = append(t.results, t.values[p.precondition])
		}
	}
	slices.Sort(t.results)
	t.results = slices.Compact(t.results)
	empty := t.internState(prefix{0, len(t.results), 0})
	t.initial = t.appendValue(empty, 0)
	for i := range o.ops {
		p := &o.ops[i]
		if p.kind != extend {
			p.postcondition = t.appendValue(empty, p.postcondition)
		}
		if p.kind == read {
			p.precondition = p.postcondition
		}
	}
	return t
}

func (t *prefixTable) internState(p prefix) int32 {
	if p.from == p.to {
		return unobservedState
	}
	state, ok := t.stateIDs[p]
	if !ok {
		state, t.states = int32(len(t.states)), append(t.states, p)
		t.stateIDs[p] = state
	}
	return state
}

// appendValue returns the state after appending a value.
func (t *prefixTable) appendValue(state, value int32) int32 {
	if state == unobservedState {
		return unobservedState
	}
	p, text := t.states[state], t.values[value]
	results := t.results[p.from:p.to]
	from := sort.Search(len(results), func(i int) bool { return results[i][p.length:] >= text })
	results = results[from:]
	count := sort.Search(len(results), func(i int) bool { return !strings.HasPrefix(results[i][p.length:], text) })
	return t.internState(prefix{p.from + from, p.from + from + count, p.length + len(text)})
}

func (t *prefixTable) getText(state int32) string {
	p := t.states[state]
	return t.results[p.from][:p.length]
}

// canContributeTo reports whether a put or an append can be part of the string that is a state.
func (t *prefixTable) canContributeTo(p op, state int32) bool {
	if p.kind == extend {
		return strings.Contains(t.getText(state), t.values[p.postcondition])
	}
	return p.postcondition != unobservedState && strings.HasPrefix(t.getText(state), t.getText(p.postcondition))
}
