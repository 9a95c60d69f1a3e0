package linearizability

import (
	"math"
	"math/bits"
	"slices"
)

// This is the monitor for a stack with unique values, after Abdulla and others
// (arXiv 2509.17795) and Lee and Mathur (arXiv 2410.04581).
//
// An item whose push and pop overlap can always be fitted in. The other items
// form runs, in each of which the stack is never empty. One item of a run must
// lie at its bottom throughout, so its push must be open when the run starts and
// its pop when it ends. Taking such items away leaves shorter runs, and so on.

func decideStack(o *object, allowed *stepBudget) objectResult {
	c, witness := buildCollection(o)
	if witness != nil {
		return objectResult{witness: witness}
	}
	if c == nil {
		return decideByPorcupine(o, allowed)
	}
	c.items = slices.DeleteFunc(c.items, item.hasOverlappingOps)
	if len(c.crashedRemovals) > 0 {
		return c.decideWithCrashedPops(allowed)
	}
	witness, _ = c.checkStack(c.items, nil)
	return objectResult{witness: witness}
}

func (it item) hasOverlappingOps() bool { return it.removeCall < it.insertReturn }

// A nonEmptySpan is a span throughout which the stack holds something.
type nonEmptySpan struct {
	start, end int32
	deadline   int32 // by when its bottom item must have been popped
}

// checkStack returns a witness and the items in it, or nil. It reports each run to visit.
func (c *collection) checkStack(items []item, visit func(nonEmptySpan)) (*Witness, []item) {
	if cause, empty, found := c.checkEmptyRemovals(items); found {
		return c.newNotEmptyWitness(empty, cause, nil, ""), cause
	}
	byCall := sortIndicesBy(items, func(it item) int32 { return it.insertCall })
	depth := newDepthTree(items)
	gone := make([]bool, len(items))
	var pushing []int32 // the items whose push is open at the start of the run

	for first := 0; first < len(items); {
		if gone[first] {
			first++
			continue
		}
		r := nonEmptySpan{start: items[first].insertReturn, end: depth.findFirstZero(), deadline: none}
		for ; len(byCall) > 0 && items[byCall[0]].insertCall < r.start; byCall = byCall[1:] {
			pushing = append(pushing, byCall[0])
		}
		latestPop, kept := int32(none), pushing[:0]
		for _, i := range pushing {
			it := &items[i]
			if it.insertReturn < r.end {
				latestPop = max(latestPop, it.removeReturn)
			}
			if it.insertReturn < r.end && it.removeReturn > r.end {
				gone[i], r.deadline = true, latestPop
				depth.remove(i)
			} else {
				kept = append(kept, i)
			}
		}
		pushing = kept
		if r.deadline == none {
			var left []item
			for i := first; i < len(items) && items[i].insertReturn < latestPop; i++ {
				if !gone[i] {
					left = append(left, items[i])
				}
			}
			cause := findMinimalCover(left, r.start, latestPop)
			return c.newNoBottomWitness(cause), cause
		}
		if visit != nil {
			visit(r)
		}
	}
	return nil, nil
}

// newNoBottomWitness is the witness against a chain of items that keep the stack from
// being empty, though none can have been there from first to last.
func (c *collection) newNoBottomWitness(chain []item) *Witness {
	under := chain[0]
	pop := c.ops[under.removeOp]
	if len(chain) == 2 && under.insertReturn < chain[1].insertCall {
		return c.newWitness("out-of-order", append([]op{pop}, c.listItemOps(chain...)...),
			"%s is out of turn: %s went in on top of it and had not come out", c.formatOp(pop), c.formatValue(chain[1]))
	}
	return c.newWitness("no-legal-order", append([]op{pop}, c.listItemOps(chain...)...),
		"%s is out of turn: in no order of these operations does each value come out before those under it", c.formatOp(pop))
}

// sortIndicesBy returns the indexes of items in the order of one of their times.
func sortIndicesBy(items []item, time func(item) int32) []int32 {
	keys := make([]uint64, len(items))
	for i, it := range items {
		keys[i] = uint64(time(it))<<32 | uint64(i)
	}
	slices.Sort(keys)
	order := make([]int32, len(items))
	for i, key := range keys {
		order[i] = int32(uint32(key))
	}
	return order
}

// depthTree is a segment tree over the times at which items certainly arrive (+1)
// and may first leave (-1). It finds where the first run ends.
type depthTree struct {
	nodes  []depthNode // node n has children 2n and 2n+1
	times  []int32     // by leaf
	leaves [][2]int32  // by item
}

type depthNode struct {
	sum          int32
	minPrefixSum int32 // the least sum of a prefix that ends as an item leaves
}

var emptyDepthNode = depthNode{0, math.MaxInt32 / 2}

func newDepthTree(items []item) *depthTree {
	width := 1 << bits.Len(uint(2*len(items)))
	d := &depthTree{newFilledSlice(2*width, emptyDepthNode), make([]int32, 0, 2*len(items)), make([][2]int32, len(items))}
	place := func(item, side int32, time int32, node depthNode) {
		leaf := width + len(d.times)
		d.nodes[leaf], d.leaves[item][side], d.times = node, int32(leaf), append(d.times, time)
	}
	arriving := int32(0)
	for _, leaving := range sortIndicesBy(items, func(it item) int32 { return it.removeCall }) {
		for ; int(arriving) < len(items) && items[arriving].insertReturn < items[leaving].removeCall; arriving++ {
			place(arriving, 0, items[arriving].insertReturn, depthNode{1, emptyDepthNode.minPrefixSum})
		}
		place(leaving, 1, items[leaving].removeCall, depthNode{-1, -1})
	}
	for n := width - 1; n > 0; n-- {
		d.update(int32(n))
	}
	return d
}

func (d *depthTree) update(n int32) {
	left, right := d.nodes[2*n], d.nodes[2*n+1]
	d.nodes[n] = depthNode{left.sum + right.sum, min(left.minPrefixSum, left.sum+right.minPrefixSum)}
}

func (d *depthTree) remove(item int32) {
	a, b := d.leaves[item][0], d.leaves[item][1]
	d.nodes[a], d.nodes[b] = emptyDepthNode, emptyDepthNode
	for a, b = a/2, b/2; a > 0; a, b = a/2, b/2 {
		d.update(a)
		if b != a {
			d.update(b)
		}
	}
}

func (d *depthTree) findFirstZero() int32 {
	n, before, width := 1, int32(0), len(d.nodes)/2
	for n < width {
		n *= 2
		if before+d.nodes[n].minPrefixSum > 0 {
			before += d.nodes[n].sum
			n++
		}
	}
	return d.times[n-width]
}
