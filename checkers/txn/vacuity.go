package txn

import (
	"slices"

	"example.com/squall/checkers"
)

// checkRegisterWriteCycles gives the verdict at read-uncommitted on registers when no anomaly was found.
// A register keeps only its last write, so only a transaction that reads and writes one key orders two writes.
func (c *checker) checkRegisterWriteCycles(name string) checkers.Result {
	switch {
	case !c.canWritesFormCycle():
		return checkers.Passed(name)
	case len(c.edges) == 0:
		return checkers.Undecided(name, "no read puts two transactions' writes in order, so a cycle of writes (G0) could not have been seen; "+
			"have transactions read a key that they write, or use list-append")
	}
	return checkers.Result{Name: name, Verdict: checkers.Pass,
		Explanation: "no read shows a cycle of writes; G0 cannot be decided for writes to registers that no read puts in order"}
}

// canWritesFormCycle reports whether some order of the writes has a cycle, which is when
// the undirected graph that links each transaction to the keys it wrote has one.
func (c *checker) canWritesFormCycle() bool {
	parents := newNoneSlice(len(c.keys)) // a union-find forest
	findRoot := func(key int32) int32 {
		for parents[key] != none {
			if grandparent := parents[parents[key]]; grandparent != none {
				parents[key] = grandparent
			}
			key = parents[key]
		}
		return key
	}
	for _, t := range c.txns {
		firstRoot := none
		for _, s := range c.steps[t.first:t.end] {
			if !t.committed || !s.isWrite || s.prev != none {
				continue
			}
			switch root := findRoot(s.key); firstRoot {
			case none:
				firstRoot = root
			case root:
				return true
			default:
				parents[root] = firstRoot
			}
		}
	}
	return false
}

// hasReadOfWrittenKey reports whether a transaction that succeeded read a key that a committed one wrote.
func (c *checker) hasReadOfWrittenKey() bool {
	written := make([]bool, len(c.keys))
	for i := range c.steps {
		if s := &c.steps[i]; s.isWrite && c.txns[s.txn].committed {
			written[s.key] = true
		}
	}
	return slices.ContainsFunc(c.steps, func(s step) bool { return !s.isWrite && written[s.key] })
}
