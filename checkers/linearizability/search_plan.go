package linearizability

import (
	"cmp"
	"iter"
	"slices"
)

// A searchPlan is a list of operations laid out for the search.
type searchPlan struct {
	ops      []op
	events   []event
	prefixes *prefixTable
	initial  int32

	slotCount int
	slotByOp  []int32 // for each operation its bit in a mask; for a crashed one, its sort

	crashedGroups       []crashedOpGroup
	unconditionalGroups []int32           // the sorts that fit any state
	swapGroupsByState   map[int32][]int32 // the other sorts, by the state they need
	usageLog            []usageEntry
}

// A crashedOpGroup is the crashed operations that are equal to one op.
type crashedOpGroup struct {
	op             op
	availableCount int32 // how many have been called and not spent
	usageDelta     int32 // scratch for comparing ledgers
}

// A usageEntry is a crashed operation that was taken to have happened. Positions
// share the ledger: each sees the entries that lead back from its own to entry 0.
type usageEntry struct{ previous, group, depth int32 }

func newSearchPlan(o *object, ops []op) *searchPlan {
	p := &searchPlan{ops: o.mergeUnobservedValues(ops), prefixes: o.prefixes, initial: o.getInitialState(), usageLog: make([]usageEntry, 1, 16)}
	p.events, p.slotByOp = buildTimeline(p.ops), make([]int32, len(p.ops))
	var vacant []int32
	sorts := map[op]int32{}
	for _, e := range p.events {
		i := e.op()
		switch q := p.ops[i]; {
		case q.ret == infiniteTime:
			q.call = 0
			sort, ok := sorts[q]
			if !ok {
				sort = p.addCrashedGroup(q)
				sorts[q] = sort
			}
			p.slotByOp[i] = sort
		case e.isReturn():
			vacant = append(vacant, p.slotByOp[i])
		case len(vacant) > 0:
			p.slotByOp[i], vacant = vacant[len(vacant)-1], vacant[:len(vacant)-1]
		default:
			p.slotByOp[i] = int32(p.slotCount)
			p.slotCount++
		}
	}
	return p
}

func (p *searchPlan) addCrashedGroup(q op) int32 {
	sort := int32(len(p.crashedGroups))
	p.crashedGroups = append(p.crashedGroups, crashedOpGroup{op: q})
	if q.kind != swap {
		p.unconditionalGroups = append(p.unconditionalGroups, sort)
		return sort
	}
	if p.swapGroupsByState == nil {
		p.swapGroupsByState = map[int32][]int32{}
	}
	p.swapGroupsByState[q.precondition] = append(p.swapGroupsByState[q.precondition], sort)
	return sort
}

// getInitialState returns the state in which an object starts.
func (o *object) getInitialState() int32 {
	if o.prefixes != nil {
		return o.prefixes.initial
	}
	return 0
}

// mergeUnobservedValues makes one state of all the values of a register that nothing needs,
// and leaves out optional operations that lead there.
func (o *object) mergeUnobservedValues(ops []op) []op {
	if o.prefixes != nil {
		return ops
	}
	needed := o.newNeededPredicate(ops, func(i int) bool { return !ops[i].optional })
	simple := make([]op, 0, len(ops))
	for _, p := range ops {
		if !needed(p) {
			p.postcondition = unobservedState
		}
		if !p.optional || p.postcondition != unobservedState {
			simple = append(simple, p)
		}
	}
	return simple
}

// newNeededPredicate returns a test of whether what an operation leaves can be of use to
// the chosen operations, directly or through swaps.
func (o *object) newNeededPredicate(ops []op, chosen func(i int) bool) func(op) bool {
	if o.prefixes != nil {
		var states []int32
		for i, p := range ops {
			if p.kind == read && chosen(i) {
				states = append(states, p.precondition)
			}
		}
		return func(p op) bool {
			for _, state := range states {
				if o.prefixes.canContributeTo(p, state) {
					return true
				}
			}
			return false
		}
	}
	needed := make([]bool, len(o.values))
	var swaps []op
	for i, p := range ops {
		if p.precondition != none && chosen(i) {
			needed[p.precondition] = true
		} else if p.kind == swap {
			swaps = append(swaps, p)
		}
	}
	// Follow swaps backwards, each once: a long chain of them must not outlast the budget.
	slices.SortFunc(swaps, func(a, b op) int { return cmp.Compare(a.postcondition, b.postcondition) })
	for _, p := range swaps {
		if !needed[p.postcondition] {
			continue
		}
		for wanted := []int32{p.precondition}; len(wanted) > 0; {
			v := wanted[len(wanted)-1]
			wanted = wanted[:len(wanted)-1]
			if needed[v] {
				continue
			}
			needed[v] = true
			i, _ := slices.BinarySearchFunc(swaps, v, func(q op, v int32) int { return cmp.Compare(q.postcondition, v) })
			for ; i < len(swaps) && swaps[i].postcondition == v; i++ {
				wanted = append(wanted, swaps[i].precondition)
			}
		}
	}
	return func(p op) bool { return needed[p.postcondition] }
}

// applyOp returns the state that an operation leaves, or unseen if it does not fit.
func (p *searchPlan) applyOp(state int32, q op) int32 {
	switch {
	case q.kind == extend:
		return p.prefixes.appendValue(state, q.postcondition)
	case q.kind == write || q.precondition == state:
		return q.postcondition
	}
	return unobservedState
}

func (p *searchPlan) recordUsage(previous, sort int32) int32 {
	p.usageLog = append(p.usageLog, usageEntry{previous, sort, p.usageLog[previous].depth + 1})
	return int32(len(p.usageLog) - 1)
}

// diffUsage yields each usageEntry that only ledger a has, with 1, and each that only b has, with -1.
func (p *searchPlan) diffUsage(a, b int32) iter.Seq2[*crashedOpGroup, int32] {
	return func(yield func(*crashedOpGroup, int32) bool) {
		for a, b := a, b; a != b; {
			entry, sign := &b, int32(-1)
			if p.usageLog[a].depth > p.usageLog[b].depth {
				entry, sign = &a, 1
			}
			if !yield(&p.crashedGroups[p.usageLog[*entry].group], sign) {
				return
			}
			*entry = p.usageLog[*entry].previous
		}
	}
}

// isUsageSubset reports whether ledger a spent no more than ledger b of any sort.
func (p *searchPlan) isUsageSubset(a, b int32) bool {
	if p.usageLog[a].depth > p.usageLog[b].depth {
		return false
	}
	for sort, surplus := range p.diffUsage(a, b) {
		sort.usageDelta += surplus
	}
	within := true
	for sort := range p.diffUsage(a, b) {
		within, sort.usageDelta = within && sort.usageDelta <= 0, 0
	}
	return within
}
