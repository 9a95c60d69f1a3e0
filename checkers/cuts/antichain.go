package cuts

import "slices"

// findCountCut decides an atom that needs k of its terms at their lower value. That
// takes k such intervals of which none precedes another: an antichain.
func (s *Search) findCountCut(a *Atom) (Cut, error) {
	k, lower := -a.Bound, make([]int64, len(s.Nodes))
	for _, t := range a.Terms {
		lower[t.Node] = slices.Min(t.Values)
		k += lower[t.Node] + 1
	}
	find := (*projection).findAntichain
	if k == 2 {
		s.RecordMethod(SemiLinear)
		find = (*projection).findConcurrentPair
	} else {
		s.RecordMethod(Antichain)
	}
	if k <= 0 {
		return s.InitialCut(), nil
	}
	p, err := s.buildProjection(a.Terms)
	if err != nil {
		return nil, err
	}
	return s.findFirstCut(func(w window) Cut {
		var chains [][]interval
		for row, node := range p.nodes {
			var chain []interval
			t := p.findTerm(a, row)
			for phase, last := t.FindIndex(w.low[node]), t.FindIndex(w.high[node]); phase <= last; phase++ {
				if t.Values[phase] == lower[node] {
					chain = append(chain, interval{row, phase})
				}
			}
			if chain != nil {
				chains = append(chains, chain)
			}
		}
		if int64(len(chains)) < k {
			return nil
		}
		if found := find(p, chains, int(k)); found != nil {
			return s.findEntryCut(p, w.low, found)
		}
		return nil
	})
}

// findConcurrentPair finds two concurrent intervals, as a breach of mutual exclusion is. Of
// two chains' heads that are ordered, the earlier is concurrent with nothing
// in the other chain, so the two merge into one.
func (p *projection) findConcurrentPair(chains [][]interval, _ int) []interval {
	for ; len(chains) > 1; chains = chains[2:] {
		var merged []interval
		a, b := chains[0], chains[1]
		for len(a) > 0 && len(b) > 0 {
			if p.precedes(b[0], a[0]) {
				a, b = b, a
			} else if !p.precedes(a[0], b[0]) {
				return []interval{a[0], b[0]}
			}
			merged, a = append(merged, a[0]), a[1:]
		}
		chains = append(chains, slices.Concat(merged, a, b))
	}
	return nil
}

// findAntichain finds k concurrent intervals. By Dilworth's theorem there are none exactly if k-1 chains can hold them all.
func (p *projection) findAntichain(chains [][]interval, k int) []interval {
	for len(chains) >= k {
		fewer, heads := p.mergeChains(slices.Clone(chains[:k]))
		if heads != nil {
			return heads
		}
		chains = append(chains[k:], slices.DeleteFunc(fewer, func(chain []interval) bool { return len(chain) == 0 })...)
	}
	return nil
}

// mergeChains deals k chains into k-1, or else returns k concurrent intervals.
func (p *projection) mergeChains(in [][]interval) (out [][]interval, heads []interval) {
	// The outputs are the edges of a tree over the inputs. An output's last
	// interval precedes all that is left in the inputs at both its ends.
	k := len(in)
	out = make([][]interval, k-1)
	parent, edge := make([]int, k), make([]int, k)
	doubted := make([]int, k) // the heads that have not been compared with the others
	for i := range k {
		parent[i], edge[i], doubted[i] = i-1, i-1, i
	}
	makeRoot := func(i int) {
		for above, by := -1, -1; i >= 0; {
			next, nextBy := parent[i], edge[i]
			parent[i], edge[i] = above, by
			above, by, i = i, nextBy, next
		}
	}
	for len(doubted) > 0 {
		i := doubted[len(doubted)-1]
		j := slices.IndexFunc(in, func(other []interval) bool { return p.precedes(in[i][0], other[0]) || p.precedes(other[0], in[i][0]) })
		if j < 0 {
			doubted = doubted[:len(doubted)-1]
			continue
		}
		if p.precedes(in[j][0], in[i][0]) {
			i, j = j, i
		}
		// The head of i goes to the first edge on the way to j, which then joins i to j.
		makeRoot(j)
		parent[i], out[edge[i]] = j, append(out[edge[i]], in[i][0])
		in[i] = in[i][1:]
		if len(in[i]) == 0 {
			makeRoot(i)
			for j := range in {
				if j != i {
					out[edge[j]] = append(out[edge[j]], in[j]...)
				}
			}
			return out, nil
		}
		if !slices.Contains(doubted, i) {
			doubted = append(doubted, i)
		}
	}
	for _, chain := range in {
		heads = append(heads, chain[0])
	}
	return nil, heads
}
