package explore

import (
	"errors"
	"slices"
)

// ErrDiverged says that a system did not do again what it did before.
var ErrDiverged = errors.New("the same steps led somewhere else")

// A Search goes through the schedules of a system, depth first. Of all the
// schedules that order each actor's steps and each conflict alike, it runs exactly one to its end.
type Search struct {
	system  System
	actors  int
	path    []state
	started bool
}

// A state is a point on the current schedule, and the step that was taken from it.
type state struct {
	enabled []Event
	// sleepSet holds the events that lead only where the search has been. The first
	// inherited of them came from earlier states; the rest were tried from this one.
	sleepSet       []step
	inheritedCount int
	// backtrackSet holds the actors whose every event is to be tried from here.
	backtrackSet Actors

	step
	// sleepingFootprint is what the actor's inherited sleepers do. They are not run from
	// here, so its step stands in for them when races are looked for.
	sleepingFootprint Footprint
	// vectorClock has, for each actor, the number of its latest step that this one must follow.
	vectorClock []int
}

type step struct {
	Event
	Footprint
}

// New returns a search of a system with that many actors.
func New(system System, actors int) *Search { return &Search{system: system, actors: actors} }

// HasNext reports whether there is another schedule to run.
func (s *Search) HasNext() bool {
	for ; len(s.path) > 0; s.path = s.path[:len(s.path)-1] {
		if _, ok := s.path[len(s.path)-1].findNextEvent(); ok {
			return true
		}
	}
	return !s.started
}

// Run runs the next schedule, after More has said that there is one. Whole is
// false if it was given up because all ways to go on had been covered.
func (s *Search) Run() (whole bool, err error) {
	s.system.Reset()
	for i := range len(s.path) - 1 {
		if effect, ok := s.system.Take(s.path[i].Event); !ok || effect.Footprint != s.path[i].Footprint {
			return false, ErrDiverged
		}
	}
	if !s.started {
		s.started = true
		if s.pushState() {
			return true, nil
		}
	}
	for {
		here := &s.path[len(s.path)-1]
		event, ok := here.findNextEvent()
		if !ok {
			return false, nil
		}
		effect, ok := s.system.Take(event)
		if !ok {
			return false, ErrDiverged
		}
		here.step = step{event, effect.Footprint}
		s.findRaces(effect.Offers)
		if s.pushState() {
			return true, nil
		}
	}
}

// pushState adds the state that the last step led to, and reports whether a schedule may end there.
func (s *Search) pushState() (ends bool) {
	depth := len(s.path)
	s.path = slices.Grow(s.path, 1)[:depth+1] // the old state's memory is used again
	here := &s.path[depth]
	*here = state{enabled: s.system.Enabled(here.enabled[:0]), sleepSet: here.sleepSet[:0], vectorClock: here.vectorClock}
	if depth > 0 {
		before := &s.path[depth-1]
		for _, sleeper := range before.sleepSet {
			if sleeper.Actor != before.Actor && !sleeper.conflictsWith(&before.step) {
				here.sleepSet = append(here.sleepSet, sleeper)
			}
		}
		before.sleepSet = append(before.sleepSet, before.step)
	}
	here.inheritedCount = len(here.sleepSet)
	if first := slices.IndexFunc(here.enabled, here.coversAllRaces); first >= 0 {
		here.backtrackSet.Add(here.enabled[first].Actor)
	} else {
		here.backtrackSet = allActors
	}
	return !slices.ContainsFunc(here.enabled, func(e Event) bool { return !e.Optional })
}

func (a *step) conflictsWith(b *step) bool { return a.Last || b.Last || a.ConflictsWith(b.Footprint) }

// findNextEvent returns a wanted event that has not been tried.
func (st *state) findNextEvent() (Event, bool) {
	for _, e := range st.enabled {
		if st.backtrackSet.Has(e.Actor) && !containsEvent(st.sleepSet, e) {
			return e, true
		}
	}
	return Event{}, false
}

// coversAllRaces reports whether the schedules that begin with an event show every race
// of its actor. They do if it takes nothing away from the other actors.
func (st *state) coversAllRaces(e Event) bool {
	return !e.Optional && !e.Last && !containsEvent(st.sleepSet[:st.inheritedCount], e)
}

func containsEvent(steps []step, e Event) bool {
	for i := range steps {
		if steps[i].Actor == e.Actor && steps[i].Name == e.Name {
			return true
		}
	}
	return false
}
