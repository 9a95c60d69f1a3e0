package cuts

// A span is the phases of a row from begin up to end.
type span struct{ begin, end int }

// findOverlappingSpans decides whether every interleaving meets a conjunction of local
// atoms. That takes a span on each node in which its atoms hold, such that each
// begins before every other ends. It returns where they have all begun, or nil.
func (s *Search) findOverlappingSpans(c clause) (Cut, error) {
	p, err := s.buildProjection(c.toCondition().listTerms())
	if err != nil {
		return nil, err
	}
	queues := s.listTrueSpans(p, c)
	var doubted []int // the rows whose heads have not been compared with the others
	for row, queue := range queues {
		doubted = append(doubted, row)
		if len(queue) == 0 {
			return nil, nil
		}
	}
	// A span that lasts to the final state never ends, and phase 0 has always begun.
	endsTooSoon := func(j, i int) bool {
		end := queues[j][0].end
		return end < p.countPhases(j) && p.getRequiredPhase(j, end, i) < queues[i][0].begin
	}
	for ; len(doubted) > 0; doubted = doubted[1:] {
		for j := range queues {
			for _, pair := range [][2]int{{doubted[0], j}, {j, doubted[0]}} {
				if row := pair[0]; endsTooSoon(row, pair[1]) {
					queues[row], doubted = queues[row][1:], append(doubted, row)
					if len(queues[row]) == 0 {
						return nil, nil
					}
				}
			}
		}
	}
	var beginnings []interval
	for row, queue := range queues {
		beginnings = append(beginnings, interval{row, queue[0].begin})
	}
	return s.findEntryCut(p, s.InitialCut(), beginnings), nil
}

// listTrueSpans returns, for each row, the longest spans in which all its atoms hold.
func (s *Search) listTrueSpans(p *projection, c clause) [][]span {
	atoms := map[int]clause{}
	for _, a := range c {
		atoms[a.Terms[0].Node] = append(atoms[a.Terms[0].Node], a)
	}
	queues, cut := make([][]span, len(p.nodes)), s.InitialCut()
	for row, node := range p.nodes {
		local := atoms[node].toCondition()
		for phase, state := range p.phases[row].From {
			cut[node] = int(state)
			if !local.isSatisfiedBy(cut) {
				continue
			}
			if last := len(queues[row]) - 1; last >= 0 && queues[row][last].end == phase {
				queues[row][last].end++
			} else {
				queues[row] = append(queues[row], span{phase, phase + 1})
			}
		}
	}
	return queues
}
