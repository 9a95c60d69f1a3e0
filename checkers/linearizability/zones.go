package linearizability

import (
	"cmp"
	"slices"
	"sort"
)

// This is the monitor for a register whose observed values were each written
// once: the zones of Gibbons and Korach, extended to compare-and-set.
//
// A write, the swaps that follow from it and the reads of all their values form
// a chain, which any linearization keeps together and in order. So the history
// is linearizable exactly if each chain agrees with real time within itself, and
// no two chains must each start before the other ends.

// multipleWriters marks a value that has more than one writer.
const multipleWriters = -2

// A chainLink is what is known of one value.
type chainLink struct {
	writer              int32 // none for the initial value
	swap                int32 // the operation that replaced it, if a swap did
	firstRead, lastRead int32 // of its reads, the first to return and the last to be called
	observed            bool
	depth               int32 // its place in its chain, from 1; 0 if no chain reaches it
}

// A zone is the span of a chain, from its first return to its last call. If the
// return is the earlier, the chain must hold the register all the while between.
type zone struct {
	firstReturn, lastCall int32
	first, last           int32 // the operations that have those times; none for the start of the history
}

type zoneMonitor struct {
	*object
	links []chainLink
}

// checkZones returns a witness or nil, and false if the monitor does not apply.
func checkZones(o *object) (*Witness, bool) {
	z := zoneMonitor{o, newFilledSlice(len(o.values), chainLink{writer: none, swap: none, firstRead: none, lastRead: none})}
	if !z.indexWriters() {
		return nil, false
	}
	if witness := z.indexObservers(); witness != nil {
		return witness, true
	}

	holding, brief := make([]zone, 0, len(o.values)), make([]zone, 0, len(o.values))
	for head := int32(none); int(head) < len(o.ops); head++ {
		if head == none && !z.links[0].observed || head != none && (o.ops[head].kind != write || !z.hasTakenEffect(o.ops[head])) {
			continue
		}
		switch span, witness := z.followChain(head); {
		case witness != nil:
			return witness, true
		case span.firstReturn < span.lastCall:
			holding = append(holding, span)
		default:
			brief = append(brief, span)
		}
	}
	for _, p := range o.ops {
		if !p.optional && p.precondition != none && z.links[p.precondition].depth == 0 {
			return z.newNoWriterWitness(p), true
		}
	}
	return z.findZoneConflict(holding, brief), true
}

// indexWriters reports whether every observed value has at most one source.
func (z *zoneMonitor) indexWriters() bool {
	for i, p := range z.ops {
		if l := &z.links[p.postcondition]; p.kind != read && l.writer == none && p.postcondition != 0 {
			l.writer = int32(i)
		} else if p.kind != read {
			l.writer = multipleWriters
		}
	}
	for _, p := range z.ops {
		// A swap of unknown outcome whose value was seen did happen, and so saw a value too.
		for v := p.precondition; !p.optional && v != none && !z.links[v].observed; {
			l := &z.links[v]
			l.observed = true
			if l.writer == multipleWriters {
				return false
			}
			if l.writer != none && z.ops[l.writer].optional {
				v = z.ops[l.writer].precondition
			}
		}
	}
	return true
}

// hasTakenEffect is false for an operation that is best taken never to have happened.
func (z *zoneMonitor) hasTakenEffect(p op) bool {
	return !p.optional || z.links[p.postcondition].observed
}

func (z *zoneMonitor) indexObservers() *Witness {
	for i, p := range z.ops {
		if p.precondition == none || !z.hasTakenEffect(p) {
			continue
		}
		l := &z.links[p.precondition]
		switch {
		case p.kind == read:
			l.lastRead = int32(i)
			if l.firstRead == none || p.ret < z.ops[l.firstRead].ret {
				l.firstRead = int32(i)
			}
		case l.swap != none:
			return z.newReplacedTwiceWitness(z.ops[l.swap], p)
		default:
			l.swap = int32(i)
		}
	}
	return nil
}

// followChain walks the chain that starts with a write, or with the initial value.
func (z *zoneMonitor) followChain(head int32) (zone, *Witness) {
	span, value := zone{none, none, none, none}, int32(0)
	if head != none {
		p := z.ops[head]
		span, value = zone{p.ret, p.call, head, head}, p.postcondition
	}
	for depth := int32(1); z.links[value].observed; depth++ {
		l := &z.links[value]
		l.depth = depth
		for _, next := range [...][2]int32{{l.firstRead, l.lastRead}, {l.swap, l.swap}} {
			first, last := next[0], next[1]
			if first == none {
				continue
			}
			if z.ops[first].ret < span.lastCall {
				return span, z.newOutOfOrderWitness(span.last, first)
			}
			if z.ops[first].ret < span.firstReturn {
				span.firstReturn, span.first = z.ops[first].ret, first
			}
			if z.ops[last].call > span.lastCall {
				span.lastCall, span.last = z.ops[last].call, last
			}
		}
		if l.swap == none {
			break
		}
		value = z.ops[l.swap].postcondition
	}
	return span, nil
}

// findZoneConflict looks for two chains that overlap while they hold the register, or for
// one that must take place while another holds it.
func (z *zoneMonitor) findZoneConflict(holding, brief []zone) *Witness {
	slices.SortFunc(holding, func(a, b zone) int { return cmp.Compare(a.firstReturn, b.firstReturn) })
	for i := 1; i < len(holding); i++ {
		if holding[i].firstReturn < holding[i-1].lastCall {
			return z.newZoneConflictWitness(holding[i-1], holding[i])
		}
	}
	for _, b := range brief {
		i := sort.Search(len(holding), func(i int) bool { return holding[i].firstReturn > b.lastCall }) - 1
		if i >= 0 && b.firstReturn < holding[i].lastCall {
			return z.newZoneConflictWitness(holding[i], b)
		}
	}
	return nil
}

// getChainValue returns the value at which an operation stands in its chain.
func (z *zoneMonitor) getChainValue(i int32) int32 {
	switch {
	case i == none:
		return 0
	case z.ops[i].kind == write:
		return z.ops[i].postcondition
	}
	return z.ops[i].precondition
}

// listWritersBetween returns the writers that join two operations of one chain.
func (z *zoneMonitor) listWritersBetween(a, b int32) []op {
	early, late := z.getChainValue(a), z.getChainValue(b)
	if z.links[early].depth > z.links[late].depth {
		early, late = late, early
	}
	var ops []op
	for ; late != early; late = z.ops[z.links[late].writer].precondition {
		ops = append(ops, z.ops[z.links[late].writer])
	}
	if writer := z.links[early].writer; writer >= 0 {
		ops = append(ops, z.ops[writer].asWrite())
	}
	return ops
}

// listProofOps returns the operations that show that p happened: p itself, or the
// swaps that lead from it to an operation that certainly did.
func (z *zoneMonitor) listProofOps(p op) []op {
	ops := []op{p}
	for p.optional && len(ops) <= len(z.ops) {
		next := slices.IndexFunc(z.ops, func(q op) bool { return q.precondition == p.postcondition && !q.optional })
		if next < 0 {
			next = slices.IndexFunc(z.ops, func(q op) bool { return q.precondition == p.postcondition && z.hasTakenEffect(q) })
		}
		p = z.ops[next]
		ops = append(ops, p)
	}
	return ops
}

func (z *zoneMonitor) newReplacedTwiceWitness(a, b op) *Witness {
	ops := slices.Concat(z.listProofOps(a), z.listProofOps(b))
	if writer := z.links[a.precondition].writer; writer != none {
		ops = append(ops, z.ops[writer].asWrite())
	}
	return z.newWitness("lost-update", ops, "%s and %s both replaced %s, which was there only once", z.formatOp(a), z.formatOp(b), z.values[a.precondition].Truncated())
}

func (z *zoneMonitor) newOutOfOrderWitness(earlier, later int32) *Witness {
	a, b := z.ops[earlier], z.ops[later]
	return z.newWitness("reordered-writes", slices.Concat([]op{b}, z.listProofOps(a), z.listWritersBetween(earlier, later)),
		"by their values %s comes after %s, but it finished before that began", z.formatOp(b), z.formatOp(a))
}

func (z *zoneMonitor) newNoWriterWitness(p op) *Witness {
	ops, seen := []op{p}, map[int32]bool{}
	for v := p.precondition; z.links[v].writer != none && !seen[v]; v = ops[len(ops)-1].precondition {
		seen[v], ops = true, append(ops, z.ops[z.links[v].writer])
	}
	return z.newWitness("unreachable-value", ops, "%s is impossible: no write leads to %s", z.formatOp(p), z.values[p.precondition].Truncated())
}

func (z *zoneMonitor) newZoneConflictWitness(a, b zone) *Witness {
	if a.lastCall < b.lastCall && a.first != none {
		a, b = b, a
	}
	culprit := z.ops[a.last]
	ops := slices.Concat(z.listProofOps(culprit), []op{z.ops[b.first]}, z.listProofOps(z.ops[b.last]))
	if a.first == none {
		return z.newWitness("stale-initial-value", slices.Concat(ops, z.listWritersBetween(a.first, a.last), z.listWritersBetween(b.first, b.last)),
			"%s follows from the initial value, which was gone once %s had finished", z.formatOp(culprit), z.formatOp(z.ops[b.first]))
	}
	later := "it"
	if b.last != b.first {
		later = z.formatOp(z.ops[b.last])
	}
	return z.newWitness("superseded-value", slices.Concat(ops, []op{z.ops[a.first]}, z.listWritersBetween(a.first, a.last), z.listWritersBetween(b.first, b.last)),
		"%s is stale: %s had finished, and is newer, as %s ended before %s began%s",
		z.formatOp(culprit), z.formatOp(z.ops[b.first]), z.formatOp(z.ops[a.first]), later, z.describePossibleValues(culprit))
}
