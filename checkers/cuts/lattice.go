package cuts

import (
	"encoding/binary"
	"fmt"
)

// budgetCheckInterval is how many cuts are visited between two looks at the budget.
const budgetCheckInterval = 4096

// A latticeWalker moves through the lattice of a projection.
type latticeWalker struct {
	*Search
	*projection
	currentPhases []int // the phase of each row
	cut           Cut   // the states at which those begin
	visitedCount  int
}

func (s *Search) newLatticeWalker(terms []Term) (*latticeWalker, error) {
	s.RecordMethod(Lattice)
	p, err := s.buildProjection(terms)
	if err != nil {
		return nil, err
	}
	return &latticeWalker{Search: s, projection: p, currentPhases: make([]int, len(p.nodes)), cut: s.InitialCut()}, nil
}

func (w *latticeWalker) moveToPhase(row, phase int) {
	w.currentPhases[row], w.cut[w.nodes[row]] = phase, int(w.phases[row].From[phase])
}

// canStep reports whether a row has a next phase, and the first rows are far enough for it.
func (w *latticeWalker) canStep(row, rows int) bool {
	next := w.currentPhases[row] + 1
	if next == w.countPhases(row) {
		return false
	}
	for j := range rows {
		if j != row && w.getRequiredPhase(row, next, j) > w.currentPhases[j] {
			return false
		}
	}
	return true
}

// countVisit counts a cut against the budget, while the walk holds that many bytes.
func (w *latticeWalker) countVisit(bytes int) error {
	w.visitedCount++
	if w.visitedCount%budgetCheckInterval != 0 {
		return nil
	}
	if err := w.BudgetTracker.CheckLimits(int64(bytes)); err != nil {
		return fmt.Errorf("no efficient method fits, and after %d cuts of the lattice %w", w.visitedCount, err)
	}
	return nil
}

// enumerateCuts tries the consistent cuts in lexical order, and so need remember none.
func (s *Search) enumerateCuts(c Condition) (Cut, error) {
	w, err := s.newLatticeWalker(c.listTerms())
	if err != nil {
		return nil, err
	}
	for !c.isSatisfiedBy(w.cut) {
		if err := w.countVisit(0); err != nil {
			return nil, err
		}
		row := len(w.currentPhases) - 1
		for row >= 0 && !w.canStep(row, row) {
			row--
		}
		if row < 0 {
			return nil, nil
		}
		w.moveToPhase(row, w.currentPhases[row]+1)
		for j := row + 1; j < len(w.currentPhases); j++ {
			least := 0
			for i := range row + 1 {
				least = max(least, w.getRequiredPhase(i, w.currentPhases[i], j))
			}
			w.moveToPhase(j, least)
		}
	}
	var reached []interval
	for row, phase := range w.currentPhases {
		reached = append(reached, interval{row, phase})
	}
	return s.findEntryCut(w.projection, s.InitialCut(), reached), nil
}

// canAvoid reports whether some interleaving never meets the condition.
func (s *Search) canAvoid(c Condition) (bool, error) {
	return s.searchInterleavings(c.listTerms(), func(cut Cut, _ uint64) (uint64, bool) { return 0, !c.isSatisfiedBy(cut) }, func(uint64) bool { return true })
}

// searchInterleavings reports whether some interleaving is accepted. Enter is given each
// cut on the way with what it remembered at the one before, and may refuse to go on.
func (s *Search) searchInterleavings(terms []Term, enter func(Cut, uint64) (uint64, bool), accept func(uint64) bool) (bool, error) {
	w, err := s.newLatticeWalker(terms)
	if err != nil {
		return false, err
	}
	type step struct {
		row, next int // that moved to get here, and that is tried next
		memory    uint64
	}
	length := 1
	for row := range w.currentPhases {
		length += w.countPhases(row) - 1
	}
	var path []step
	if memory, ok := enter(w.cut, 0); ok {
		path = append(path, step{memory: memory})
	}
	const entrySize = 48 // what a map spends on a string
	seen, key := map[string]struct{}{}, []byte(nil)
	for len(path) > 0 {
		here := &path[len(path)-1]
		if len(path) == length && accept(here.memory) {
			return true, nil
		}
		row := here.next
		here.next++
		if row == len(w.currentPhases) {
			path = path[:len(path)-1]
			if len(path) > 0 {
				w.moveToPhase(here.row, w.currentPhases[here.row]-1)
			}
			continue
		}
		if !w.canStep(row, len(w.currentPhases)) {
			continue
		}
		w.moveToPhase(row, w.currentPhases[row]+1)
		memory, ok := enter(w.cut, here.memory)
		key = binary.AppendUvarint(key[:0], memory)
		for _, phase := range w.currentPhases {
			key = binary.AppendUvarint(key, uint64(phase))
		}
		if _, again := seen[string(key)]; ok && !again {
			seen[string(key)], path = struct{}{}, append(path, step{row: row, memory: memory})
		} else {
			w.moveToPhase(row, w.currentPhases[row]-1)
		}
		if err := w.countVisit(len(seen) * (len(key) + entrySize)); err != nil {
			return false, err
		}
	}
	return false, nil
}
