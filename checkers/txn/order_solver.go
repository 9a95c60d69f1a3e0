package txn

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/squall/history"
)

// The history leaves the order of a key's chains open, and to decide it is NP-complete. As in Cobra (Tan et al., 2020)
// and PolySI (Huang et al., 2023), each pair of chains is a choice between two edges. Here a choice
// is made only when the schedule has the two overlap, so most pairs are never looked at.

// initialConflictLimit is how many dead ends in one place lead to a restart.
const initialConflictLimit = 16

// An orderChoice puts one chain of a key before another.
type orderChoice struct {
	first, second *versionChain
	forcedBy      *refutation    // of the other order; nil for a decision, which may be taken back
	dependencies  []*orderChoice // the decisions without which it need not hold: itself, if it is one
	dependents    []*orderChoice // of a decision, the choices that rest on it
	number        int
}

// A refutation shows that a choice cannot be made along with some decisions.
type refutation struct {
	decisions []*orderChoice // oldest first
	cycle     []edge         // that the choice closes; nil if it took a search
	parts     []*refutation
}

// An orderSolver walks along the schedule and parts the chains that overlap.
type orderSolver struct {
	*schedule
	next          int32   // the position before which no chains overlap
	chainByHead   []int32 // for each step, the chain that it heads
	latest        []int32 // for each key, the last chain with its head before next
	previousChain []int32 // for each chain, the one before it
	choiceCount   int
	usedBytes     int64 // bytes, counting choices that were taken back

	decisions                    []*orderChoice
	furthest                     int32 // that next has been
	conflictCount, conflictLimit int
}

// solveWriteOrders looks for an order of the chains, at each level that may be the weakest that is broken.
func (c *checker) solveWriteOrders() {
	level := c.level
	if len(c.anomalies) > 0 {
		level--
	}
	// Where nothing ever reads them, appends fit into any serial order.
	for ; level == SnapshotIsolation || level > SnapshotIsolation && c.model == RWRegister; level-- {
		allowance := math.MaxInt
		if len(c.anomalies) > 0 { // the verdict stands, and only its name is at stake
			allowance = 10_000_000 + 20*len(c.edges)
		}
		if c.budgetErr != nil || c.newOrderSolver(level).searchOrders(level, allowance) {
			return
		}
	}
}

func (c *checker) newOrderSolver(level Level) *orderSolver {
	s := &orderSolver{schedule: c.newSchedule(level), chainByHead: newNoneSlice(len(c.steps)), latest: newNoneSlice(len(c.keys)), previousChain: make([]int32, len(c.chains))}
	for i, ch := range c.chains {
		if ch.head != none {
			s.chainByHead[ch.head] = int32(i)
		}
	}
	return s
}

// searchOrders reports an anomaly and returns false if every order of the chains has a cycle.
// A dead end takes back only its latest decision and what rests on that, which is
// Ginsberg's dynamic backtracking (1993): trouble in one place undoes no work elsewhere.
func (s *orderSolver) searchOrders(level Level, allowance int) bool {
	for a, b := s.findNextOverlap(); a != nil; a, b = s.findNextOverlap() {
		if s.isLikelierFirst(b, a) {
			a, b = b, a
		}
		for against := s.tryOrder(a, b, nil); against != nil; {
			reverse := s.tryOrder(b, a, against)
			if reverse == nil {
				break
			}
			decisions := unionChoices(against.decisions, reverse.decisions)
			if len(decisions) == 0 {
				s.recordAnomaly("unorderable-writes", level, func(story *witnessFormatter) string { return s.explainUnorderableWrites(story, a, b, against, reverse) })
				return false
			}
			latest := decisions[len(decisions)-1]
			s.undoDecision(latest)
			s.conflictCount++
			a, b, against = latest.first, latest.second, &refutation{decisions: decisions[:len(decisions)-1], parts: []*refutation{against, reverse}}
		}
		s.restartIfStuck()
		err := s.tracker.CheckLimits(s.estimateBytes() + s.usedBytes)
		if s.stepCount > allowance {
			err = errors.New("the steps ran out")
		}
		if err != nil {
			s.budgetErr = fmt.Errorf("%w in the search for an order of the writes", err)
			break
		}
	}
	return true
}

// restartIfStuck takes back every decision after many dead ends in one place, and waits longer the next time.
// The schedule stays as it is, so what was solved stays solved.
func (s *orderSolver) restartIfStuck() {
	if s.next > s.furthest {
		s.furthest, s.conflictCount, s.conflictLimit = s.next, 0, initialConflictLimit
	}
	if s.conflictCount > s.conflictLimit {
		for _, decision := range s.decisions {
			s.undoDecision(decision)
		}
		s.decisions, s.conflictCount, s.conflictLimit = nil, 0, s.conflictLimit+s.conflictLimit/4+1
	}
}

// isLikelierFirst reports whether one chain should be tried before another. Reads are often stale, but
// databases seldom reorder writes that did not overlap in time.
func (s *orderSolver) isLikelierFirst(first, second *versionChain) bool {
	precedes := func(a, b *versionChain) bool {
		t := s.getTransaction(a.head)
		return t.outcome == history.OK && t.op.Completion < s.getTransaction(b.head).op.Call
	}
	return precedes(first, second) || !precedes(second, first) && s.computeOverlap(first, second) < s.computeOverlap(second, first)
}

// computeOverlap returns how far the schedule is from having one chain before another.
func (s *orderSolver) computeOverlap(first, second *versionChain) int32 {
	return max(s.position[s.getStartPoint(first.auxiliaryNode)]-s.position[s.getStartPoint(second.head)], s.position[s.getCommitPoint(first.auxiliaryNode)]-s.position[s.getCommitPoint(second.head)])
}

// findNextOverlap returns two chains of a key that overlap, or nil if the schedule is a solution.
func (s *orderSolver) findNextOverlap() (a, b *versionChain) {
	for ; int(s.next) < len(s.order); s.next++ {
		heads := s.listChainHeadsAt(s.next)
		for _, in := range heads {
			if in != none {
				if before := s.latest[s.getChainKey(in)]; before != none && s.computeOverlap(&s.chains[before], &s.chains[in]) > 0 {
					return &s.chains[before], &s.chains[in]
				}
			}
		}
		for _, in := range heads {
			if in != none {
				s.previousChain[in], s.latest[s.getChainKey(in)] = s.latest[s.getChainKey(in)], in
			}
		}
	}
	return nil, nil
}

func (s *orderSolver) rewindTo(to int32) {
	for ; s.next > to; s.next-- {
		for _, in := range s.listChainHeadsAt(s.next - 1) {
			if in != none {
				s.latest[s.getChainKey(in)] = s.previousChain[in]
			}
		}
	}
}

func (s *orderSolver) getChainKey(in int32) int32 { return s.steps[s.chains[in].head].key }

// listChainHeadsAt returns, for each step of the transaction that commits at a position, the chain that it heads or none.
func (s *orderSolver) listChainHeadsAt(position int32) []int32 {
	point := s.order[position]
	if t := point / s.pointsPerNode; int(t) < len(s.txns) && point%s.pointsPerNode == s.pointsPerNode-1 {
		return s.chainByHead[s.txns[t].first:s.txns[t].end]
	}
	return nil
}

// tryOrder puts one chain before another, or says why it cannot.
func (s *orderSolver) tryOrder(first, second *versionChain, forcedBy *refutation) *refutation {
	s.choiceCount, s.usedBytes = s.choiceCount+1, s.usedBytes+128
	ch, t := &orderChoice{first: first, second: second, forcedBy: forcedBy, number: s.choiceCount}, s.toNodeIndex(second.head)
	ch.dependencies = []*orderChoice{ch}
	if forcedBy != nil {
		ch.dependencies = forcedBy.decisions
	}
	s.chosen[t] = append(s.chosen[t], ch)
	for half := range s.pointsPerNode {
		hub, head := s.getStartPoint(first.auxiliaryNode)+half, s.getStartPoint(second.head)+half
		from, to := s.position[head], s.position[hub]
		if to < from {
			continue
		}
		if s.markAncestors(hub, head) {
			against := s.buildRefutation(ch, head, hub)
			s.clearMarks(from, to)
			s.removeChoice(ch)
			return against
		}
		s.rewindTo(from)
		s.moveMarkedToFront(from, to)
		s.clearMarks(from, to)
	}
	for _, decision := range ch.dependencies {
		decision.dependents, s.usedBytes = append(decision.dependents, ch), s.usedBytes+16
	}
	if forcedBy == nil {
		s.decisions = append(s.decisions, ch)
	}
	return nil
}

func (s *orderSolver) undoDecision(decision *orderChoice) {
	for _, ch := range decision.dependents {
		s.removeChoice(ch)
	}
	decision.dependents = nil
}

func (s *orderSolver) removeChoice(ch *orderChoice) {
	t := s.toNodeIndex(ch.second.head)
	s.chosen[t] = slices.DeleteFunc(s.chosen[t], func(other *orderChoice) bool { return other == ch })
}

// buildRefutation follows the marks around the cycle that a choice closes.
func (s *orderSolver) buildRefutation(closing *orderChoice, head, hub int32) *refutation {
	r := &refutation{}
	for point := head; point != hub; point = s.marks[point].next {
		switch m := s.marks[point]; {
		case m.choice != nil:
			r.cycle = append(r.cycle, m.choice.toEdge())
			r.decisions = unionChoices(r.decisions, m.choice.dependencies)
			if m.choice.forcedBy != nil {
				r.parts = append(r.parts, m.choice.forcedBy)
			}
		case m.edge != none:
			r.cycle = append(r.cycle, s.edges[m.edge])
		}
	}
	r.cycle = append(r.cycle, closing.toEdge())
	s.usedBytes += 16 * int64(len(r.cycle))
	return r
}

func (ch *orderChoice) toEdge() edge {
	return edge{from: ch.first.auxiliaryNode, to: ch.second.head, witnessRead: none, kind: fromAuxiliary, level: SnapshotIsolation, chosen: true}
}

func unionChoices(a, b []*orderChoice) []*orderChoice {
	both := slices.Concat(a, b)
	slices.SortFunc(both, func(a, b *orderChoice) int { return cmp.Compare(a.number, b.number) })
	return slices.Compact(both)
}
