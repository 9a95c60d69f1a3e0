package explore_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/squall/harness/explore"
	"example.com/squall/nemesis"
)

var programs = flag.Int("programs", 200, "how many random programs to compare with brute force")

// A program is a random system. What a step does is a hash of all that its
// actor has seen, so any change of order at an actor changes what follows.
type program struct {
	seed                  uint64
	actors, depth, faults int
	fifo                  bool

	states  []uint64
	counts  []int
	pending []token
	taken   []takenStep
	spent   int
}

// A token is an event that has been offered.
type token struct {
	explore.Event
	from int
}

type takenStep struct {
	explore.Event
	explore.Footprint
}

const faultBit = 1 << 63

func newProgram(seed uint64) *program {
	random := nemesis.NewKeyedRand(seed).Rand()
	p := &program{seed: seed, actors: 2 + random.IntN(3), faults: random.IntN(3), fifo: random.IntN(2) == 0}
	p.depth = 5 - p.actors + random.IntN(2)
	return p
}

func (p *program) Reset() {
	p.states, p.counts, p.pending, p.taken, p.spent = make([]uint64, p.actors), make([]int, p.actors), nil, nil, 0
	for actor := range p.actors {
		p.states[actor] = p.seed<<8 | uint64(actor)
		if actor < 2 || p.seed>>actor&1 == 0 {
			p.pending = append(p.pending, token{explore.Event{Actor: actor}, actor})
		}
	}
}

func (p *program) Enabled(events []explore.Event) []explore.Event {
	var last []explore.Event
	quiet := true
	for i, t := range p.pending {
		behind := slices.ContainsFunc(p.pending[:i], func(o token) bool { return o.Actor == t.Actor && o.from == t.from })
		switch {
		case p.counts[t.Actor] >= p.depth || p.fifo && behind:
		case t.Last:
			last = append(last, t.Event)
		case t.Optional && p.spent < p.faults:
			events = append(events, t.Event)
		case !t.Optional:
			events, quiet = append(events, t.Event), false
			if t.Name%4 == 1 && p.spent < p.faults {
				t.Name, t.Optional = t.Name|faultBit, true
				events = append(events, t.Event)
			}
		}
	}
	if quiet {
		events = append(events, last...)
	}
	return events
}

func (p *program) Take(e explore.Event) (effect explore.Effect, ok bool) {
	i := slices.IndexFunc(p.pending, func(t token) bool { return t.Actor == e.Actor && t.Name == e.Name&^faultBit })
	p.pending = slices.Delete(p.pending, i, i+1)
	p.counts[e.Actor]++
	if e.Optional {
		p.spent++
	}
	random := nemesis.NewKeyedRand(p.states[e.Actor]).Derive(e.Name).Rand()
	p.states[e.Actor] = random.Uint64()
	if random.IntN(4) == 0 { // as a node stops its timers
		p.pending = slices.DeleteFunc(p.pending, func(t token) bool { return t.Actor == e.Actor && t.from == e.Actor })
	}
	effect.Footprint = []explore.Footprint{{Effects: 1, ConflictingEffects: 2}, {Effects: 2, ConflictingEffects: 1}, {Effects: 4, ConflictingEffects: 4}, {}, {}, {}}[random.IntN(6)]
	p.taken = append(p.taken, takenStep{e, effect.Footprint})
	for range random.IntN(3) {
		sort := random.IntN(10)
		offer := explore.Event{Actor: random.IntN(p.actors), Name: random.Uint64() >> 1, Cause: len(p.taken), Optional: sort == 0, Last: sort == 1}
		p.pending = append(p.pending, token{offer, e.Actor})
		effect.Offers = append(effect.Offers, explore.Offer{Actor: offer.Actor})
	}
	return effect, true
}

// formatOutcome is all that can be told of a schedule: the actors' states, and the order of each conflict.
func (p *program) formatOutcome() string {
	var order uint64
	for i, a := range p.taken {
		for _, b := range p.taken[i+1:] {
			if a.ConflictsWith(b.Footprint) || a.Last || b.Last {
				dice := nemesis.NewKeyedRand(a.Name + uint64(a.Actor)).Derive(b.Name + uint64(b.Actor))
				order += dice.Uint64()
			}
		}
	}
	return fmt.Sprint(p.states, order)
}

// enumerateOutcomes adds the outcome of every schedule that begins with the prefix, and returns how many there are.
func enumerateOutcomes(p *program, prefix []explore.Event, outcomes map[string]bool) (schedules int) {
	p.Reset()
	for _, e := range prefix {
		p.Take(e)
	}
	enabled := p.Enabled(nil)
	if !slices.ContainsFunc(enabled, func(e explore.Event) bool { return !e.Optional }) {
		outcomes[p.formatOutcome()], schedules = true, 1
	}
	for _, e := range enabled {
		schedules += enumerateOutcomes(p, append(prefix, e), outcomes)
	}
	return schedules
}

func TestSearchReachesEachOutcomeOfBruteForceOnce(t *testing.T) {
	var unreduced, reduced, abandoned int
	for seed := range uint64(*programs) {
		p, want, got := newProgram(seed), map[string]bool{}, map[string]bool{}
		unreduced += enumerateOutcomes(p, nil, want)
		for search := explore.New(p, p.actors); search.HasNext(); {
			whole, err := search.Run()
			switch {
			case err != nil:
				t.Fatalf("program %d: %v", seed, err)
			case !whole:
				abandoned++
			case got[p.formatOutcome()]:
				t.Fatalf("program %d: two schedules are equivalent to %v", seed, p.taken)
			default:
				got[p.formatOutcome()] = true
				reduced++
			}
		}
		if !maps.Equal(got, want) {
			t.Fatalf("program %d: the search has %d outcomes, and brute force %d", seed, len(got), len(want))
		}
		explore.RunRandomSchedule(p, rand.New(rand.NewPCG(seed, 0)))
		if !want[p.formatOutcome()] {
			t.Fatalf("program %d: a probe ended where no schedule does", seed)
		}
	}
	t.Logf("%d schedules were reduced to %d, and %d more were given up", unreduced, reduced, abandoned)
	if 2*(reduced+abandoned) > unreduced {
		t.Error("that is not much of a reduction")
	}
}

// nondeterministicProgram does something else each time that it is run.
type nondeterministicProgram struct {
	*program
	runs uint8
}

func (f *nondeterministicProgram) Reset() { f.runs++; f.program.Reset() }

func (f *nondeterministicProgram) Take(e explore.Event) (explore.Effect, bool) {
	effect, ok := f.program.Take(e)
	effect.Footprint = explore.Footprint{Effects: f.runs, ConflictingEffects: 255}
	return effect, ok
}

func TestSearchNoticesASystemThatIsNotDeterministic(t *testing.T) {
	f := &nondeterministicProgram{program: &program{actors: 4, depth: 2}}
	for search := explore.New(f, f.actors); search.HasNext(); {
		if _, err := search.Run(); errors.Is(err, explore.ErrDiverged) {
			return
		}
	}
	t.Error("the search ended with no error")
}
