// Package explore enumerates the schedules of a system of actors, and skips
// those that only swap steps which cannot tell each other apart.
//
// It keeps no states. Each schedule is run from the start, and memory holds only
// the path to it. The method is dynamic partial-order reduction (Flanagan and
// Godefroid, POPL 2005) with sleep sets, for actors that have a choice of events.
package explore

// MaxActors is the most actors that a system can have.
const MaxActors = 64

// A System is a deterministic program whose every schedule ends.
//
// Whether an event is enabled, and what it does, must depend only on its
// actor's earlier steps and on its Cause. There are two exceptions: see
// [Event.Optional] and [Event.Last].
type System interface {
	// Reset goes back to the start.
	Reset()
	// Enabled appends the events that can happen next.
	Enabled([]Event) []Event
	// Take makes an event happen, and reports whether the system knew it.
	Take(Event) (Effect, bool)
}

// An Event is something that one actor may do next.
type Event struct {
	Actor int
	// Name tells the actor's events apart, and is the same in whatever order other actors step.
	Name uint64
	// Cause counts, from 1, the step of this schedule that offered the event.
	// It is 0 for an event that needs no step of another actor.
	Cause int
	// An Optional event, such as a fault, need never happen: a schedule may end
	// without it. Optional events may share an allowance, which they use up.
	Optional bool
	// A Last event is enabled only while all others are Optional or Last.
	Last bool
}

// An Effect is what a step did beyond its own actor.
type Effect struct {
	Footprint
	// Offers is valid until the next step.
	Offers []Offer
}

// An Offer says that a step gave an actor an event, which need not be enabled
// now. It may be left out if the event must follow a step that the actor has yet to take.
type Offer struct {
	Actor int
	// After counts, from 1, a step of that actor which the event could not have come before, if there is one.
	After int
}

// A Footprint says which steps of other actors an observer could tell a step's
// order from. The system chooses what the bits stand for.
type Footprint struct{ Effects, ConflictingEffects uint8 }

// ConflictsWith reports whether the order of two steps matters.
func (f Footprint) ConflictsWith(other Footprint) bool {
	return f.Effects&other.ConflictingEffects != 0 || other.Effects&f.ConflictingEffects != 0
}

// Actors is a set of actors.
type Actors uint64

const allActors = ^Actors(0)

// Add puts an actor in the set.
func (s *Actors) Add(actor int) { *s |= 1 << actor }

// Has reports whether an actor is in the set.
func (s Actors) Has(actor int) bool { return s>>actor&1 != 0 }
