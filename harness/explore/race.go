package explore

import "slices"

// findRaces orders the newest step after those that it must follow, and asks for
// the schedules in which it comes before a step that it races with.
//
// It races with an earlier step that it need not otherwise follow, if the two
// conflict or if it offers that step's actor another event to choose. An offer
// counts whether or not it is ever taken, so an event that is cancelled, or
// held back by a bound, needs no rule of its own.
func (s *Search) findRaces(offers []Offer) {
	n := len(s.path)
	newest := &s.path[n-1]
	newest.sleepingFootprint = Footprint{}
	for _, sleeper := range newest.sleepSet[:newest.inheritedCount] {
		if sleeper.Actor == newest.Actor {
			newest.sleepingFootprint.Effects |= sleeper.Effects
			newest.sleepingFootprint.ConflictingEffects |= sleeper.ConflictingEffects
		}
	}
	newest.vectorClock = append(newest.vectorClock[:0], make([]int, s.actors)...)
	for i := n - 2; i >= 0; i-- {
		earlier := &s.path[i]
		offered := func(o Offer) bool { return o.Actor == earlier.Actor && o.After <= i }
		switch {
		case newest.vectorClock[earlier.Actor] > i:
		case earlier.Actor == newest.Actor || i+1 == newest.Cause || newest.Last:
			newest.mergeVectorClock(earlier)
		case earlier.conflictsWith(&newest.step):
			s.reverseRace(i)
			newest.mergeVectorClock(earlier)
		case slices.ContainsFunc(offers, offered) || earlier.sleepingFootprint.ConflictsWith(newest.Footprint):
			s.reverseRace(i)
		}
	}
	newest.vectorClock[newest.Actor] = n
}

func (st *state) mergeVectorClock(earlier *state) {
	for actor, number := range earlier.vectorClock {
		st.vectorClock[actor] = max(st.vectorClock[actor], number)
	}
}

// reverseRace has the search, from the state with index i, also try an actor that
// sets out toward the newest step. So far that step's past holds only what later steps put there.
func (s *Search) reverseRace(i int) {
	from, newest := &s.path[i], &s.path[len(s.path)-1]
	first := newest.Actor
	for j := len(s.path) - 1; j > i; j-- {
		if actor := s.path[j].Actor; j == len(s.path)-1 || newest.vectorClock[actor] > j {
			first = actor
			if from.backtrackSet.Has(actor) {
				return
			}
		}
	}
	if slices.ContainsFunc(from.enabled, func(e Event) bool { return e.Actor == first && from.coversAllRaces(e) }) {
		from.backtrackSet.Add(first)
	} else {
		from.backtrackSet = allActors
	}
}
