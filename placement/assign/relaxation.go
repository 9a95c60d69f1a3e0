package assign

import "slices"

// A relaxation bounds from below what a partialAssignment can be completed for. It is the dual of the 0-1 programme's
// linear relaxation. Each link between unplaced tasks hands its cost out to its two ends, and each unit of a
// processor's memory or time has a toll. Then every task takes its cheapest place, alone. Any shares and
// tolls give a true bound, so they are kept from one node of the search to the next and improved a little at each.
type relaxation struct {
	*partialAssignment
	links []dualLink
	// reducedCosts[i][k] is what unplaced task i pays for processor k, with its shares and tolls.
	reducedCosts [][]float64
	// excluded marks the places that the search has ruled out.
	excluded [][]bool
	// These have each processor's memory, and then each one's time.
	limits, multipliers, excess []float64
	// bigM stands in for never, so that it can be subtracted.
	bigM float64

	unplacedTasks []int       // the unplaced tasks
	activeLinks   []*dualLink // the links between them
	scratch       [3][]float64
}

// A dualLink is a link, or with no volume an exclusion.
type dualLink struct {
	Link
	toA, toB []float64 // the shares handed out, for each processor
}

func newRelaxation(m *model, prohibitive float64) *relaxation {
	processors := m.ProcessorCount()
	r := &relaxation{
		partialAssignment: newPartialAssignment(m), reducedCosts: newMatrix(m.TaskCount(), processors), bigM: prohibitive,
		multipliers: make([]float64, 2*processors), excess: make([]float64, 2*processors), scratch: [3][]float64(newMatrix(3, processors)),
	}
	r.limits = mapSlice(slices.Concat(m.Capacity, m.Deadline), addRoundingSlack)
	r.excluded = slices.Collect(slices.Chunk(make([]bool, m.TaskCount()*processors), processors))
	links := slices.Concat(m.Comm, mapSlice(m.Exclusive, func(pair [2]int) Link { return Link{A: pair[0], B: pair[1]} }))
	shares := newMatrix(2*len(links), processors)
	for i, link := range links {
		r.links = append(r.links, dualLink{link, shares[2*i], shares[2*i+1]})
	}
	return r
}

// initReducedCosts works out the offers for the present partialAssignment, and reports whether every task still has a place.
func (r *relaxation) initReducedCosts() bool {
	r.unplacedTasks, r.activeLinks = r.unplacedTasks[:0], r.activeLinks[:0]
	memory, time := r.multipliers[:len(r.load)], r.multipliers[len(r.load):]
	for task, offers := range r.reducedCosts {
		if r.assignment[task] != unplaced {
			continue
		}
		r.unplacedTasks = append(r.unplacedTasks, task)
		housed := false
		for k := range offers {
			offers[k] = r.bigM
			if !r.excluded[task][k] && r.canPlace(task, k) {
				offers[k], housed = min(r.computeTaskCost(task, k), r.bigM)+memory[k]*r.Memory[task]+time[k]*r.Exec[task][k], true
			}
		}
		if !housed {
			return false
		}
	}
	for i := range r.links {
		if b := &r.links[i]; r.assignment[b.A] == unplaced && r.assignment[b.B] == unplaced {
			r.activeLinks = append(r.activeLinks, b)
			offersA, offersB := r.reducedCosts[b.A], r.reducedCosts[b.B]
			for k := range offersA {
				offersA[k], offersB[k] = offersA[k]+b.toA[k], offersB[k]+b.toB[k]
			}
		}
	}
	return true
}

// updateLinkDuals hands out all that a link can give, evenly to its two ends. What it keeps is then nowhere
// negative, so the bound may leave it out. This is the update of MPLP++ (Tourani and others, 2018).
func (r *relaxation) updateLinkDuals(b *dualLink) {
	offersA, offersB := r.reducedCosts[b.A], r.reducedCosts[b.B]
	ownA, ownB, kept := r.scratch[0], r.scratch[1], r.scratch[2]
	for k := range ownA {
		ownA[k], ownB[k] = offersA[k]-b.toA[k], offersB[k]-b.toB[k]
	}
	r.minimizeOverLink(b, ownB, b.toA)
	for k := range kept {
		kept[k] = (ownA[k] - b.toA[k]) / 2
	}
	r.minimizeOverLink(b, kept, b.toB)
	for k := range kept {
		kept[k], offersB[k] = -b.toB[k], ownB[k]+b.toB[k]
	}
	r.minimizeOverLink(b, kept, b.toA)
	for k := range kept {
		offersA[k] = ownA[k] + b.toA[k]
	}
}

// minimizeOverLink sets near[k] to the least cost of the link plus far[l], with one end on k and the other on any l.
func (r *relaxation) minimizeOverLink(b *dualLink, far, near []float64) {
	if b.Volume > 0 && r.Distance == nil {
		apart := far[0]
		for _, cost := range far[1:] {
			apart = minIgnoringNaN(apart, cost)
		}
		apart += b.Volume
		for k, cost := range far {
			near[k] = minIgnoringNaN(cost, apart)
		}
		return
	}
	for k := range near {
		near[k] = infinity
		for l, cost := range far {
			if b.Volume == 0 && k == l {
				cost += r.bigM
			}
			near[k] = minIgnoringNaN(near[k], cost+minIgnoringNaN(r.computeLinkCost(b.Volume, k, l), r.bigM))
		}
	}
}

// minIgnoringNaN is min without its care for NaN, which is slow.
func minIgnoringNaN(a, b float64) float64 {
	if a < b {
		return a
	}
	return b
}

// tightenBound shares every link once, and returns a bound on the cost that is still to come.
func (r *relaxation) tightenBound() (bound float64) {
	for _, b := range r.activeLinks {
		r.updateLinkDuals(b)
	}
	slices.Reverse(r.activeLinks)
	processors := len(r.load)
	for k := range processors {
		r.excess[k], r.excess[processors+k] = r.usedMemory[k]-r.limits[k], r.load[k]-r.limits[processors+k]
	}
	for i, toll := range r.multipliers {
		if toll > 0 {
			bound += toll * r.excess[i]
		}
	}
	for _, task := range r.unplacedTasks {
		k := findMinIndex(r.reducedCosts[task])
		bound += r.reducedCosts[task][k]
		r.excess[k] += r.Memory[task]
		if cost := r.Exec[task][k]; cost != infinity {
			r.excess[processors+k] += cost
		}
	}
	return bound
}

func findMinIndex(offers []float64) (best int) {
	for k, offer := range offers {
		if offer < offers[best] {
			best = k
		}
	}
	return best
}

// updateMultipliers raises the tolls where the tasks' choices overran a limit and lowers the others,
// by a subgradient step that would lift the bound by the given amount.
func (r *relaxation) updateMultipliers(lift float64) {
	norm := 0.0
	for i, excess := range r.excess {
		if excess > 0 || r.multipliers[i] > 0 {
			norm += excess * excess
		}
	}
	for i, excess := range r.excess {
		if norm == 0 || r.limits[i] == 0 || excess <= 0 && r.multipliers[i] == 0 {
			continue
		}
		// A toll without a ceiling would drown the costs in rounding errors.
		rise, k := min(max(lift*excess/norm, -r.multipliers[i]), r.bigM/r.limits[i]-r.multipliers[i]), i%len(r.load)
		r.multipliers[i] += rise
		for _, task := range r.unplacedTasks {
			if i == k {
				r.reducedCosts[task][k] += rise * r.Memory[task]
			} else if cost := r.Exec[task][k]; cost != infinity {
				r.reducedCosts[task][k] += rise * cost
			}
		}
	}
}
